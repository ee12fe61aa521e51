-- Pauses a queue and deletes a part of it. It returns 1 once all of it is gone.

local base = require("base")
local lists = require("lists")
local call = redis.call

local prefix, most = base.request.queue, 500
call("HSET", prefix .. "meta", "paused", "1")
local queue = lists.open(prefix)

local function take_some()
  -- Parents first, so that removing their children does not release them.
  for _, state in ipairs({"waiting-children", "prioritized", "delayed", "failed", "completed"}) do
    local ids = lists.take_first(queue, state, most)
    if ids[1] then
      return ids, state
    end
  end
  for _, state in ipairs({"active", "wait", "paused"}) do
    local ids = call("RPOP", prefix .. state, most)
    if ids then
      return ids, state
    end
  end
end

local ids, state = take_some()
if ids then
  for index = 1, state == "active" and #ids or 0 do
    call("DEL", prefix .. ids[index] .. ":lock")
  end
  if queue.owners and state == "active" then
    require("running").release(queue, ids)
  end
  require("removal").remove(queue, ids, true)
  lists.close_all()
  return 0
end

local schedules = call("ZPOPMIN", prefix .. "repeat", most)
for index = 1, #schedules, 2 do
  call("DEL", prefix .. "repeat:" .. schedules[index])
end
if schedules[1] then
  return 0
end

for _, name in ipairs({"id", "meta", "events", "marker", "pc", "limiter", "stalled", "stalled-check",
    "meta:holdfast:doomed", "meta:holdfast:ring", "meta:holdfast:parked", "meta:holdfast:filed",
    "metrics:completed", "metrics:completed:data", "metrics:failed", "metrics:failed:data"}) do
  call("UNLINK", prefix .. name)
end
return 1
