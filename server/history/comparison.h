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
  std::string arena;  // Its id. Means nothing for kBroke.
  std::string arena_name;
  bool against_pinned = false;   // Cumulative growth: `against` is the pinned run.
  std::optional<RunId> against;  // The run that it is measured from.
  Bytes size = 0;
  std::optional<std::int64_t> delta_bytes;
  Bytes allowed = 0;  // The size at or below which it is resolved; for kOverBudget, the budget.
  // The arena in the run's baseline, 0 if there is none. Absent if the run fails, and so cannot be
  // accepted.
  std::optional<Bytes> baseline_size;
  bool failing_between = false;  // Failing commits lie between the baseline and the run.
  int reader = 0;                // Whose figures these are.

  bool operator==(const Regression&) const = default;
};

enum class Status : std::uint8_t { kFailed, kNoBaseline, kUnchanged, kImproved, kRegressed };

struct ArenaChange {
  std::string id;  // The baseline's, if the arena is gone.
  std::string name;
  std::optional<std::string> baseline_id;
  Status status = Status::kUnchanged;
  Bytes tolerance_bytes = 0;
  Bytes size = 0;
  Bytes baseline_size = 0;
  std::int64_t delta_bytes = 0;
  std::int64_t delta_lower_bound = 0;
  std::optional<std::int64_t> pinned_delta_bytes;
  std::optional<Bytes> budget;
};

// The runs that a run is compared with, as one version of the readers counts them.
struct ReferenceRuns {
  std::optional<Run> baseline;
  std::optional<Run> previous;
  std::optional<Run> pinned;  // Only if it is an earlier commit.
  std::optional<Run> reread;  // The run itself, if a later reader than its own read its baseline.
  bool baseline_reread = false;

  const Run& Comparable(const Run& run) const { return reread ? *reread : run; }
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

}  // namespace memreuse::history
