// A plain second opinion on a plan: runs the graph under many schedules of kernel starts and
// finishes, through every arm and many numbers of trips, and sees what each kernel finds in memory.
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
using KernelPairs = std::set<std::pair<KernelId, KernelId>>;  // The earlier launch first.

// The error rules that it can find broken.
inline constexpr std::array kSimulatedRules = {
    Rule::kOverlap,          Rule::kRace,         Rule::kUnsynchronized,    Rule::kEventReused,
    Rule::kUndefinedRead,    Rule::kAliasAddress, Rule::kAliasBounds,       Rule::kRefReadOnly,
    Rule::kOutputUnassigned, Rule::kUnassigned,   Rule::kWorkspaceTooSmall, Rule::kTooSmall,
    Rule::kOutOfBounds,      Rule::kOverCapacity, Rule::kMisaligned,        Rule::kWrongArena,
    Rule::kNotContiguous,    Rule::kOverBudget,   Rule::kZeroDirtied};

enum class Schedules : char {
  // Every interleaving, wherever the kernels between two barriers can be in no more states than
  // eight unordered ones. Elsewhere as below.
  kEvery,
  // The listed order, in which each kernel in turn is overtaken by all that need not wait for it.
  // Any two kernels that can run together do so in one of these. Quadratic in the kernels.
  kOneDelayed,
};

struct Simulation {
  RuleSet broken;           // Error rules only.
  bool unverified = false;  // Whether that warning is due. Meaningful only for a safe plan.
  TensorPairs clashes;      // The storages behind `overlap` and `race`.
  KernelPairs unordered;    // Those that did harm by running together.
  bool every_interleaving = true;
  RuleSet open;  // In a plan that fails anyway: those that the format leaves open.

  bool safe() const { return broken.empty(); }
};

// `document` is valid and has placements. `budget` holds for every arena.
Simulation Simulate(const Document& document, std::optional<Bytes> budget = std::nullopt,
                    Schedules schedules = Schedules::kEvery);

// "overlap race", or "" for none.
std::string Names(const RuleSet& rules);

}  // namespace memreuse::simulator
