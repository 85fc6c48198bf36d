// A project's series with their newest runs, and its branches.
#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kMaxListedBranches = 100;
constexpr std::size_t kRecentRuns = 30;
constexpr std::size_t kMaxSeriesBatch = 512;

// Some series that have a newest run, and the ids that their statements take.
struct SeriesBatch {
  std::vector<Series> series;
  std::vector<history::SeriesId> ids;
  std::vector<RunId> newest;
  std::vector<RunId> baselines;
  std::optional<std::string> next;  // The name to go on from.
};

SeriesBatch FindSeriesBatch(Sql& sql, const SeriesFilter& filter, const std::string& from,
                            std::size_t count) {
  Rows rows = sql.Query("page_of_series", filter.project, from, filter.search.value_or(""),
                        filter.branch, count);
  SeriesBatch batch;
  Series series;
  std::optional<RunId> newest;
  std::optional<RunId> baseline;
  for (history::SeriesId id = 0; rows.Next(id, series.name, series.run_count, newest, baseline) &&
                                 series.name == filter.name.value_or(series.name);) {
    if (--count == 0 && !filter.name) batch.next = NameAfter(series.name);
    if (!newest) continue;
    batch.series.push_back(series);
    batch.ids.push_back(id);
    batch.newest.push_back(*newest);
    if (baseline) batch.baselines.push_back(*baseline);
  }
  return batch;
}

// Fills in what the filter and the order depend on.
void JudgeSeries(SqlRepository& repository, history::SeriesOrder order, SeriesBatch& batch) {
  repository.sql().Prefetch("open_counts_beside", Ids{batch.newest});
  std::vector<RunSummary> summaries = LoadSummaries(repository, batch.newest, batch.baselines);
  std::map<RunId, std::uint64_t> open;
  std::map<RunId, std::uint64_t> growths;
  Rows rows = repository.sql().Query("open_counts_beside", Ids{batch.newest});
  history::RegressionKind kind{};
  std::uint64_t count = 0;
  for (RunId run = 0; rows.Next(run, kind, count);) {
    open[run] += count;
    if (kind == history::RegressionKind::kGrew) growths[run] += count;
  }
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    Series& series = batch.series[i];
    series.latest = std::move(summaries[i]);
    series.open_regressions = open[batch.newest[i]];
    series.trouble = history::TroubleOf(series.latest, series.latest.rules, series.open_regressions,
                                        growths[batch.newest[i]]);
    series.rank = history::RankOf(series.latest, series.trouble, order);
  }
}

void PrefetchPasts(Sql& sql, std::span<const history::SeriesId> ids,
                   std::span<const RunId> newest) {
  sql.Prefetch("recent_runs_beside", Ids{newest}, kRecentRuns);
  sql.Prefetch("branches_of_series", Ids{ids}, "", "", kMaxListedBranches);
}

// In order from the cursor on. By name it stops once it has more than the limit; any other order
// needs the newest run of every series.
std::vector<Series> MatchingSeries(Sql& sql, const SeriesFilter& filter) {
  const bool by_name = filter.order == history::SeriesOrder::kName;
  const SeriesCursor from = filter.from.value_or(SeriesCursor{.rank = INT64_MAX});
  std::optional<std::string> next = filter.name.value_or(by_name ? from.name : "");
  std::size_t count = by_name ? filter.limit + 1 : kMaxSeriesBatch;
  std::vector<Series> found;
  sql.Prefetch("project_head_by_name", filter.project);
  for (bool first = true; next && (!by_name || found.size() <= filter.limit); first = false) {
    SeriesBatch batch = FindSeriesBatch(sql, filter, *next, filter.name ? 1 : count);
    SqlRepository repository(sql, RequireProject(sql, filter.project));
    if (first && by_name && !filter.only_trouble) {
      const std::size_t shown = std::min(filter.limit, batch.ids.size());
      PrefetchPasts(sql, std::span(batch.ids).first(shown), std::span(batch.newest).first(shown));
    }
    JudgeSeries(repository, filter.order, batch);
    for (Series& series : batch.series) {
      if (filter.only_trouble && !series.trouble.Any()) continue;
      if (std::tie(from.rank, series.name) < std::tie(series.rank, from.name)) continue;
      found.push_back(std::move(series));
    }
    next = batch.next;
    count = std::min(2 * count, kMaxSeriesBatch);
  }
  if (!by_name) std::ranges::stable_sort(found, std::greater(), &Series::rank);
  return found;
}

// Fills in their recent runs and their branches.
void AddPasts(Sql& sql, std::vector<Series>& page) {
  std::vector<history::SeriesId> ids;
  std::vector<RunId> newest;
  for (const Series& series : page) {
    ids.push_back(series.latest.run.series);
    newest.push_back(series.latest.run.id);
  }
  PrefetchPasts(sql, ids, newest);
  std::map<RunId, std::map<std::pair<Timestamp, RunId>, RecentRun>> recent;
  Rows arenas = sql.Query("recent_runs_beside", Ids{newest}, kRecentRuns);
  RecentRun arena;
  Timestamp time = 0;
  for (RunId beside = 0;
       arenas.Next(beside, arena.run, time, arena.passed, arena.size, arena.lower_bound);) {
    const auto [entry, fresh] = recent[beside].try_emplace({time, arena.run}, arena);
    if (fresh) continue;
    RecentRun& run = entry->second;
    run.size = std::min<Bytes>(run.size + arena.size, INT64_MAX);
    run.lower_bound = std::min<Bytes>(run.lower_bound + arena.lower_bound, INT64_MAX);
  }
  std::map<history::SeriesId, std::vector<std::string>> branches;
  Rows names = sql.Query("branches_of_series", Ids{ids}, "", "", kMaxListedBranches);
  for (history::SeriesId id = 0; names.Next(id);) names.Read(branches[id].emplace_back());
  for (Series& series : page) {
    for (const auto& entry : recent[series.latest.run.id]) series.recent.push_back(entry.second);
    series.branches = std::move(branches[series.latest.run.series]);
    std::ranges::sort(series.branches);
  }
}

}  // namespace

std::vector<std::string> FindBranches(Sql& sql, ProjectId project,
                                      std::optional<history::SeriesId> series,
                                      const std::string& from, const std::string& search,
                                      std::size_t limit) {
  Rows rows = series ? sql.Query("branches_of_series", Ids{{&*series, 1}}, from, search, limit)
                     : sql.Query("branches_of_project", project, from, search, limit);
  std::vector<std::string> branches;
  for (std::int64_t owner = 0; rows.Next(owner);) rows.Read(branches.emplace_back());
  std::ranges::sort(branches);
  return branches;
}

Page<Series, SeriesCursor> Store::ListSeries(const SeriesFilter& filter) {
  Page<Series, SeriesCursor> page;
  database_->Read([&](Sql& sql) {
    page.items = MatchingSeries(sql, filter);
    if (page.items.size() > filter.limit) {
      page.next = {page.items[filter.limit].rank, page.items[filter.limit].name};
      page.items.resize(filter.limit);
    }
    AddPasts(sql, page.items);
  });
  return page;
}

Page<std::string, std::string> Store::ListBranches(const BranchFilter& filter) {
  Page<std::string, std::string> page;
  database_->Read([&](Sql& sql) {
    const ProjectHead project = RequireProject(sql, filter.project);
    const auto series = filter.series ? FindSeries(sql, project.id, *filter.series) : std::nullopt;
    if (filter.series && !series) return;
    const auto find = [&](const std::string& from, std::size_t limit) {
      return FindBranches(sql, project.id, series, from, filter.search.value_or(""), limit);
    };
    page.items = find("", filter.limit + 1);
    const std::string& main = project.default_branch;
    if (std::erase(page.items, main) > 0 ||
        (page.items.size() > filter.limit && find(main, 1) == std::vector{main})) {
      page.items.insert(page.items.begin(), main);
    }
    if (page.items.size() > filter.limit) {
      page.next = page.items[filter.limit];
      page.items.resize(filter.limit);
    }
  });
  return page;
}

}  // namespace memreuse::store
