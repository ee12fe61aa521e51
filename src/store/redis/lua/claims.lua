-- How jobs become a worker's.

local base = require("base")
local lists = require("lists")
local call, request = redis.call, base.request

local claims = {}

local promotions_per_call, bytes_per_call = 250, 4 * 1024 * 1024
local first_start, bytes = request.token .. "/1", 0

local function expect_in(outcome, wait)
  outcome.next_due = math.min(outcome.next_due or wait, wait)
end

local function promote_due(queue, outcome)
  local delayed = queue.prefix .. "delayed"
  local due = lists.first_due(queue)
  if due and due <= base.now then
    local ids = call("ZRANGE", delayed, "-inf", "(" .. base.text((base.now + 1) * 4096), "BYSCORE", "LIMIT", 0,
        promotions_per_call)
    call("ZREMRANGEBYRANK", delayed, 0, #ids - 1)
    for _, id in ipairs(ids) do
      local priority = call("HGET", queue.prefix .. id, "priority")
      if priority or call("EXISTS", queue.prefix .. id) == 1 then
        call("HSET", queue.prefix .. id, "delay", "0")
        lists.unfile(queue, id, "delayed")
        lists.enqueue(queue, id, tonumber(priority) or 0, false, "delayed")
      end
    end
    lists.flush(queue)
    due = lists.first_due(queue)
  end
  if due then
    expect_in(outcome, math.max(due - base.now, 0))
  end
end

-- How many jobs the queue's limits let start now.
local function allowance(queue)
  local allowed = queue.paused and 0 or math.huge
  if queue.concurrency then
    allowed = math.min(allowed, queue.concurrency - call("LLEN", queue.prefix .. "active"))
  end
  if queue.rate_max then
    allowed = math.min(allowed, queue.rate_max - (tonumber(call("GET", queue.prefix .. "limiter")) or 0))
  end
  return queue.probing and math.min(allowed, require("probing").room(queue.probing)) or allowed
end

local function count_against_rate(queue, started, outcome)
  local limiter = queue.prefix .. "limiter"
  local count = started > 0 and call("INCRBY", limiter, started) or tonumber(call("GET", limiter)) or 0
  call("PEXPIRE", limiter, queue.rate_window, "NX")
  if count > 0 and count >= queue.rate_max then
    expect_in(outcome, call("PTTL", limiter))
  end
end

local function count_probe(queue, started, outcome)
  if started > 0 then
    require("probing").start(queue.probing)
    require("probing").save(queue)
  end
  if queue.probing.next > base.now then
    expect_in(outcome, queue.probing.next - base.now)
  end
end

-- The facts that few jobs have, or false. Also how often the job has crashed, and how many pieces of output it has.
local function read_rare_facts(key, row)
  local partition = row[3] and string.find(row[3], '"partition"', 1, true) and base.decode(row[3]).partition
  if not (row[4] or row[5] or partition) then
    return false, 0
  end
  local past = row[4]
      and call("HMGET", key, "stc", "atm", "hf:earlier", "hf:postponements", "hf:checkpoint", "hf:output") or {}
  local doom, version, cursor = row[5], 0, false
  if type(partition) == "table" then
    version, cursor = base.read_cursor(tostring(partition.namespace), tostring(partition.key))
    doom = doom or (not version and "its cursor is in another slot; put the queue's hash tag in the cursor's namespace")
  end
  local facts = {doom, past[2] or 0, past[3] or 0, past[4] or 0, past[5] or false, version or 0, cursor or false}
  return facts, not doom and tonumber(past[1]) or 0, tonumber(past[6])
end

local function forget_output(key, pieces)
  local fields = {"hf:output"}
  for piece = 0, pieces - 1 do
    fields[#fields + 1] = "hf:output:" .. piece
  end
  base.spread("HDEL", key, fields)
end

-- Returns a function that reads one job and adds it to `described`: its id and payload, after a heading unless it is
-- like the job before. A heading is false, the name, the options and the rare facts. The function returns nothing if
-- the job is gone, and otherwise its fields and the counts of `read_rare_facts`. Called with no job, it undoes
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
      local facts
      facts, crashes, pieces = read_rare_facts(key, row)
      described[count + 1], described[count + 2] = false, row[1]
      described[count + 3], described[count + 4] = row[3], facts
      count, name, options = count + 4, not facts and row[1] or nil, row[3]
    end
    described[count + 1], described[count + 2] = id, row[2]
    count = count + 2
    return row, crashes, pieces
  end
end

-- BullMQ has put a tenant's job among those with none.
local function move_to_lane(queue, id, tenant)
  local filing = require("filing")
  filing.begin(queue)
  queue.owners[id] = tenant
  filing.enqueue(queue, id, tonumber(call("HGET", queue.prefix .. id, "priority")) or 0, false)
end

-- Claims `ids` in order, until something ends all claiming. Returns how many it used up.
function claims.take(queue, ids, round, plain_only)
  local taken, outcome, read = round.taken, round.outcome, claims.reader(round.described, plain_only)
  local prefix, events, token, lease, now = queue.prefix, queue.events, request.token, request.lease, base.now_text
  local count = #taken
  for index = 1, #ids do
    local id = ids[index]
    local key = prefix .. id
    local row, crashes, pieces = read(id, key)
    if row then
      local alone = crashes > 0 and crashes >= (request.alone_after or math.huge)
      if alone and not (round.idle and count == 0) then
        read()
        outcome.wants_idle, round.ended = round.number, true
        return index - 1
      end
      local starts = row[4] and base.text((tonumber(row[4]) or 0) + 1)
      call("SET", key .. ":lock", token, "PX", lease)
      call("HSET", key, "processedOn", now, "ats", starts or "1",
           "hf:owner", starts and token .. "/" .. starts or first_start)
      call("XADD", events, "*", "event", "active", "jobId", id, "prev", "waiting")
      count, bytes = count + 1, bytes + #(row[2] or "")
      taken[count] = id
      if pieces then
        forget_output(key, pieces)
      end
      if alone then
        call("HSET", key, "hf:alone", starts)
      end
      if alone or bytes >= bytes_per_call then
        outcome.alone, outcome.more, round.ended = alone, not alone, true
        return index
      end
    elseif row == false then
      move_to_lane(queue, id, crashes)
    else
      -- An id with no job is dropped, and another call makes up for it.
      outcome.more = true
    end
  end
  return #ids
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
  ids = call("ZRANGE", prioritized, first, first + rest - 1)
  local used = claims.take(queue, ids, round, true)
  if used > 0 and call("ZREMRANGEBYRANK", prioritized, first, first + used - 1)
      and call("EXISTS", prioritized) == 0 then
    call("DEL", queue.prefix .. "pc")
  end
  return #ids < rest and not round.ended
end

-- `round` has the queue's `number`, how many jobs are `wanted`, whether the worker is `idle`, and the `outcome`. This
-- fills its lists `taken` and `described`, and sets `ended` if no further queue may be claimed from.
function claims.claim(queue, round)
  local wait, prioritized, taken = queue.prefix .. "wait", queue.prefix .. "prioritized", round.taken
  lists.flush(queue)
  if round.wanted > 0 then
    promote_due(queue, round.outcome)
  end
  local allowed = allowance(queue)
  local wanted = math.min(round.wanted, allowed)
  if wanted > 0 and not queue.owners then
    claims.take_plain(queue, wanted, round)
  end
  local due = queue.owners and #taken < wanted and require("lanes").claim(queue, round, wanted)
  if due then
    expect_in(round.outcome, due - base.now)
  end
  if queue.probing then
    count_probe(queue, #taken, round.outcome)
  end
  base.spread("LPUSH", queue.prefix .. "active", taken)
  queue.changed = queue.changed or #taken > 0
  if queue.rate_max then
    count_against_rate(queue, #taken, round.outcome)
  end
  -- A worker that has used up the marker leaves another, if it leaves work that others could start.
  local all_held = queue.owners and #taken < wanted and not round.ended
  if request.woken and #taken < allowed and not (round.outcome.wants_idle or all_held)
      and call("EXISTS", wait, prioritized) > 0 then
    queue.has_work = true
  end
  if queue.may_be_drained and #taken == 0
      and call("EXISTS", wait, prioritized, queue.prefix .. "active", queue.prefix .. "paused") == 0 then
    lists.emit(queue, "drained")
  end
end

return claims
