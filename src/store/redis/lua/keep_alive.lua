-- Renews leases, and does nothing else. It is harmless to repeat.

local request = require("base").request

for _, group in ipairs(request.renewals or {}) do
  require("leases").renew(require("lists").open(request.queues[group.queue + 1]), group.ids, group.token)
end
return 1
