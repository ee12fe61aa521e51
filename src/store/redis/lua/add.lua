-- Adds jobs. It returns what `adding.add` does for each spec, where an empty id is a refusal. Or, having added nothing,
-- it returns the number of the spec whose child has another parent, or "COOLDOWN TENANT" for one over its quota.

local adding = require("adding")
local base = require("base")
local lists = require("lists")

local function add()
  local specs, added, open = base.request.jobs, {}, {}
  for number, spec in ipairs(specs) do
    if spec.parent and require("flows").has_other_parent(spec) then
      return number
    end
  end
  if base.request.has_tenants then
    local tenant, cooldown = require("quota").check(specs)
    if tenant then
      lists.close_all()
      return base.text(cooldown) .. " " .. tenant
    end
  end
  for number, spec in ipairs(specs) do
    local flows = spec.parent and require("flows")
    local parent = flows and flows.parent_of(spec.parent)
    if parent and open[parent.key] == nil then
      open[parent.key] = flows.is_open(parent.key)
      parent.is_new = open[parent.key] and redis.call("EXISTS", parent.key .. ":processed",
          parent.key .. ":failed", parent.key .. ":unsuccessful") == 0
    end
    if spec.refused then
      added[number] = {""}
    elseif parent and not open[parent.key] then
      added[number] = {spec.id}
    else
      added[number] = adding.add(spec)
      if spec.closes then
        flows.close(parent)
      end
    end
  end
  lists.close_all()
  return added
end

return (base.once(add))
