// Writes addresses and arena sizes into a .pte file, and keeps every other byte of meaning.
//
// A number is overwritten where that is possible. It is not where the file left it out for being
// zero, or where several tables share it; a table of its own is then added to the flatbuffer.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "checker/formats/pte/new_plan.h"

namespace memreuse::pte {

// `program` has been decoded, and there is a plan for each of its methods. Throws InputError unless
// the result, decoded again, has exactly these plans.
std::string WithPlans(std::string_view program, std::span<const MethodPlan> plans);

}  // namespace memreuse::pte
