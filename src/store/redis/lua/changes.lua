-- What a handler changes beside its job's state.

local base = require("base")
local lists = require("lists")
local call = redis.call

local handler = {}

-- Values of WriteStatus.
local cursor_moved, children_pending, child_taken, too_many_logs = "2", "3", "4", "5"

-- The WriteStatus that refuses the write, if any does.
function handler.refusal(key, group)
  local flows, changes = require("flows"), group.changes or {}
  if group.kind == "complete" and (changes.spawns or flows.awaits_children(key)) then
    return children_pending
  end
  local cursor = changes.cursor
  if cursor and base.read_cursor(cursor.space, cursor.key) ~= cursor.version then
    return cursor_moved
  end
  if changes.logs and not changes.keep_logs and call("LLEN", key .. ":logs") + #changes.logs > changes.most_logs then
    return too_many_logs
  end
  for _, spec in ipairs(changes.follow_ups or {}) do
    if flows.has_other_parent(spec) then
      return child_taken
    end
  end
end

function handler.apply(queue, id, key, changes)
  local advanced = changes.checkpoint and changes.checkpoint ~= call("HGET", key, "hf:checkpoint")
  if advanced then
    call("HSET", key, "hf:checkpoint", changes.checkpoint)
  end
  local cursor = changes.cursor
  if cursor then
    advanced = advanced or select(2, base.read_cursor(cursor.space, cursor.key)) ~= cursor.value
    base.write_cursor(cursor.space, cursor.key, cursor.value)
  end
  if advanced then
    call("HDEL", key, "stc", "hf:postponements", "hf:alone")
  end
  if changes.progress then
    call("HSET", key, "progress", changes.progress)
    lists.emit(queue, "progress", "jobId", id, "data", changes.progress)
  end
  if changes.data then
    call("HSET", key, "data", ARGV[changes.data])
  end
  base.spread("RPUSH", key .. ":logs", changes.logs or {})
  if changes.logs and changes.keep_logs then
    call("LTRIM", key .. ":logs", -changes.keep_logs, -1)
  end
  for _, at in ipairs(changes.output or {}) do
    call("HSET", key, "hf:output:" .. call("HINCRBY", key, "hf:output", 1) - 1, ARGV[at])
  end
  for _, spec in ipairs(changes.follow_ups or {}) do
    require("adding").add(spec)
  end
end

return handler
