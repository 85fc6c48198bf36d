// Repairs the offline plan of a model whose runtime has the last word; see offline_plan.h.
#pragma once

#include "checker/planners/fix/fix.h"

namespace memreuse::fix {

// As Fix(), for a document that has a runtime model and whose check, `report`, failed.
FixResult FixOffline(const Document& document, const FixOptions& options, const Report& report);

}  // namespace memreuse::fix
