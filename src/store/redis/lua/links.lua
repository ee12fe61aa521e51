-- What the completion of jobs does to their parents and their deduplication ids.

local call = redis.call

local links = {}

-- The results are in ARGV, at every other place from `at`. Siblings that follow each other are told of together.
function links.complete(queue, ids, keys, at)
  local link, children, results = false, {}, {}
  local function tell_parent()
    local parent = link and require("flows").parent_of(link)
    if parent then
      require("flows").children_completed(parent, children, results)
    end
  end
  for index = 1, #ids do
    local row = call("HMGET", keys[index], "parent", "deid")
    if row[1] ~= link then
      tell_parent()
      link, children, results = row[1], {}, {}
    end
    children[#children + 1], results[#results + 1] = keys[index], ARGV[at + 2 * index - 2]
    if row[2] then
      require("deduplication").release(queue, row[2], ids[index])
    end
  end
  tell_parent()
end

return links
