-- How jobs leave the store. The caller has taken them out of their list.

local base = require("base")
local call = redis.call

local removal = {}

-- Unless it is `by_operator`, it is retention that removes them, which leaves a deduplication id to expire.
function removal.remove(queue, ids, by_operator)
  local prefix, keys, links = queue.prefix, {}, {}
  for index = 1, #ids do
    local key, at = prefix .. ids[index], 6 * index
    local row = call("HMGET", key, "parent", "deid")
    if row[1] or row[2] then
      links[#links + 1] = {id = ids[index], parent = row[1], held = row[2], reason = call("HGET", key, "failedReason")}
    end
    keys[at - 5], keys[at - 4], keys[at - 3] = key, key .. ":logs", key .. ":dependencies"
    keys[at - 2], keys[at - 1], keys[at] = key .. ":processed", key .. ":failed", key .. ":unsuccessful"
  end
  base.spread("UNLINK", nil, keys)
  for _, link in ipairs(links) do
    local parent = link.parent and require("flows").parent_of(link.parent)
    if parent then
      require("flows").child_removed(parent, prefix .. link.id, link.reason or "removed")
    end
    if link.held then
      require("deduplication").release(queue, link.held, link.id, by_operator)
    end
  end
end

-- An operator removes one job, which was in the state `previous`.
function removal.remove_one(queue, id, previous)
  require("lists").emit(queue, "removed", "jobId", id, "prev", previous)
  removal.remove(queue, {id}, true)
end

return removal
