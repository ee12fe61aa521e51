-- How many of a tenant's jobs may start, and when more may. A rate is a token bucket, kept as the microsecond at which
-- it is full again.

local base = require("base")
local probing = require("probing")
local tenants = require("tenants")
local now, min, max, floor = base.now, math.min, math.max, math.floor

local gate = {}

-- The concurrency and the rate, as `limits_in_force` gives them.
local function in_force(state, limits)
  local limit, adapts = state.pinned, limits.adapts
  if not limit and state.limit and adapts ~= "nothing" then
    limit = limits[adapts] > 0 and min(state.limit, limits[adapts]) or state.limit
  end
  if adapts == "concurrency" then
    return limit or limits.concurrency, limits.rate
  end
  return limits.concurrency, limit or limits.rate
end

-- What a token costs, how many the bucket holds, and when it is full.
local function bucket(tenant, limits, rate)
  local cost = math.ceil(limits.window * 1000 / rate)
  local burst = max(min(limits.burst > 0 and limits.burst or floor(rate / 10), rate), 1)
  -- It is never less than empty, though the rate was raised or the clock set back.
  if tenant.full_at > now * 1000 + cost * burst then
    tenants.change(tenant).full_at = now * 1000 + cost * burst
  end
  return cost, burst, max(tenant.full_at, now * 1000)
end

-- How many jobs may start now, and how many of those need not be urgent.
function gate.room(tenant, limits)
  local state = tenant.state
  if limits.concurrency == 0 and limits.rate == 0 and not next(state) then
    return math.huge, math.huge
  end
  if state.paused or (state.cooldown_until or 0) > now then
    return 0, 0
  end
  local concurrency, rate = in_force(state, limits)
  local room = state.probing and probing.room(state.probing) or math.huge
  if rate > 0 then
    local cost, burst, full_at = bucket(tenant, limits, rate)
    room = min(room, floor((now * 1000 + cost * burst - full_at) / cost))
  end
  if concurrency == 0 then
    return room, room
  end
  return min(room, concurrency - tenant.active), min(room, max(concurrency - limits.headroom, 1) - tenant.active)
end

-- How many jobs have started in this window of the tenant's rate, how many in the last, and when this one began.
function gate.starts(tenant, limits)
  local window = now - now % limits.window
  if tenant.window == window then
    return tenant.count, tenant.previous, window
  end
  return 0, tenant.window == window - limits.window and tenant.count or 0, window
end

-- One of its jobs has started.
function gate.charge(tenant)
  local limits, state = tenants.limits(tenant), tenant.state
  local count, previous, window = gate.starts(tenant, limits)
  tenant.count, tenant.previous, tenant.window = count + 1, previous, window
  local _, rate = in_force(state, limits)
  if rate > 0 then
    local cost, _, full_at = bucket(tenant, limits, rate)
    tenant.full_at = full_at + cost
  end
  if state.probing then
    probing.start(state.probing)
  end
end

-- For a tenant that has no room: when it will have, or nil if time alone will not tell.
function gate.opens_at(tenant)
  local limits, state = tenants.limits(tenant), tenant.state
  local due = max(state.cooldown_until or 0, state.probing and state.probing.next or 0)
  local _, rate = in_force(state, limits)
  if rate > 0 then
    local cost, burst, full_at = bucket(tenant, limits, rate)
    local first, half = full_at - cost * (burst - 1), full_at - cost * (burst - floor(burst / 2))
    if first > now * 1000 then
      -- Waiting a moment for up to half of the burst makes for fewer calls, and wastes no token.
      due = max(due, math.ceil(max(first, min(half, (now + 100) * 1000)) / 1000))
    end
  end
  return due > now and not state.paused and due or nil
end

return gate
