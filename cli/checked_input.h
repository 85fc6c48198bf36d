// Checks one input of several, so that a refusal does not stop the others.
#pragma once

#include <memory>
#include <string>

#include "checker/diff/diff.h"
#include "checker/reports/summary/summary.h"
#include "checker/rules/check.h"
#include "cli/command.h"
#include "cli/inputs.h"

namespace memreuse {

struct CheckedInput {
  std::string path;
  std::unique_ptr<CheckedPlan> plan;
  std::unique_ptr<PlanDiff> diff;  // From its baseline, if it has one.
  std::string baseline;            // The path of that.
  std::string refusal;             // Why there is no plan.

  int Status() const {
    return !plan ? kExitRefused : plan->report().passed ? kExitPass : kExitFail;
  }
  // It goes by its path until it is given a series.
  summary::Row Row() const;
};

// Both also write a refusal to standard error. `bytes` gets the input as it would be posted.
CheckedInput CheckOrRefuse(const Input& input, std::string* bytes = nullptr);
CheckedInput CheckBaselineOrRefuse(const Input& input);

}  // namespace memreuse
