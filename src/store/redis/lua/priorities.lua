-- How jobs enter `prioritized`. A score is the priority times 2^32, plus a counter that keeps equals in order.

local base = require("base")
local call = redis.call

local priorities = {}

function priorities.enqueue(queue, id, priority, to_front)
  if to_front then
    call("ZADD", queue.prefix .. "prioritized", priority * 0x100000000, id)
  else
    local ranked = queue.ranked or {}
    queue.ranked = ranked
    ranked[#ranked + 1] = priority
    ranked[#ranked + 1] = id
  end
end

function priorities.flush(queue)
  local ranked = queue.ranked
  local before = call("INCRBY", queue.prefix .. "pc", #ranked / 2) - #ranked / 2
  for index = 1, #ranked, 2 do
    ranked[index] = base.text(ranked[index] * 0x100000000 + (before + (index + 1) / 2) % 0x100000000)
  end
  base.spread("ZADD", queue.prefix .. "prioritized", ranked)
  queue.ranked = false
end

return priorities
