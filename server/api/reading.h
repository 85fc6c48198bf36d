// What the history keeps of a report, and how it gets that again from an input that an older
// version stored.
#pragma once

#include <string>
#include <vector>

#include "checker/model/report.h"
#include "server/store/records.h"

namespace memreuse::api {

std::vector<history::ArenaSize> ArenaSizes(const Report& report);

// The broken rules that fail the plan.
std::vector<std::string> FailingRules(const Report& report, bool strict);

// This version's readers, for store::StoreOptions.
store::Reader CurrentReader();

}  // namespace memreuse::api
