-- Claiming by turns. A lane is one tenant's waiting jobs in one queue. A round gives a turn to the jobs with no tenant,
-- and then to each lane in `ring`, by name. A lane that is held leaves the ring for `parked`, until its time or until
-- it is woken. Lanes join only between rounds, so that newcomers cannot keep one from ending.

local base = require("base")
local claims = require("claims")
local filing = require("filing")
local gate = require("gate")
local lists = require("lists")
local running = require("running")
local tenants = require("tenants")
local call, min = redis.call, math.min

local lanes = {}

local joins_per_call = 2000
-- How many more lanes and jobs this call may look at in vain.
local patience = 500

-- Returns false if more are due to join.
local function admit(turns)
  local due = call("ZRANGE", turns.parked, "-inf", base.now_text, "BYSCORE", "LIMIT", 0, joins_per_call)
  local entries = {}
  for index, name in ipairs(due) do
    entries[2 * index - 1], entries[2 * index] = "0", name
  end
  if due[1] then
    call("ZREMRANGEBYRANK", turns.parked, 0, #due - 1)
    base.spread("ZADD", turns.ring, entries)
  end
  return #due < joins_per_call
end

-- How many rounds' worth each lane can take at once, when there are few.
local function rounds_at_once(turns, names, left)
  local total = turns.dry and 0 or turns.plain_weight
  for _, name in ipairs(#names < left and names or {}) do
    total = total + tenants.limits(tenants.get(name)).weight
  end
  return #names < left and turns.served == 0 and math.max(math.floor(left / total), 1) or 1
end

-- The turn of the jobs with no tenant. It files those that turn out to have one, and lasts until all are.
local function take_plain(queue, round, turns, share, left)
  local before, wanted = #round.taken, min(share, left)
  while #round.taken - before < wanted and not turns.dry and not round.ended and patience > 0 do
    local asked, had = wanted - (#round.taken - before), #round.taken
    turns.dry = claims.take_plain(queue, asked, round)
    patience = patience - (turns.dry and 0 or asked - (#round.taken - had))
  end
  lists.flush(queue)
  local got = #round.taken - before
  if turns.dry or got == share then
    turns.from, turns.served = "(", 0
  else
    turns.served = turns.served + got
  end
end

-- Takes up to `wanted` entries off the lane's index, for `picks`. Returns "empty" or "held" if that is why it took
-- fewer.
local function pick(queue, tenant, limits, wanted, picks)
  local room, ordinary = gate.room(tenant, limits)
  if room <= 0 then
    return "held"
  end
  local key, asked = filing.key(queue.prefix, "prioritized", tenant.name), min(wanted, room)
  local entries = call("ZPOPMIN", key, asked == 1 and "1" or asked)
  local ids, scores = picks.ids, picks.scores
  for index = 1, #entries / 2 do
    if index > ordinary and filing.priority(entries[2 * index]) > limits.urgent then
      for back = index, #entries / 2 do
        call("ZADD", key, entries[2 * back], entries[2 * back - 1])
      end
      return "held"
    end
    local count = #ids + 1
    ids[count], scores[count], picks.names[count] = entries[2 * index - 1], entries[2 * index], tenant.name
  end
  return #entries < 2 * asked and "empty" or asked < wanted and "held"
end

-- Gives the lanes their turns until `left` jobs are picked. Returns the picks, and the lanes that leave the ring.
local function pick_in_turn(queue, turns, names, rounds, left)
  local picks, leaving, held = {ids = {}, scores = {}, names = {}}, {}, {}
  local served, last = turns.served, nil
  for _, name in ipairs(names) do
    local tenant, before = tenants.get(name), #picks.ids
    local limits = tenants.limits(tenant)
    local share = math.max(limits.weight * rounds - served, 1)
    local stop = pick(queue, tenant, limits, min(share, left - before), picks)
    local got = #picks.ids - before
    served, last = (stop or got == share) and 0 or served + got, name
    if stop then
      leaving[#leaving + 1], held[#held + 1] = name, stop == "held" and tenant or nil
      patience = patience - (got == 0 and 1 or 0)
    end
    if #picks.ids == left then
      break
    end
  end
  turns.from, turns.served = (served > 0 and "[" or "(") .. last, served
  return picks, leaving, held
end

-- Claims the picks that still wait where their index said. Returns the ids that it had to leave.
local function take_picks(queue, round, picks)
  local prioritized, fresh, owners = queue.prefix .. "prioritized", {}, queue.owners
  local scores = call("ZMSCORE", prioritized, unpack(picks.ids))
  for index = 1, #scores do
    local id = picks.ids[index]
    if scores[index] == picks.scores[index] then
      fresh[#fresh + 1], owners[id] = id, picks.names[index]
    else
      patience = patience - 1
      require("healing").refile(queue, picks.names[index], id)
    end
  end
  local before = #round.taken
  local used = claims.take(queue, fresh, round)
  if used > 0 then
    call("ZREM", prioritized, unpack(fresh, 1, used))
  end
  if #round.taken > before then
    local started = {unpack(round.taken, before + 1)}
    running.count(queue, started)
    for index = 1, #started do
      gate.charge(tenants.get(owners[started[index]]))
    end
  end
  return {unpack(fresh, used + 1)}
end

-- If some picks did not start, a lane may still have room, and no job whose end would wake it: all join the next round.
local function park(queue, turns, held, all_started)
  local entries = {}
  for index, tenant in ipairs(held) do
    local due = not all_started and 0 or gate.opens_at(tenant)
    entries[2 * index - 1], entries[2 * index] = due and base.text(due) or "inf", tenant.name
    tenants.link(tenant, queue)
    if not due and not tenant.state.full then
      tenants.change(tenant).state.full = true
    end
  end
  base.spread("ZADD", turns.parked, entries)
end

local function take_from_lanes(queue, round, turns, names, rounds, left)
  local picks, leaving, held = pick_in_turn(queue, turns, names, rounds, left)
  local before = #round.taken
  local unused = picks.ids[1] and take_picks(queue, round, picks) or {}
  base.spread("ZREM", turns.ring, leaving)
  park(queue, turns, held, #round.taken - before == #picks.ids)
  -- The first of these comes next: it may be waiting for this worker to be idle.
  for index = #unused, 1, -1 do
    local id, name = unused[index], queue.owners[unused[index]]
    filing.file(queue, id, "prioritized", call("ZSCORE", queue.prefix .. "prioritized", id))
    call("ZADD", turns.ring, "0", name)
    turns.from, turns.served = "[" .. name, 0
  end
end

-- Takes one step of the round. False if no lane has a job that may start.
local function advance(queue, round, turns, wanted)
  local left, rounds = wanted - #round.taken, 1
  if turns.from == "+" and not admit(turns) then
    patience = 0
    return true
  end
  turns.from = turns.from == "+" and "-" or turns.from
  local names = call("ZRANGE", turns.ring, turns.from, "+", "BYLEX", "LIMIT", 0, left)
  tenants.load(names)
  if turns.from == "-" then
    if turns.dry and not names[1] then
      turns.from = "+"
      return call("ZCOUNT", turns.parked, "-inf", base.now_text) > 0
    end
    turns.plain_weight = tenants.limits({state = {}}).weight
    rounds = rounds_at_once(turns, names, left)
    take_plain(queue, round, turns, math.max(turns.plain_weight * rounds - turns.served, 1), left)
  end
  if turns.from == "-" or #round.taken == wanted or round.ended then
    return true
  elseif names[1] then
    take_from_lanes(queue, round, turns, names, rounds, wanted - #round.taken)
  else
    turns.from, turns.served = "+", 0
  end
  return true
end

-- As `claims.claim`, until `round` has taken `wanted`. Returns when the next parked lane is due, if one is.
function lanes.claim(queue, round, wanted)
  local meta = queue.prefix .. "meta"
  local place = call("HMGET", meta, "hf:turn", "hf:served")
  -- `from` is the bound from which the ring is read next: "-" at the start of a round, and "+" after its end. `served`
  -- is how many jobs the lane there has had in a turn that was cut short.
  local turns = {
    ring = meta .. ":holdfast:ring", parked = meta .. ":holdfast:parked", from = place[1] or "+",
    served = tonumber(place[2]) or 0,
  }
  lists.flush(queue)
  local more = true
  while more and #round.taken < wanted and not round.ended and patience > 0 do
    more = advance(queue, round, turns, wanted)
  end
  round.outcome.more = round.outcome.more or patience <= 0
  if turns.from ~= place[1] or turns.served ~= tonumber(place[2]) then
    call("HSET", meta, "hf:turn", turns.from, "hf:served", turns.served)
  end
  local due = not more and tonumber(call("ZRANGE", turns.parked, "0", "0", "WITHSCORES")[2])
  return due and due < math.huge and due
end

return lanes
