-- Reads the jobs whose ids are in ARGV, or else a page of one state. Each is its id, its state, its score, its
-- position, and the fields that the request names; or false if there is no such job. In a page of one tenant's
-- jobs, an entry with no state is only a position to go on from.

local base = require("base")
local job = require("job")
local lists = require("lists")
local call, request = redis.call, base.request

local queue = lists.open(request.queue)
local found, bytes, most_bytes = {}, 0, 4 * 1024 * 1024

local function read(id, state, score, position)
  local fields = call("HMGET", queue.prefix .. id, unpack(request.fields))
  for _, value in ipairs(fields) do
    bytes = bytes + (value and #value or 0)
  end
  found[#found + 1] = {id, state, score or false, position or false, fields}
end

-- Lists run from their right end. Each of these returns the next ids, their scores, and how many come before them.
local function page_of_list(key, after, count)
  local from_left, skipped = request.reverse, 0
  if after then
    skipped = after.index + 1
    if call("LINDEX", key, from_left and after.index or -skipped) ~= after.id then
      -- The list has moved. If the job has left it, so have those that ran before it.
      local index = call("LPOS", key, after.id, "RANK", from_left and 1 or -1)
      if not index and from_left then
        return {}, {}, 0
      end
      skipped = index and (from_left and index + 1 or call("LLEN", key) - index) or 0
    end
  end
  if from_left then
    return call("LRANGE", key, skipped, skipped + count - 1), {}, skipped
  end
  local ids, reversed = call("LRANGE", key, -(skipped + count), -(skipped + 1)), {}
  for index = 1, #ids do
    reversed[index] = ids[#ids + 1 - index]
  end
  return reversed, {}, skipped
end

local function page_of_set(key, after, count)
  local skipped = 0
  if after and call("ZSCORE", key, after.id) == after.score then
    skipped = call(request.reverse and "ZREVRANK" or "ZRANK", key, after.id) + 1
  elseif after then
    skipped = request.reverse and call("ZCOUNT", key, "(" .. after.score, "+inf")
        or call("ZCOUNT", key, "-inf", "(" .. after.score)
  end
  local entries = call(request.reverse and "ZREVRANGE" or "ZRANGE", key, skipped, skipped + count - 1, "WITHSCORES")
  local ids, scores = {}, {}
  for index = 1, #entries / 2 do
    ids[index], scores[index] = entries[2 * index - 1], entries[2 * index]
  end
  return ids, scores, skipped
end

local function is_wanted(id, state, score)
  if not request.tenant then
    return true
  elseif state == "active" then
    return base.tenant_in(call("HGET", queue.prefix .. id, "opts")) == request.tenant
  end
  return call("ZSCORE", queue.prefix .. state, id) == score
end

local function read_page()
  local after = request.after
  for part = after and after.part or 1, #request.parts do
    local state = request.parts[part]
    local page = (state == "wait" or state == "paused" or state == "active") and page_of_list or page_of_set
    local is_indexed = request.tenant and state ~= "active"
    local key = is_indexed and require("filing").key(queue.prefix, state, request.tenant) or queue.prefix .. state
    local ids, scores, skipped = page(key, after, request.limit - #found)
    for index, id in ipairs(ids) do
      local position = string.format("%d %d %s %s", part, skipped + index - 1, scores[index] or "0", id)
      if is_wanted(id, state, scores[index]) then
        read(id, state, scores[index], position)
      else
        found[#found + 1] = {id, false, false, position}
      end
      if bytes >= most_bytes or #found == request.limit then
        return
      end
    end
    after = nil
  end
end

if request.parts then
  read_page()
end
-- The caller asks again for those that do not fit.
for index = 3, #ARGV do
  if bytes >= most_bytes then
    break
  elseif job.exists(queue.prefix .. ARGV[index]) then
    read(ARGV[index], job.state(queue, ARGV[index]))
  else
    found[#found + 1] = false
  end
end
return found
