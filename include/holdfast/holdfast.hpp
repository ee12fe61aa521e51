#pragma once

// The blocking API. <holdfast/async.hpp> adds coroutines, and <holdfast/json.hpp> typed payloads.

#include <holdfast/core/log.hpp>
#include <holdfast/core/units.hpp>
#include <holdfast/jobs/client.hpp>
#include <holdfast/jobs/tenants.hpp>
#include <holdfast/jobs/worker.hpp>
