// History's look-ups, answered from one project's rows inside the caller's transaction.
#pragma once

#include <map>

#include "server/history/repository.h"
#include "server/store/tables.h"

namespace memreuse::store {

class SqlRepository final : public history::RunRepository {
 public:
  using StoredRegression = history::StoredRegression;
  using Node = history::Node;
  using NodeId = history::NodeId;
  using Run = history::Run;
  using SeriesId = history::SeriesId;

  // The project's settings must not change while this lives.
  SqlRepository(Sql& sql, ProjectId project) : sql_(sql), project_(project) {}

  Sql& sql() const { return sql_; }
  ProjectId project() const { return project_; }

  const std::string& DefaultBranch() override;
  history::Limits LimitsOf(SeriesId series) override;

  Node LoadNode(NodeId node) override;
  std::vector<Node> NodesOf(const std::string& commit) override;
  std::vector<Node> ChildrenOf(NodeId node) override;
  NodeId AddNode(const std::string& commit) override;
  void SetParent(NodeId node, NodeId parent) override;

  Run LoadRun(RunId id) override;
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
  void SetLinks(RunId run, const history::Links& links, bool notable) override;

  std::vector<StoredRegression> RegressionsOf(RunId run) override;
  std::vector<StoredRegression> RegressionsResolvedBy(RunId run) override;
  void SetRegressions(const Run& run, const std::vector<history::Regression>& regressions) override;
  void SetResolvedBy(const StoredRegression& stored, std::optional<RunId> run) override;

 private:
  Sql& sql_;
  ProjectId project_;
  std::optional<std::string> default_branch_;
  std::optional<history::Limits> project_limits_;
  std::map<SeriesId, history::Limits> limits_;
};

}  // namespace memreuse::store
