#include "server/store/sql_repository.h"

#include <algorithm>
#include <utility>

#include "server/store/errors.h"

namespace memreuse::store {
namespace {

using history::Node;

constexpr std::size_t kMaxNodesAhead = 256;
constexpr std::size_t kMaxKeptRuns = 4096;

std::vector<Node> ReadNodes(Rows rows) {
  std::vector<Node> nodes;
  for (Node node; rows.Next(node.id, node.commit, node.parent);) nodes.push_back(node);
  return nodes;
}

// Leaves one of each id that `kept` lacks. False if there is none.
template <typename Map>
bool NarrowToMissing(std::vector<std::int64_t>& ids, const Map& kept) {
  std::erase_if(ids, [&](std::int64_t id) { return kept.contains(id); });
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return !ids.empty();
}

}  // namespace

void SqlRepository::KeepLimits(std::vector<SeriesId> series) {
  series.push_back(kWholeProject);
  if (!project_.has_limits || !NarrowToMissing(series, limits_)) return;
  auto own = ReadLimits<SeriesId>(sql_.Query("limits_of_series", Ids{series}, project()));
  history::Settings settings{.limits =
                                 limits_.emplace(kWholeProject, own[kWholeProject]).first->second};
  for (const SeriesId id : series) {
    settings.series[""] = own[id];
    limits_[id] = settings.LimitsOf("");
  }
}

history::Limits SqlRepository::LimitsOf(SeriesId series) {
  if (!project_.has_limits) return {};
  KeepLimits({series});
  return limits_.at(series);
}

Node SqlRepository::LoadNode(NodeId node) {
  if (const auto known = nodes_.find(node); known != nodes_.end()) return known->second;
  const std::size_t count = std::min(nodes_ahead_, kMaxNodesAhead);
  for (const Node& found : ReadNodes(sql_.Query("node_and_ancestors", node, count))) {
    nodes_[found.id] = found;
  }
  nodes_ahead_ = 4 * count;
  return nodes_.at(node);
}

std::vector<Node> SqlRepository::NodesOf(const std::string& commit) {
  const auto [entry, fresh] = nodes_of_commit_.try_emplace(commit);
  if (fresh) {
    for (const Node& node : ReadNodes(sql_.Query("nodes_of_commit", project(), commit))) {
      entry->second.push_back(node.id);
      nodes_[node.id] = node;
    }
  }
  std::vector<Node> nodes;
  for (const NodeId id : entry->second) nodes.push_back(nodes_.at(id));
  return nodes;
}

std::vector<Node> SqlRepository::ChildrenOf(NodeId node) {
  return ReadNodes(sql_.Query("children_of_node", node));
}

history::NodeId SqlRepository::AddNode(const std::string& commit) {
  const NodeId id = sql_.Insert("add_node", project(), commit);
  nodes_[id] = {.id = id, .commit = commit};
  if (const auto kept = nodes_of_commit_.find(commit); kept != nodes_of_commit_.end()) {
    kept->second.insert(kept->second.begin(), id);
  }
  return id;
}

void SqlRepository::SetParent(NodeId node, NodeId parent) {
  if (const auto kept = nodes_.find(node); kept != nodes_.end()) kept->second.parent = parent;
  sql_.Run("set_parent", parent, node);
}

std::vector<std::string> SqlRepository::CommitsStartingWith(const std::string& prefix,
                                                            std::size_t limit) {
  std::vector<std::string> commits;
  for (std::string from = prefix; commits.size() < limit; from = NameAfter(commits.back())) {
    const auto next = sql_.Query("first_commit_from", project(), from).First<std::string>();
    if (!next || !next->starts_with(prefix)) break;
    commits.push_back(*next);
  }
  return commits;
}

std::optional<Timestamp> SqlRepository::AnyCorrectedTimeAt(const std::string& commit) {
  return sql_.Query("any_corrected_time_at", project(), commit).First();
}

std::optional<history::TimeRange> SqlRepository::CorrectedTimesAt(const std::string& commit) {
  history::TimeRange range;
  std::int64_t runs = 0;
  sql_.Query("corrected_times_at", project(), commit).Next(runs, range.earliest, range.latest);
  return runs > 0 ? std::optional(range) : std::nullopt;
}

void SqlRepository::RaiseCorrectedTimes(const std::string& commit, Timestamp least) {
  runs_.clear();
  sql_.Run("raise_run_times", project(), commit, least);
  sql_.Run("raise_regression_times", project(), commit, least);
}

void SqlRepository::KeepRuns(std::vector<RunId> ids) {
  if (!NarrowToMissing(ids, runs_)) return;
  Rows rows = sql_.Query("runs", Ids{ids});
  for (RunId id = 0; rows.Next(id);) {
    KeptRun& run = runs_[id];
    history::Links& links = run.links;
    history::ArenaSize arena;
    std::optional<std::string> arena_id;
    run.id = id;
    rows.ReadAll(run.series, run.branch, run.commit, run.base, run.parent, run.time, run.passed,
                 links.baseline, links.previous, links.reason, links.commits_back, links.line_end,
                 run.time_given, run.corrected_time, run.reader, run.notable, arena_id, arena.name,
                 arena.size, arena.peak_live, arena.lower_bound, arena.capacity, arena.budget);
    if (arena_id) run.arenas.emplace_back(std::move(arena)).id = std::move(*arena_id);
  }
  for (const RunId id : ids) {
    const auto kept = runs_.find(id);
    if (kept == runs_.end()) {
      throw StorageError(StorageError::Kind::kFailed,
                         "the database refers to a missing run " + std::to_string(id));
    }
    std::ranges::sort(kept->second.arenas, {}, &history::ArenaSize::id);
  }
}

void SqlRepository::ForgetRunsIfMany() {
  if (runs_.size() > kMaxKeptRuns) runs_.clear();
}

history::Run SqlRepository::LoadRun(RunId id) {
  if (const auto kept = runs_.find(id); kept != runs_.end()) return kept->second;
  ForgetRunsIfMany();
  KeepRuns({id});
  return runs_.at(id);
}

std::optional<history::RunPlace> SqlRepository::FindPlace(RunId id) {
  history::RunPlace place{.id = id};
  const bool found = sql_.Query("place_of_run", id)
                         .Next(place.commit, place.time, place.corrected_time, place.baseline);
  return found ? std::optional(place) : std::nullopt;
}

Timestamp SqlRepository::LatestCorrectedTime(SeriesId series) {
  return sql_.Query("latest_corrected_time", series).First().value_or(0);
}

std::optional<history::Run> SqlRepository::AsReadBy(const Run& run, int reader) {
  if (run.reader == reader) return run;
  const ResultId result = sql_.Query("result_of_run", run.id).First().value();
  std::optional<Reading> reading = FindReading(sql_, result, reader, reader_);
  if (!reading) return std::nullopt;
  Run again = run;
  again.reader = reader;
  again.passed = reading->passed;
  again.arenas = std::move(reading->arenas);
  return again;
}

std::vector<history::RunVerdict> SqlRepository::RunsAt(SeriesId series, const std::string& commit) {
  Rows rows = sql_.Query("runs_at", project(), commit, series, history::kMaxRunsPerCommit);
  std::vector<history::RunVerdict> runs;
  for (history::RunVerdict run; rows.Next(run.id, run.branch, run.passed);) runs.push_back(run);
  return runs;
}

std::optional<RunId> SqlRepository::LatestBefore(const Run& run, const std::string& branch,
                                                 bool passing) {
  Rows rows = sql_.Query(passing ? Statement("passing_runs_before") : Statement("runs_before"),
                         run.series, branch, run.time, run.id, history::kMaxRunsPerCommit + 1);
  std::string commit;
  for (RunId id = 0; rows.Next(id, commit);) {
    if (commit.empty() || commit != run.commit) return id;
  }
  return std::nullopt;
}

std::optional<RunId> SqlRepository::NextOnBranch(const Run& run) {
  return sql_.Query("next_on_branch", run.series, run.branch, run.time, run.id).First();
}

std::vector<RunId> SqlRepository::RunsWithParent(SeriesId series, NodeId parent) {
  return sql_.Query("runs_with_parent", parent, series).All();
}

std::vector<RunId> SqlRepository::RunsWithBase(SeriesId series, const std::string& base) {
  return sql_.Query("runs_with_base", series, base).All();
}

std::vector<RunId> SqlRepository::RunsWithPrevious(RunId previous) {
  return sql_.Query("runs_with_previous", previous).All();
}

std::vector<RunId> SqlRepository::RunsWithBaselineByTime(RunId baseline) {
  return sql_.Query("runs_with_baseline_by_time", baseline).All();
}

std::vector<RunId> SqlRepository::RunsWithLineEnd(NodeId node) {
  return sql_.Query("runs_with_line_end", node).All();
}

std::vector<RunId> SqlRepository::DefaultBranchFallbacksAfter(const Run& run) {
  return sql_.Query("default_branch_fallbacks_after", run.series, run.time).All();
}

std::vector<RunId> SqlRepository::RunsOrderedByTime(SeriesId series) {
  return sql_.Query("runs_ordered_by_time", series).All();
}

std::vector<RunId> SqlRepository::NotableRuns(SeriesId series) {
  return sql_.Query("notable_runs", series).All();
}

RunId SqlRepository::NearestNotable(RunId run) {
  return sql_.Query("nearest_notable", run).First().value_or(run);
}

void SqlRepository::SetLinks(RunId run, const history::Links& links, bool notable) {
  if (const auto found = runs_.find(run); found != runs_.end()) {
    KeptRun& kept = found->second;
    if (kept.links == links && kept.notable == notable) return;
    kept.links = links;
    kept.notable = notable;
  }
  sql_.Run("set_links", links.baseline, links.previous, links.reason, links.commits_back,
           links.line_end, notable, run);
}

void SqlRepository::SetOrigin(const Run& run) {
  runs_.erase(run.id);
  sql_.Run("set_origin", run.parent, run.base, run.id);
}

ResultId SqlRepository::EraseRun(RunId id) {
  const SeriesId series = LoadRun(id).series;
  runs_.erase(id);
  const ResultId result = sql_.Change("drop_run", id).value();
  sql_.Run("count_runs", series, -1);
  sql_.Run("drop_empty_series", series);
  return result;
}

}  // namespace memreuse::store
