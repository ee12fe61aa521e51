-- What holds back a whole queue: a pause, its concurrency, its rate, and an open breaker.

local base = require("base")
local call = redis.call

local limits = {}

-- How many jobs may start now.
function limits.allowance(queue)
  local allowed = queue.paused and 0 or math.huge
  if queue.concurrency then
    allowed = math.min(allowed, queue.concurrency - call("LLEN", queue.prefix .. "active"))
  end
  if queue.rate_max then
    allowed = math.min(allowed, queue.rate_max - (tonumber(call("GET", queue.prefix .. "limiter")) or 0))
  end
  return queue.probing and math.min(allowed, require("probing").room(queue.probing)) or allowed
end

-- Counts the jobs that have started, and calls `expect_in` with the time until a limit lets more start.
function limits.count(queue, started, expect_in)
  if queue.probing and started > 0 then
    require("probing").start(queue.probing)
    require("probing").save(queue)
  end
  if queue.probing and queue.probing.next > base.now then
    expect_in(queue.probing.next - base.now)
  end
  if queue.rate_max then
    local limiter = queue.prefix .. "limiter"
    local count = started > 0 and call("INCRBY", limiter, started) or tonumber(call("GET", limiter)) or 0
    call("PEXPIRE", limiter, queue.rate_window, "NX")
    if count > 0 and count >= queue.rate_max then
      expect_in(call("PTTL", limiter))
    end
  end
end

return limits
