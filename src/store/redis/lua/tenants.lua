-- What is known of each tenant, across all queues of a prefix. A record is read once in a call, and written back when
-- the lists are closed.

local base = require("base")
local lists = require("lists")
local call, request = redis.call, base.request

local prefix = request.prefix or string.match(request.queue, "^(.*):[^:]*:$")
local root = prefix .. "::holdfast:"
local records = root .. "tenants"

local tenants = {prefix = prefix, names = root .. "tenants:names", running = root .. "tenants:running"}
local stored, known, changed, limits_by_settings = {}, {}, {}, {}

-- Reads the records that `get` will need, with one command.
function tenants.load(names)
  local found = names[1] and call("HMGET", records, unpack(names))
  for index = 1, #names do
    stored[names[index]] = found[index]
  end
end

-- `window` is when the window of its rate began in which `count` jobs started, after `previous` in the one before.
-- `queues` has the prefix of each queue that files its jobs, between NULs. `state` has what few tenants need, which
-- also keeps the table at eight fields: Lua would give a ninth twice the room.
function tenants.get(name)
  local tenant = known[name]
  if not tenant then
    local record = stored[name]
    if record == nil then
      record = call("HGET", records, name)
    end
    local active, window, count, previous, full_at, queues, state = 0, 0, 0, 0, 0, "\0", nil
    if record then
      active, window, count, previous, full_at, queues, state = cmsgpack.unpack(record)
    end
    tenant = {
      name = name, active = active, window = window, count = count, previous = previous, full_at = full_at,
      queues = queues, state = state or {},
    }
    if not record then
      tenant.is_new = true
    end
    known[name] = tenant
  end
  return tenant
end

function tenants.change(tenant)
  changed[tenant] = true
  return tenant
end

-- The same call may yet meet a job of the tenant's, and then starts a new record.
function tenants.forget(tenant)
  call("HDEL", records, tenant.name)
  call("ZREM", tenants.names, tenant.name)
  stored[tenant.name], known[tenant.name], changed[tenant] = false, nil, nil
end

function tenants.link(tenant, queue)
  queue.link = queue.link or "\0" .. queue.prefix .. "\0"
  if tenant.queues ~= queue.link and not string.find(tenant.queues, queue.link, 1, true) then
    tenants.change(tenant).queues = tenant.queues .. queue.prefix .. "\0"
  end
end

-- An iterator over the prefixes of the tenant's queues.
function tenants.queues(tenant)
  return string.gmatch(tenant.queues, "%Z+")
end

-- Its tier's limits with its own in their place, as tenant_json.cpp names them, and the tier's `text`.
function tenants.limits(tenant)
  local settings = tenant.state.settings or ""
  local limits = limits_by_settings[settings]
  if not limits then
    local own = base.decode(settings)
    local text = call("HGET", root .. "notes", "tier:" .. (own.tier or "default")) or ""
    limits = {
      weight = 1, concurrency = 0, rate = 0, window = 1000, burst = 0, backlog = 0, headroom = 0, urgent = 0,
      adapts = "rate", text = text,
    }
    for _, layer in ipairs({base.decode(text), own}) do
      for name, value in pairs(layer) do
        limits[name] = value
      end
    end
    limits_by_settings[settings] = limits
  end
  return limits
end

-- Has workers look again at those of the tenant's lanes that are parked.
function tenants.wake(tenant)
  for keys in tenants.queues(tenant) do
    if call("ZADD", keys .. "meta:holdfast:parked", "XX", "CH", "0", tenant.name) == 1 then
      lists.open(keys).has_work = true
    end
  end
end

function lists.after_close()
  local fields, names, count = {}, {}, 0
  for tenant in pairs(changed) do
    fields[count + 1] = tenant.name
    fields[count + 2] = cmsgpack.pack(tenant.active, tenant.window, tenant.count, tenant.previous, tenant.full_at,
        tenant.queues, next(tenant.state) ~= nil and tenant.state)
    count = count + 2
    if tenant.is_new then
      names[#names + 1] = "0"
      names[#names + 1] = tenant.name
    end
  end
  base.spread("HSET", records, fields)
  base.spread("ZADD", tenants.names, names)
end

return tenants
