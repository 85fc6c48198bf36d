// The `page` report of large runs, kept in the database. Reading and checking a million tensors
// again takes three seconds, which would be most of the wait for their map.
#pragma once

#include <iosfwd>

#include "checker/rules/check.h"
#include "server/store/store.h"

namespace memreuse::api {

bool IsPageCached(store::Store& store, store::ResultId result);
void CopyCachedPage(store::Store& store, store::ResultId result, std::ostream& out);

// Does nothing for a small input, or if the disk is nearly full.
void CachePage(store::Store& store, store::ResultId result, const CheckedPlan& plan);

}  // namespace memreuse::api
