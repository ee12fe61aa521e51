-- How jobs become a worker's.

local base = require("base")
local lists = require("lists")
local call, request = redis.call, base.request

local claims = {}

local promotions_per_call, bytes_per_call = 250, 4 * 1024 * 1024
local first_start = request.token .. "/1"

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
  return allowed
end

local function count_against_rate(queue, started, outcome)
  local limiter = queue.prefix .. "limiter"
  local count = started > 0 and call("INCRBY", limiter, started) or tonumber(call("GET", limiter)) or 0
  call("PEXPIRE", limiter, queue.rate_window or "1000", "NX")
  if count > 0 and count >= queue.rate_max then
    expect_in(outcome, call("PTTL", limiter))
  end
end

-- What the worker gets: the name, the payload, the options, and then false, or a list of the rarer facts. It returns
-- nothing if the job is gone, and also how often the job has started and crashed.
function claims.read(key)
  local row = call("HMGET", key, "name", "data", "opts", "ats", "defa")
  if not row[2] and call("EXISTS", key) == 0 then
    return nil
  end
  local partition = row[3] and string.find(row[3], '"partition"', 1, true) and base.decode(row[3]).partition
  if not (row[4] or row[5] or partition) then
    return row, false, 0, 0
  end
  local past = row[4] and call("HMGET", key, "stc", "atm", "hf:earlier", "hf:postponements", "hf:checkpoint",
      "hf:output") or {}
  local doom, version, cursor = row[5], 0, false
  if type(partition) == "table" then
    version, cursor = base.read_cursor(tostring(partition.namespace), tostring(partition.key))
    doom = doom or (not version and "its cursor is in another slot; put the queue's hash tag in the cursor's namespace")
  end
  local facts = {doom, past[2] or 0, past[3] or 0, past[4] or 0, past[5] or false,
      version or 0, cursor or false}
  return row, facts, tonumber(row[4]) or 0, not doom and tonumber(past[1]) or 0, tonumber(past[6])
end

function claims.describe(described, id, row, facts)
  local count = #described
  described[count + 1], described[count + 2], described[count + 3] = id, row[1], row[2]
  described[count + 4], described[count + 5] = row[3], facts
end

local function start(queue, id, key, starts, output_pieces)
  local starts_text = starts == 0 and "1" or base.text(starts + 1)
  call("SET", key .. ":lock", request.token, "PX", request.lease)
  call("HSET", key, "processedOn", base.now_text, "ats", starts_text, "hf:owner",
       starts == 0 and first_start or request.token .. "/" .. starts_text)
  call("XADD", queue.events, "*", "event", "active", "jobId", id, "prev", "waiting")
  if output_pieces then
    local fields = {"hf:output"}
    for piece = 0, output_pieces - 1 do
      fields[#fields + 1] = "hf:output:" .. piece
    end
    base.spread("HDEL", key, fields)
  end
end

-- Claims `ids` in order, until something ends all claiming. Returns how many it used up.
local function take(queue, ids, round)
  local taken, outcome = round.taken, round.outcome
  for used = 0, #ids - 1 do
    local id = ids[used + 1]
    local key = queue.prefix .. id
    local row, facts, starts, crashes, output_pieces = claims.read(key)
    if row then
      local alone = crashes > 0 and crashes >= (request.alone_after or math.huge)
      if alone and not (round.idle and #taken == 0) then
        outcome.wants_idle, round.ended = round.number, true
        return used
      end
      start(queue, id, key, starts, output_pieces)
      claims.describe(round.described, id, row, facts)
      taken[#taken + 1] = id
      outcome.bytes = outcome.bytes + #(row[2] or "")
      if alone then
        call("HSET", key, "hf:alone", starts + 1)
      end
      if alone or outcome.bytes >= bytes_per_call then
        outcome.alone, outcome.more, round.ended = alone, not alone, true
        return used + 1
      end
    else
      -- An id with no job is dropped, and another call makes up for it.
      outcome.more = true
    end
  end
  return #ids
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
  if wanted > 0 then
    local ids = call("RPOP", wait, base.text(wanted)) or {}
    for unused = #ids, take(queue, ids, round) + 1, -1 do
      call("RPUSH", wait, ids[unused])
    end
  end
  if #taken < wanted and not round.ended and not round.outcome.more then
    local used = take(queue, call("ZRANGE", prioritized, "0", wanted - #taken - 1), round)
    if used > 0 and call("ZREMRANGEBYRANK", prioritized, "0", used - 1) and call("EXISTS", prioritized) == 0 then
      call("DEL", queue.prefix .. "pc")
    end
  end
  base.spread("LPUSH", queue.prefix .. "active", taken)
  queue.changed = queue.changed or #taken > 0
  if queue.rate_max then
    count_against_rate(queue, #taken, round.outcome)
  end
  -- A worker that has used up the marker leaves another, if it leaves work that others could start.
  if request.woken and #taken < allowed and not round.outcome.wants_idle and call("EXISTS", wait, prioritized) > 0 then
    queue.has_work = true
  end
  if queue.may_be_drained and #taken == 0
      and call("EXISTS", wait, prioritized, queue.prefix .. "active", queue.prefix .. "paused") == 0 then
    lists.emit(queue, "drained")
  end
end

return claims
