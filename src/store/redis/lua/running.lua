-- Which jobs count against their tenants' concurrency. One hash for all queues has each one's key and tenant, and a
-- tenant's `active` changes only with it.

local base = require("base")
local tenants = require("tenants")
local call = redis.call

local running = {}

-- Returns the tenant of each job, or false for one that was not counted.
local function uncount(keys)
  local names, counted = call("HMGET", tenants.running, unpack(keys)), {}
  for index = 1, #keys do
    counted[#counted + 1] = names[index] or nil
  end
  if counted[1] then
    call("HDEL", tenants.running, unpack(keys))
    tenants.load(counted)
  end
  local freed = {}
  for _, name in ipairs(counted) do
    local tenant = tenants.change(tenants.get(name))
    tenant.active = math.max(tenant.active - 1, 0)
    if tenant.state.full then
      tenant.state.full, freed[#freed + 1] = nil, tenant
    end
  end
  for _, tenant in ipairs(freed) do
    tenants.wake(tenant)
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
