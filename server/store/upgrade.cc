// The part of a migration that SQL alone cannot do. It is a transaction of its own, so a database
// that was interrupted here is finished when it is next opened.
#include <map>

#include "server/history/order.h"
#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

// Format version 1 has them only in the report.
void FillInRules(Sql& sql) {
  std::map<ResultId, BlobId> reports;
  Rows rows = sql.Query("failures_without_rules");
  for (ResultId result = 0; rows.Next(result);) rows.Read(reports[result]);
  for (const auto& [result, report] : reports) {
    sql.Run("set_rules_from_report", Unpack(LoadBlob(sql, report)), result);
  }
}

void RebuildDerivedData(SqlRepository& repository) {
  Sql& sql = repository.sql();
  const ProjectId project = repository.project();
  for (const std::string& root : sql.Query("root_commits", project).All<std::string>()) {
    history::OrderFromRoot(repository, root);
  }
  for (const history::SeriesId series : sql.Query("series_of_project", project).All()) {
    history::ReevaluateSeries(repository, series, /*default_branch_changed=*/false);
  }
  sql.Run("set_fresh", project);
}

std::vector<ProjectId> StaleProjects(Sql& sql) { return sql.Query("stale_projects").All(); }

}  // namespace

void FinishUpgrade(Database& database, const Reader& reader) {
  bool needed = false;
  database.Read([&](Sql& sql) { needed = !StaleProjects(sql).empty(); });
  if (!needed) return;
  database.Write([&](Sql& sql) {
    FillInRules(sql);
    for (const ProjectId project : StaleProjects(sql)) {
      SqlRepository repository(sql, LockProject(sql, project), &reader);
      RebuildDerivedData(repository);
    }
  });
}

}  // namespace memreuse::store
