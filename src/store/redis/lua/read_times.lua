-- When each of the jobs whose ids are in ARGV was added, or false if there is no such job.

local prefix, times = cjson.decode(ARGV[2]).queue, {}
for index = 3, #ARGV do
  times[index - 2] = redis.call("HGET", prefix .. ARGV[index], "timestamp")
end
return times
