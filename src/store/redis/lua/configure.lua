-- Changes a queue's settings. It returns 0 if it must be called again to finish resuming.

local base = require("base")
local lists = require("lists")
local call, request = redis.call, base.request

local queue = lists.open(request.queue)
local meta, wait, paused = queue.prefix .. "meta", queue.prefix .. "wait", queue.prefix .. "paused"

-- Jobs in `paused` are the older, and are merged in: renaming would lose those that BullMQ 6 has put in `wait`.
local function merge_paused()
  if call("EXISTS", paused) == 1 and call("RENAMENX", paused, wait) == 0 then
    base.spread("RPUSH", wait, call("LPOP", paused, 2000))
  end
  return call("EXISTS", paused) == 0
end

if request.paused == true then
  call("HSET", meta, "paused", "1")
  call("DEL", queue.prefix .. "marker")
  if lists.pauses_by_renaming(queue) and call("EXISTS", wait) == 1 then
    call("RENAMENX", wait, paused)
  end
  lists.emit(queue, "paused")
  queue.paused = true
elseif request.paused == false then
  if not merge_paused() then
    return 0
  end
  call("HDEL", meta, "paused", "hf:probing")
  lists.emit(queue, "resumed")
  queue.paused = false
end
for field, value in pairs(request.limits) do
  if value == "0" then
    call("HDEL", meta, field)
  else
    call("HSET", meta, field, value)
  end
end
queue.concurrency, queue.changed, queue.has_work, queue.has_delayed = nil, true, true, true
lists.close_all()
return 1
