// What someone approved. coverage.h says which regressions that holds for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/history/comparison.h"

namespace memreuse::history {

using AcceptanceId = std::int64_t;

// An arena's growth from one size to another.
struct Amount {
  std::string arena;  // Its id.
  std::string arena_name;
  Bytes baseline_size = 0;
  Bytes size = 0;
  std::optional<Bytes> budget;  // The one in the settings that `size` is over, if any.

  // Whether `other` is the same arena, is no larger, and passes no budget that this did not.
  bool Includes(const Amount& other) const;
  bool operator==(const Amount&) const = default;
};

// None for the regression of a failing run.
std::optional<Amount> AmountOf(const Regression& regression);

// Who approved, when and why.
struct Approval {
  Timestamp time = 0;
  std::string note;
  std::optional<std::string> by;
};

// A withdrawal for one commit, or for one run without a commit.
struct Exemption {
  RunId run = 0;
  std::string commit;
  Timestamp time = 0;
};

struct Acceptance {
  AcceptanceId id = 0;
  SeriesId series = 0;
  // Where it was given.
  RunId run = 0;
  std::string commit;
  std::string branch;
  Approval approval;
  // Format version 1 stored none: such an acceptance covers all that its run shows, and no other.
  std::optional<Amount> amount;
  std::optional<Timestamp> withdrawn;
  std::optional<Timestamp> expires;  // It holds for no other commit with a later corrected time.
  std::vector<Exemption> exemptions;

  // When it was withdrawn, altogether or for this run.
  std::optional<Timestamp> WithdrawnAt(RunId other_run, const std::string& other_commit) const;
};

// An acceptance as it bears on one regression.
struct Cover {
  AcceptanceId acceptance = 0;
  std::optional<Timestamp> withdrawn;
};

// The last that is not withdrawn, or null.
const Acceptance* LatestInForce(const std::vector<Acceptance>& acceptances);

// Runs without a commit each count as one of their own.
inline bool SameCommit(RunId run, const std::string& commit, RunId other_run,
                       const std::string& other_commit) {
  return run == other_run || (!commit.empty() && commit == other_commit);
}

}  // namespace memreuse::history
