-- A page of tenants. Each is the members of a TenantRecord, in order.

local base = require("base")
local filing = require("filing")
local tenants = require("tenants")
local request = base.request

local names, found = redis.call("ZRANGE", tenants.names, "[" .. request.first, "+", "BYLEX", "LIMIT", 0,
    request.limit), {}
tenants.load(names)
for index, name in ipairs(names) do
  local tenant = tenants.get(name)
  local state = tenant.state
  found[index] = {
    name, state.settings or "", filing.backlog(tenant), tenant.active,
    math.max((state.cooldown_until or 0) - base.now, 0), state.probing and 1 or 0, state.paused and 1 or 0,
    state.pinned or 0, state.limit or 0,
  }
end
return found
