-- The counts in the order of JobState, and then the rest of QueueStatus.

local base = require("base")
local call = redis.call

local queue = require("lists").open(base.request.queue)
local prefix = queue.prefix

local delayed, scheduled = call("ZCARD", prefix .. "delayed"), 0
local schedules = {}
if call("ZCARD", prefix .. "repeat") > 500 then
  -- Too many to look each one's turn up.
  scheduled = math.min(call("ZCOUNT", prefix .. "repeat", "(" .. base.now_text, "+inf"), delayed)
elseif delayed > 0 then
  schedules = call("ZRANGE", prefix .. "repeat", 0, -1, "WITHSCORES")
end
for index = 1, #schedules, 2 do
  if call("ZSCORE", prefix .. "delayed", "repeat:" .. schedules[index] .. ":" .. schedules[index + 1]) then
    scheduled = scheduled + 1
  end
end

return {
  call("LLEN", prefix .. "wait") + call("LLEN", prefix .. "paused") + call("ZCARD", prefix .. "prioritized"),
  call("LLEN", prefix .. "active"), delayed, call("ZCARD", prefix .. "waiting-children"),
  call("ZCARD", prefix .. "completed"), call("ZCARD", prefix .. "failed"),
  scheduled, queue.paused and 1 or 0, queue.concurrency or 0, queue.rate_max or 0, queue.rate_window,
  queue.probing and 1 or 0,
}
