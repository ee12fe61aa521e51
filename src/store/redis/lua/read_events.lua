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

-- A few at a time, since each may hold a large result.
local entries, bytes = {}, 0
repeat
  local some = call("XRANGE", stream, position and "(" .. position or "-", "+", "COUNT", "16")
  for _, entry in ipairs(some) do
    entries[#entries + 1], position = entry, entry[1]
    for _, text in ipairs(entry[2]) do
      bytes = bytes + #text
    end
  end
until #some < 16 or #entries >= 500 or bytes > 1024 * 1024
return {missed and 1 or 0, entries}
