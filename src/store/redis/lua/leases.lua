-- A lease is the key `ID:lock`, which expires, and the field `hf:owner`, which does not. The field is the token and
-- the job's count of starts, so a later claim by any kind of worker outdates it.

local base = require("base")
local lists = require("lists")
local call = redis.call

local leases = {}

local function is_unclaimed_since(key, token)
  local row = call("HMGET", key, "hf:owner", "ats")
  return row[1] == token .. "/" .. (row[2] or "")
end

-- Which of the jobs `token` still owns, and their keys. A lease that expired is good if nobody took the job.
function leases.check(queue, ids, token)
  local keys, locks, owned = {}, {}, {}
  for index = 1, #ids do
    keys[index] = queue.prefix .. ids[index]
    locks[index] = keys[index] .. ":lock"
  end
  local holders = call("MGET", unpack(locks))
  -- BullMQ's `obliterate` leaves locks behind.
  local all_exist = call("EXISTS", unpack(keys)) == #keys
  for index = 1, #ids do
    if holders[index] then
      owned[index] = holders[index] == token and (all_exist or call("EXISTS", keys[index]) == 1)
    else
      owned[index] = is_unclaimed_since(keys[index], token)
          and call("LPOS", queue.prefix .. "active", ids[index]) ~= false
    end
  end
  return owned, keys
end

-- Returns which of the jobs it renewed.
function leases.renew(queue, ids, token)
  local owned, keys = leases.check(queue, ids, token)
  local renewed = {}
  for index = 1, #ids do
    if owned[index] then
      call("SET", keys[index] .. ":lock", token, "PX", base.request.lease)
      renewed[#renewed + 1] = ids[index]
    end
  end
  -- BullMQ recovers a job that is in this set and has no lock, as every job has after a long outage.
  base.spread("SREM", queue.prefix .. "stalled", renewed)
  return owned
end

local function take_back(queue, id)
  local key = queue.prefix .. id
  local row = call("HMGET", key, "hf:owner", "ats", "hf:alone", "timestamp")
  local client, starts = string.match(row[1] or "", "^(.*):%d+/(%d+)$")
  if client == base.request.client and starts == row[2] then
    return
  end
  lists.leave_active(queue, id)
  if not row[4] then
    return
  end
  local job = require("job").load(queue, id)
  call("HINCRBY", key, "stc", 1)
  if job.doom or (row[3] and row[3] == row[2]) then
    lists.emit(queue, "stalled", "jobId", id)
    require("ending").fail(job, job.doom or base.request.crashed_reason, "active")
  else
    lists.enqueue(queue, id, job.priority, true, "active")
    lists.emit(queue, "stalled", "jobId", id)
  end
end

-- Takes back the jobs with no lock in one stretch of `active`. Each `turn` looks at the next.
function leases.reclaim(queue, turn)
  local stretch = 250
  lists.flush(queue)
  local length = call("LLEN", queue.prefix .. "active")
  if length == 0 then
    return
  end
  -- Counted from the oldest, which move least.
  local skipped = turn % math.ceil(length / stretch) * stretch
  local ids, locks = call("LRANGE", queue.prefix .. "active", -(skipped + stretch), -(skipped + 1)), {}
  for index, id in ipairs(ids) do
    locks[index] = queue.prefix .. id .. ":lock"
  end
  for index, holder in ipairs(call("MGET", unpack(locks))) do
    if not holder then
      take_back(queue, ids[index])
    end
  end
end

-- Adds the id and token of each of this client's jobs that has been doomed to `found`, after the queue's number.
function leases.find_doomed(queue, number, found)
  local doomed = queue.prefix .. "meta:holdfast:doomed"
  for _, id in ipairs(call("SRANDMEMBER", doomed, "250")) do
    local row = call("HMGET", queue.prefix .. id, "hf:owner", "defa")
    local client, token = string.match(row[1] or "", "^(.*):(%d+)/")
    local ours = client == base.request.client
    if ours and row[2] then
      found[#found + 1] = {number, id, token}
    end
    if ours or not row[2] then
      call("SREM", doomed, id)
    end
  end
end

return leases
