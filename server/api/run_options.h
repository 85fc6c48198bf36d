// The options of `check` as an upload gives them. They are stored with the run, so that whatever is
// derived from it later agrees with its report.
#pragma once

#include <string>
#include <vector>

#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "server/api/query.h"

namespace memreuse::api {

struct RunOptions {
  bool strict = false;
  std::vector<std::string> budgets;
  std::string total_budget;  // Empty for none.
  std::uint64_t max_findings = CheckOptions().max_findings;
  ReadOptions read;

  static RunOptions FromQuery(const Query& query);
  std::string Json() const;  // The same options give the same text.
  CheckOptions ForCheck() const;
};

}  // namespace memreuse::api
