#include <unordered_map>

#include <holdfast/postgres/sink.hpp>

namespace holdfast::postgres {

Deliveries deliver_in_waves(const Batch& batch,
                            const std::function<Deliveries(std::span<const StoredEvent* const>)>& send) {
    const auto place = [&](const StoredEvent* event) {
        return static_cast<std::size_t>(event - batch.events.data());
    };
    std::vector<const StoredEvent*> wave;
    std::vector<const StoredEvent*> next_of_key(batch.events.size());
    std::unordered_map<std::string_view, const StoredEvent*> last_of_key;
    for (const StoredEvent& event : batch.events) {
        const StoredEvent* last = event.key.empty() ? nullptr : std::exchange(last_of_key[event.key], &event);
        if (last == nullptr) {
            wave.push_back(&event);
        } else {
            next_of_key[place(last)] = &event;
        }
    }

    Deliveries deliveries(batch.events.size(), fail(Error::cancelled("not tried")));
    while (!wave.empty() && !batch.deadline.expired() && !batch.stop.stop_requested()) {
        Deliveries sent = send(wave);
        std::vector<const StoredEvent*> next_wave;
        for (std::size_t index = 0; index < wave.size(); ++index) {
            const std::size_t at = place(wave[index]);
            deliveries[at] = std::move(sent.at(index));
            if (deliveries[at] && next_of_key[at] != nullptr) {
                next_wave.push_back(next_of_key[at]);
            }
        }
        wave = std::move(next_wave);
    }
    return deliveries;
}

}  // namespace holdfast::postgres
