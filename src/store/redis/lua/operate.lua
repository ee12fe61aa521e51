-- Cancels, retries or removes jobs, and returns an OperationStatus for as many as it had time for.

local base = require("base")
local job = require("job")
local lists = require("lists")
local call, request = redis.call, base.request

local done, not_found, wrong_state, next_turn = 0, 1, 2, 3

local function is_next_turn(queue, id)
  local schedule, due = string.match(id, "^repeat:(.+):(%d+)$")
  return schedule and tonumber(call("ZSCORE", queue.prefix .. "repeat", schedule)) == tonumber(due)
end

local function operate_on(queue, id)
  if not job.exists(queue.prefix .. id) then
    return not_found
  end
  local operation, only = request.operation, request.only
  local is_as_expected = only and only ~= "waiting" and only ~= "active" and call("ZSCORE", queue.prefix .. only, id)
  local state = is_as_expected and only or job.state(queue, id)
  local shown = (state == "wait" or state == "prioritized") and "waiting" or state
  if shown ~= (only or shown) or (operation == "cancel" and job.is_finished(state))
      or (operation == "retry" and state ~= "failed") or (operation == "remove" and state == "active") then
    return wrong_state
  end
  if operation == "retry" then
    job.unlist(queue, id, state)
    require("retrying").retry(queue, {id})
  elseif is_next_turn(queue, id) then
    return next_turn
  elseif state == "active" then
    job.doom(queue, id, "cancelled", true)
  elseif operation == "cancel" then
    job.unlist(queue, id, state)
    require("failing").fail(job.load(queue, id), "cancelled", shown)
  else
    job.unlist(queue, id, state)
    require("removal").remove_one(queue, id, state)
  end
  return done
end

return (base.once(function()
  local queue, statuses, deadline = lists.open(request.queue), {}, #ARGV > 3 and base.microseconds() + 3000
  for index = 3, #ARGV do
    statuses[index - 2] = operate_on(queue, ARGV[index])
    -- Finding a job in a long list is slow.
    if deadline and base.microseconds() > deadline then
      break
    end
  end
  lists.close_all()
  return statuses
end))
