// History's look-ups, answered from one project's rows inside the caller's transaction. It keeps
// the runs, nodes and limits that it has read, so all changes to those must go through it.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "server/history/repository.h"
#include "server/store/tables.h"

namespace memreuse::store {

class SqlRepository final : public history::RunRepository {
 public:
  using StoredRegression = history::StoredRegression;
  using Acceptance = history::Acceptance;
  using AcceptanceId = history::AcceptanceId;
  using Node = history::Node;
  using NodeId = history::NodeId;
  using Run = history::Run;
  using SeriesId = history::SeriesId;

  // The project's settings must not change while this lives. `reader` is for a write transaction.
  SqlRepository(Sql& sql, ProjectHead project, const Reader* reader = nullptr)
      : sql_(sql), project_(std::move(project)), reader_(reader) {}

  Sql& sql() const { return sql_; }
  ProjectId project() const { return project_.id; }
  const std::string& project_name() const { return project_.name; }

  // sql_read_ahead.cc. These change no answer: they fetch together what history would ask for one
  // by one.
  void ExpectJudging(std::span<const RunId> ids, std::span<const RunId> baselines);
  void ExpectAncestors(std::size_t count);
  void ExpectUpdateAfterInsert(const Run& run);
  void ExpectRunsAlong(SeriesId series, NodeId node, std::int64_t count) override;
  void ExpectEarlierRuns(RunId run, std::int64_t count) override;

  const std::string& DefaultBranch() override { return project_.default_branch; }
  history::Limits LimitsOf(SeriesId series) override;

  Node LoadNode(NodeId node) override;
  std::vector<Node> NodesOf(const std::string& commit) override;
  std::vector<Node> ChildrenOf(NodeId node) override;
  NodeId AddNode(const std::string& commit) override;
  void SetParent(NodeId node, NodeId parent) override;

  std::vector<std::string> CommitsStartingWith(const std::string& prefix,
                                               std::size_t limit) override;
  std::optional<Timestamp> AnyCorrectedTimeAt(const std::string& commit) override;
  std::optional<history::TimeRange> CorrectedTimesAt(const std::string& commit) override;
  void RaiseCorrectedTimes(const std::string& commit, Timestamp least) override;

  Run LoadRun(RunId id) override;
  std::optional<history::RunPlace> FindPlace(RunId id) override;
  Timestamp LatestCorrectedTime(SeriesId series) override;
  std::optional<Run> AsReadBy(const Run& run, int reader) override;
  std::vector<history::RunVerdict> RunsAt(SeriesId series, const std::string& commit) override;
  std::optional<RunId> LatestBefore(const Run& run, const std::string& branch,
                                    bool passing) override;
  std::optional<RunId> NextOnBranch(const Run& run) override;
  std::vector<RunId> RunsWithParent(SeriesId series, NodeId parent) override;
  std::vector<RunId> RunsWithBase(SeriesId series, const std::string& base) override;
  std::vector<RunId> RunsWithPrevious(RunId previous) override;
  std::vector<RunId> RunsWithBaselineByTime(RunId baseline) override;
  std::vector<RunId> RunsWithLineEnd(NodeId node) override;
  std::vector<RunId> DefaultBranchFallbacksAfter(const Run& run) override;
  std::vector<RunId> RunsOrderedByTime(SeriesId series) override;
  std::vector<RunId> NotableRuns(SeriesId series) override;
  RunId NearestNotable(RunId run) override;
  void SetLinks(RunId run, const history::Links& links, bool notable) override;
  void SetOrigin(const Run& run);  // Its parent and its base.
  ResultId EraseRun(RunId id);

  // sql_regressions.cc
  // Moves to the next row, and reads `regression_columns`.
  static bool NextRegression(Rows& rows, StoredRegression& stored);
  std::vector<StoredRegression> RegressionsOf(RunId run) override;
  std::vector<StoredRegression> RegressionsResolvedBy(RunId run) override;
  std::vector<StoredRegression> RegressionsAt(SeriesId series, const std::string& commit) override;
  std::vector<StoredRegression> RegressionsFrom(SeriesId series, Bytes baseline_size) override;
  void SetRegressions(const Run& run, const std::vector<history::Regression>& regressions) override;
  void SetResolvedBy(const StoredRegression& stored, std::optional<RunId> run) override;
  void SetDuplicate(const StoredRegression& stored, history::Duplicate duplicate) override;
  history::RegressionChanges TakeChanges() override;

  // sql_acceptances.cc
  std::vector<Acceptance> AcceptancesCovering(const StoredRegression& stored);
  std::vector<Acceptance> AcceptancesOf(SeriesId series) override;
  std::vector<Acceptance> AcceptancesBearingOn(RunId run) override;
  void AddAcceptance(const Acceptance& acceptance) override;
  void SetWithdrawn(AcceptanceId acceptance, Timestamp time) override;
  void AddExemption(AcceptanceId acceptance, const history::Exemption& exemption) override;
  void SetExpiry(AcceptanceId acceptance, Timestamp corrected_time) override;
  void SetCoverage(const StoredRegression& stored,
                   const std::vector<history::Cover>& covers) override;

 private:
  struct KeptRun : Run {
    bool notable = false;
  };

  static constexpr SeriesId kWholeProject = 0;  // As `limits_of_series` takes it.

  // Each reads those that are not kept yet.
  void KeepRuns(std::vector<RunId> ids);
  void KeepLimits(std::vector<SeriesId> series);
  void KeepAcceptancesBearingOn(std::span<const RunId> runs);
  void ForgetRunsIfMany();

  // Changes a column that decides whether the regression is open, and keeps open_counts true.
  void SetState(const StoredRegression& stored, Statement change,
                std::optional<std::int64_t> value);
  void CountIfOpen(RunId run, int position, int step);

  Sql& sql_;
  ProjectHead project_;
  const Reader* reader_;
  history::RegressionChanges changes_;
  std::map<SeriesId, history::Limits> limits_;
  std::unordered_map<RunId, KeptRun> runs_;
  std::unordered_map<RunId, std::vector<Acceptance>> bearing_;  // Each until it is asked for.
  std::unordered_map<NodeId, Node> nodes_;
  std::map<std::string, std::vector<NodeId>> nodes_of_commit_;
  std::size_t nodes_ahead_ = 4;  // How many ancestors come with a node. It grows as walks go on.
};

}  // namespace memreuse::store
