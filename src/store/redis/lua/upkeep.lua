-- What a worker looks for now and then: jobs that have lost their owner, and its own that are doomed.

local base = require("base")
local lists = require("lists")
local call = redis.call

local upkeep = {}

local function take_back(queue, id)
  local key = queue.prefix .. id
  local row = call("HMGET", key, "ats", "hf:alone", "timestamp")
  lists.leave_active(queue, {id}, {key .. ":lock"})
  if not row[3] then
    return
  end
  local job = require("job").load(queue, id)
  call("HINCRBY", key, "stc", 1)
  if job.doom or (row[2] and row[2] == row[1]) then
    lists.emit(queue, "stalled", "jobId", id)
    require("failing").fail(job, job.doom or base.request.crashed_reason, "active")
  else
    lists.enqueue(queue, id, job.priority, true, "active")
    lists.emit(queue, "stalled", "jobId", id)
  end
end

-- Takes back the jobs with no lock in one stretch of `active`. Each `round` looks at the next.
local function reclaim(queue, round)
  local stretch = 250
  lists.flush(queue)
  local length = call("LLEN", queue.prefix .. "active")
  if length == 0 then
    return
  end
  -- Counted from the oldest, which move least.
  local skipped = round % math.ceil(length / stretch) * stretch
  local ids, locks = call("LRANGE", queue.prefix .. "active", -(skipped + stretch), -(skipped + 1)), {}
  for index, id in ipairs(ids) do
    locks[index] = queue.prefix .. id .. ":lock"
  end
  local own = {}
  for index, holder in ipairs(call("MGET", unpack(locks))) do
    if not holder then
      take_back(queue, ids[index])
    elseif string.find(holder, base.request.client, 1, true) == 1 then
      own[#own + 1] = ids[index]
    end
  end
  -- As a renewal does, but this comes far more often.
  base.spread("SREM", queue.prefix .. "stalled", own)
end

-- Adds the id and token of each of this client's jobs that has been doomed to `found`, after the queue's `turn`.
local function find_doomed(queue, turn, found)
  local doomed = queue.prefix .. "meta:holdfast:doomed"
  for _, id in ipairs(call("SRANDMEMBER", doomed, "250")) do
    local row = call("HMGET", queue.prefix .. id, "hf:owner", "defa")
    local client, token = string.match(row[1] or "", "^(.*):(%d+)/")
    local ours = client == base.request.client
    if ours and row[2] then
      found[#found + 1] = {turn, id, token}
    end
    if ours or not row[2] then
      call("SREM", doomed, id)
    end
  end
end

-- With no `reclaim_round`, expired leases are left alone.
function upkeep.look_after(queue, turn, reclaim_round, doomed)
  if reclaim_round then
    reclaim(queue, reclaim_round)
  end
  find_doomed(queue, turn, doomed)
  if queue.owners then
    require("healing").sweep()
  end
end

-- The reply that had these claims was lost, perhaps long ago: the worker gets those that are still its own.
function upkeep.describe_again(turn, prefix, joined_ids)
  local ids, again = {}, {}
  for id in string.gmatch(joined_ids, "%Z+") do
    ids[#ids + 1] = id
  end
  local read = require("claims").reader(again)
  local renewed = require("leases").renew({{queue = prefix, ids = ids, token = base.request.token}})
  for index, id in ipairs(ids) do
    if renewed:sub(index, index) == "1" then
      read(id, prefix .. id)
    end
  end
  return {turn, again}
end

return upkeep
