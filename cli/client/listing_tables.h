// Runs and regressions, as the API lists them, laid out for a terminal or a spreadsheet.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "checker/support/table.h"

namespace memreuse::client {

using Entry = nlohmann::ordered_json;

// A string or a number as it is; nothing for what is null or missing.
std::string Cell(const Entry& entry, const char* pointer);

// These throw Entry::exception if the entries are not what the API describes.
Table RunTable(const Entry& runs);
Table RunSheet(const Entry& runs);  // A row for each arena of each run.
// An entry may have a `cause` added, which is then shown.
Table RegressionTable(const Entry& regressions);
Table RegressionSheet(const Entry& regressions);

}  // namespace memreuse::client
