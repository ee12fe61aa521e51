-- Which jobs count against their tenants' concurrency. One hash for all queues has each one's key and tenant, and a
-- tenant's `active` changes only with it.

local base = require("base")
local tenants = require("tenants")
local call = redis.call

local running = {}

-- Returns the tenant of each job, or false for one that was not counted.
local function uncount(keys)
  local names, counted, count = call("HMGET", tenants.running, unpack(keys)), {}, 0
  for index = 1, #keys do
    if names[index] then
      count = count + 1
      counted[count] = names[index]
    end
  end
  if count > 0 then
    call("HDEL", tenants.running, unpack(keys))
    tenants.load(counted)
  end
  for index = 1, count do
    local tenant = tenants.change(tenants.get(counted[index]))
    tenant.active = math.max(tenant.active - 1, 0)
    if tenant.state.full then
      tenant.state.full = nil
      tenants.wake(tenant)
    end
  end
  return names
end

-- The jobs are no longer active.
function running.release(queue, ids)
  local prefix, owners, keys = queue.prefix, queue.owners or {}, {}
  for index = 1, #ids do
    keys[index] = prefix .. ids[index]
  end
  for index, name in ipairs(uncount(keys)) do
    owners[ids[index]] = name
  end
end

-- The jobs have become active. `queue.owners` has their tenants.
function running.count(queue, ids)
  local prefix, owners, keys, fields = queue.prefix, queue.owners, {}, {}
  for index = 1, #ids do
    local key = prefix .. ids[index]
    keys[index], fields[2 * index - 1], fields[2 * index] = key, key, owners[ids[index]]
  end
  -- BullMQ may have put a job back that is still counted.
  uncount(keys)
  for index = 1, #ids do
    local tenant = tenants.change(tenants.get(fields[2 * index]))
    tenant.active = tenant.active + 1
  end
  base.spread("HSET", tenants.running, fields)
end

return running
