-- A lease is the key `ID:lock`, which expires, and the field `hf:owner`, which does not. The field is the token and
-- the job's count of starts, so a later claim by any kind of worker outdates it.

local base = require("base")
local call = redis.call

local leases = {}

local function is_unclaimed_since(key, token)
  local row = call("HMGET", key, "hf:owner", "ats")
  return row[1] == token .. "/" .. (row[2] or "")
end

-- Which of the jobs `token` has lost, and their keys and locks. A lease that expired is good if nobody took the job.
function leases.check(queue, ids, token)
  local prefix, keys, locks, lost = queue.prefix, {}, {}, {}
  local function is_active(id)
    return call("LPOS", prefix .. "active", id, "RANK", "-1") ~= false
  end
  for index = 1, #ids do
    local key = prefix .. ids[index]
    keys[index], locks[index] = key, key .. ":lock"
  end
  local holders = call("MGET", unpack(locks))
  -- BullMQ's `obliterate` takes all active jobs away at once, and leaves their locks.
  local locks_tell = holders[1] == token and is_active(ids[1])
  for index = 1, #ids do
    local holder = holders[index]
    if not (locks_tell and holder == token) then
      local is_ours = holder == token or (not holder and is_unclaimed_since(keys[index], token))
      lost[index] = not (is_ours and is_active(ids[index])) or nil
    end
  end
  return lost, keys, locks
end

-- Returns which of the jobs it renewed.
function leases.renew(queue, ids, token)
  local lost, _, locks = leases.check(queue, ids, token)
  local owned, renewed = {}, {}
  for index, id in ipairs(ids) do
    owned[index] = not lost[index]
    if owned[index] then
      call("SET", locks[index], token, "PX", base.request.lease)
      renewed[#renewed + 1] = id
    end
  end
  -- BullMQ recovers a job that is in this set and has no lock, as every job has after a long outage.
  base.spread("SREM", queue.prefix .. "stalled", renewed)
  return owned
end

return leases
