-- The field stays, with no value, so that its version never repeats.

local request = require("base").request

require("cursors").write(request.space, request.key, nil)
return 1
