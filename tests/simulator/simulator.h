// A plain second opinion on a plan: runs the graph under many schedules of kernel starts and
// finishes, through every arm and any number of trips, and sees what each kernel finds in memory.
// It shares nothing with the checker but the model. Its cost is exponential in the number of
// regions, so keep to a handful.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "checker/model/document.h"
#include "checker/model/report.h"

namespace memreuse::simulator {

using RuleSet = std::set<Rule>;
using TensorPairs = std::set<std::pair<TensorId, TensorId>>;  // The lower id first.

// The error rules that it can find broken.
inline constexpr std::array kSimulatedRules = {
    Rule::kOverlap,          Rule::kRace,         Rule::kUnsynchronized,    Rule::kEventReused,
    Rule::kUndefinedRead,    Rule::kAliasAddress, Rule::kAliasBounds,       Rule::kRefReadOnly,
    Rule::kOutputUnassigned, Rule::kUnassigned,   Rule::kWorkspaceTooSmall, Rule::kTooSmall,
    Rule::kOutOfBounds,      Rule::kOverCapacity, Rule::kMisaligned,        Rule::kWrongArena,
    Rule::kNotContiguous,    Rule::kOverBudget};

enum class Schedules : char {
  // Every interleaving. Exponential in the number of kernels that may run together.
  kEvery,
  // The listed order, in which each kernel in turn is overtaken by all that need not wait for it.
  // Any two kernels that can run together do so in one of these. Quadratic in the kernels.
  kOneDelayed,
};

inline constexpr std::size_t kMaxKernelsForEverySchedule = 8;

struct Simulation {
  RuleSet broken;           // Error rules only.
  bool unverified = false;  // Whether that warning is due. Meaningful only for a safe plan.
  TensorPairs clashes;      // The storages behind `overlap` and `race`.

  bool safe() const { return broken.empty(); }
};

// `document` is valid and has placements. `budget` holds for every arena.
Simulation Simulate(const Document& document, std::optional<Bytes> budget, Schedules schedules);

// Under every schedule if the graph is small enough, else with one kernel delayed at a time.
Simulation Simulate(const Document& document, std::optional<Bytes> budget = std::nullopt);

// "overlap race", or "" for none.
std::string Names(const RuleSet& rules);

}  // namespace memreuse::simulator
