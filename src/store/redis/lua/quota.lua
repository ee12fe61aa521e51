-- Tenants' limits on their backlog.

local base = require("base")
local filing = require("filing")
local tenants = require("tenants")

local quota = {}

local function has_room(tenant, most, count)
  tenant.backlog = tenant.backlog or filing.backlog(tenant)
  if tenant.backlog + tenant.adding + count > most and not tenant.checked then
    tenant.checked = true
    tenant.backlog = require("healing").check_indexes(tenant) and filing.backlog(tenant) or tenant.backlog
  end
  return tenant.backlog + tenant.adding + count <= most
end

-- Marks each spec that is over its tenant's quota as `refused`. If one of those is not `single`, it returns the
-- tenant's name, and what is left of its cooldown.
function quota.check(specs)
  local names = {}
  for _, spec in ipairs(specs) do
    names[#names + 1] = spec.tenant
  end
  tenants.load(names)
  for _, spec in ipairs(specs) do
    local tenant = spec.tenant and tenants.get(spec.tenant)
    local most = tenant and tenants.limits(tenant).backlog or 0
    if most > 0 and not (spec.id and redis.call("EXISTS", spec.queue .. spec.id) == 1) then
      tenant.adding = tenant.adding or 0
      spec.refused = not has_room(tenant, most, spec.count)
      if spec.refused and not spec.single then
        return spec.tenant, math.max((tenant.state.cooldown_until or 0) - base.now, 0)
      end
      tenant.adding = tenant.adding + (spec.refused and 0 or spec.count)
    end
  end
end

return quota
