-- Sets, advances or removes a schedule. It returns 0 if the caller's reading of it is out of date.

local adding = require("adding")
local base = require("base")
local job = require("job")
local lists = require("lists")
local call, request = redis.call, base.request

local queue = lists.open(request.queue)
local index, key = queue.prefix .. "repeat", queue.prefix .. "repeat:" .. request.id

local function withdraw_turn()
  local id = "repeat:" .. request.id .. ":" .. request.read_due
  local state = job.exists(queue.prefix .. id) and job.state(queue, id)
  if state and state ~= "active" then
    job.unlist(queue, id, state)
    require("removal").remove_one(queue, id, state)
  end
end

-- The template is spliced as text, so that options which only its producer knows pass through.
local function add_turn(turn)
  local template = call("HMGET", key, "name", "data", "opts")
  local members = string.match(template[3] or "", "^%s*{(.*%S.*)}%s*$")
  local delay = math.max(turn.due - base.now, 0)
  local options = base.decode(template[3])
  local spec = {
    name = template[1], schedule = request.id, delay = delay, priority = tonumber(options.priority),
        lifo = options.lifo == true,
    opts = string.format('{%s"delay":%d,"timestamp":%d,%s', members and members .. "," or "", delay, base.now,
        turn.opts:sub(2)),
  }
  call("INCR", queue.prefix .. "id")
  if call("EXISTS", queue.prefix .. turn.id) == 0 then
    adding.store(queue, spec, turn.id, template[2] or "{}")
  end
end

return (base.once(function()
  if tonumber(call("ZSCORE", index, request.id)) ~= tonumber(request.read_due) then
    return 0
  end
  if request.withdraw and request.read_due then
    withdraw_turn()
  end
  if request.fields or not request.turn then
    call("DEL", key)
    base.spread("HSET", key, request.fields or {})
  end
  if request.turn then
    call("ZADD", index, request.turn.due, request.id)
    call("HSET", key, "ic", request.turn.count)
    add_turn(request.turn)
  else
    call("ZREM", index, request.id)
  end
  lists.close_all()
  return 1
end))
