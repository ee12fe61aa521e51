-- What handlers write. A group is `count` writes that differ only in their tokens, their `changes`, and the job's id
-- and its result or reason. Those two are in ARGV in pairs from `at` on.

local base = require("base")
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

-- Only a job with links, or one of a worker that adds children, is likely enough to have a failed one to look for that.
local function any_has_children(keys, linked)
  local sets, count = {unpack(keys)}, #keys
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
  local texts = ARGV
  lists.leave_active(queue, {unpack(ids)}, locks)
  if queue.owners or queue.probing or group.holdup then
    holdups = require("holdups")
    holdups.settle(queue, group, ids, keys)
  end
  if group.kind ~= "complete" then
    for index, id in ipairs(ids) do
      if require("settling").settle(queue, id, group, texts[at + 2 * index - 2]) then
        tally(queue, "failed", {id}, group.keep)
      end
    end
    return
  end
  -- Redis reuses the memory of a command's words, so a run of one command is faster than a mixture.
  local events, now, attempts = queue.events, base.now_text, group.attempts
  for index = 1, #ids do
    call("HSET", keys[index], "returnvalue", texts[at + 2 * index - 2], "finishedOn", now, "atm", attempts)
  end
  for index = 1, #ids do
    call("XADD", events, "*", "event", "completed", "jobId", ids[index], "returnvalue", texts[at + 2 * index - 2],
        "prev", "active")
  end
  lists.score(queue, ids, "completed", now)
  if group.linked then
    require("links").complete(queue, ids, keys, at)
  end
  tally(queue, "completed", ids, group.keep)
end

-- Returns the writes' statuses, and how many of them freed a slot.
local function apply_group(queue, group)
  local ids, kind, at, texts = {}, group.kind, group.at, ARGV
  for index = 1, group.count do
    ids[index] = texts[at + 2 * index - 2]
  end
  local lost_ones, keys, locks = leases.check(queue, ids, group)
  local may_refuse = group.changes
      or (kind == "complete" and any_has_children(keys, group.linked or base.request.spawns))
  local handler = may_refuse and require("changes")
  if kind and not handler and not next(lost_ones) then
    settle_all(queue, group, ids, keys, locks, at + 1)
    return string.rep(applied, group.count), group.count
  end
  local statuses, freed = {}, 0
  for index = 1, #ids do
    local id, key, changes = ids[index], keys[index], group.changes and group.changes[index]
    local status = lost_ones[index] and lost or handler and handler.refusal(key, kind, changes or {}) or applied
    if status == applied and changes then
      handler.apply(queue, id, key, changes, group.first_run)
    end
    if status == applied and kind then
      settle_all(queue, group, {id}, {key}, {locks[index]}, at + 2 * index - 1)
    end
    statuses[index] = status
    freed = freed + (kind and (status == applied or status == lost) and 1 or 0)
  end
  return table.concat(statuses), freed
end

-- Returns a digit for each write's status, how many slots they freed, and the reports on tenants' adaptive limits, if
-- there are any.
function writes.apply(groups)
  local statuses, all_freed = {}, 0
  for index = 1, #groups do
    local freed
    statuses[index], freed = apply_group(lists.open(groups[index].queue), groups[index])
    all_freed = all_freed + freed
  end
  for index = 1, #ended do
    local list = ended[index]
    if list.retention then
      require("retention").apply(list.queue, list.state, list.retention, list.count)
    end
    if base.request.metric_minutes then
      require("metrics").count(list.queue.prefix .. "metrics:" .. list.state, list.count, base.request.metric_minutes)
    end
    list.queue.may_be_drained = true
  end
  return table.concat(statuses), all_freed, holdups and holdups.reports()
end

return writes
