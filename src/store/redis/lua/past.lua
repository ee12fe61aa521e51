-- What a claim needs to know of a job that has run before, is doomed, or has a cursor.

local base = require("base")
local call = redis.call

local past = {}

-- `row` is what `claims.reader` has read. Returns the facts for the worker, how often the job has crashed, and how
-- many pieces of output it has.
function past.read(key, row)
  local partition = row[3] and string.find(row[3], '"partition"', 1, true) and base.decode(row[3]).partition
  local kept = row[4]
      and call("HMGET", key, "stc", "atm", "hf:earlier", "hf:postponements", "hf:checkpoint", "hf:output") or {}
  local doom, version, cursor = row[5], 0, false
  if type(partition) == "table" then
    version, cursor = require("cursors").read(tostring(partition.namespace), tostring(partition.key))
    doom = doom or (not version and "its cursor is in another slot; put the queue's hash tag in the cursor's namespace")
  end
  local facts = {doom, kept[2] or 0, kept[3] or 0, kept[4] or 0, kept[5] or false, version or 0, cursor or false}
  return facts, not doom and tonumber(kept[1]) or 0, tonumber(kept[6])
end

function past.forget_output(key, pieces)
  local fields = {"hf:output"}
  for piece = 0, pieces - 1 do
    fields[#fields + 1] = "hf:output:" .. piece
  end
  base.spread("HDEL", key, fields)
end

return past
