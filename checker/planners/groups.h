// Which storages a plan must place, in which arena, and at what distances from each other.
#pragma once

#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/model/document.h"
#include "checker/planners/problem.h"

namespace memreuse {

// Adds to the plan each arena that only a tensor names. A bare default arena gives way to them if
// no tensor is left for it.
void DeclareArenas(Document& document);

struct Grouping {
  std::vector<Group> groups;  // Without their lifetimes.
  std::vector<Placement> containers;
};

// `plan` is the submitted one, after DeclareArenas(). Throws GraphFault if the ties, arenas or
// alignments contradict each other, and InputError if they lead beyond kMaxNumber.
Grouping FormGroups(const Analysis& analysis, const Plan& plan, const ProblemOptions& options);

}  // namespace memreuse
