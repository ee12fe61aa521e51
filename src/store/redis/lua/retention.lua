-- Removes the finished jobs that are not to be kept.

local base = require("base")
local lists = require("lists")
local call = redis.call

local retention = {}

-- Adds the rule of the jobs `ids` to that of others that ended in this call. A count of zero concerns only those jobs.
function retention.tighten(rule, keep, ids)
  rule = rule or {discarded = {}}
  if keep.count == 0 then
    for _, id in ipairs(ids) do
      rule.discarded[#rule.discarded + 1] = id
    end
  else
    for limit, value in pairs(keep) do
      rule[limit] = math.min(rule[limit] or value, value)
    end
  end
  return rule
end

function retention.apply(queue, state, rule, arrived)
  local key = queue.prefix .. state
  lists.flush(queue)
  base.spread("ZREM", key, rule.discarded)
  local excess = math.max(rule.count and call("ZCARD", key) - rule.count or 0,
                          rule.age and call("ZCOUNT", key, "-inf", base.text(base.now - rule.age)) or 0)
  for index = 1, queue.owners and #rule.discarded or 0 do
    lists.unfile(queue, rule.discarded[index], state)
  end
  require("removal").remove(queue, rule.discarded, false)
  -- More than came in, so that a backlog shrinks.
  require("removal").remove(queue, lists.take_first(queue, state, math.min(excess, arrived + 250)), false)
end

return retention
