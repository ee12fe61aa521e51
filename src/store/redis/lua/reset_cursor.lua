-- The field stays, with no value, so that its version never repeats.

local base = require("base")

base.write_cursor(base.request.space, base.request.key, nil)
return 1
