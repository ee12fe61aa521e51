holdfast_measurement(drill drills/soak.cpp holdfast_soak)
