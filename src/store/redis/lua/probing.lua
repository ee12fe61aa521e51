-- An open breaker's hold on a queue or a tenant: {from, next, wait}. One job may start at `next`, and any that has
-- started since `from` is a probe.

local base = require("base")

local probing = {}

function probing.room(hold)
  return base.now >= hold.next and 1 or 0
end

function probing.start(hold)
  hold.next = base.now + hold.wait
end

-- The hold, if any, after a job that began at `started` has been settled as `group` says.
function probing.settle(hold, group, started)
  local was_probe = hold and started >= hold.from
  if group.holdup == "breaker" then
    local due = base.now + group.wait
    return {from = hold and hold.from or due, next = hold and not was_probe and math.max(hold.next, due) or due,
        wait = group.wait}
  elseif was_probe and group.kind == "complete" then
    return nil
  elseif was_probe then
    hold.next = base.now
  end
  return hold
end

function probing.save(queue)
  if queue.probing then
    redis.call("HSET", queue.prefix .. "meta", "hf:probing", cjson.encode(queue.probing))
  else
    redis.call("HDEL", queue.prefix .. "meta", "hf:probing")
  end
end

return probing
