-- How an attempt, or a job, fails. The caller has taken the job out of its list.

local base = require("base")
local lists = require("lists")
local call = redis.call

local failing = {}

local failures_kept = 10

-- Notes a failed attempt. Further fields to set may follow.
function failing.record(job, reason, ...)
  local failures = job.failures and base.decode(job.failures) or {}
  failures[#failures + 1] = reason
  local kept = cjson.encode({unpack(failures, math.max(#failures - failures_kept + 1, 1))})
  call("HSET", job.key, "failedReason", reason, "stacktrace", kept, "atm", base.text(job.attempts), ...)
end

function failing.fail(job, reason, previous)
  local queue = job.queue
  failing.record(job, reason, "finishedOn", base.now_text)
  if job.doom then
    call("HDEL", job.key, "defa")
  end
  lists.score(queue, {job.id}, "failed", base.now_text)
  lists.emit(queue, "failed", "jobId", job.id, "failedReason", reason, "prev", previous)
  if job.attempts >= (tonumber(base.decode(call("HGET", job.key, "opts")).attempts) or 0) then
    lists.emit(queue, "retries-exhausted", "jobId", job.id, "attemptsMade", base.text(job.attempts))
  end
  local parent = job.parent and require("flows").parent_of(job.parent)
  if parent then
    require("flows").child_failed(parent, job.key, reason)
  end
  if job.deduplication then
    require("deduplication").release(queue, job.deduplication, job.id)
  end
end

return failing
