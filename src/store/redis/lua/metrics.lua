-- BullMQ's counts of finished jobs: a running total, and a list with one number for each past minute.

local base = require("base")
local call = redis.call

local metrics = {}

function metrics.count(key, finished, minutes_kept)
  local before = call("HINCRBY", key, "count", finished) - finished
  local last = call("HMGET", key, "prevTS", "prevCount")
  local passed = last[1] and math.floor(base.now / 60000) - math.floor(last[1] / 60000)
  if passed and passed <= 0 then
    return
  end
  if passed then
    local points = {base.text(before - (tonumber(last[2]) or 0))}
    for minute = 2, math.min(passed, minutes_kept) do
      points[minute] = "0"
    end
    base.spread("LPUSH", key .. ":data", points)
    call("LTRIM", key .. ":data", 0, minutes_kept - 1)
  end
  call("HSET", key, "prevTS", base.now_text, "prevCount", base.text(before))
end

return metrics
