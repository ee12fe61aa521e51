-- Removes the oldest jobs of a finished state that ended by the cutoff, and returns how many.

local base = require("base")
local lists = require("lists")
local request = base.request

return (base.once(function()
  local queue = lists.open(request.queue)
  local count = math.min(redis.call("ZCOUNT", queue.prefix .. request.state, "-inf", request.cutoff), request.most)
  if count > 0 then
    require("removal").remove(queue, lists.take_first(queue, request.state, count), true)
    lists.emit(queue, "cleaned", "count", count)
    lists.close_all()
  end
  return count
end))
