// What the page draws and lists, as columns. web/src/plan/plan.ts reads them and says what each is.
#pragma once

#include "checker/reports/page/columns.h"
#include "checker/rules/check.h"

namespace memreuse::page {

// Takes time in proportion to the tensors, kernels and live ranges.
Columns PlanColumns(const CheckedPlan& plan);

}  // namespace memreuse::page
