-- Retries the oldest failed jobs, and returns how many.

local base = require("base")
local lists = require("lists")

return (base.once(function()
  local queue = lists.open(base.request.queue)
  local ids = lists.take_first(queue, "failed", base.request.most)
  require("retrying").retry(queue, ids)
  lists.close_all()
  return #ids
end))
