// The storage interface of the history layer, for one project inside one transaction. Each look-up
// should cost one index search, plus the rows that it returns.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/history/acceptance.h"
#include "server/history/comparison.h"
#include "server/history/run.h"

namespace memreuse::history {

// The most runs of one series and commit that are looked at.
inline constexpr int kMaxRunsPerCommit = 64;

struct Node {
  NodeId id = 0;
  std::string commit;
  std::optional<NodeId> parent;
};

struct RunVerdict {
  RunId id = 0;
  std::string branch;
  bool passed = false;
};

// Where a run stands, without its figures.
struct RunPlace {
  RunId id = 0;
  std::string commit;
  Timestamp time = 0;
  Timestamp corrected_time = 0;
  std::optional<RunId> baseline;
};

struct TimeRange {
  Timestamp earliest = 0;
  Timestamp latest = 0;
};

// Whether another run of its commit stands for a regression in lists. The numbers are stored.
enum class Duplicate : std::uint8_t { kNo = 0, kOfOtherBranch = 1, kOfOwnBranch = 2 };

// One of a run's regressions.
struct StoredRegression {
  RunId run = 0;
  int position = 0;
  SeriesId series = 0;
  std::string branch;
  std::string commit;
  Timestamp time = 0;
  Timestamp corrected_time = 0;
  Regression regression;
  std::optional<RunId> resolved_by;
  bool accepted = false;
  Duplicate duplicate = Duplicate::kNo;
};

// Where regressions have been added, removed or resolved.
struct RegressionChanges {
  std::set<std::pair<SeriesId, std::string>> commits;
  std::map<SeriesId, std::set<Bytes>> baseline_sizes;
};

class RunRepository {
 public:
  virtual ~RunRepository() = default;

  virtual const std::string& DefaultBranch() = 0;
  virtual Limits LimitsOf(SeriesId series) = 0;

  // Hints that change no answer. A walk is about to look at the runs of up to `count` commits, from
  // this node or this run backwards, and a repository may fetch those together.
  virtual void ExpectRunsAlong(SeriesId series, NodeId node, std::int64_t count) = 0;
  virtual void ExpectEarlierRuns(RunId run, std::int64_t count) = 0;

  virtual Node LoadNode(NodeId node) = 0;
  virtual std::vector<Node> NodesOf(const std::string& commit) = 0;  // Newest first.
  virtual std::vector<Node> ChildrenOf(NodeId node) = 0;
  virtual NodeId AddNode(const std::string& commit) = 0;
  virtual void SetParent(NodeId node, NodeId parent) = 0;

  // Of the commits that have runs, the first `limit` whose id starts with `prefix`, by id.
  virtual std::vector<std::string> CommitsStartingWith(const std::string& prefix,
                                                       std::size_t limit) = 0;
  // Of the commit's runs, in any series. None if it has no run.
  virtual std::optional<Timestamp> AnyCorrectedTimeAt(const std::string& commit) = 0;
  virtual std::optional<TimeRange> CorrectedTimesAt(const std::string& commit) = 0;
  virtual void RaiseCorrectedTimes(const std::string& commit, Timestamp least) = 0;

  virtual Run LoadRun(RunId run) = 0;
  virtual std::optional<RunPlace> FindPlace(RunId run) = 0;
  virtual Timestamp LatestCorrectedTime(SeriesId series) = 0;
  // The run with the verdict and the arenas that this version of the readers gives for its input.
  // None if that refuses the input, or if they are not stored and cannot be worked out here.
  virtual std::optional<Run> AsReadBy(const Run& run, int reader) = 0;
  // The last uploaded first.
  virtual std::vector<RunVerdict> RunsAt(SeriesId series, const std::string& commit) = 0;
  // The nearest run of the same series on `branch`, by time and then id. LatestBefore() passes over
  // the run's own commit.
  virtual std::optional<RunId> LatestBefore(const Run& run, const std::string& branch,
                                            bool passing) = 0;
  virtual std::optional<RunId> NextOnBranch(const Run& run) = 0;
  virtual std::vector<RunId> RunsWithParent(SeriesId series, NodeId parent) = 0;
  virtual std::vector<RunId> RunsWithBase(SeriesId series, const std::string& base) = 0;
  virtual std::vector<RunId> RunsWithPrevious(RunId previous) = 0;
  virtual std::vector<RunId> RunsWithBaselineByTime(RunId baseline) = 0;
  virtual std::vector<RunId> RunsWithLineEnd(NodeId node) = 0;  // Of any series.
  // The later runs of its series whose search for a baseline went on to the default branch.
  virtual std::vector<RunId> DefaultBranchFallbacksAfter(const Run& run) = 0;
  virtual std::vector<RunId> RunsOrderedByTime(SeriesId series) = 0;
  // All runs but those that repeat the previous run's sizes. Under any settings, such a repeat can
  // neither cause nor resolve a regression.
  virtual std::vector<RunId> NotableRuns(SeriesId series) = 0;
  // The first notable run in the chain of baselines that starts with `run`.
  virtual RunId NearestNotable(RunId run) = 0;
  virtual void SetLinks(RunId run, const Links& links, bool notable) = 0;

  virtual std::vector<StoredRegression> RegressionsOf(RunId run) = 0;
  virtual std::vector<StoredRegression> RegressionsResolvedBy(RunId run) = 0;
  virtual std::vector<StoredRegression> RegressionsAt(SeriesId series,
                                                      const std::string& commit) = 0;
  virtual std::vector<StoredRegression> RegressionsFrom(SeriesId series, Bytes baseline_size) = 0;
  virtual void SetRegressions(const Run& run, const std::vector<Regression>& regressions) = 0;
  virtual void SetResolvedBy(const StoredRegression& stored, std::optional<RunId> run) = 0;
  virtual void SetDuplicate(const StoredRegression& stored, Duplicate duplicate) = 0;
  // What SetRegressions() and SetResolvedBy() have touched since the last call.
  virtual RegressionChanges TakeChanges() = 0;

  // Each list has the oldest first.
  virtual std::vector<Acceptance> AcceptancesOf(SeriesId series) = 0;
  // Those given at the run, and those that bear on its regressions, with `withdrawn` as it is
  // there.
  virtual std::vector<Acceptance> AcceptancesBearingOn(RunId run) = 0;
  virtual void AddAcceptance(const Acceptance& acceptance) = 0;
  virtual void SetWithdrawn(AcceptanceId acceptance, Timestamp time) = 0;
  virtual void AddExemption(AcceptanceId acceptance, const Exemption& exemption) = 0;
  virtual void SetExpiry(AcceptanceId acceptance, Timestamp corrected_time) = 0;
  // The regression is accepted if one of them is not withdrawn.
  virtual void SetCoverage(const StoredRegression& stored, const std::vector<Cover>& covers) = 0;
};

}  // namespace memreuse::history
