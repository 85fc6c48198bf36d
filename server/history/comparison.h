// Compares a run with its baseline, its pinned release and its budgets.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/history/run.h"

namespace memreuse::history {

// The numbers are stored.
enum class RegressionKind : std::uint8_t { kGrew = 0, kBroke = 1, kOverBudget = 2 };

struct Regression {
  RegressionKind kind = RegressionKind::kGrew;
  std::string arena;             // Means nothing for kBroke.
  bool against_pinned = false;   // Cumulative growth: `against` is the pinned run.
  std::optional<RunId> against;  // The run that it is measured from.
  Bytes size = 0;
  std::optional<std::int64_t> delta_bytes;
  Bytes allowed = 0;  // The size at or below which it is resolved; for kOverBudget, the budget.

  // Whether a later run on its branch resolves it.
  bool ResolvedBy(const Run& later) const;
  bool operator==(const Regression&) const = default;
};

enum class Status : std::uint8_t { kFailed, kNoBaseline, kUnchanged, kImproved, kRegressed };

struct ArenaChange {
  std::string id;
  Bytes size = 0;
  Bytes baseline_size = 0;
  std::int64_t delta_bytes = 0;
  std::int64_t delta_lower_bound = 0;
  std::optional<std::int64_t> pinned_delta_bytes;
  std::optional<Bytes> budget;
};

// The runs that a run is compared with.
struct ReferenceRuns {
  std::optional<Run> baseline;
  std::optional<Run> previous;
  std::optional<Run> pinned;  // Only if it is an earlier commit.
};

struct Comparison {
  Status status = Status::kNoBaseline;
  std::vector<ArenaChange> arenas;
  std::vector<Regression> regressions;
};

Comparison Compare(const Run& run, const ReferenceRuns& references, const Limits& limits);

// As the API spells them.
std::string_view StatusName(Status status);
std::string_view ReasonName(Reason reason);
std::string_view RegressionKindName(RegressionKind kind);

// Sentences for the user.
std::string Describe(const Regression& regression);
std::string ExplainBaseline(const Run& run, const std::optional<Run>& baseline);
// The settings that did nothing for this run, as a misspelt one would. Each starts with a space.
std::string ExplainUnusedLimits(const Run& run, const ReferenceRuns& references,
                                const Limits& limits);

}  // namespace memreuse::history
