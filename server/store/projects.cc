// Projects and their settings.
#include "checker/support/text.h"
#include "server/history/commit.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

std::optional<ProjectHead> ReadHead(Rows row) {
  ProjectHead head;
  const bool found =
      row.Next(head.id, head.name, head.default_branch, head.default_branch_set, head.has_limits);
  return found ? std::optional(head) : std::nullopt;
}

history::Settings LoadSettings(Sql& sql, ProjectId project) {
  history::Settings settings;
  sql.Query("settings", project)
      .Next(settings.is_public, settings.example, settings.description, settings.default_branch,
            settings.default_branch_set);
  settings.series = ReadLimits<std::string>(sql.Query("limits_of_project", project));
  if (const auto own = settings.series.extract("")) settings.limits = own.mapped();
  return settings;
}

void SaveLimits(Sql& sql, ProjectId project, const std::string& series,
                const history::Limits& limits) {
  if (limits == history::Limits()) return;
  sql.Run("add_limits", project, series, limits.tolerance_bytes, limits.tolerance_percent,
          limits.pinned_commit);
  for (const auto& [arena, size] : limits.budgets)
    sql.Run("add_budget", project, series, arena, size);
}

void SaveSettings(Sql& sql, ProjectId project, const history::Settings& settings) {
  sql.Run("set_settings", settings.is_public, settings.example, settings.description,
          settings.default_branch, settings.default_branch_set, project);
  sql.Run("drop_limits", project);
  SaveLimits(sql, project, "", settings.limits);
  for (const auto& [series, limits] : settings.series) SaveLimits(sql, project, series, limits);
}

std::vector<Project> LoadProjects(Sql& sql, const std::vector<ProjectId>& ids) {
  for (const ProjectId id : ids) {
    sql.Prefetch("settings", id);
    sql.Prefetch("limits_of_project", id);
    sql.Prefetch("project_totals", id);
    sql.Prefetch("limits_without_series", id);
  }
  std::vector<Project> projects;
  for (const ProjectId id : ids) {
    Project& project = projects.emplace_back(Project{.settings = LoadSettings(sql, id)});
    sql.Query("project_totals", id)
        .Next(project.name, project.created, project.series_count, project.run_count,
              project.open_regressions, project.last_run);
    project.unknown_series = sql.Query("limits_without_series", id).All<std::string>();
  }
  return projects;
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
  SqlRepository before(sql, LoadProjectHead(sql, project));
  ExpandPin(before, old.limits, settings.limits);
  for (auto& [name, limits] : settings.series) ExpandPin(before, old.LimitsOf(name), limits);
  SaveSettings(sql, project, settings);

  SqlRepository repository(sql, LoadProjectHead(sql, project), &reader);
  const bool new_default = settings.default_branch != old.default_branch;
  Rows rows = sql.Query("series_of_project", project);
  std::string name;
  for (history::SeriesId series = 0; rows.Next(series, name);) {
    if (new_default || settings.LimitsOf(name) != old.LimitsOf(name)) {
      history::ReevaluateSeries(repository, series, new_default);
    }
  }
}

}  // namespace

ProjectId EnsureAndLockProject(Sql& sql, const std::string& name) {
  std::optional<ProjectId> project = sql.Query("find_project", name).First();
  if (!project) {
    sql.Run("add_project", name, history::Now());
    project = sql.Query("find_project", name).First();
  }
  sql.Lock(Guard::kProject, project.value());
  return *project;
}

ProjectHead LoadProjectHead(Sql& sql, ProjectId id) {
  return ReadHead(sql.Query("project_head", id)).value();
}

ProjectHead RequireProject(Sql& sql, const std::string& name) {
  const auto project = ReadHead(sql.Query("project_head_by_name", name));
  if (!project) throw NotFound("there is no project " + Quote(name));
  return *project;
}

ProjectHead ProjectOfRun(Sql& sql, RunId id) {
  const auto project = ReadHead(sql.Query("project_head_by_run", id));
  if (!project) throw NotFound("there is no run " + std::to_string(id));
  return *project;
}

ProjectHead LockProject(Sql& sql, ProjectId id) {
  sql.Lock(Guard::kProject, id);
  return LoadProjectHead(sql, id);
}

ProjectHead LockProjectOfRun(Sql& sql, RunId id) {
  sql.Lock(Guard::kProject, ProjectOfRun(sql, id).id);
  return ProjectOfRun(sql, id);  // The lock's last holder may have removed the run.
}

std::optional<history::SeriesId> FindSeries(Sql& sql, ProjectId project, const std::string& name) {
  return sql.Query("find_series", project, name).First();
}

ProjectHead LearnDefaultBranch(Sql& sql, ProjectHead project, const std::string& branch,
                               const Reader& reader) {
  if (project.default_branch_set || project.default_branch == branch) return project;
  ChangeSettings(sql, project.id, reader,
                 [&](history::Settings& settings) { settings.default_branch = branch; });
  return LoadProjectHead(sql, project.id);
}

std::vector<Project> Store::ListProjects(const std::function<bool(const Owner&)>& visible) {
  std::vector<Project> projects;
  database_->Read([&](Sql& sql) {
    Rows rows = sql.Query("all_projects");
    std::vector<ProjectId> ids;
    Owner owner;
    for (ProjectId id = 0; rows.Next(id, owner.project, owner.is_public);) {
      if (visible(owner)) ids.push_back(id);
    }
    projects = LoadProjects(sql, ids);
  });
  return projects;
}

Project Store::GetProject(const std::string& name) {
  Project project;
  database_->Read(
      [&](Sql& sql) { project = LoadProjects(sql, {RequireProject(sql, name).id}).front(); });
  return project;
}

std::string Store::DefaultBranch(const std::string& project) {
  std::string branch;
  database_->Read([&](Sql& sql) { branch = RequireProject(sql, project).default_branch; });
  return branch;
}

Project Store::UpdateSettings(const std::string& name,
                              const std::function<void(history::Settings&)>& change) {
  Project project;
  database_->Write([&](Sql& sql) {
    const ProjectId id = EnsureAndLockProject(sql, name);
    ChangeSettings(sql, id, reader_, change);
    project = LoadProjects(sql, {id}).front();
  });
  return project;
}

}  // namespace memreuse::store
