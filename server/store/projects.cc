// Projects, their settings and their series.
#include <algorithm>

#include "checker/support/text.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kMaxListedBranches = 100;
constexpr std::size_t kRecentRuns = 30;

std::optional<ProjectId> FindProject(Sql& sql, const std::string& name) {
  return sql.Query("SELECT id FROM projects WHERE name = ?", name).First();
}

history::Settings LoadSettings(Sql& sql, ProjectId project) {
  history::Settings settings;
  sql.Query("SELECT public, example, description, default_branch FROM projects WHERE id = ?",
            project)
      .Next(settings.is_public, settings.example, settings.description, settings.default_branch);
  const std::vector<std::string> names =
      sql.Query("SELECT series FROM limits WHERE project = ?", project).All<std::string>();
  for (const std::string& name : names) {
    (name.empty() ? settings.limits : settings.series[name]) =
        LoadLimits(sql, project, name).value();
  }
  return settings;
}

void SaveLimits(Sql& sql, ProjectId project, const std::string& series,
                const history::Limits& limits) {
  if (limits == history::Limits()) return;
  sql.Run(
      "INSERT INTO limits (project, series, tolerance_bytes, tolerance_percent, pinned_commit) "
      "VALUES (?, ?, ?, ?, ?)",
      project, series, limits.tolerance_bytes, limits.tolerance_percent, limits.pinned_commit);
  for (const auto& [arena, size] : limits.budgets) {
    sql.Run("INSERT INTO budgets (project, series, arena, size) VALUES (?, ?, ?, ?)", project,
            series, arena, size);
  }
}

void SaveSettings(Sql& sql, ProjectId project, const history::Settings& settings) {
  sql.Run(
      "UPDATE projects SET public = ?, example = ?, description = ?, default_branch = ? "
      "WHERE id = ?",
      settings.is_public, settings.example, settings.description, settings.default_branch, project);
  sql.Run("DELETE FROM limits WHERE project = ?", project);
  SaveLimits(sql, project, "", settings.limits);
  for (const auto& [series, limits] : settings.series) SaveLimits(sql, project, series, limits);
}

Project LoadProject(Sql& sql, ProjectId id) {
  Project project{.settings = LoadSettings(sql, id)};
  sql.Query(
         "SELECT name, created, (SELECT count(*) FROM series WHERE project = ?1), "
         "(SELECT sum(run_count) FROM series WHERE project = ?1), "
         "(SELECT count(*) FROM regressions INDEXED BY regressions_open WHERE project = ?1 AND "
         "branch = default_branch AND mended_by IS NULL AND accepted = 0), "
         "(SELECT max(time) FROM runs WHERE project = ?1) FROM projects WHERE id = ?1",
         id)
      .Next(project.name, project.created, project.series_count, project.run_count,
            project.open_regressions, project.last_run);
  return project;
}

// One index search for each, however many runs it has.
std::vector<std::string> BranchesOf(Sql& sql, history::SeriesId series) {
  std::vector<std::string> branches;
  while (branches.size() < kMaxListedBranches) {
    const auto next = sql.Query("SELECT min(branch) FROM runs WHERE series = ? AND branch > ?",
                                series, branches.empty() ? "" : branches.back())
                          .First<std::string>();
    if (!next) break;
    branches.push_back(*next);
  }
  return branches;
}

std::vector<RecentRun> RecentRuns(Sql& sql, history::SeriesId series, const std::string& branch) {
  // total() and not sum(), which fails on overflow.
  Rows rows = sql.Query(
      "SELECT id, passed, (SELECT total(size) FROM result_arenas a WHERE a.result = runs.result), "
      "(SELECT total(lower_bound) FROM result_arenas a WHERE a.result = runs.result) FROM runs "
      "INDEXED BY runs_by_series_branch WHERE series = ? AND branch = ? "
      "ORDER BY time DESC, id DESC",
      series, branch);
  std::vector<RecentRun> recent;
  for (RecentRun run;
       recent.size() < kRecentRuns && rows.Next(run.run, run.passed, run.size, run.lower_bound);) {
    recent.push_back(run);
  }
  std::reverse(recent.begin(), recent.end());
  return recent;
}

void DescribeSeries(SqlRepository& repository, history::SeriesId id, Series& series) {
  Sql& sql = repository.sql();
  std::string branch = repository.DefaultBranch();
  series.recent = RecentRuns(sql, id, branch);
  if (series.recent.empty()) {
    sql.Query("SELECT branch FROM runs WHERE series = ? ORDER BY time DESC, id DESC", id)
        .Next(branch);
    series.recent = RecentRuns(sql, id, branch);
  }
  series.latest = LoadSummary(repository, series.recent.at(series.recent.size() - 1).run);
  series.branches = BranchesOf(sql, id);
  series.limits = repository.LimitsOf(id);
  sql.Query(
         "SELECT count(*) FROM regressions INDEXED BY regressions_open WHERE project = ? AND "
         "branch = ? AND series = ? AND mended_by IS NULL AND accepted = 0",
         repository.project(), branch, id)
      .Next(series.open_regressions);
}

}  // namespace

ProjectId RequireProject(Sql& sql, const std::string& name) {
  const auto project = FindProject(sql, name);
  if (!project) throw NotFound("there is no project " + Quote(name));
  return *project;
}

ProjectId EnsureProject(Sql& sql, const std::string& name) {
  if (const auto project = FindProject(sql, name)) return *project;
  return sql.Insert("INSERT INTO projects (name, created) VALUES (?, ?)", name, history::Now());
}

std::optional<history::SeriesId> FindSeries(Sql& sql, ProjectId project, const std::string& name) {
  return sql.Query("SELECT id FROM series WHERE project = ? AND name = ?", project, name).First();
}

std::optional<history::Limits> LoadLimits(Sql& sql, ProjectId project, const std::string& series) {
  history::Limits limits;
  if (!sql.Query("SELECT tolerance_bytes, tolerance_percent, pinned_commit FROM limits "
                 "WHERE project = ? AND series = ?",
                 project, series)
           .Next(limits.tolerance_bytes, limits.tolerance_percent, limits.pinned_commit)) {
    return std::nullopt;
  }
  Rows rows = sql.Query("SELECT arena, size FROM budgets WHERE project = ? AND series = ?", project,
                        series);
  std::string arena;
  for (Bytes size = 0; rows.Next(arena, size);) limits.budgets[arena] = size;
  return limits;
}

std::vector<Project> Store::ListProjects(const std::function<bool(const Owner&)>& visible) {
  std::vector<Project> projects;
  database_->Read([&](Sql& sql) {
    Rows rows = sql.Query("SELECT id, name, public FROM projects ORDER BY name");
    Owner owner;
    for (ProjectId id = 0; rows.Next(id, owner.project, owner.is_public);) {
      if (visible(owner)) projects.push_back(LoadProject(sql, id));
    }
  });
  return projects;
}

Project Store::GetProject(const std::string& name) {
  Project project;
  database_->Read([&](Sql& sql) { project = LoadProject(sql, RequireProject(sql, name)); });
  return project;
}

std::string Store::DefaultBranch(const std::string& project) {
  std::string branch;
  database_->Read(
      [&](Sql& sql) { branch = SqlRepository(sql, RequireProject(sql, project)).DefaultBranch(); });
  return branch;
}

Project Store::UpdateSettings(const std::string& name,
                              const std::function<void(history::Settings&)>& change) {
  Project project;
  database_->Write([&](Sql& sql) {
    const ProjectId id = EnsureProject(sql, name);
    const history::Settings old = LoadSettings(sql, id);
    history::Settings settings = old;
    change(settings);
    SaveSettings(sql, id, settings);

    SqlRepository repository(sql, id);
    const bool new_default = settings.default_branch != old.default_branch;
    Rows rows = sql.Query("SELECT id, name FROM series WHERE project = ?", id);
    std::string series_name;
    for (history::SeriesId series = 0; rows.Next(series, series_name);) {
      if (new_default || settings.LimitsOf(series_name) != old.LimitsOf(series_name)) {
        history::ReevaluateSeries(repository, series, new_default);
      }
    }
    project = LoadProject(sql, id);
  });
  return project;
}

Page<Series, std::string> Store::ListSeries(const std::string& project, const std::string& from,
                                            std::size_t limit) {
  Page<Series, std::string> page;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, RequireProject(sql, project));
    Rows rows = sql.Query(
        "SELECT id, name, run_count FROM series WHERE project = ? AND name >= ? ORDER BY name",
        repository.project(), from);
    history::SeriesId id = 0;
    for (Series series; rows.Next(id, series.name, series.run_count);) {
      if (page.items.size() == limit) {
        page.next = series.name;
        break;
      }
      DescribeSeries(repository, id, series);
      page.items.push_back(series);
    }
  });
  return page;
}

}  // namespace memreuse::store
