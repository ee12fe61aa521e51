-- How jobs become a worker's.

local base = require("base")
local lists = require("lists")
local call, request = redis.call, base.request

local claims = {}

local bytes, bytes_per_call = 0, 4 * 1024 * 1024

-- Returns a function that reads one job and adds it to `described`: its id and payload, after a heading unless it is
-- like the job before. A heading is false, the name, the options and the rare facts. The function returns nothing if
-- the job is gone, and otherwise its fields and the counts of `past.read`. Called with no job, it undoes
-- the last. With `plain_only` it passes over a tenant's job, and returns false and the tenant.
function claims.reader(described, plain_only)
  local count, before, name, options = #described, 0, nil, nil
  return function(id, key)
    if not id then
      for index = before + 1, count do
        described[index] = nil
      end
      return
    end
    local row, crashes, pieces = call("HMGET", key, "name", "data", "opts", "ats", "defa"), 0, nil
    if not row[2] and call("EXISTS", key) == 0 then
      return nil
    end
    before = count
    if row[1] ~= name or row[3] ~= options or row[4] or row[5] then
      local tenant = plain_only and base.tenant_in(row[3])
      if tenant then
        return false, tenant
      end
      local facts = false
      if row[4] or row[5] or (row[3] and string.find(row[3], '"partition"', 1, true)) then
        facts, crashes, pieces = require("past").read(key, row)
      end
      described[count + 1], described[count + 2] = false, row[1]
      described[count + 3], described[count + 4] = row[3], facts
      count, name, options = count + 4, not facts and row[1] or nil, row[3]
    end
    described[count + 1], described[count + 2] = id, row[2]
    count = count + 2
    return row, crashes, pieces
  end
end

-- Claims `ids` in order, until something ends all claiming. Returns how many it used up.
function claims.take(queue, ids, round, plain_only)
  local taken, outcome, read = round.taken, round.outcome, claims.reader(round.described, plain_only)
  local prefix, token, now = queue.prefix, request.token, base.now_text
  local before, count, used, first_start = #taken, #taken, #ids, token .. "/1"
  for index = 1, #ids do
    local id = ids[index]
    local key = prefix .. id
    local row, crashes, pieces = read(id, key)
    if row then
      local alone = crashes > 0 and crashes >= (request.alone_after or math.huge)
      if alone and not (round.idle and count == 0) then
        read()
        outcome.wants_idle, round.ended, used = round.turn, true, index - 1
        break
      end
      local starts = row[4] and base.text((tonumber(row[4]) or 0) + 1)
      call("HSET", key, "processedOn", now, "ats", starts or "1",
           "hf:owner", starts and token .. "/" .. starts or first_start)
      count, bytes = count + 1, bytes + #(row[2] or "")
      taken[count] = id
      if pieces then
        require("past").forget_output(key, pieces)
      end
      if alone then
        call("HSET", key, "hf:alone", starts)
      end
      if alone or bytes >= bytes_per_call then
        outcome.alone, outcome.more, round.ended, used = alone, not alone, true, index
        break
      end
    elseif row == false then
      require("filing").move_to_lane(queue, id, crashes)
    else
      -- An id with no job is dropped, and another call makes up for it.
      outcome.more = true
    end
  end
  -- Redis reuses the memory of a command's words, so a run of one command is faster than a mixture.
  local lease, events = request.lease, queue.events
  for index = before + 1, count do
    call("PSETEX", prefix .. taken[index] .. ":lock", lease, token)
  end
  for index = before + 1, count do
    call("XADD", events, "*", "event", "active", "jobId", taken[index], "prev", "waiting")
  end
  return used
end

-- Looks at the next `count` jobs that are in no tenant's lane. Returns whether there were fewer.
function claims.take_plain(queue, count, round)
  local wait, prioritized = queue.prefix .. "wait", queue.prefix .. "prioritized"
  local ids = call("RPOP", wait, base.text(count)) or {}
  for unused = #ids, claims.take(queue, ids, round, true) + 1, -1 do
    call("RPUSH", wait, ids[unused])
  end
  if #ids == count or round.ended then
    return false
  end
  local first, rest = queue.owners and call("ZCOUNT", prioritized, "-inf", "(0") or 0, count - #ids
  ids = call("ZRANGE", prioritized, base.text(first), base.text(first + rest - 1))
  local used = claims.take(queue, ids, round, true)
  if used > 0 and call("ZREMRANGEBYRANK", prioritized, first, first + used - 1)
      and call("EXISTS", prioritized) == 0 then
    call("DEL", queue.prefix .. "pc")
  end
  return #ids < rest and not round.ended
end

-- `round` has the queue's `turn`, how many jobs are `wanted`, whether the worker is `idle`, and the `outcome`. This
-- fills its lists `taken` and `described`, and sets `ended` if no further queue may be claimed from.
function claims.claim(queue, round)
  local taken, outcome = round.taken, round.outcome
  local function expect_in(wait)
    outcome.next_due = math.min(outcome.next_due or wait, wait)
  end
  local due = round.wanted > 0 and lists.first_due(queue)
  if due and due <= base.now then
    require("delays").promote(queue)
    due = lists.first_due(queue)
  end
  if due then
    expect_in(math.max(due - base.now, 0))
  end
  local limits = (queue.paused or queue.concurrency or queue.rate_max or queue.probing) and require("queue_limits")
  local allowed = limits and limits.allowance(queue) or math.huge
  local wanted = math.min(round.wanted, allowed)
  if wanted > 0 and not queue.owners then
    claims.take_plain(queue, wanted, round)
  end
  due = queue.owners and #taken < wanted and require("lanes").claim(queue, round, wanted)
  if due then
    expect_in(due - base.now)
  end
  if taken[1] then
    base.spread("LPUSH", queue.prefix .. "active", taken)
    queue.changed, queue.may_be_drained = true, false
  end
  if limits then
    limits.count(queue, #taken, expect_in)
  end
  -- A worker that has used up the marker leaves another, if it leaves work that others could start.
  local all_held = queue.owners and #taken < wanted and not round.ended
  if request.woken and #taken < allowed and not (outcome.wants_idle or all_held)
      and call("EXISTS", queue.prefix .. "wait", queue.prefix .. "prioritized") > 0 then
    queue.has_work = true
  end
end

return claims
