// A plan that is kept in a file of its own.
#pragma once

#include <string>

#include "checker/model/document.h"

namespace memreuse {

// `bytes` are a native document, of which only "plan" is read, or the plan object by itself. The
// document may have come from any format. A plan with no arenas of its own gets the document's,
// without their sizes, and one of the same id keeps the capacity and alignment that the plan leaves
// out, so that a memory's limits still bind. Throws InputError.
Plan ReadPlanFile(std::string bytes, const Document& document);

// A capacity that `plan` has no arena for becomes a doubt.
void ReplacePlan(Plan plan, Document& document);

}  // namespace memreuse
