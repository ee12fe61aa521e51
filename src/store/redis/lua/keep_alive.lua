-- Renews leases, and does nothing else. It is harmless to repeat.

return require("leases").renew(require("base").request.renewals)
