-- BullMQ takes, moves and removes jobs without a word to their tenants. This finds what has gone stale by random
-- samples, and looks further for as long as it finds some.

local base = require("base")
local filing = require("filing")
local job = require("job")
local lists = require("lists")
local running = require("running")
local tenants = require("tenants")
local call = redis.call

local healing = {}

local sample_size, sweep_every, forget_after = 32, 200, 3600 * 1000
-- How many more entries this call may look at.
local budget = 1000

-- Files a job whose entry was stale where it now is. One that waits outside its lane is filed when a claim meets it.
function healing.refile(queue, name, id)
  local key = queue.prefix .. id
  if not job.exists(key) or base.tenant_in(call("HGET", key, "opts")) ~= name then
    return
  end
  local state, score = job.state(queue, id)
  filing.begin(queue)
  queue.owners[id] = name
  if state == "active" then
    running.count(queue, {id})
  elseif score and (state ~= "prioritized" or tonumber(score) < 0) then
    filing.file(queue, id, state, score)
  end
end

-- Checks a sample of one index. Returns its size, and how many entries were stale.
local function check_index(prefix, state, name)
  local key, ids, stale = filing.key(prefix, state, name), {}, 0
  local entries = call("ZRANDMEMBER", key, sample_size, "WITHSCORES")
  for index = 1, #entries / 2 do
    ids[index] = entries[2 * index - 1]
  end
  if ids[1] then
    lists.flush(lists.open(prefix))
  end
  for index, score in ipairs(ids[1] and call("ZMSCORE", prefix .. state, unpack(ids)) or {}) do
    if score ~= entries[2 * index] then
      call("ZREM", key, ids[index])
      healing.refile(lists.open(prefix), name, ids[index])
      stale = stale + 1
    end
  end
  budget = budget - 1 - #ids - stale
  return #ids, stale
end

-- Returns whether anything was stale, and the tenant's `queues` without those that have none of its jobs.
function healing.check_indexes(tenant)
  local healed, queues = false, "\0"
  for prefix in tenants.queues(tenant) do
    local in_use = false
    for _, state in ipairs(filing.states) do
      local size, stale
      repeat
        size, stale = check_index(prefix, state, tenant.name)
        healed = healed or stale > 0
      until stale == 0 or budget <= 0
      in_use = in_use or size > 0
    end
    queues = in_use and queues .. prefix .. "\0" or queues
  end
  return healed, queues
end

-- Returns whether there was anything to do.
local function check_tenant(tenant)
  local healed, queues = healing.check_indexes(tenant)
  local state = tenant.state
  if healed or tenant.active > 0 then
    return healed
  end
  if queues == "\0" and not (state.settings or state.paused or state.pinned)
      and math.max(tenant.window, tenant.full_at / 1000, state.cooldown_until or 0) + forget_after <= base.now then
    tenants.forget(tenant)
    return true
  end
  if queues ~= tenant.queues then
    tenants.change(tenant).queues = queues
  end
  return false
end

local function check_running()
  local entries, healed = call("HRANDFIELD", tenants.running, sample_size, "WITHVALUES"), false
  for index = 1, #entries, 2 do
    local key = entries[index]
    local name, id = string.match(key, "^([^:]*:)(.*)$", #tenants.prefix + 2)
    local prefix = tenants.prefix .. ":" .. name
    if call("EXISTS", key .. ":lock") == 0 and not call("LPOS", prefix .. "active", id) then
      running.release(lists.open(prefix), {id})
      healing.refile(lists.open(prefix), entries[index + 1], id)
      healed = true
    end
  end
  budget = budget - #entries
  return healed
end

-- Any worker may call it at any time; it runs a few times a second in all.
function healing.sweep()
  local swept = tenants.names .. ":swept"
  if math.abs(base.now - (tonumber(call("GET", swept)) or 0)) < sweep_every then
    return
  end
  call("SET", swept, base.now_text, "PX", "60000")
  repeat
    local healed = check_running()
    for _, name in ipairs(call("ZRANDMEMBER", tenants.names, "4")) do
      healed = budget > 0 and check_tenant(tenants.get(name)) or healed
      budget = budget - 1
    end
  until not healed or budget <= 0
end

return healing
