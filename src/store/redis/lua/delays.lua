-- How jobs enter and leave `delayed`. A score is the due time times 4096, plus the job's place among those due in the
-- same millisecond.

local base = require("base")
local lists = require("lists")
local call = redis.call

local delays = {}

function delays.delay(queue, id, due)
  local first, last = due * 4096, due * 4096 + 4095
  queue.next_score = queue.next_score or {}
  local score = queue.next_score[due]
  if not score then
    local highest = call("ZRANGE", queue.prefix .. "delayed", base.text(last), base.text(first), "BYSCORE", "REV",
        "LIMIT", "0", "1", "WITHSCORES")[2]
    score = highest and highest + 1 or first
  end
  queue.next_score[due] = score + 1
  lists.score(queue, {id}, "delayed", base.text(math.min(score, last)))
  queue.has_delayed = true
  call("XADD", queue.events, "*", "event", "delayed", "jobId", id, "delay", base.text(due))
end

-- Makes some of the jobs that are due wait.
function delays.promote(queue)
  local prefix, priorities = queue.prefix, {}
  local due = call("ZCOUNT", prefix .. "delayed", "-inf", "(" .. base.text((base.now + 1) * 4096))
  local ids = lists.take_first(queue, "delayed", math.min(due, 250))
  for index = 1, #ids do
    local key = prefix .. ids[index]
    local priority = call("HGET", key, "priority")
    priorities[index] = (priority or call("EXISTS", key) == 1) and (tonumber(priority) or 0)
    if priorities[index] then
      call("HSET", key, "delay", "0")
    end
  end
  for index = 1, #ids do
    if priorities[index] then
      lists.enqueue(queue, ids[index], priorities[index], false, "delayed")
    end
  end
  lists.flush(queue)
end

return delays
