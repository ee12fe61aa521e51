-- What handlers write. A group is `count` writes that differ only in the job's id and its result or reason, which
-- are in ARGV in pairs from `at` on. A group with changes is one write.

local base = require("base")
local ending = require("ending")
local leases = require("leases")
local lists = require("lists")
local call = redis.call

local writes = {}

-- Values of WriteStatus.
local applied, lost = "0", "1"

local ended, holdups = {}, nil

-- Notes that jobs ended, for what is done once for all that did.
local function tally(queue, state, ids, keep)
  local key = queue.prefix .. state
  local list = ended[key]
  if not list then
    list = {queue = queue, state = state, count = 0}
    ended[key], ended[#ended + 1] = list, list
  end
  list.count = list.count + #ids
  if keep then
    list.retention = require("retention").tighten(list.retention, keep, ids)
  end
end

local function run_after(job, delay)
  if delay > 0 then
    lists.delay(job.queue, job.id, base.now + delay)
  else
    lists.enqueue(job.queue, job.id, job.priority, false, "active")
  end
end

-- Every settlement but "complete".
local function settle(job, group, reason)
  local kind = group.kind
  if kind == "fail" or job.doom then
    job.attempts = job.attempts + (group.uses_attempt and 1 or 0)
    ending.fail(job, job.doom or reason, "active")
    tally(job.queue, "failed", {job.id}, group.keep)
  elseif kind == "retry" then
    job.attempts = job.attempts + 1
    ending.record_failure(job, reason, "delay", base.text(group.delay))
    run_after(job, group.delay)
  elseif kind == "postpone" then
    call("HSET", job.key, "delay", base.text(group.delay))
    if group.counted then
      call("HINCRBY", job.key, "hf:postponements", 1)
    end
    run_after(job, group.delay)
  elseif kind == "await" and require("flows").awaits_children(job.key) then
    lists.await_children(job.queue, job.id)
  else
    lists.enqueue(job.queue, job.id, job.priority, true, "active")
  end
end

-- Only a job with links, or one of a worker that adds children, is likely enough to have a failed one to look for that.
local function any_has_children(keys, linked)
  local sets, count = {}, #keys
  for index = 1, count do
    sets[index] = keys[index] .. ":dependencies"
  end
  for index = 1, linked and count or 0 do
    sets[count + index] = keys[index] .. ":unsuccessful"
  end
  return call("EXISTS", unpack(sets)) > 0
end

-- The jobs' texts are at every other place in ARGV from `at`.
local function settle_all(queue, group, ids, keys, locks, at)
  lists.leave_active(queue, {unpack(ids)}, locks)
  if queue.owners or queue.probing or group.holdup then
    holdups = require("holdups")
    holdups.settle(queue, group, ids, keys)
  end
  if group.kind == "complete" then
    ending.complete(queue, ids, keys, at, group.attempts, group.linked)
    tally(queue, "completed", ids, group.keep)
    return
  end
  for index, id in ipairs(ids) do
    settle(require("job").load(queue, id), group, ARGV[at + 2 * index - 2])
  end
end

-- Adds the writes' statuses to `statuses`, and returns how many of them freed a slot.
function writes.apply(queue, group, statuses)
  local ids, kind, at, texts = {}, group.kind, group.at, ARGV
  for index = 1, group.count do
    ids[index] = texts[at + 2 * index - 2]
  end
  local lost_ones, keys, locks = leases.check(queue, ids, group.token)
  local may_refuse = group.changes
      or (kind == "complete" and any_has_children(keys, group.linked or base.request.spawns))
  if kind and not may_refuse and not next(lost_ones) then
    settle_all(queue, group, ids, keys, locks, at + 1)
    statuses[#statuses + 1] = string.rep(applied, group.count)
    return group.count
  end
  local freed = 0
  for index, id in ipairs(ids) do
    local key = keys[index]
    local status = lost_ones[index] and lost or may_refuse and require("changes").refusal(key, group) or applied
    if status == applied and group.changes then
      require("changes").apply(queue, id, key, group.changes)
    end
    if status == applied and kind then
      settle_all(queue, group, {id}, {key}, {locks[index]}, at + 2 * index - 1)
    end
    statuses[#statuses + 1] = status
    freed = freed + (kind and (status == applied or status == lost) and 1 or 0)
  end
  return freed
end

-- Retention and metrics. A queue in which a job ended is marked, as it may now be drained. Returns the reports
-- on tenants' adaptive limits, if there are any.
function writes.finish()
  for _, list in ipairs(ended) do
    if list.retention then
      require("retention").apply(list.queue, list.state, list.retention, list.count)
    end
    if base.request.metric_minutes then
      require("metrics").count(list.queue.prefix .. "metrics:" .. list.state, list.count, base.request.metric_minutes)
    end
    list.queue.may_be_drained = true
  end
  return holdups and holdups.reports()
end

return writes
