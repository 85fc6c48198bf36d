#include "server/store/sql_repository.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/store/errors.h"

namespace memreuse::store {
namespace {

using history::Node;

constexpr int kMaxNodesAhead = 256;

// One row for each arena, or one with no arena.
constexpr Statement kSelectRun =
    "SELECT series, branch, commit_id, base, parent, time, passed, baseline, previous, reason, "
    "commits_back, line_end, time <> uploaded, corrected_time, reader, arena, name, size, "
    "peak_live, lower_bound, capacity, budget FROM runs LEFT JOIN result_arenas a ON a.result = "
    "runs.result WHERE id = $1 ORDER BY arena";

std::vector<Node> ReadNodes(Rows rows) {
  std::vector<Node> nodes;
  for (Node node; rows.Next(node.id, node.commit, node.parent);) nodes.push_back(node);
  return nodes;
}

}  // namespace

const std::string& SqlRepository::DefaultBranch() {
  if (!default_branch_) {
    sql_.Query("SELECT default_branch FROM projects WHERE id = $1", project_).Next(default_branch_);
  }
  return default_branch_.value();
}

history::Limits SqlRepository::LimitsOf(SeriesId series) {
  if (const auto known = limits_.find(series); known != limits_.end()) return known->second;
  if (!project_limits_)
    project_limits_ = LoadLimits(sql_, project_, "").value_or(history::Limits());
  history::Settings settings{.limits = *project_limits_};
  std::string name;
  if (sql_.Query("SELECT name FROM series WHERE id = $1", series).Next(name)) {
    if (const auto own = LoadLimits(sql_, project_, name)) settings.series[name] = *own;
  }
  return limits_[series] = settings.LimitsOf(name);
}

Node SqlRepository::LoadNode(NodeId node) {
  if (const auto known = nodes_.find(node); known != nodes_.end()) return known->second;
  const Statement line =
      PerEngine("SELECT id, commit_id, parent FROM nodes WHERE id = $1",
                "WITH RECURSIVE line AS (SELECT id, commit_id, parent FROM nodes WHERE id = $1 "
                "UNION ALL SELECT nodes.id, nodes.commit_id, nodes.parent FROM line JOIN nodes ON "
                "nodes.id = line.parent) SELECT id, commit_id, parent FROM line LIMIT $2");
  for (const Node& found : ReadNodes(sql_.Query(line, node, nodes_ahead_)))
    nodes_[found.id] = found;
  nodes_ahead_ = std::min(4 * nodes_ahead_, kMaxNodesAhead);
  return nodes_.at(node);
}

std::vector<Node> SqlRepository::NodesOf(const std::string& commit) {
  return ReadNodes(
      sql_.Query("SELECT id, commit_id, parent FROM nodes WHERE project = $1 AND commit_id = $2 "
                 "ORDER BY id DESC",
                 project_, commit));
}

std::vector<Node> SqlRepository::ChildrenOf(NodeId node) {
  return ReadNodes(
      sql_.Query("SELECT id, commit_id, parent FROM nodes WHERE parent = $1 ORDER BY id", node));
}

history::NodeId SqlRepository::AddNode(const std::string& commit) {
  return sql_.Insert("INSERT INTO nodes (project, commit_id) VALUES ($1, $2) RETURNING id",
                     project_, commit);
}

void SqlRepository::SetParent(NodeId node, NodeId parent) {
  nodes_.erase(node);
  sql_.Run("UPDATE nodes SET parent = $1 WHERE id = $2", parent, node);
}

std::vector<std::string> SqlRepository::CommitsStartingWith(const std::string& prefix,
                                                            std::size_t limit) {
  std::vector<std::string> commits;
  for (std::string from = prefix; commits.size() < limit; from = NameAfter(commits.back())) {
    const auto next =
        sql_.Query(
                PerEngine("SELECT commit_id FROM runs INDEXED BY runs_by_commit WHERE project = $1 "
                          "AND commit_id >= $2 AND commit_id <> '' ORDER BY commit_id LIMIT 1",
                          "SELECT commit_id FROM runs WHERE project = $1 AND commit_id >= $2 AND "
                          "commit_id <> '' ORDER BY commit_id LIMIT 1"),
                project_, from)
            .First<std::string>();
    if (!next || !next->starts_with(prefix)) break;
    commits.push_back(*next);
  }
  return commits;
}

std::optional<Timestamp> SqlRepository::AnyCorrectedTimeAt(const std::string& commit) {
  return sql_
      .Query(PerEngine("SELECT corrected_time FROM runs INDEXED BY runs_by_commit WHERE project = "
                       "$1 AND commit_id = $2 AND commit_id <> '' ORDER BY series, id LIMIT 1",
                       "SELECT corrected_time FROM runs WHERE project = $1 AND commit_id = $2 AND "
                       "commit_id <> '' ORDER BY series, id LIMIT 1"),
             project_, commit)
      .First();
}

std::optional<history::TimeRange> SqlRepository::CorrectedTimesAt(const std::string& commit) {
  history::TimeRange range;
  std::int64_t runs = 0;
  sql_.Query(
          PerEngine("SELECT count(*), min(corrected_time), max(corrected_time) FROM runs INDEXED "
                    "BY runs_by_commit WHERE project = $1 AND commit_id = $2 AND commit_id <> ''",
                    "SELECT count(*), min(corrected_time), max(corrected_time) FROM runs WHERE "
                    "project = $1 AND commit_id = $2 AND commit_id <> ''"),
          project_, commit)
      .Next(runs, range.earliest, range.latest);
  return runs > 0 ? std::optional(range) : std::nullopt;
}

void SqlRepository::RaiseCorrectedTimes(const std::string& commit, Timestamp least) {
  const std::string change =
      " SET corrected_time = $1 WHERE project = $2 AND commit_id = $3 AND commit_id <> '' AND "
      "corrected_time < $1";
  for (const std::string table : {"runs", "regressions"}) {
    sql_.Run(PerEngine(fmt::format("UPDATE {0} INDEXED BY {0}_by_commit{1}", table, change),
                       fmt::format("UPDATE {}{}", table, change)),
             least, project_, commit);
  }
}

void SqlRepository::PrefetchRun(RunId id) { sql_.Prefetch(kSelectRun, id); }

history::Run SqlRepository::LoadRun(RunId id) {
  Run run{.id = id};
  history::Links& links = run.links;
  history::ArenaSize arena;
  std::optional<std::string> arena_id;
  bool found = false;
  for (Rows rows = sql_.Query(kSelectRun, id);
       rows.Next(run.series, run.branch, run.commit, run.base, run.parent, run.time, run.passed,
                 links.baseline, links.previous, links.reason, links.commits_back, links.line_end,
                 run.time_given, run.corrected_time, run.reader, arena_id, arena.name, arena.size,
                 arena.peak_live, arena.lower_bound, arena.capacity, arena.budget);
       found = true) {
    if (arena_id) run.arenas.emplace_back(arena).id = *arena_id;
  }
  if (!found) {
    throw StorageError(StorageError::Kind::kFailed,
                       "the database refers to a missing run " + std::to_string(id));
  }
  return run;
}

std::optional<history::RunPlace> SqlRepository::FindPlace(RunId id) {
  history::RunPlace place{.id = id};
  const bool found =
      sql_.Query("SELECT commit_id, time, corrected_time, baseline FROM runs WHERE id = $1", id)
          .Next(place.commit, place.time, place.corrected_time, place.baseline);
  return found ? std::optional(place) : std::nullopt;
}

Timestamp SqlRepository::LatestCorrectedTime(SeriesId series) {
  return sql_.Query("SELECT max(corrected_time) FROM runs WHERE series = $1", series)
      .First()
      .value_or(0);
}

std::optional<history::Run> SqlRepository::AsReadBy(const Run& run, int reader) {
  if (run.reader == reader) return run;
  std::optional<Reading> reading = FindReading(sql_, ResultOfRun(sql_, run.id), reader, reader_);
  if (!reading) return std::nullopt;
  Run again = run;
  again.reader = reader;
  again.passed = reading->passed;
  again.arenas = std::move(reading->arenas);
  return again;
}

std::vector<history::RunVerdict> SqlRepository::RunsAt(SeriesId series, const std::string& commit) {
  Rows rows = sql_.Query(
      PerEngine("SELECT id, branch, passed FROM runs INDEXED BY runs_by_commit WHERE project = $1 "
                "AND commit_id = $2 AND commit_id <> '' AND series = $3 ORDER BY id DESC LIMIT $4",
                "SELECT id, branch, passed FROM runs WHERE project = $1 AND commit_id = $2 AND "
                "commit_id <> '' AND series = $3 ORDER BY id DESC LIMIT $4"),
      project_, commit, series, history::kMaxRunsPerCommit);
  std::vector<history::RunVerdict> runs;
  for (history::RunVerdict run; rows.Next(run.id, run.branch, run.passed);) {
    runs.push_back(run);
  }
  return runs;
}

std::optional<RunId> SqlRepository::LatestBefore(const Run& run, const std::string& branch,
                                                 bool passing) {
  const std::string rest =
      std::string(passing ? " WHERE passed = 1 AND" : " WHERE") +
      " series = $1 AND branch = $2 AND (time, id) < ($3, $4) ORDER BY time DESC, id DESC LIMIT $5";
  const std::string select = "SELECT id, commit_id FROM runs";
  const char* index = passing ? " INDEXED BY runs_passed" : " INDEXED BY runs_by_series_branch";
  Rows rows = sql_.Query(PerEngine(select + index + rest, select + rest), run.series, branch,
                         run.time, run.id, history::kMaxRunsPerCommit + 1);
  std::string commit;
  for (RunId id = 0; rows.Next(id, commit);) {
    if (commit.empty() || commit != run.commit) return id;
  }
  return std::nullopt;
}

std::optional<RunId> SqlRepository::NextOnBranch(const Run& run) {
  return sql_
      .Query(PerEngine("SELECT id FROM runs INDEXED BY runs_by_series_branch WHERE series = $1 AND "
                       "branch = $2 AND (time, id) > ($3, $4) ORDER BY time, id LIMIT 1",
                       "SELECT id FROM runs WHERE series = $1 AND branch = $2 AND (time, id) > "
                       "($3, $4) ORDER BY time, id LIMIT 1"),
             run.series, run.branch, run.time, run.id)
      .First();
}

std::vector<RunId> SqlRepository::RunsWithParent(SeriesId series, NodeId parent) {
  return sql_
      .Query(PerEngine("SELECT id FROM runs INDEXED BY runs_by_parent WHERE parent = $1 AND series "
                       "= $2 ORDER BY id",
                       "SELECT id FROM runs WHERE parent = $1 AND series = $2 ORDER BY id"),
             parent, series)
      .All();
}

std::vector<RunId> SqlRepository::RunsWithBase(SeriesId series, const std::string& base) {
  return sql_
      .Query(PerEngine(
                 "SELECT id FROM runs INDEXED BY runs_by_base WHERE series = $1 AND base = $2 AND "
                 "base <> '' ORDER BY id",
                 "SELECT id FROM runs WHERE series = $1 AND base = $2 AND base <> '' ORDER BY id"),
             series, base)
      .All();
}

std::vector<RunId> SqlRepository::RunsWithPrevious(RunId previous) {
  return sql_.Query("SELECT id FROM runs WHERE previous = $1 ORDER BY id", previous).All();
}

std::vector<RunId> SqlRepository::RunsWithBaselineByTime(RunId baseline) {
  return sql_.Query("SELECT id FROM runs WHERE baseline = $1 AND reason >= 2 ORDER BY id", baseline)
      .All();
}

std::vector<RunId> SqlRepository::RunsWithLineEnd(NodeId node) {
  return sql_.Query("SELECT id FROM runs WHERE line_end = $1 ORDER BY id", node).All();
}

std::vector<RunId> SqlRepository::DefaultBranchFallbacksAfter(const Run& run) {
  return sql_
      .Query(PerEngine("SELECT id FROM runs INDEXED BY runs_borrowing WHERE reason = 3 AND series "
                       "= $1 AND time >= $2 ORDER BY time, id",
                       "SELECT id FROM runs WHERE reason = 3 AND series = $1 AND time >= $2 ORDER "
                       "BY time, id"),
             run.series, run.time)
      .All();
}

std::vector<RunId> SqlRepository::RunsOrderedByTime(SeriesId series) {
  return sql_
      .Query("SELECT id FROM runs WHERE series = $1 AND reason >= 2 ORDER BY corrected_time, id",
             series)
      .All();
}

std::vector<RunId> SqlRepository::NotableRuns(SeriesId series) {
  return sql_
      .Query("SELECT id FROM runs WHERE series = $1 AND notable = 1 ORDER BY corrected_time, id",
             series)
      .All();
}

RunId SqlRepository::NearestNotable(RunId run) {
  return sql_
      .Query(PerEngine("WITH RECURSIVE line(id) AS (SELECT $1 UNION SELECT baseline FROM line "
                       "CROSS JOIN runs USING (id) WHERE notable = 0) SELECT id FROM line CROSS "
                       "JOIN runs USING (id) WHERE notable = 1",
                       "WITH RECURSIVE line(id) AS (SELECT $1 UNION SELECT baseline FROM line JOIN "
                       "runs USING (id) WHERE notable = 0) SELECT id FROM line JOIN runs USING "
                       "(id) WHERE notable = 1"),
             run)
      .First()
      .value_or(run);
}

void SqlRepository::SetLinks(RunId run, const history::Links& links, bool notable) {
  sql_.Run(
      "UPDATE runs SET baseline = $1, previous = $2, reason = $3, commits_back = $4, line_end = "
      "$5, notable = $6 WHERE id = $7",
      links.baseline, links.previous, links.reason, links.commits_back, links.line_end, notable,
      run);
}

}  // namespace memreuse::store
