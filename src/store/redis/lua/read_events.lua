-- Whether events may have been trimmed unread, and the entries after a position.

local call, request = redis.call, require("base").request

local stream, position = request.queue .. "events", request.position
local missed = false
if position == "0-0" and call("EXISTS", stream) == 1 then
  local facts, info = {}, call("XINFO", "STREAM", stream)
  for index = 1, #info, 2 do
    facts[info[index]] = info[index + 1]
  end
  missed = facts["entries-added"] > facts.length
elseif position and position ~= "0-0" then
  missed = call("XRANGE", stream, position, position)[1] == nil
end
return {missed and 1 or 0, call("XRANGE", stream, position and "(" .. position or "-", "+", "COUNT", 500)}
