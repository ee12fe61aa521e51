-- A shared rate limit: `TokenRequest::take`, on a key that holds the time at which its bucket is full again. Times
-- are microseconds.

local base = require("base")
local request = base.request

local now = request.now and request.now * 1000 or base.microseconds()
local stored = tonumber(redis.call("GET", KEYS[1])) or 0
local full_at = math.min(math.max(stored, now), now + request.capacity + request.longest_wait)
local wait = math.max(full_at + request.cost - request.capacity - now, 0)
if wait <= request.max_wait then
  full_at = full_at + request.cost
end
if full_at ~= stored then
  redis.call("SET", KEYS[1], base.text(full_at), "PX", base.text((full_at - now) / 1000 + 1))
end
return wait
