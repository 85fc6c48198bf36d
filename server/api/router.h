// From a request's headers to its handler: finds the route, checks access and the parameters' names
// before any body is read, and puts the work in its pool.
#pragma once

#include "server/api/context.h"

namespace memreuse::api {

// Runs on the I/O thread, and does not block.
void Route(Context& context, const std::shared_ptr<http::Exchange>& exchange);

}  // namespace memreuse::api
