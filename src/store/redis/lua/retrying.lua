-- An operator gives failed jobs their full attempts again. The caller has taken them out of `failed`.

local base = require("base")
local lists = require("lists")
local call = redis.call

local retrying = {}

function retrying.retry(queue, ids)
  local prefix, priorities, sets = queue.prefix, {}, {}
  for index = 1, #ids do
    local key = prefix .. ids[index]
    local row = call("HMGET", key, "timestamp", "priority", "atm", "parent")
    -- An id with no job is dropped.
    priorities[index] = row[1] and (tonumber(row[2]) or 0)
    if row[1] then
      call("HDEL", key, "finishedOn", "failedReason", "stc", "hf:postponements")
      call("HSET", key, "hf:earlier", row[3] or "0", "delay", "0")
    end
    local parent = row[4] and require("flows").parent_of(row[4])
    if parent then
      require("flows").child_retried(parent, key)
    end
    sets[2 * index - 1], sets[2 * index] = key .. ":dependencies", key .. ":unsuccessful"
  end
  local any_has_children = base.spread("EXISTS", nil, sets) > 0
  for index = 1, #ids do
    local id, priority = ids[index], priorities[index]
    if priority and any_has_children and require("flows").awaits_children(prefix .. id) then
      lists.await_children(queue, id)
    elseif priority then
      lists.enqueue(queue, id, priority, false, "failed")
    end
  end
end

return retrying
