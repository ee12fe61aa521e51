-- What every call starts from. ARGV[1] names the call, ARGV[2] is its request as JSON, and the rest are texts that
-- the request points to by index. Users' JSON is always among those: a trip through cjson would change it.

local call = redis.call

local base = {request = cjson.decode(ARGV[2])}

-- Lua's own conversion keeps only 14 digits.
function base.text(number)
  return string.format("%d", number)
end

function base.microseconds()
  local time = call("TIME")
  return time[1] * 1000000 + time[2]
end

-- The server's clock stamps everything, so workers' clocks need not agree. Only tests send a time.
base.now = base.request.now or math.floor(base.microseconds() / 1000)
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

-- Runs `work` unless this request has run before, and returns its outcome, and whether it is a repeat. A client
-- numbers its requests, and sends one again if the reply was lost. `work` gets a function that reads the last
-- request's outcome.
function base.once(work)
  local once = base.request.once
  local saved = call("GET", once.key)
  local number = saved and select(2, cmsgpack.unpack_one(saved)) or 0
  local function last_outcome()
    return saved and select(2, cmsgpack.unpack(saved)) or {}
  end
  if number > once.number then
    error({err = "STALE this request has been overtaken"})
  end
  local repeated = number == once.number
  local outcome = (repeated and last_outcome or work)(last_outcome)
  -- A repeat writes too, so that a WAIT after it covers the first run.
  call("PSETEX", once.key, once.keep, repeated and saved or cmsgpack.pack(once.number, outcome))
  return outcome, repeated
end

return base
