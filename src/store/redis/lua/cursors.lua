-- A cursor is a field of its namespace's hash: "VERSION:VALUE", or only the version after a reset.

local base = require("base")

local cursors = {}

-- Returns the version and the value, or nil if the hash is out of this script's reach.
function cursors.read(space, key)
  local stored = redis.pcall("HGET", base.request.cursors .. space, key)
  if type(stored) == "table" then
    return nil
  end
  local version, colon, value = string.match(stored or "0", "^(%d+)(:?)(.*)$")
  return tonumber(version), colon == ":" and value
end

function cursors.write(space, key, value)
  local version = base.text(cursors.read(space, key) + 1)
  redis.call("HSET", base.request.cursors .. space, key, value and version .. ":" .. value or version)
end

return cursors
