// A project's series with their newest runs, and its branches.
#include <algorithm>
#include <tuple>
#include <utility>

#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kMaxListedBranches = 100;
constexpr std::size_t kRecentRuns = 30;

std::vector<RecentRun> RecentRuns(Sql& sql, history::SeriesId series, const std::string& branch) {
  // total() and not sum(), which fails on overflow.
  Rows rows = sql.Query(
      PerEngine(
          "SELECT id, passed, (SELECT total(size) FROM result_arenas a WHERE a.result = "
          "runs.result), (SELECT total(lower_bound) FROM result_arenas a WHERE a.result = "
          "runs.result) FROM runs INDEXED BY runs_in_order WHERE series = $1 AND branch = $2 ORDER "
          "BY corrected_time DESC, id DESC LIMIT $3",
          "SELECT id, passed, (SELECT CAST(least(sum(size), 9223372036854775807) AS BIGINT) FROM "
          "result_arenas a WHERE a.result = runs.result), (SELECT CAST(least(sum(lower_bound), "
          "9223372036854775807) AS BIGINT) FROM result_arenas a WHERE a.result = runs.result) FROM "
          "runs WHERE series = $1 AND branch = $2 ORDER BY corrected_time DESC, id DESC LIMIT $3"),
      series, branch, kRecentRuns);
  std::vector<RecentRun> recent;
  for (RecentRun run; rows.Next(run.run, run.passed, run.size, run.lower_bound);) {
    recent.push_back(run);
  }
  std::reverse(recent.begin(), recent.end());
  return recent;
}

// On `branch`; without that, on the default branch, else on any.
std::optional<RunId> NewestRun(SqlRepository& repository, history::SeriesId series,
                               const std::optional<std::string>& branch) {
  Sql& sql = repository.sql();
  const auto on_branch =
      sql.Query(PerEngine("SELECT id FROM runs INDEXED BY runs_in_order WHERE series = $1 AND "
                          "branch = $2 ORDER BY corrected_time DESC, id DESC LIMIT 1",
                          "SELECT id FROM runs WHERE series = $1 AND branch = $2 ORDER BY "
                          "corrected_time DESC, id DESC LIMIT 1"),
                series, branch.value_or(repository.DefaultBranch()))
          .First();
  if (on_branch || branch) return on_branch;
  return sql
      .Query(PerEngine("SELECT id FROM runs INDEXED BY runs_by_series WHERE series = $1 ORDER BY "
                       "corrected_time DESC, id DESC LIMIT 1",
                       "SELECT id FROM runs WHERE series = $1 ORDER BY corrected_time DESC, id "
                       "DESC LIMIT 1"),
             series)
      .First();
}

// Fills in what the filter and the order depend on. False if the filter leaves it out.
bool JudgeSeries(SqlRepository& repository, history::SeriesId id, const SeriesFilter& filter,
                 Series& series) {
  const std::optional<RunId> newest = NewestRun(repository, id, filter.branch);
  if (!newest) return false;
  series.latest = LoadSummary(repository, *newest);
  std::uint64_t growths = 0;
  repository.sql()
      .Query(
          "SELECT CAST(sum(count) AS BIGINT), CAST(sum(count) FILTER (WHERE kind = $1) AS BIGINT) "
          "FROM open_counts WHERE series = $2 AND branch = $3",
          history::RegressionKind::kGrew, id, series.latest.run.branch)
      .Next(series.open_regressions, growths);
  series.trouble =
      history::TroubleOf(series.latest, series.latest.rules, series.open_regressions, growths);
  return !filter.only_trouble || series.trouble.Any();
}

// In order from the cursor on. By name it stops at one more than the limit; any other order needs
// the newest run of every series.
std::vector<Series> MatchingSeries(SqlRepository& repository, const SeriesFilter& filter) {
  const bool by_name = filter.order == history::SeriesOrder::kName;
  const SeriesCursor from = filter.from.value_or(SeriesCursor{.rank = INT64_MAX});
  Rows rows = repository.sql().Query(
      PerEngine("SELECT id, name, run_count FROM series WHERE project = $1 AND name >= $2 AND "
                "instr(lower(name), lower($3)) > 0 ORDER BY name",
                "SELECT id, name, run_count FROM series WHERE project = $1 AND name >= $2 AND "
                "strpos(lower(name), lower($3 COLLATE \"C\")) > 0 ORDER BY name"),
      repository.project(), filter.name.value_or(by_name ? from.name : ""),
      filter.search.value_or(""));
  std::vector<Series> found;
  history::SeriesId id = 0;
  for (Series series; (!by_name || found.size() <= filter.limit) &&
                      rows.Next(id, series.name, series.run_count) &&
                      series.name == filter.name.value_or(series.name);) {
    if (!JudgeSeries(repository, id, filter, series)) continue;
    series.rank = history::RankOf(series.latest, series.trouble, filter.order);
    if (std::tie(from.rank, series.name) >= std::tie(series.rank, from.name)) {
      found.push_back(std::exchange(series, {}));
    }
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const Series& a, const Series& b) { return a.rank > b.rank; });
  return found;
}

// The first branch from `from` on, and whether `search` is part of its name.
std::optional<std::pair<std::string, bool>> NextBranch(Sql& sql, ProjectId project,
                                                       std::optional<history::SeriesId> series,
                                                       const std::string& from,
                                                       const std::string& search) {
  std::pair<std::string, bool> next;
  const char* index = series ? "runs_in_order" : "runs_by_project_branch";
  const std::string rest = std::string(series ? " WHERE series" : " WHERE project") +
                           " = $2 AND branch >= $3 ORDER BY branch LIMIT 1";
  const bool found =
      sql.Query(PerEngine(
                    "SELECT branch, instr(lower(branch), lower($1)) > 0 FROM runs INDEXED BY " +
                        (index + rest),
                    "SELECT branch, strpos(lower(branch), lower($1 COLLATE \"C\")) > 0 FROM runs" +
                        rest),
                search, series.value_or(project), from)
          .Next(next.first, next.second);
  return found ? std::optional(next) : std::nullopt;
}

}  // namespace

std::vector<std::string> FindBranches(Sql& sql, ProjectId project,
                                      std::optional<history::SeriesId> series,
                                      const std::string& search, std::size_t limit) {
  std::vector<std::string> branches;
  for (std::string from; branches.size() < limit;) {
    const auto next = NextBranch(sql, project, series, from, search);
    if (!next) break;
    if (next->second) branches.push_back(next->first);
    from = NameAfter(next->first);
  }
  return branches;
}

Page<Series, SeriesCursor> Store::ListSeries(const SeriesFilter& filter) {
  Page<Series, SeriesCursor> page;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, RequireProject(sql, filter.project));
    page.items = MatchingSeries(repository, filter);
    if (page.items.size() > filter.limit) {
      page.next = {page.items[filter.limit].rank, page.items[filter.limit].name};
      page.items.resize(filter.limit);
    }
    for (Series& series : page.items) {
      const history::Run& latest = series.latest.run;
      series.recent = RecentRuns(sql, latest.series, latest.branch);
      series.branches =
          FindBranches(sql, repository.project(), latest.series, "", kMaxListedBranches);
    }
  });
  return page;
}

Page<std::string, std::string> Store::ListBranches(const BranchFilter& filter) {
  Page<std::string, std::string> page;
  database_->Read([&](Sql& sql) {
    const ProjectId project = RequireProject(sql, filter.project);
    const auto series = filter.series ? FindSeries(sql, project, *filter.series) : std::nullopt;
    if (filter.series && !series) return;
    const std::string search = filter.search.value_or("");
    page.items = FindBranches(sql, project, series, search, filter.limit + 1);
    const std::string main = SqlRepository(sql, project).DefaultBranch();
    if (NextBranch(sql, project, series, main, search) == std::pair(main, true)) {
      std::erase(page.items, main);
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
