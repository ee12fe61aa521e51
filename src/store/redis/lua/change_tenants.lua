-- Applies TenantChanges. It is harmless to repeat.

local lists = require("lists")
local tenants = require("tenants")

for _, change in ipairs(require("base").request.changes) do
  local tenant = tenants.change(tenants.get(change.name))
  local state = tenant.state
  if change.paused == false then
    tenant.state = {settings = state.settings, pinned = state.pinned}
    state = tenant.state
  end
  state.paused = change.paused or state.paused
  if change.settings then
    state.settings = change.settings ~= "" and change.settings or nil
  end
  if change.pinned then
    state.pinned = change.pinned > 0 and change.pinned or nil
  end
  tenants.wake(tenant)
end
lists.close_all()
return 1
