#include "server/store/sql_repository.h"

#include <utility>

#include "server/store/errors.h"

namespace memreuse::store {
namespace {

using history::Node;

std::vector<Node> ReadNodes(Rows rows) {
  std::vector<Node> nodes;
  for (Node node; rows.Next(node.id, node.commit, node.parent);) nodes.push_back(node);
  return nodes;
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

std::vector<std::string> SqlRepository::CommitsStartingWith(const std::string& prefix,
                                                            std::size_t limit) {
  std::vector<std::string> commits;
  for (std::string from = prefix; commits.size() < limit; from = NameAfter(commits.back())) {
    const auto next = sql_.Query(
                              "SELECT commit_id FROM runs INDEXED BY runs_by_commit WHERE project "
                              "= ? AND commit_id >= ? AND commit_id <> '' ORDER BY commit_id",
                              project_, from)
                          .First<std::string>();
    if (!next || !next->starts_with(prefix)) break;
    commits.push_back(*next);
  }
  return commits;
}

std::optional<Timestamp> SqlRepository::AnyCorrectedTimeAt(const std::string& commit) {
  return sql_
      .Query(
          "SELECT corrected_time FROM runs INDEXED BY runs_by_commit WHERE project = ? AND "
          "commit_id = ? AND commit_id <> ''",
          project_, commit)
      .First();
}

std::optional<history::TimeRange> SqlRepository::CorrectedTimesAt(const std::string& commit) {
  history::TimeRange range;
  std::int64_t runs = 0;
  sql_.Query(
          "SELECT count(*), min(corrected_time), max(corrected_time) FROM runs INDEXED BY "
          "runs_by_commit WHERE project = ? AND commit_id = ? AND commit_id <> ''",
          project_, commit)
      .Next(runs, range.earliest, range.latest);
  return runs > 0 ? std::optional(range) : std::nullopt;
}

void SqlRepository::RaiseCorrectedTimes(const std::string& commit, Timestamp least) {
  for (const std::string table :
       {"runs INDEXED BY runs_by_commit", "regressions INDEXED BY regressions_by_commit"}) {
    sql_.Run("UPDATE " + table +
                 " SET corrected_time = ?1 WHERE project = ?2 AND commit_id = ?3 AND "
                 "commit_id <> '' AND corrected_time < ?1",
             least, project_, commit);
  }
}

history::Run SqlRepository::LoadRun(RunId id) {
  Run run{.id = id};
  history::Links& links = run.links;
  ResultId result = 0;
  if (!sql_.Query("SELECT series, branch, commit_id, base, parent, time, passed, result, baseline, "
                  "previous, reason, commits_back, line_end, time <> uploaded, corrected_time, "
                  "reader FROM runs WHERE id = ?",
                  id)
           .Next(run.series, run.branch, run.commit, run.base, run.parent, run.time, run.passed,
                 result, links.baseline, links.previous, links.reason, links.commits_back,
                 links.line_end, run.time_given, run.corrected_time, run.reader)) {
    throw StorageError(StorageError::Kind::kFailed,
                       "the database refers to a missing run " + std::to_string(id));
  }
  run.arenas = LoadArenas(sql_, result);
  return run;
}

std::optional<history::RunPlace> SqlRepository::FindPlace(RunId id) {
  history::RunPlace place{.id = id};
  const bool found =
      sql_.Query("SELECT commit_id, time, corrected_time, baseline FROM runs WHERE id = ?", id)
          .Next(place.commit, place.time, place.corrected_time, place.baseline);
  return found ? std::optional(place) : std::nullopt;
}

Timestamp SqlRepository::LatestCorrectedTime(SeriesId series) {
  return sql_.Query("SELECT max(corrected_time) FROM runs WHERE series = ?", series)
      .First()
      .value_or(0);
}

std::optional<history::Run> SqlRepository::AsReadBy(const Run& run, int reader) {
  if (run.reader == reader) return run;
  const ResultId result =
      sql_.Query("SELECT result FROM runs WHERE id = ?", run.id).First().value();
  std::optional<Reading> reading = FindReading(sql_, result, reader, reader_);
  if (!reading) return std::nullopt;
  Run again = run;
  again.reader = reader;
  again.passed = reading->passed;
  again.arenas = std::move(reading->arenas);
  return again;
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

RunId SqlRepository::NearestNotable(RunId run) {
  return sql_
      .Query(
          "WITH RECURSIVE line(id) AS (SELECT ? UNION SELECT baseline FROM line CROSS JOIN runs "
          "USING (id) WHERE NOT notable) SELECT id FROM line CROSS JOIN runs USING (id) "
          "WHERE notable",
          run)
      .First()
      .value_or(run);
}

void SqlRepository::SetLinks(RunId run, const history::Links& links, bool notable) {
  sql_.Run(
      "UPDATE runs SET baseline = ?, previous = ?, reason = ?, commits_back = ?, line_end = ?, "
      "notable = ? WHERE id = ?",
      links.baseline, links.previous, links.reason, links.commits_back, links.line_end, notable,
      run);
}

}  // namespace memreuse::store
