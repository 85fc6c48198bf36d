// What SqlRepository fetches before history asks for it. A wrong guess costs only time.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "server/store/sql_repository.h"

namespace memreuse::store {

void SqlRepository::ExpectJudging(std::span<const RunId> ids, std::span<const RunId> baselines) {
  sql_.Prefetch("acceptances_bearing_on", Ids{ids});
  std::vector<RunId> wanted(ids.begin(), ids.end());
  wanted.insert(wanted.end(), baselines.begin(), baselines.end());
  ForgetRunsIfMany();
  KeepRuns(std::exchange(wanted, {}));
  KeepAcceptancesBearingOn(ids);

  std::set<SeriesId> series;
  for (const RunId id : ids) {
    const Run& run = runs_.at(id);
    series.insert(run.series);
    if (run.links.baseline) wanted.push_back(*run.links.baseline);
    if (run.links.previous) wanted.push_back(*run.links.previous);
    if (!bearing_.at(id).empty()) sql_.Prefetch("regressions_of_run", id);
  }
  KeepLimits({series.begin(), series.end()});

  std::map<SeriesId, std::string> pins;
  for (const SeriesId id : series) {
    if (const std::optional<std::string> pin = LimitsOf(id).pinned_commit) {
      sql_.Prefetch("runs_at", project(), *pin, id, history::kMaxRunsPerCommit);
      pins[id] = *pin;
    }
  }
  for (const auto& [id, pin] : pins) {
    const std::vector<history::RunVerdict> runs = RunsAt(id, pin);
    if (!runs.empty()) wanted.push_back(runs.front().id);
  }
  KeepRuns(wanted);
}

void SqlRepository::ExpectAncestors(std::size_t count) {
  nodes_ahead_ = std::max(nodes_ahead_, count);
}

void SqlRepository::ExpectUpdateAfterInsert(const Run& run) {
  if (!run.commit.empty()) {
    sql_.Prefetch("runs_with_base", run.series, run.commit);
    for (const Node& node : NodesOf(run.commit)) {
      sql_.Prefetch("runs_with_parent", node.id, run.series);
      sql_.Prefetch("children_of_node", node.id);
    }
  }
  sql_.Prefetch("regressions_resolved_by", run.id);
  sql_.Prefetch("next_on_branch", run.series, run.branch, run.time, run.id);
  sql_.Prefetch("runs_with_baseline_by_time", run.id);
  sql_.Prefetch("runs_with_previous", run.id);
  if (run.branch == DefaultBranch()) {
    sql_.Prefetch("default_branch_fallbacks_after", run.series, run.time);
  }
  sql_.Prefetch("regressions_of_run", run.id);
  if (run.parent) ExpectRunsAlong(run.series, *run.parent, 1);
  std::vector<RunId> wanted = {run.id};
  if (run.links.baseline) wanted.push_back(*run.links.baseline);
  if (run.links.previous) {
    wanted.push_back(*run.links.previous);
    sql_.Prefetch("regressions_of_run", *run.links.previous);
  }
  KeepRuns(wanted);
}

void SqlRepository::ExpectRunsAlong(SeriesId series, NodeId node, std::int64_t count) {
  for (std::optional<NodeId> next = node; next && count > 0; --count) {
    const Node ancestor = LoadNode(*next);
    sql_.Prefetch("runs_at", project(), ancestor.commit, series, history::kMaxRunsPerCommit);
    next = ancestor.parent;
  }
}

void SqlRepository::ExpectEarlierRuns(RunId run, std::int64_t count) {
  if (count == 0) return;
  const std::vector<RunId> ids =
      count == 1 ? std::vector{run} : sql_.Query("run_and_earlier", run, count).All();
  ForgetRunsIfMany();
  KeepRuns(ids);
  for (const RunId id : ids) {
    const Run& earlier = runs_.at(id);
    sql_.Prefetch("regressions_of_run", id);
    if (earlier.commit.empty()) continue;
    sql_.Prefetch("runs_at", project(), earlier.commit, earlier.series, history::kMaxRunsPerCommit);
  }
}

}  // namespace memreuse::store
