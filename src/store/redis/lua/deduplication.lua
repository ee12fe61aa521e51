-- `de:ID` names the job that holds a deduplication id, and `dn:ID` has the job that is kept back for it.

local base = require("base")
local job = require("job")
local lists = require("lists")
local call = redis.call

local deduplication = {}

local function hold(key, id, rule)
  if rule.ttl and not rule.keepLastIfActive then
    call("SET", key, id, "PX", rule.ttl)
  else
    call("SET", key, id)
  end
end

-- Returns the id of the job that makes the new one needless. Otherwise the new one now holds the id.
function deduplication.find_holder(queue, spec, id, data)
  local rule = spec.dedup
  local key, kept_back = queue.prefix .. "de:" .. rule.id, queue.prefix .. "dn:" .. rule.id
  local holder = call("GET", key)
  local exists = holder and job.exists(queue.prefix .. holder)
  local expires = holder and call("PTTL", key) >= 0
  if not exists and not expires then
    hold(key, id, rule)
    return nil
  end
  local state = exists and (rule.replace or rule.keepLastIfActive) and job.state(queue, holder)
  if rule.extend and rule.ttl and expires and not rule.keepLastIfActive then
    call("PEXPIRE", key, rule.ttl)
  end
  if rule.replace and state == "delayed" then
    call("SET", key, id, "KEEPTTL")
    call("DEL", kept_back)
    job.unlist(queue, holder, state)
    require("removal").remove_one(queue, holder, state)
    return nil
  end
  if rule.keepLastIfActive and (state == "active" or call("EXISTS", kept_back) == 1) then
    call("DEL", kept_back)
    call("HSET", kept_back, "name", spec.name, "data", data, "opts", spec.opts, "jid", id)
    call("PERSIST", key)
  end
  lists.emit(queue, "deduplicated", "jobId", holder, "deduplicationId", rule.id, "deduplicatedJobId", id)
  return holder
end

local function add_kept_back(queue, deduplication_id)
  local key = queue.prefix .. "dn:" .. deduplication_id
  local kept = call("HMGET", key, "name", "data", "opts", "jid", "pd", "rjk")
  if not kept[2] then
    return
  end
  call("DEL", key)
  local number = base.text(call("INCR", queue.prefix .. "id"))
  local id = kept[4] and call("EXISTS", queue.prefix .. kept[4]) == 0 and kept[4] or number
  local options = base.decode(kept[3])
  local spec = {
    name = kept[1], opts = kept[3], delay = tonumber(options.delay), priority = tonumber(options.priority),
    lifo = options.lifo == true, dedup = {id = deduplication_id}, parent = kept[5] or nil, schedule = kept[6] or nil,
  }
  if spec.parent then
    local flows = require("flows")
    flows.expect_child(flows.parent_of(spec.parent), queue.prefix .. id)
  end
  hold(queue.prefix .. "de:" .. deduplication_id, id, {})
  require("adding").store(queue, spec, id, kept[2])
end

-- Frees the id if `holder` has it, and adds the job that was kept back. An id with a time to live outlasts its job's
-- end, but not its removal.
function deduplication.release(queue, deduplication_id, holder, removed)
  local key = queue.prefix .. "de:" .. deduplication_id
  if call("GET", key) == holder and (removed or call("PTTL", key) < 0) then
    call("DEL", key)
    add_kept_back(queue, deduplication_id)
  end
end

return deduplication
