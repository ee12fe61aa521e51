-- What the end of a job does to its tenant and its queue: cooldowns, an open breaker's hold, and reports on the
-- adaptive limit.

local base = require("base")
local probing = require("probing")
local call = redis.call

local holdups = {}
local reported = {}

local function started_at(key)
  return tonumber(call("HGET", key, "processedOn")) or 0
end

local function report(tenant, what, started)
  if not tenant.report then
    tenant.report, reported[#reported + 1] = {}, tenant
  end
  tenant.report[what] = math.max(tenant.report[what] or 0, started)
end

local function settle_tenant(tenant, group, key)
  local tenants, state = require("tenants"), tenant.state
  if group.holdup == "cooldown" then
    state.cooldown_until = math.max(state.cooldown_until or 0, base.now + group.wait)
    report(tenant, "throttled", started_at(key))
  elseif state.review_at and state.review_at <= base.now and group.kind == "complete" then
    report(tenant, "completed", started_at(key))
  end
  if state.probing or group.holdup == "breaker" then
    state.probing = probing.settle(state.probing, group, started_at(key))
    tenants.wake(tenant)
  end
end

-- The jobs have just left `active`, so their tenants are known, and marked as changed.
function holdups.settle(queue, group, ids, keys)
  local owners = queue.owners or {}
  local tenants = queue.owners and require("tenants")
  for index = 1, #ids do
    local name = owners[ids[index]]
    if name then
      local tenant = tenants.get(name)
      if group.holdup or next(tenant.state) then
        tenant.freed = (tenant.freed or 0) + 1
        settle_tenant(tenant, group, keys[index])
      end
    end
    if queue.probing or (group.holdup == "breaker" and not name) then
      queue.probing = probing.settle(queue.probing, name and {kind = group.kind} or group, started_at(keys[index]))
      queue.has_work = true
      probing.save(queue)
    end
  end
end

-- Each is the members of a PaceReport, in order.
function holdups.reports()
  local reports = {}
  for index, tenant in ipairs(reported) do
    local limits, state = require("tenants").limits(tenant), tenant.state
    local count, previous = require("gate").starts(tenant, limits)
    reports[index] = {
      tenant.name, limits.text, state.settings or "", state.limit or 0, state.review_at or false, state.memo or "",
      base.now, tenant.report.completed or false, tenant.report.throttled or false, tenant.active + tenant.freed,
      math.max(count, previous),
    }
  end
  return reports[1] and reports
end

function holdups.write_pace(write)
  local tenants = require("tenants")
  local tenant = tenants.get(write.tenant)
  local state = tenant.state
  if not tenant.is_new and (state.memo or "") == write.read_memo then
    state.limit, state.review_at, state.memo = write.limit, write.review_at, write.memo
    tenants.wake(tenants.change(tenant))
  end
end

return holdups
