// A graph as the planners of Samsung ONE's runtime see it: a trace of claims and releases.
#pragma once

#include <span>
#include <vector>

#include "checker/planners/planner.h"
#include "checker/planners/problem.h"

namespace memreuse::onert {

struct Claim {
  GroupId group = 0;
  Lifetime lifetime;  // As upstream has it: what no kernel reads is never released.
};

// In the order of the trace: by first step, then as the kernel lists its outputs and workspaces.
// A group that is never needed has no claim.
std::vector<Claim> TraceClaims(const Problem& problem);

// Every group at the lowest offset that it may have.
std::vector<Bytes> LowestOffsets(const Problem& problem);

PlanResult ResultOf(const Problem& problem, std::span<const Bytes> offsets);

}  // namespace memreuse::onert
