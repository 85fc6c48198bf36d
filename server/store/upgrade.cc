// The part of a migration that SQL alone cannot do. It is a transaction of its own, so a database
// that was interrupted here is finished when it is next opened.
#include "server/history/order.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

// Format version 1, which only SQLite had, has them only in the report. The warnings are those that
// it knew.
void FillInRules(Sql& sql) {
  for (const ResultId result :
       sql.Query("SELECT id FROM results WHERE passed = 0 AND rules = ''").All()) {
    const auto report = sql.Query("SELECT report FROM results WHERE id = $1", result).First();
    sql.Run(
        "UPDATE results SET rules = (SELECT coalesce(group_concat(key, ' '), '') FROM "
        "json_each($1, '$.counts') WHERE json_extract(options, '$.strict') OR key NOT IN "
        "('unverified', 'unused-tensor', 'idle-at-peak', 'missed-in-place')) WHERE id = $2",
        Unpack(LoadBlob(sql, report.value())), result);
  }
}

void RebuildDerivedData(SqlRepository& repository) {
  Sql& sql = repository.sql();
  const ProjectId project = repository.project();
  for (const std::string& root :
       sql.Query("SELECT commit_id FROM nodes WHERE project = $1 AND parent IS NULL", project)
           .All<std::string>()) {
    history::OrderFromRoot(repository, root);
  }
  for (const history::SeriesId series :
       sql.Query("SELECT id FROM series WHERE project = $1", project).All()) {
    history::ReevaluateSeries(repository, series, /*default_branch_changed=*/false);
  }
  sql.Run("UPDATE projects SET stale = 0 WHERE id = $1", project);
}

std::vector<ProjectId> StaleProjects(Sql& sql) {
  return sql.Query("SELECT id FROM projects WHERE stale = 1").All();
}

}  // namespace

void FinishUpgrade(Database& database, const Reader& reader) {
  bool needed = false;
  database.Read([&](Sql& sql) { needed = !StaleProjects(sql).empty(); });
  if (!needed) return;
  database.Write([&](Sql& sql) {
    FillInRules(sql);
    for (const ProjectId project : StaleProjects(sql)) {
      SqlRepository repository(sql, project, &reader);
      RebuildDerivedData(repository);
    }
  });
}

}  // namespace memreuse::store
