// From a document's plan to what each method must say. A plan places storages; the file also has an
// address for every reshape, in-place result and unused value, and arenas with rules of their own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/formats/pte/program.h"
#include "checker/formats/pte/translation.h"

namespace memreuse::pte {

struct MethodPlan {
  std::vector<std::optional<Allocation>> allocations;  // By value.
  std::vector<Bytes> memory_sizes;

  bool operator==(const MethodPlan&) const = default;
};

MethodPlan PresentPlan(const Method& method);

struct ProgramPlan {
  std::vector<MethodPlan> methods;
  std::vector<std::string> notes;  // Where and why this differs from the document's plan.
};

// `planned` has the graph of `present`. With `keeps_present`, whose plan must be safe, an arena
// stays as it is if it would end up as large, or larger for the sake of shared state. Throws
// InputError if the program cannot take the plan.
ProgramPlan PlanProgram(const Translation& present, const Document& planned, bool keeps_present);

}  // namespace memreuse::pte
