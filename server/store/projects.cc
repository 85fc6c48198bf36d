// Projects and their settings.
#include "checker/support/text.h"
#include "server/history/commit.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

std::optional<ProjectId> FindProject(Sql& sql, const std::string& name) {
  return sql.Query("SELECT id FROM projects WHERE name = $1", name).First();
}

history::Settings LoadSettings(Sql& sql, ProjectId project) {
  history::Settings settings;
  sql.Query(
         "SELECT public, example, description, default_branch, default_branch_set FROM projects "
         "WHERE id = $1",
         project)
      .Next(settings.is_public, settings.example, settings.description, settings.default_branch,
            settings.default_branch_set);
  const std::vector<std::string> names =
      sql.Query("SELECT series FROM limits WHERE project = $1", project).All<std::string>();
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
      "VALUES ($1, $2, $3, $4, $5)",
      project, series, limits.tolerance_bytes, limits.tolerance_percent, limits.pinned_commit);
  for (const auto& [arena, size] : limits.budgets) {
    sql.Run("INSERT INTO budgets (project, series, arena, size) VALUES ($1, $2, $3, $4)", project,
            series, arena, size);
  }
}

void SaveSettings(Sql& sql, ProjectId project, const history::Settings& settings) {
  sql.Run(
      "UPDATE projects SET public = $1, example = $2, description = $3, default_branch = $4, "
      "default_branch_set = $5 WHERE id = $6",
      settings.is_public, settings.example, settings.description, settings.default_branch,
      settings.default_branch_set, project);
  sql.Run("DELETE FROM limits WHERE project = $1", project);
  SaveLimits(sql, project, "", settings.limits);
  for (const auto& [series, limits] : settings.series) SaveLimits(sql, project, series, limits);
}

Project LoadProject(Sql& sql, ProjectId id) {
  Project project{.settings = LoadSettings(sql, id)};
  sql.Query(
         PerEngine(
             "SELECT name, created, (SELECT count(*) FROM series WHERE project = $1), (SELECT "
             "CAST(sum(run_count) AS BIGINT) FROM series WHERE project = $1), (SELECT "
             "CAST(sum(count) AS BIGINT) FROM series CROSS JOIN open_counts ON series = series.id "
             "WHERE project = $1 AND branch = default_branch), (SELECT time FROM runs INDEXED BY "
             "runs_by_project WHERE project = $1 ORDER BY corrected_time DESC, id DESC LIMIT 1) "
             "FROM projects WHERE id = $1",
             "SELECT name, created, (SELECT count(*) FROM series WHERE project = $1), (SELECT "
             "CAST(sum(run_count) AS BIGINT) FROM series WHERE project = $1), (SELECT "
             "CAST(sum(count) AS BIGINT) FROM series JOIN open_counts ON series = series.id WHERE "
             "project = $1 AND branch = default_branch), (SELECT time FROM runs WHERE project = $1 "
             "ORDER BY corrected_time DESC, id DESC LIMIT 1) FROM projects WHERE id = $1"),
         id)
      .Next(project.name, project.created, project.series_count, project.run_count,
            project.open_regressions, project.last_run);
  for (const auto& [name, limits] : project.settings.series) {
    if (!FindSeries(sql, id, name)) project.unknown_series.push_back(name);
  }
  return project;
}

void ExpandPin(SqlRepository& repository, const history::Limits& old, history::Limits& limits) {
  std::optional<std::string>& pin = limits.pinned_commit;
  if (pin && pin != old.pinned_commit) pin = history::ExpandCommit(repository, *pin);
}

void ChangeSettings(Sql& sql, ProjectId project, const Reader& reader,
                    const std::function<void(history::Settings&)>& change) {
  const history::Settings old = LoadSettings(sql, project);
  history::Settings settings = old;
  change(settings);
  SqlRepository before(sql, project);
  ExpandPin(before, old.limits, settings.limits);
  for (auto& [name, limits] : settings.series) ExpandPin(before, old.LimitsOf(name), limits);
  SaveSettings(sql, project, settings);

  SqlRepository repository(sql, project, &reader);
  const bool new_default = settings.default_branch != old.default_branch;
  Rows rows = sql.Query("SELECT id, name FROM series WHERE project = $1 ORDER BY name", project);
  std::string name;
  for (history::SeriesId series = 0; rows.Next(series, name);) {
    if (new_default || settings.LimitsOf(name) != old.LimitsOf(name)) {
      history::ReevaluateSeries(repository, series, new_default);
    }
  }
}

}  // namespace

ProjectId RequireProject(Sql& sql, const std::string& name) {
  const auto project = FindProject(sql, name);
  if (!project) throw NotFound("there is no project " + Quote(name));
  return *project;
}

ProjectId EnsureAndLockProject(Sql& sql, const std::string& name) {
  if (!FindProject(sql, name)) {
    sql.Run("INSERT INTO projects (name, created) VALUES ($1, $2) ON CONFLICT DO NOTHING", name,
            history::Now());
  }
  const ProjectId project = RequireProject(sql, name);
  sql.Lock(Guard::kProject, project);
  return project;
}

std::optional<history::SeriesId> FindSeries(Sql& sql, ProjectId project, const std::string& name) {
  return sql.Query("SELECT id FROM series WHERE project = $1 AND name = $2", project, name).First();
}

std::optional<history::Limits> LoadLimits(Sql& sql, ProjectId project, const std::string& series) {
  history::Limits limits;
  if (!sql.Query("SELECT tolerance_bytes, tolerance_percent, pinned_commit FROM limits WHERE "
                 "project = $1 AND series = $2",
                 project, series)
           .Next(limits.tolerance_bytes, limits.tolerance_percent, limits.pinned_commit)) {
    return std::nullopt;
  }
  Rows rows = sql.Query("SELECT arena, size FROM budgets WHERE project = $1 AND series = $2",
                        project, series);
  std::string arena;
  for (Bytes size = 0; rows.Next(arena, size);) limits.budgets[arena] = size;
  return limits;
}

void LearnDefaultBranch(Sql& sql, ProjectId project, const std::string& branch,
                        const Reader& reader) {
  const bool differs = sql.Query(
                              "SELECT 1 FROM projects WHERE id = $1 AND default_branch_set = 0 AND "
                              "default_branch <> $2",
                              project, branch)
                           .Next();
  if (!differs) return;
  ChangeSettings(sql, project, reader,
                 [&](history::Settings& settings) { settings.default_branch = branch; });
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
    const ProjectId id = EnsureAndLockProject(sql, name);
    ChangeSettings(sql, id, reader_, change);
    project = LoadProject(sql, id);
  });
  return project;
}

}  // namespace memreuse::store
