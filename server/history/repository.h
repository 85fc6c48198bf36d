// The storage interface of the history layer, for one project inside one transaction. Each look-up
// should cost one index search, plus the rows that it returns.
#pragma once

#include <optional>
#include <string>
#include <vector>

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

// One of a run's regressions.
struct StoredRegression {
  RunId run = 0;
  int position = 0;
  Regression regression;
  std::optional<RunId> resolved_by;
};

class RunRepository {
 public:
  virtual ~RunRepository() = default;

  virtual const std::string& DefaultBranch() = 0;
  virtual Limits LimitsOf(SeriesId series) = 0;

  virtual Node LoadNode(NodeId node) = 0;
  virtual std::vector<Node> NodesOf(const std::string& commit) = 0;  // Newest first.
  virtual std::vector<Node> ChildrenOf(NodeId node) = 0;
  virtual NodeId AddNode(const std::string& commit) = 0;
  virtual void SetParent(NodeId node, NodeId parent) = 0;

  virtual Run LoadRun(RunId run) = 0;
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
  virtual void SetLinks(RunId run, const Links& links, bool notable) = 0;

  virtual std::vector<StoredRegression> RegressionsOf(RunId run) = 0;
  virtual std::vector<StoredRegression> RegressionsResolvedBy(RunId run) = 0;
  virtual void SetRegressions(const Run& run, const std::vector<Regression>& regressions) = 0;
  virtual void SetResolvedBy(const StoredRegression& stored, std::optional<RunId> run) = 0;
};

}  // namespace memreuse::history
