-- How jobs come into a queue. A spec stands for `count` jobs that differ only in their payloads, which are in ARGV
-- from `at` on.

local base = require("base")
local lists = require("lists")
local call, text = redis.call, base.text

local adding = {}

-- Stores a job that is known to be new, and puts it in its first list.
function adding.store(queue, spec, id, data)
  local key = queue.prefix .. id
  local delay, priority = spec.delay or 0, spec.priority or 0
  if not spec.fields then
    local fields = {"name", spec.name, "opts", spec.opts, "timestamp", base.now_text, "delay", text(delay),
        "priority", text(priority)}
    local parent = spec.parent and require("flows").parent_of(spec.parent)
    local links = {deid = spec.dedup and spec.dedup.id, rjk = spec.schedule, parent = spec.parent,
        parentKey = parent and parent.key}
    for field, value in pairs(links) do
      fields[#fields + 1] = field
      fields[#fields + 1] = value
    end
    spec.fields, spec.tenant = fields, spec.tenant or base.tenant_in(spec.opts)
    if spec.tenant then
      require("filing").begin(queue)
    end
  end
  if queue.owners then
    queue.owners[id] = spec.tenant
  end
  call("HSET", key, "data", data, unpack(spec.fields))
  call("XADD", queue.events, "*", "event", "added", "jobId", id, "name", spec.name)
  if spec.opens then
    require("flows").open(key)
    lists.await_children(queue, id)
  elseif delay > 0 then
    require("delays").delay(queue, id, base.now + delay)
  else
    lists.enqueue(queue, id, priority, spec.lifo and priority == 0)
  end
end

-- Returns the id of the job that stands for this one.
local function add_one(queue, spec, id, data)
  local flows = spec.parent and require("flows")
  local parent = flows and flows.parent_of(spec.parent)
  if spec.id and call("EXISTS", queue.prefix .. id) == 1 then
    lists.emit(queue, "duplicated", "jobId", id)
    if parent then
      flows.adopt(parent, queue, id)
    end
    return id
  end
  if parent and not flows.expect_child(parent, queue.prefix .. id) then
    -- It has run for this parent, and been removed since.
    return id
  end
  local kept = spec.dedup and require("deduplication").find_holder(queue, spec, id, data)
  if not kept then
    adding.store(queue, spec, id, data)
  end
  return kept or id
end

-- Returns the first job's number if the jobs simply got the numbers from there on, and otherwise their ids.
function adding.add(spec)
  local queue, count = lists.open(spec.queue), spec.count
  local before = call("INCRBY", queue.prefix .. "id", count) - count
  local ids = (spec.id or spec.dedup) and {}
  local add = (ids or spec.parent) and add_one or adding.store
  for index = 1, count do
    local id = add(queue, spec, spec.id or text(before + index), ARGV[spec.at + index - 1])
    if ids then
      ids[index] = id
    end
  end
  return ids or before + 1
end

return adding
