-- A queue's lists. Moves are gathered, and each list is then written with one command.

local base = require("base")
local call, spread = redis.call, base.spread

local lists = {}
local opened, in_order = {}, {}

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
      back = false, ranked = false, scored = false, leaving = false, locks = false, steps = false,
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

-- The job has been taken out of the sorted set for `state`.
function lists.unfile(queue, id, state)
  if queue.owners then
    require("filing").unfile(queue, id, state)
  end
end

-- Takes up to `count` jobs from the front of the sorted set for `state`.
function lists.take_first(queue, state, count)
  local key, last = queue.prefix .. state, base.text(count - 1)
  local ids = count > 0 and call("ZRANGE", key, "0", last) or {}
  if ids[1] then
    call("ZREMRANGEBYRANK", key, "0", last)
  end
  for index = 1, queue.owners and #ids or 0 do
    require("filing").unfile(queue, ids[index], state)
  end
  return ids
end

-- `previous` is the state that the job comes from, if it is not new.
function lists.enqueue(queue, id, priority, to_front, previous)
  local is_plain = not (queue.owners and require("filing").enqueue(queue, id, priority, to_front))
  if is_plain and priority > 0 then
    require("priorities").enqueue(queue, id, priority, to_front)
  elseif is_plain and to_front then
    call("RPUSH", ready_list(queue), id)
  elseif is_plain then
    local back = queue.back or {}
    queue.back, back[#back + 1] = back, id
  end
  queue.has_work, queue.changed = true, true
  if previous then
    call("XADD", queue.events, "*", "event", "waiting", "jobId", id, "prev", previous)
  else
    call("XADD", queue.events, "*", "event", "waiting", "jobId", id)
  end
end

function lists.await_children(queue, id)
  call("ZADD", queue.prefix .. "waiting-children", base.now_text, id)
  if queue.owners then
    require("filing").file(queue, id, "waiting-children", base.now_text)
  end
  lists.emit(queue, "waiting-children", "jobId", id)
end

-- The jobs must be active, and their locks go too. The two lists are no longer the caller's.
function lists.leave_active(queue, ids, locks)
  if queue.owners then
    require("running").release(queue, ids)
  end
  local leaving = queue.leaving
  for index = 1, leaving and #ids or 0 do
    leaving[#leaving + 1], queue.locks[#leaving + 1] = ids[index], locks[index]
  end
  queue.leaving, queue.locks = leaving or ids, queue.locks or locks
end

-- `state` is "delayed", "completed" or "failed".
function lists.score(queue, ids, state, score)
  local scored = queue.scored or {}
  local entries = scored[state] or {}
  queue.scored, scored[state], queue.changed = scored, entries, true
  local count = #entries - 1
  for index = 1, #ids do
    entries[count + 2 * index] = score
    entries[count + 2 * index + 1] = ids[index]
  end
  for index = 1, queue.owners and #ids or 0 do
    require("filing").file(queue, ids[index], state, score)
  end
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
  queue.leaving, queue.locks = false, false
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
    queue.steps = false
    for _, step in ipairs(steps) do
      step()
    end
  end
  if queue.leaving then
    flush_leaving(queue)
  end
  if queue.back then
    spread("LPUSH", ready_list(queue), queue.back)
    queue.back = false
  end
  if queue.filed then
    require("filing").flush(queue)
  end
  if queue.ranked then
    require("priorities").flush(queue)
  end
  if queue.scored then
    for state, entries in pairs(queue.scored) do
      spread("ZADD", queue.prefix .. state, entries)
      if state ~= "delayed" then
        call("HINCRBY", queue.prefix .. "meta", "hf:" .. state, base.text(#entries / 2))
      end
    end
    queue.scored = false
  end
end

function lists.flush_all()
  for _, queue in ipairs(in_order) do
    lists.flush(queue)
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
    local prefix = queue.prefix
    if queue.may_be_drained
        and call("EXISTS", prefix .. "wait", prefix .. "prioritized", prefix .. "active", prefix .. "paused") == 0 then
      lists.emit(queue, "drained")
    end
    if not queue.paused then
      wake_workers(queue)
    end
    if queue.changed then
      if not queue.max_events then
        -- This also makes `meta`, by which queues are found.
        call("HSET", prefix .. "meta", "opts.maxLenEvents", "10000")
      end
      if #ARGV > 17 or not base.request.once or (base.request.once.number + base.now) % 16 == 0 then
        call("XTRIM", queue.events, "MAXLEN", "~", queue.max_events or "10000")
      end
    end
  end
  if lists.after_close then
    lists.after_close()
  end
end

return lists
