-- A worker's one call: write, renew, reclaim, promote and claim.

local base = require("base")
local claims = require("claims")
local leases = require("leases")
local lists = require("lists")
local request = base.request

-- For each queue that gave jobs: its number, and what `claims.reader` says of them. Payloads are not saved.
local described = {}

local function queue_at(number)
  return lists.open(request.queues[number + 1])
end

local function claim_in_turn(held, outcome)
  local free = math.max(request.slots - held, 0)
  local wanted, ended = math.min(free, request.most), false
  for turn = 0, #request.queues - 1 do
    local number = (request.first_queue + turn) % #request.queues
    local round = {
      number = number, wanted = ended and 0 or wanted, idle = held == 0, outcome = outcome, taken = {}, described = {},
    }
    claims.claim(queue_at(number), round)
    if round.taken[1] then
      outcome.claimed[#outcome.claimed + 1] = {number, table.concat(round.taken, "\0")}
      described[#described + 1] = {number, round.described}
    end
    wanted, held, ended = wanted - #round.taken, held + #round.taken, ended or round.ended
  end
  outcome.more = outcome.more or (wanted == 0 and free > request.most)
end

local function exchange(last)
  local outcome = {doomed = {}, claimed = {},  at = base.now}
  local held_up = request.contact_within and base.now - (last and last.at or 0) > request.contact_within
  local held, statuses, renewed = request.held, {}, {}
  for _, write in ipairs(request.paces or {}) do
    require("holdups").write_pace(write)
  end
  if request.writes then
    local writes = require("writes")
    for _, group in ipairs(request.writes) do
      held = math.max(held - writes.apply(queue_at(group.queue), group, statuses), 0)
    end
    outcome.reports = writes.finish()
  end
  for _, group in ipairs(request.renewals or {}) do
    lists.flush(queue_at(group.queue))
    for _, owned in ipairs(leases.renew(queue_at(group.queue), group.ids, group.token)) do
      renewed[#renewed + 1] = owned and "1" or "0"
    end
  end
  for number = 0, request.upkeep and #request.queues - 1 or -1 do
    if request.reclaim_turn and not held_up then
      require("upkeep").reclaim(queue_at(number), request.reclaim_turn)
    end
    require("upkeep").find_doomed(queue_at(number), number, outcome.doomed)
    if queue_at(number).owners then
      require("healing").sweep()
    end
  end
  claim_in_turn(held, outcome)
  lists.close_all()
  outcome.statuses, outcome.renewed = table.concat(statuses), table.concat(renewed)
  return outcome
end

-- The first reply was lost, perhaps long ago: the worker gets those of its claims that are still its own.
local function describe_again(claimed)
  local queue, ids, again = queue_at(claimed[1]), {}, {}
  for id in string.gmatch(claimed[2], "%Z+") do
    ids[#ids + 1] = id
  end
  local read = claims.reader(again)
  for index, owned in ipairs(leases.renew(queue, ids, request.token)) do
    if owned then
      read(ids[index], queue.prefix .. ids[index])
    end
  end
  return {claimed[1], again}
end

local outcome, repeated = base.once(exchange)
for index, claimed in ipairs(repeated and outcome.claimed or {}) do
  described[index] = describe_again(claimed)
end
return {
  outcome.statuses, outcome.renewed, described, outcome.doomed, (outcome.more or repeated) and 1 or 0,
  outcome.alone and 1 or 0, outcome.next_due or false, outcome.wants_idle or false, outcome.reports or false,
}
