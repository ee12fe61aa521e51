-- The indexes of a queue's jobs by tenant. Each is a part of one of BullMQ's sorted sets, with the same scores, and an
-- entry is stale once that set says otherwise.
--
-- A tenant's waiting job is in `prioritized`, from whose middle it can be taken cheaply. Its score is below zero, so
-- that the jobs with no tenant are a range of their own.

local base = require("base")
local tenants = require("tenants")
local call = redis.call

local filing = {states = {"prioritized", "delayed", "waiting-children", "completed", "failed"}}

local lowest_score, per_priority, middle = -2 ^ 53, 2 ^ 32, 2 ^ 31

function filing.key(prefix, state, name)
  return prefix .. "meta:holdfast:" .. state .. ":" .. name
end

function filing.priority(score)
  return math.floor((score - lowest_score) / per_priority)
end

-- From now on the queue's jobs are filed, and claimed by turns.
function filing.begin(queue)
  if not queue.owners then
    queue.owners = {}
    call("HSET", queue.prefix .. "meta", "hf:tenants", "1")
  end
end

-- The name of the job's tenant, or false.
function filing.owner(queue, id)
  local name = queue.owners[id]
  if name == nil then
    name = base.tenant_in(call("HGET", queue.prefix .. id, "opts"))
    queue.owners[id] = name
  end
  return name
end

function filing.file(queue, id, state, score)
  local name = filing.owner(queue, id)
  if name then
    call("ZADD", filing.key(queue.prefix, state, name), score, id)
    tenants.link(tenants.get(name), queue)
  end
end

function filing.unfile(queue, id, state)
  local name = filing.owner(queue, id)
  if name then
    call("ZREM", filing.key(queue.prefix, state, name), id)
  end
end

-- Makes the job wait in its tenant's lane. False if it has no tenant.
function filing.enqueue(queue, id, priority, to_front)
  local name = filing.owner(queue, id)
  if not name then
    return false
  end
  local filed = queue.filed
  if not filed then
    filed = {entries = {}, lanes = {}, count = tonumber(call("GET", queue.prefix .. "meta:holdfast:filed")) or 0}
    queue.filed = filed
  end
  filed.count = filed.count % (middle - 1) + 1
  local place = to_front and middle - filed.count or middle + filed.count
  local score = base.text(lowest_score + math.min(priority, 2 ^ 21 - 1) * per_priority + place)
  local entries = filed.entries
  entries[#entries + 1] = score
  entries[#entries + 1] = id
  filed.lanes[name] = true
  filing.file(queue, id, "prioritized", score)
  return true
end

-- BullMQ has put a tenant's job among those with none.
function filing.move_to_lane(queue, id, tenant)
  filing.begin(queue)
  queue.owners[id] = tenant
  filing.enqueue(queue, id, tonumber(call("HGET", queue.prefix .. id, "priority")) or 0, false)
end

-- Each lane that got a job joins the next round, even if it was parked: the job may be urgent.
function filing.flush(queue)
  local filed, joining = queue.filed, {}
  queue.filed = nil
  for name in pairs(filed.lanes) do
    joining[#joining + 1] = "0"
    joining[#joining + 1] = name
  end
  base.spread("ZADD", queue.prefix .. "prioritized", filed.entries)
  base.spread("ZADD", queue.prefix .. "meta:holdfast:parked", joining)
  call("SET", queue.prefix .. "meta:holdfast:filed", base.text(filed.count))
end

-- How many of the tenant's jobs have yet to run, in all queues.
function filing.backlog(tenant)
  local count = 0
  for prefix in tenants.queues(tenant) do
    for index = 1, 3 do
      count = count + call("ZCARD", filing.key(prefix, filing.states[index], tenant.name))
    end
  end
  return count
end

return filing
