-- How a job ends, and leaves the store. The caller has taken it out of its list.

local base = require("base")
local lists = require("lists")
local call = redis.call

local ending = {}

local failures_kept = 10

local function tell_parent(link, what, key, value)
  local flows = link and require("flows")
  local parent = flows and flows.parent_of(link)
  if parent then
    flows[what](parent, key, value)
  end
end

local function free_id(queue, deduplication_id, id, removed)
  if deduplication_id then
    require("deduplication").release(queue, deduplication_id, id, removed)
  end
end

-- The results are in ARGV, at every other place from `at`, and `attempts` is text. Unless they are `linked`, the jobs
-- have neither a parent nor a deduplication id.
function ending.complete(queue, ids, keys, at, attempts, linked)
  local events, now, texts = queue.events, base.now_text, ARGV
  lists.finish(queue, ids, "completed")
  for index = 1, #ids do
    local id, key, result = ids[index], keys[index], texts[at + 2 * index - 2]
    call("HSET", key, "returnvalue", result, "finishedOn", now, "atm", attempts)
    call("XADD", events, "*", "event", "completed", "jobId", id, "returnvalue", result, "prev", "active")
    if linked then
      local links = call("HMGET", key, "parent", "deid")
      tell_parent(links[1], "child_completed", key, result)
      free_id(queue, links[2], id)
    end
  end
end

-- Notes a failed attempt. Further fields to set may follow.
function ending.record_failure(job, reason, ...)
  local failures = job.failures and base.decode(job.failures) or {}
  failures[#failures + 1] = reason
  local kept = cjson.encode({unpack(failures, math.max(#failures - failures_kept + 1, 1))})
  call("HSET", job.key, "failedReason", reason, "stacktrace", kept, "atm", base.text(job.attempts), ...)
end

function ending.fail(job, reason, previous)
  local queue = job.queue
  ending.record_failure(job, reason, "finishedOn", base.now_text)
  if job.doom then
    call("HDEL", job.key, "defa")
  end
  lists.finish(queue, {job.id}, "failed")
  lists.emit(queue, "failed", "jobId", job.id, "failedReason", reason, "prev", previous)
  if job.attempts >= (tonumber(base.decode(call("HGET", job.key, "opts")).attempts) or 0) then
    lists.emit(queue, "retries-exhausted", "jobId", job.id, "attemptsMade", job.attempts)
  end
  tell_parent(job.parent, "child_failed", job.key, reason)
  free_id(queue, job.deduplication, job.id)
end

-- `previous` is the state that an operator removes it from. Without one, it is retention that removes it: that
-- emits no event, and leaves a deduplication id to expire.
function ending.remove(queue, id, previous)
  local key = queue.prefix .. id
  local row = call("HMGET", key, "parent", "deid", "failedReason")
  call("UNLINK", key, key .. ":logs", key .. ":dependencies", key .. ":processed", key .. ":failed",
      key .. ":unsuccessful")
  if previous then
    lists.emit(queue, "removed", "jobId", id, "prev", previous)
  end
  tell_parent(row[1], "child_removed", key, row[3] or "removed")
  free_id(queue, row[2], id, previous ~= nil)
end

return ending
