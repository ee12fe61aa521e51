-- A queue's lists. Moves are gathered, and each list is then written with one command.

local base = require("base")
local call, spread = redis.call, base.spread

local lists = {}
local opened, in_order = {}, {}
local scored_states = {"delayed", "completed", "failed"}
local totals = {completed = "hf:completed", failed = "hf:failed"}

-- JavaScript may have written any number, and an error would leave the script half done.
local function whole(text)
  local number = tonumber(text)
  return number and number >= 0 and math.ceil(math.min(number, 2 ^ 48)) or nil
end

-- `prefix` is what all of the queue's keys begin with, such as "bull:mail:".
function lists.open(prefix)
  local queue = opened[prefix]
  if not queue then
    local meta = call("HMGET", prefix .. "meta", "opts.maxLenEvents", "paused", "concurrency", "max", "duration",
        "hf:tenants", "hf:probing")
    queue = {
      prefix = prefix, events = prefix .. "events", max_events = whole(meta[1]), paused = meta[2],
      concurrency = whole(meta[3]), rate_max = whole(meta[4]), rate_window = math.max(whole(meta[5]) or 1000, 1),
      back = {}, ranked = {}, delayed = {}, leaving = {}, locks = {}, completed = {}, failed = {}, next_score = {},
    }
    if meta[6] or meta[7] then
      -- Only a queue that has had a tenant's job has `owners`: the tenants of the jobs that this call has met.
      queue.owners, queue.probing = meta[6] and {}, meta[7] and cjson.decode(meta[7])
    end
    opened[prefix] = queue
    in_order[#in_order + 1] = queue
  end
  return queue
end

function lists.emit(queue, event, ...)
  queue.changed = true
  call("XADD", queue.events, "*", "event", event, ...)
end

-- BullMQ 5 keeps a paused queue's jobs in `paused`, and renames that over `wait` when it resumes.
function lists.pauses_by_renaming(queue)
  return string.find(call("HGET", queue.prefix .. "meta", "version") or "", ":5%.") ~= nil
end

local function ready_list(queue)
  local wait, paused = queue.prefix .. "wait", queue.prefix .. "paused"
  if queue.paused and (call("EXISTS", paused) == 1
      or (call("EXISTS", wait) == 0 and lists.pauses_by_renaming(queue))) then
    return paused
  end
  return wait
end

local function file(queue, id, state, score)
  if queue.owners then
    require("filing").file(queue, id, state, score)
  end
end

-- The job has been taken out of the sorted set for `state`.
function lists.unfile(queue, id, state)
  if queue.owners then
    require("filing").unfile(queue, id, state)
  end
end

local function enqueue_plainly(queue, id, priority, to_front)
  if priority > 0 and to_front then
    call("ZADD", queue.prefix .. "prioritized", priority * 0x100000000, id)
  elseif priority > 0 then
    local ranked = queue.ranked
    ranked[#ranked + 1] = priority
    ranked[#ranked + 1] = id
  elseif to_front then
    call("RPUSH", ready_list(queue), id)
  else
    queue.back[#queue.back + 1] = id
  end
end

-- `previous` is the state that the job comes from, if it is not new.
function lists.enqueue(queue, id, priority, to_front, previous)
  if not (queue.owners and require("filing").enqueue(queue, id, priority, to_front)) then
    enqueue_plainly(queue, id, priority, to_front)
  end
  queue.has_work, queue.changed = true, true
  if previous then
    call("XADD", queue.events, "*", "event", "waiting", "jobId", id, "prev", previous)
  else
    call("XADD", queue.events, "*", "event", "waiting", "jobId", id)
  end
end

-- A score is the due time times 4096, plus the job's place among those due in the same millisecond.
function lists.delay(queue, id, due)
  local first, last = due * 4096, due * 4096 + 4095
  local score = queue.next_score[due]
  if not score then
    local highest = call("ZRANGE", queue.prefix .. "delayed", last, first, "BYSCORE", "REV", "LIMIT", 0, 1,
        "WITHSCORES")[2]
    score = highest and highest + 1 or first
  end
  queue.next_score[due] = score + 1
  local delayed = queue.delayed
  delayed[#delayed + 1] = base.text(math.min(score, last))
  delayed[#delayed + 1] = id
  file(queue, id, "delayed", delayed[#delayed - 1])
  queue.has_delayed = true
  lists.emit(queue, "delayed", "jobId", id, "delay", base.text(due))
end

function lists.await_children(queue, id)
  call("ZADD", queue.prefix .. "waiting-children", base.now_text, id)
  file(queue, id, "waiting-children", base.now_text)
  lists.emit(queue, "waiting-children", "jobId", id)
end

local function extend(list, more)
  if not list[1] then
    return more
  end
  for _, value in ipairs(more) do
    list[#list + 1] = value
  end
  return list
end

-- The jobs must be active, and their locks go too. The two lists are no longer the caller's.
function lists.leave_active(queue, ids, locks)
  if queue.owners then
    require("running").release(queue, ids)
  end
  queue.leaving, queue.locks = extend(queue.leaving, ids), extend(queue.locks, locks)
end

-- `state` is "completed" or "failed".
function lists.finish(queue, ids, state)
  local finished, now = queue[state], base.now_text
  local count = #finished - 1
  for index = 1, #ids do
    finished[count + 2 * index], finished[count + 2 * index + 1] = now, ids[index]
  end
  for index = 1, queue.owners and #ids or 0 do
    file(queue, ids[index], state, now)
  end
  queue.changed = true
end

local function flush_leaving(queue)
  local active, leaving = queue.prefix .. "active", queue.leaving
  spread("DEL", nil, queue.locks)
  local length = #leaving > 2 and call("LLEN", active) or math.huge
  if length == #leaving then
    call("DEL", active)
  elseif length > 8 * #leaving then
    for index = 1, #leaving do
      call("LREM", active, "-1", leaving[index])
    end
  else
    -- Writing the rest again is cheaper than a search for each.
    local gone, rest = {}, {}
    for index = 1, #leaving do
      gone[leaving[index]] = true
    end
    for _, id in ipairs(call("LRANGE", active, "0", "-1")) do
      rest[#rest + 1] = not gone[id] and id or nil
    end
    call("DEL", active)
    spread("RPUSH", active, rest)
  end
  queue.leaving, queue.locks = {}, {}
  queue.has_work = queue.has_work or queue.concurrency ~= nil
end

function lists.before_flush(queue, step)
  queue.steps = queue.steps or {}
  queue.steps[#queue.steps + 1] = step
end

-- Writes the gathered moves. Call it before reading a list.
function lists.flush(queue)
  local steps = queue.steps
  if steps then
    queue.steps = nil
    for _, step in ipairs(steps) do
      step()
    end
  end
  if queue.leaving[1] then
    flush_leaving(queue)
  end
  if queue.back[1] then
    spread("LPUSH", ready_list(queue), queue.back)
    queue.back = {}
  end
  if queue.filed then
    require("filing").flush(queue)
  end
  local ranked = queue.ranked
  if ranked[1] then
    local before = call("INCRBY", queue.prefix .. "pc", #ranked / 2) - #ranked / 2
    for index = 1, #ranked, 2 do
      ranked[index] = base.text(ranked[index] * 0x100000000 + (before + (index + 1) / 2) % 0x100000000)
    end
    spread("ZADD", queue.prefix .. "prioritized", ranked)
    queue.ranked = {}
  end
  for index = 1, #scored_states do
    local state = scored_states[index]
    if queue[state][1] then
      spread("ZADD", queue.prefix .. state, queue[state])
      if totals[state] then
        call("HINCRBY", queue.prefix .. "meta", totals[state], base.text(#queue[state] / 2))
      end
      queue[state] = {}
    end
  end
end

function lists.first_due(queue)
  local score = call("ZRANGE", queue.prefix .. "delayed", "0", "0", "WITHSCORES")[2]
  return score and math.floor(score / 4096)
end

local function wake_workers(queue)
  local marker = queue.prefix .. "marker"
  if queue.has_work and not (queue.concurrency and call("LLEN", queue.prefix .. "active") >= queue.concurrency) then
    call("ZADD", marker, "0", "0")
  end
  local due = queue.has_delayed and lists.first_due(queue)
  if due then
    call("ZADD", marker, base.text(due), "1")
  end
end

-- Ends a call that has changed queues. Of a client's small calls, about one in 16 trims the events.
function lists.close_all()
  for _, queue in ipairs(in_order) do
    lists.flush(queue)
    if not queue.paused then
      wake_workers(queue)
    end
    if queue.changed then
      if not queue.max_events then
        -- This also makes `meta`, by which queues are found.
        call("HSET", queue.prefix .. "meta", "opts.maxLenEvents", "10000")
      end
      if #ARGV > 16 or not base.request.once or (base.request.once.number + base.now) % 16 == 0 then
        call("XTRIM", queue.events, "MAXLEN", "~", queue.max_events or "10000")
      end
    end
  end
  if lists.after_close then
    lists.after_close()
  end
end

return lists
