-- Reading a job. Its hash has no state: that is whichever list holds its id.

local lists = require("lists")
local call = redis.call

local job = {}

-- An id may spell another of the queue's keys, of any type.
function job.exists(key)
  return redis.pcall("HEXISTS", key, "timestamp") == 1
end

-- The fields that decide what a change does to the job, which must exist.
function job.load(queue, id)
  local key = queue.prefix .. id
  local row = call("HMGET", key, "priority", "parent", "deid", "defa", "stacktrace", "atm")
  return {
    queue = queue, id = id, key = key, priority = tonumber(row[1]) or 0, parent = row[2], deduplication = row[3],
    doom = row[4], failures = row[5], attempts = math.min(math.max(0, tonumber(row[6]) or 0), 2 ^ 31),
  }
end

-- Returns "prioritized" apart from "wait", and the score if the list has one. A job in no other list is taken to be
-- in `wait`, which is too long to search.
function job.state(queue, id)
  lists.flush(queue)
  for _, state in ipairs({"completed", "failed", "delayed", "prioritized", "waiting-children"}) do
    local score = call("ZSCORE", queue.prefix .. state, id)
    if score then
      return state, score
    end
  end
  return call("LPOS", queue.prefix .. "active", id) and "active" or "wait"
end

function job.is_finished(state)
  return state == "completed" or state == "failed"
end

-- Takes the job out of the list for `state`.
function job.unlist(queue, id, state)
  if state ~= "wait" then
    call("ZREM", queue.prefix .. state, id)
    lists.unfile(queue, id, state)
    return
  end
  -- A list is searched from its oldest end, unless the job is near the other.
  local wait = queue.prefix .. "wait"
  local is_oldest = call("LINDEX", wait, "-1") == id
  local from = not is_oldest and call("LPOS", wait, id, "MAXLEN", "2000") and "1" or "-1"
  if call("LREM", wait, from, id) == 0 then
    call("LREM", queue.prefix .. "paused", "-1", id)
  end
end

-- Makes the job fail for `reason` as soon as a worker sees it.
function job.doom(queue, id, reason, active)
  call("HSETNX", queue.prefix .. id, "defa", reason)
  if active then
    local doomed = queue.prefix .. "meta:holdfast:doomed"
    call("SADD", doomed, id)
    call("EXPIRE", doomed, "86400")
  end
end

return job
