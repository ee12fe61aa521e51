-- Every settlement but "complete".

local base = require("base")
local jobs = require("job")
local lists = require("lists")
local call = redis.call

local settling = {}

local function run_after(job, delay)
  if delay then
    require("delays").delay(job.queue, job.id, base.now + delay)
  else
    lists.enqueue(job.queue, job.id, job.priority, false, "active")
  end
end

-- Settles a job as `group` says. Returns whether it has failed for good.
function settling.settle(queue, id, group, reason)
  local job, kind = jobs.load(queue, id), group.kind
  if kind == "fail" or job.doom then
    job.attempts = job.attempts + (group.uses_attempt and 1 or 0)
    require("failing").fail(job, job.doom or reason, "active")
    return true
  elseif kind == "retry" then
    job.attempts = job.attempts + 1
    require("failing").record(job, reason, "delay", base.text(group.delay or 0))
    run_after(job, group.delay)
  elseif kind == "postpone" then
    call("HSET", job.key, "delay", base.text(group.delay or 0))
    if group.counted then
      call("HINCRBY", job.key, "hf:postponements", "1")
    end
    run_after(job, group.delay)
  elseif kind == "await" and require("flows").awaits_children(job.key) then
    lists.await_children(queue, id)
  else
    lists.enqueue(queue, id, job.priority, true, "active")
  end
  return false
end

return settling
