-- What a handler changes beside its job's state.

local base = require("base")
local lists = require("lists")
local call = redis.call

local handler = {}

-- Values of WriteStatus.
local cursor_moved, children_pending, child_taken, too_many_logs = "2", "3", "4", "5"

-- The WriteStatus that refuses the write, if any does.
function handler.refusal(key, kind, changes)
  if kind == "complete" and (changes.spawns or require("flows").awaits_children(key)) then
    return children_pending
  end
  local cursor = changes.cursor
  if cursor and require("cursors").read(cursor.space, cursor.key) ~= cursor.version then
    return cursor_moved
  end
  if changes.logs and not changes.keep_logs and call("LLEN", key .. ":logs") + #changes.logs > changes.most_logs then
    return too_many_logs
  end
  for index = 1, changes.follow_ups and #changes.follow_ups or 0 do
    if require("flows").has_other_parent(changes.follow_ups[index]) then
      return child_taken
    end
  end
end

-- In its `first_run` a job has no crashes or postponements for a new checkpoint to forgive.
function handler.apply(queue, id, key, changes, first_run)
  local checkpoint, cursor = changes.checkpoint, changes.cursor
  local advanced = checkpoint and (first_run or checkpoint ~= call("HGET", key, "hf:checkpoint"))
  if advanced then
    call("HSET", key, "hf:checkpoint", checkpoint)
  end
  if cursor then
    advanced = advanced or select(2, require("cursors").read(cursor.space, cursor.key)) ~= cursor.value
    require("cursors").write(cursor.space, cursor.key, cursor.value)
  end
  if advanced and not first_run then
    call("HDEL", key, "stc", "hf:postponements", "hf:alone")
  end
  if changes.progress then
    call("HSET", key, "progress", changes.progress)
    lists.emit(queue, "progress", "jobId", id, "data", changes.progress)
  end
  if changes.data then
    call("HSET", key, "data", ARGV[changes.data])
  end
  if changes.logs then
    base.spread("RPUSH", key .. ":logs", changes.logs)
  end
  if changes.logs and changes.keep_logs then
    call("LTRIM", key .. ":logs", -changes.keep_logs, -1)
  end
  for index = 1, changes.output and #changes.output or 0 do
    call("HSET", key, "hf:output:" .. call("HINCRBY", key, "hf:output", "1") - 1, ARGV[changes.output[index]])
  end
  for index = 1, changes.follow_ups and #changes.follow_ups or 0 do
    require("adding").add(changes.follow_ups[index])
  end
end

return handler
