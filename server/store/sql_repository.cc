#include "server/store/sql_repository.h"

#include "server/store/errors.h"

namespace memreuse::store {
namespace {

using history::Node;
using history::StoredRegression;

std::vector<Node> ReadNodes(Rows rows) {
  std::vector<Node> nodes;
  for (Node node; rows.Next(node.id, node.commit, node.parent);) nodes.push_back(node);
  return nodes;
}

std::vector<StoredRegression> QueryRegressions(Sql& sql, const std::string& column, RunId run) {
  Rows rows = sql.Query(
      "SELECT run, position, mended_by, kind, arena, against_pinned, against, size, delta, allowed "
      "FROM regressions WHERE " +
          column + " = ?",
      run);
  std::vector<StoredRegression> regressions;
  StoredRegression stored;
  history::Regression& found = stored.regression;
  while (rows.Next(stored.run, stored.position, stored.resolved_by, found.kind, found.arena,
                   found.against_pinned, found.against, found.size, found.delta_bytes,
                   found.allowed)) {
    regressions.push_back(stored);
  }
  return regressions;
}

}  // namespace

const std::string& SqlRepository::DefaultBranch() {
  if (!default_branch_) {
    sql_.Query("SELECT default_branch FROM projects WHERE id = ?", project_).Next(default_branch_);
  }
  return default_branch_.value();
}

history::Limits SqlRepository::LimitsOf(SeriesId series) {
  if (const auto known = limits_.find(series); known != limits_.end()) return known->second;
  if (!project_limits_)
    project_limits_ = LoadLimits(sql_, project_, "").value_or(history::Limits());
  history::Settings settings{.limits = *project_limits_};
  std::string name;
  if (sql_.Query("SELECT name FROM series WHERE id = ?", series).Next(name)) {
    if (const auto own = LoadLimits(sql_, project_, name)) settings.series[name] = *own;
  }
  return limits_[series] = settings.LimitsOf(name);
}

Node SqlRepository::LoadNode(NodeId node) {
  return ReadNodes(sql_.Query("SELECT id, commit_id, parent FROM nodes WHERE id = ?", node)).at(0);
}

std::vector<Node> SqlRepository::NodesOf(const std::string& commit) {
  return ReadNodes(
      sql_.Query("SELECT id, commit_id, parent FROM nodes WHERE project = ? AND commit_id = ? "
                 "ORDER BY id DESC",
                 project_, commit));
}

std::vector<Node> SqlRepository::ChildrenOf(NodeId node) {
  return ReadNodes(sql_.Query("SELECT id, commit_id, parent FROM nodes WHERE parent = ?", node));
}

history::NodeId SqlRepository::AddNode(const std::string& commit) {
  return sql_.Insert("INSERT INTO nodes (project, commit_id) VALUES (?, ?)", project_, commit);
}

void SqlRepository::SetParent(NodeId node, NodeId parent) {
  sql_.Run("UPDATE nodes SET parent = ? WHERE id = ?", parent, node);
}

history::Run SqlRepository::LoadRun(RunId id) {
  Run run{.id = id};
  history::Links& links = run.links;
  ResultId result = 0;
  if (!sql_.Query(
               "SELECT series, branch, commit_id, base, parent, time, passed, result, baseline, "
               "previous, reason, commits_back, line_end, time <> uploaded FROM runs WHERE id = ?",
               id)
           .Next(run.series, run.branch, run.commit, run.base, run.parent, run.time, run.passed,
                 result, links.baseline, links.previous, links.reason, links.commits_back,
                 links.line_end, run.time_given)) {
    throw StorageError(StorageError::Kind::kFailed,
                       "the database refers to a missing run " + std::to_string(id));
  }
  Rows rows = sql_.Query(
      "SELECT name, size, peak_live, lower_bound, capacity, budget FROM result_arenas "
      "WHERE result = ? ORDER BY name",
      result);
  for (history::ArenaSize arena; rows.Next(arena.id, arena.size, arena.peak_live, arena.lower_bound,
                                           arena.capacity, arena.budget);) {
    run.arenas.push_back(arena);
  }
  return run;
}

std::vector<history::RunVerdict> SqlRepository::RunsAt(SeriesId series, const std::string& commit) {
  Rows rows = sql_.Query(
      "SELECT id, branch, passed FROM runs INDEXED BY runs_by_commit WHERE project = ? AND "
      "commit_id = ? AND commit_id <> '' AND series = ? ORDER BY id DESC",
      project_, commit, series);
  std::vector<history::RunVerdict> runs;
  for (history::RunVerdict run;
       runs.size() < history::kMaxRunsPerCommit && rows.Next(run.id, run.branch, run.passed);) {
    runs.push_back(run);
  }
  return runs;
}

std::optional<RunId> SqlRepository::LatestBefore(const Run& run, const std::string& branch,
                                                 bool passing) {
  Rows rows = sql_.Query(
      std::string("SELECT id, commit_id FROM runs INDEXED BY ") +
          (passing ? "runs_passed WHERE passed = 1 AND " : "runs_by_series_branch WHERE ") +
          "series = ? AND branch = ? AND (time, id) < (?, ?) ORDER BY time DESC, id DESC",
      run.series, branch, run.time, run.id);
  RunId id = 0;
  std::string commit;
  for (int seen = 0; seen <= history::kMaxRunsPerCommit && rows.Next(id, commit); ++seen) {
    if (commit.empty() || commit != run.commit) return id;
  }
  return std::nullopt;
}

std::optional<RunId> SqlRepository::NextOnBranch(const Run& run) {
  return sql_
      .Query(
          "SELECT id FROM runs INDEXED BY runs_by_series_branch WHERE series = ? AND "
          "branch = ? AND (time, id) > (?, ?) ORDER BY time, id",
          run.series, run.branch, run.time, run.id)
      .First();
}

std::vector<RunId> SqlRepository::RunsWithParent(SeriesId series, NodeId parent) {
  return sql_
      .Query("SELECT id FROM runs INDEXED BY runs_by_parent WHERE parent = ? AND series = ?",
             parent, series)
      .All();
}

std::vector<RunId> SqlRepository::RunsWithBase(SeriesId series, const std::string& base) {
  return sql_
      .Query(
          "SELECT id FROM runs INDEXED BY runs_by_base WHERE series = ? AND base = ? AND "
          "base <> ''",
          series, base)
      .All();
}

std::vector<RunId> SqlRepository::RunsWithPrevious(RunId previous) {
  return sql_.Query("SELECT id FROM runs WHERE previous = ?", previous).All();
}

std::vector<RunId> SqlRepository::RunsWithBaselineByTime(RunId baseline) {
  return sql_.Query("SELECT id FROM runs WHERE baseline = ? AND reason >= 2", baseline).All();
}

std::vector<RunId> SqlRepository::RunsWithLineEnd(NodeId node) {
  return sql_.Query("SELECT id FROM runs WHERE line_end = ?", node).All();
}

std::vector<RunId> SqlRepository::DefaultBranchFallbacksAfter(const Run& run) {
  return sql_
      .Query(
          "SELECT id FROM runs INDEXED BY runs_borrowing WHERE reason = 3 AND series = ? "
          "AND time >= ?",
          run.series, run.time)
      .All();
}

std::vector<RunId> SqlRepository::RunsOrderedByTime(SeriesId series) {
  return sql_.Query("SELECT id FROM runs WHERE series = ? AND reason >= 2", series).All();
}

std::vector<RunId> SqlRepository::NotableRuns(SeriesId series) {
  return sql_.Query("SELECT id FROM runs WHERE series = ? AND notable", series).All();
}

void SqlRepository::SetLinks(RunId run, const history::Links& links, bool notable) {
  sql_.Run(
      "UPDATE runs SET baseline = ?, previous = ?, reason = ?, commits_back = ?, line_end = ?, "
      "notable = ? WHERE id = ?",
      links.baseline, links.previous, links.reason, links.commits_back, links.line_end, notable,
      run);
}

std::vector<StoredRegression> SqlRepository::RegressionsOf(RunId run) {
  return QueryRegressions(sql_, "run", run);
}

std::vector<StoredRegression> SqlRepository::RegressionsResolvedBy(RunId run) {
  return QueryRegressions(sql_, "mended_by", run);
}

void SqlRepository::SetRegressions(const Run& run,
                                   const std::vector<history::Regression>& regressions) {
  sql_.Run("DELETE FROM regressions WHERE run = ?", run.id);
  int position = 0;
  for (const history::Regression& found : regressions) {
    sql_.Run(
        "INSERT INTO regressions (run, project, series, branch, time, accepted, position, kind, "
        "arena, against_pinned, against, size, delta, allowed) VALUES (?1, ?2, ?3, ?4, ?5, "
        "(SELECT accepted_time IS NOT NULL FROM runs WHERE id = ?1), ?, ?, ?, ?, ?, ?, ?, ?)",
        run.id, project_, run.series, run.branch, run.time, position++, found.kind, found.arena,
        found.against_pinned, found.against, found.size, found.delta_bytes, found.allowed);
  }
}

void SqlRepository::SetResolvedBy(const StoredRegression& stored, std::optional<RunId> run) {
  sql_.Run("UPDATE regressions SET mended_by = ? WHERE run = ? AND position = ?", run, stored.run,
           stored.position);
}

}  // namespace memreuse::store
