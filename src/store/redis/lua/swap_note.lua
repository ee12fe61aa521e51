-- Changes a note if it is as the caller read it. One that is as wanted already counts too: the reply may have been
-- lost.

local call, request = redis.call, require("base").request

local stored = call("HGET", KEYS[1], request.name) or nil
if stored ~= request.read then
  return stored == request.text and 1 or 0
end
if request.text then
  call("HSET", KEYS[1], request.name, request.text)
else
  call("HDEL", KEYS[1], request.name)
end
return 1
