-- A worker's one call: write, renew, reclaim, promote and claim. Its queues' prefixes are one text, in the order of
-- their turns, and the reply names a queue by its turn.

local base = require("base")
local lists = require("lists")
local request = base.request

-- For each queue that gave jobs: its turn, and what `claims.reader` says of them. Payloads are not saved.
local described = {}

-- Visits the queues until `visit` returns true. Of many queues most may be empty, and those cost one command.
local function each_queue(visit)
  local turn = 0
  lists.flush_all()
  for prefix in string.gmatch(ARGV[3], "%Z+") do
    if (turn == 0 or redis.call("EXISTS", prefix .. "wait", prefix .. "prioritized", prefix .. "delayed",
        prefix .. "active") > 0) and visit(lists.open(prefix), turn) then
      return
    end
    turn = turn + 1
  end
end

local function claim_in_turn(held, outcome)
  local free = math.max(request.slots - held, 0)
  local wanted, ended = math.min(free, request.most), false
  each_queue(function(queue, turn)
    local round = {
      turn = turn, wanted = ended and 0 or wanted, idle = held == 0, outcome = outcome, taken = {}, described = {},
    }
    require("claims").claim(queue, round)
    if round.taken[1] then
      outcome.claimed[#outcome.claimed + 1] = {turn, queue.prefix, table.concat(round.taken, "\0")}
      described[#described + 1] = {turn, round.described}
    end
    wanted, held, ended = wanted - #round.taken, held + #round.taken, ended or round.ended
    -- A worker that has used up a marker does not know whose it was.
    return (wanted == 0 or ended) and not request.woken
  end)
  outcome.more = outcome.more or (wanted == 0 and free > request.most)
end

local function exchange(last_outcome)
  local outcome = {claimed = {}, at = base.now, statuses = "", renewed = ""}
  local held = request.held
  if request.paces then
    for _, write in ipairs(request.paces) do
      require("holdups").write_pace(write)
    end
  end
  if request.writes then
    local freed
    outcome.statuses, freed, outcome.reports = require("writes").apply(request.writes)
    held = math.max(held - freed, 0)
  end
  if request.renewals then
    outcome.renewed = require("leases").renew(request.renewals)
  end
  if request.upkeep then
    local held_up = request.contact_within and base.now - (last_outcome().at or 0) > request.contact_within
    outcome.doomed = {}
    each_queue(function(queue, turn)
      require("upkeep").look_after(queue, turn, not held_up and request.reclaim_round, outcome.doomed)
    end)
  end
  if held < request.slots or request.woken then
    claim_in_turn(held, outcome)
  end
  lists.close_all()
  return outcome
end

local outcome, repeated = base.once(exchange)
for index = 1, repeated and #outcome.claimed or 0 do
  described[index] = require("upkeep").describe_again(unpack(outcome.claimed[index]))
end
return {
  outcome.statuses, outcome.renewed, described, outcome.doomed or false, (outcome.more or repeated) and 1 or 0,
  outcome.alone and 1 or 0, outcome.next_due or false, outcome.wants_idle or false, outcome.reports or false,
}
