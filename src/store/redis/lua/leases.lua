-- A lease is the key `ID:lock`, which expires, and the field `hf:owner`, which does not. The field is the token and
-- the job's count of starts, so a later claim by any kind of worker outdates it.

local call = redis.call

local leases = {}

local function is_active(queue, id)
  return call("LPOS", queue.prefix .. "active", id, "RANK", "-1") ~= false
end

-- Which of the jobs are lost, and their keys and locks. A lease that expired is good if nobody took the job. `proof`
-- has their `token`, the place and token of any `others`, and then the place of the one that was claimed `first`.
function leases.check(queue, ids, proof)
  local prefix, keys, locks, lost = queue.prefix, {unpack(ids)}, {unpack(ids)}, {}
  for index = 1, #ids do
    local key = prefix .. ids[index]
    keys[index], locks[index] = key, key .. ":lock"
  end
  local holders, tokens, token, first = call("MGET", unpack(locks)), {}, proof.token, proof.first or 1
  for index = 1, proof.others and #proof.others or 0, 2 do
    tokens[proof.others[index]] = proof.others[index + 1]
  end
  -- BullMQ's `obliterate` takes all active jobs away at once, and leaves their locks.
  local locks_tell = holders[first] == (tokens[first] or token) and is_active(queue, ids[first])
  for index = 1, #ids do
    local holder, own = holders[index], tokens[index] or token
    if not (locks_tell and holder == own) then
      local row = not holder and call("HMGET", keys[index], "hf:owner", "ats")
      local is_ours = holder == own or (row and row[1] == own .. "/" .. (row[2] or ""))
      lost[index] = not (is_ours and is_active(queue, ids[index])) or nil
    end
  end
  return lost, keys, locks
end

-- Each group has a `queue`, `ids` and their `token`. Returns a digit for each job: 1 if it was renewed.
function leases.renew(groups)
  local base, lists, digits = require("base"), require("lists"), {}
  for _, group in ipairs(groups) do
    local queue, renewed = lists.open(group.queue), {}
    lists.flush(queue)
    local lost, _, locks = leases.check(queue, group.ids, group)
    for index, id in ipairs(group.ids) do
      digits[#digits + 1] = lost[index] and "0" or "1"
      if not lost[index] then
        call("PSETEX", locks[index], base.request.lease, group.token)
        renewed[#renewed + 1] = id
      end
    end
    -- BullMQ recovers a job that is in this set and has no lock, as every job has after a long outage.
    base.spread("SREM", queue.prefix .. "stalled", renewed)
  end
  return table.concat(digits)
end

return leases
