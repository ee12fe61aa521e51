-- What parents and children do to each other. A parent is {queue, id, key}.

local base = require("base")
local lists = require("lists")
local call = redis.call

local flows = {}

-- Until its last child is added, a parent depends on this too, so that no worker of any kind releases it early.
local function placeholder(key)
  return key .. ":open"
end

function flows.open(key)
  call("SADD", key .. ":dependencies", placeholder(key))
end

function flows.is_open(key)
  return call("SISMEMBER", key .. ":dependencies", placeholder(key)) == 1
end

function flows.awaits_children(key)
  return call("EXISTS", key .. ":dependencies", key .. ":unsuccessful") > 0
end

local function release(parent)
  if call("ZREM", parent.queue.prefix .. "waiting-children", parent.id) == 0 then
    return
  end
  lists.unfile(parent.queue, parent.id, "waiting-children")
  local row = call("HMGET", parent.key, "priority", "delay", "defa")
  local priority, delay = tonumber(row[1]) or 0, tonumber(row[2]) or 0
  if delay > 0 and not row[3] then
    require("delays").delay(parent.queue, parent.id, base.now + delay)
  else
    lists.enqueue(parent.queue, parent.id, priority, priority == 0, "waiting-children")
  end
end

-- It is checked once for all of its children in this call, when its queue's lists are next written.
local function release_if_ready(parent)
  if not parent.to_check then
    parent.to_check = true
    lists.before_flush(parent.queue, function()
      parent.to_check = false
      if not flows.awaits_children(parent.key) then
        release(parent)
      end
    end)
  end
end

function flows.close(parent)
  call("SREM", parent.key .. ":dependencies", placeholder(parent.key))
  release_if_ready(parent)
end

local parents = {}

-- The parent that a child's `parent` field names, with the child's choice of what its failure does.
function flows.parent_of(link)
  if link and not parents[link] then
    local fields = base.decode(link)
    if type(fields.queueKey) == "string" and type(fields.id) == "string" then
      local queue = lists.open(fields.queueKey .. ":")
      parents[link] = {
        queue = queue, id = fields.id, key = queue.prefix .. fields.id, link = link,
        fails = fields.fpof == true, continues = fields.cpof == true, ignores = fields.idof == true,
        drops = fields.rdof == true,
      }
    end
  end
  return link and parents[link]
end

-- Makes `parent` wait for the child. False if it has, or has had, that child already.
function flows.expect_child(parent, child_key)
  local key = parent.key
  if not parent.is_new and (call("HEXISTS", key .. ":processed", child_key) == 1
      or call("HEXISTS", key .. ":failed", child_key) == 1 or call("ZSCORE", key .. ":unsuccessful", child_key)) then
    return false
  end
  return call("SADD", key .. ":dependencies", child_key) == 1
end

local function stop_waiting(parent, child_key)
  return call("SREM", parent.key .. ":dependencies", child_key) == 1
    or call("ZREM", parent.key .. ":unsuccessful", child_key) == 1
end

function flows.children_completed(parent, child_keys, results)
  local dependencies, processed = parent.key .. ":dependencies", {}
  local awaited = call("SMISMEMBER", dependencies, unpack(child_keys))
  call("SREM", dependencies, unpack(child_keys))
  for index, key in ipairs(child_keys) do
    if awaited[index] == 1 or stop_waiting(parent, key) or call("HDEL", parent.key .. ":failed", key) == 1 then
      processed[#processed + 1] = key
      processed[#processed + 1] = results[index]
    end
  end
  if processed[1] then
    call("HSET", parent.key .. ":processed", unpack(processed))
    release_if_ready(parent)
  end
end

function flows.child_removed(parent, child_key, reason)
  if stop_waiting(parent, child_key) then
    call("HSET", parent.key .. ":failed", child_key, reason)
    release_if_ready(parent)
  end
end

function flows.child_failed(parent, child_key, reason)
  local tolerated = parent.continues or parent.ignores or parent.drops
  if not (parent.fails or tolerated) or call("SREM", parent.key .. ":dependencies", child_key) == 0 then
    return
  end
  if parent.fails then
    call("ZADD", parent.key .. ":unsuccessful", base.now_text, child_key)
    local job = require("job")
    local state = job.state(parent.queue, parent.id)
    if not job.is_finished(state) then
      job.doom(parent.queue, parent.id, "child " .. child_key .. " failed", state == "active")
      release(parent)
    end
    return
  end
  if not parent.drops then
    call("HSET", parent.key .. ":failed", child_key, reason)
  end
  if parent.continues and not flows.is_open(parent.key) then
    release(parent)
  end
  release_if_ready(parent)
end

-- A child that failed its parent is needed again once it is retried.
function flows.child_retried(parent, child_key)
  if call("ZREM", parent.key .. ":unsuccessful", child_key) == 1 then
    call("SADD", parent.key .. ":dependencies", child_key)
  end
end

-- Makes a job that was added before one of `parent`'s children.
function flows.adopt(parent, queue, id)
  local key = queue.prefix .. id
  if flows.expect_child(parent, key) then
    call("HSET", key, "parentKey", parent.key, "parent", parent.link)
    local state = require("job").state(queue, id)
    if state == "completed" then
      flows.children_completed(parent, {key}, {call("HGET", key, "returnvalue") or "null"})
    elseif state == "failed" then
      flows.child_failed(parent, key, call("HGET", key, "failedReason") or "")
    end
  end
end

-- Whether a new child's id names a job that belongs to another parent.
function flows.has_other_parent(spec)
  if not (spec.id and spec.parent) then
    return false
  end
  local other = call("HGET", spec.queue .. spec.id, "parentKey")
  return other and other ~= flows.parent_of(spec.parent).key and call("EXISTS", other) == 1
end

return flows
