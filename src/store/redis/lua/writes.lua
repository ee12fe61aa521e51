-- What handlers write. A group is `count` writes that differ only in the job's id and its result or reason, which
-- are in ARGV in pairs from `at` on. A group with changes is one write.

local base = require("base")
local ending = require("ending")
local leases = require("leases")
local lists = require("lists")
local call = redis.call

local writes = {}

-- The values of WriteStatus.
local applied, lost, cursor_moved, children_pending, child_taken, too_many_logs = "0", "1", "2", "3", "4", "5"

local settled, ended = {}, {}

local function refusal(key, group)
  local flows, changes = require("flows"), group.changes or {}
  if group.kind == "complete" and (changes.spawns or flows.awaits_children(key)) then
    return children_pending
  end
  local cursor = changes.cursor
  if cursor and base.read_cursor(cursor.space, cursor.key) ~= cursor.version then
    return cursor_moved
  end
  if changes.logs and not changes.keep_logs and call("LLEN", key .. ":logs") + #changes.logs > changes.most_logs then
    return too_many_logs
  end
  for _, spec in ipairs(changes.follow_ups or {}) do
    if flows.has_other_parent(spec) then
      return child_taken
    end
  end
end

local function change(queue, id, key, changes)
  local advanced = changes.checkpoint and changes.checkpoint ~= call("HGET", key, "hf:checkpoint")
  if advanced then
    call("HSET", key, "hf:checkpoint", changes.checkpoint)
  end
  local cursor = changes.cursor
  if cursor then
    advanced = advanced or select(2, base.read_cursor(cursor.space, cursor.key)) ~= cursor.value
    base.write_cursor(cursor.space, cursor.key, cursor.value)
  end
  if advanced then
    call("HDEL", key, "stc", "hf:postponements", "hf:alone")
  end
  if changes.progress then
    call("HSET", key, "progress", changes.progress)
    lists.emit(queue, "progress", "jobId", id, "data", changes.progress)
  end
  if changes.data then
    call("HSET", key, "data", ARGV[changes.data])
  end
  base.spread("RPUSH", key .. ":logs", changes.logs or {})
  if changes.logs and changes.keep_logs then
    call("LTRIM", key .. ":logs", -changes.keep_logs, -1)
  end
  for _, at in ipairs(changes.output or {}) do
    call("HSET", key, "hf:output:" .. call("HINCRBY", key, "hf:output", 1) - 1, ARGV[at])
  end
  for _, spec in ipairs(changes.follow_ups or {}) do
    require("adding").add(spec)
  end
end

-- Notes that a job ended, for what is done once for all that did.
local function tally(queue, id, state, keep)
  local key = queue.prefix .. state
  local list = ended[key]
  if not list then
    list = {queue = queue, state = state, count = 0, discarded = {}, keep = {}}
    ended[key], ended[#ended + 1] = list, list
  end
  list.count = list.count + 1
  if keep and keep.count == 0 then
    list.discarded[#list.discarded + 1] = id
  elseif keep and keep ~= list.last_keep then
    list.last_keep = keep
    for limit, value in pairs(keep) do
      list.keep[limit] = math.min(list.keep[limit] or value, value)
    end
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
    tally(job.queue, job.id, "failed", group.keep)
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

local function any_has_children(keys)
  local sets = {}
  for index = 1, #keys do
    sets[2 * index - 1], sets[2 * index] = keys[index] .. ":dependencies", keys[index] .. ":unsuccessful"
  end
  return call("EXISTS", unpack(sets)) > 0
end

local unlinked = {}

-- Adds each write's status to `statuses`, and returns how many of them freed a slot.
function writes.apply(queue, group, statuses)
  local ids, kind, freed = {}, group.kind, 0
  for index = 1, group.count do
    ids[index] = ARGV[group.at + 2 * index - 2]
  end
  local owned, keys = leases.check(queue, ids, group.token)
  local may_refuse = group.changes or (kind == "complete" and any_has_children(keys))
  for index = 1, group.count do
    local id, key, value = ids[index], keys[index], ARGV[group.at + 2 * index - 1]
    local status = (settled[key] or not owned[index]) and lost or may_refuse and refusal(key, group) or applied
    if status == applied and group.changes then
      change(queue, id, key, group.changes)
    end
    if status == applied and kind then
      settled[key] = true
      lists.leave_active(queue, id)
      if kind == "complete" then
        local links = group.linked and call("HMGET", key, "parent", "deid") or unlinked
        ending.complete(queue, id, key, value, group.attempts, links[1], links[2])
        tally(queue, id, "completed", group.keep)
      else
        settle(require("job").load(queue, id), group, value)
      end
    end
    freed = freed + (kind and (status == applied or status == lost) and 1 or 0)
    statuses[#statuses + 1] = status
  end
  return freed
end

-- Retention, metrics and the `drained` event.
function writes.finish()
  local drained = {}
  for _, list in ipairs(ended) do
    local queue, prefix = list.queue, list.queue.prefix
    lists.flush(queue)
    base.spread("ZREM", prefix .. list.state, list.discarded)
    for _, id in ipairs(list.discarded) do
      ending.remove(queue, id)
    end
    -- More than came in, so that a backlog shrinks.
    ending.retain(queue, list.state, list.keep, list.count + 250)
    if base.request.metric_minutes then
      require("metrics").count(prefix .. "metrics:" .. list.state, list.count, base.request.metric_minutes)
    end
    lists.flush(queue)
    if not drained[queue] and call("EXISTS", prefix .. "wait", prefix .. "prioritized", prefix .. "active",
        prefix .. "paused") == 0 then
      drained[queue] = true
      lists.emit(queue, "drained")
    end
  end
end

return writes
