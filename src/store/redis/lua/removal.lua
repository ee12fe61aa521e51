-- How jobs leave the store. The caller has taken them out of their list.

local call = redis.call

local removal = {}

-- Unless it is `by_operator`, it is retention that removes them, which leaves a deduplication id to expire.
function removal.remove(queue, ids, by_operator)
  local prefix, links = queue.prefix, {}
  for index = 1, #ids do
    local key = prefix .. ids[index]
    local row = call("HMGET", key, "parent", "deid")
    if row[1] or row[2] then
      links[#links + 1] = {id = ids[index], parent = row[1], held = row[2], reason = call("HGET", key, "failedReason")}
    end
    -- One command for many jobs is slower: by then their memory has left the processor's cache.
    call("UNLINK", key, key .. ":logs", key .. ":dependencies", key .. ":processed", key .. ":failed",
        key .. ":unsuccessful")
  end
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
