-- What every call starts from. ARGV[1] names the call, ARGV[2] is its request as JSON, and the rest are texts that
-- the request points to by index. Users' JSON is always among those: a trip through cjson would change it.

local call = redis.call

local base = {request = cjson.decode(ARGV[2])}

-- Lua's own conversion keeps only 14 digits.
function base.text(number)
  return string.format("%d", number)
end

-- The server's clock stamps everything, so workers' clocks need not agree. Only tests send a time.
base.now = base.request.now
if not base.now then
  local time = call("TIME")
  base.now = time[1] * 1000 + math.floor(time[2] / 1000)
end
base.now_text = base.text(base.now)

-- Calls a command with a list of any length, in parts that fit Lua's stack, and adds up the answers. Pairs stay
-- together. With no key, the values are the keys.
function base.spread(command, key, values)
  local sum = 0
  for first = 1, #values, 2000 do
    local last = math.min(first + 1999, #values)
    sum = sum + (key and call(command, key, unpack(values, first, last)) or call(command, unpack(values, first, last)))
  end
  return sum
end

-- An empty table for anything but a JSON object or array: an error would leave the script half done.
function base.decode(json)
  local valid, value = pcall(cjson.decode, json or "")
  return valid and type(value) == "table" and value or {}
end

-- The tenant that a job's options name, or false. In a cluster whose prefix has no hash tag, none has one.
function base.tenant_in(options)
  local name = options and string.find(options, '"tenant"', 1, true) and base.decode(options).tenant
  return type(name) == "string" and #name > 0 and #name <= 1024 and not base.request.no_tenants and name
end

-- A cursor is a field of its namespace's hash: "VERSION:VALUE", or only the version after a reset. Returns the
-- version and the value, or nil if the hash is out of this script's reach.
function base.read_cursor(space, key)
  local stored = redis.pcall("HGET", base.request.cursors .. space, key)
  if type(stored) == "table" then
    return nil
  end
  local version, colon, value = string.match(stored or "0", "^(%d+)(:?)(.*)$")
  return tonumber(version), colon == ":" and value
end

function base.write_cursor(space, key, value)
  local version = base.text(base.read_cursor(space, key) + 1)
  call("HSET", base.request.cursors .. space, key, value and version .. ":" .. value or version)
end

-- Runs `work` unless this request has run before, and returns its outcome, and whether it is a repeat. A client
-- numbers its requests, and sends one again if the reply was lost. `work` gets the last request's outcome.
function base.once(work)
  local once = base.request.once
  local saved = call("GET", once.key)
  local number, outcome = 0, nil
  if saved then
    number, outcome = cmsgpack.unpack(saved)
  end
  if number > once.number then
    error({err = "STALE this request has been overtaken"})
  end
  local repeated = number == once.number
  if not repeated then
    outcome = work(outcome)
  end
  -- A repeat writes too, so that a WAIT after it covers the first run.
  call("SET", once.key, repeated and saved or cmsgpack.pack(once.number, outcome), "PX", once.keep)
  return outcome, repeated
end

return base
