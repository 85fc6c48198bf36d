// Opening the store, and keeping its size down.
#include "server/store/store.h"

#include <algorithm>
#include <map>
#include <span>
#include <thread>
#include <utility>

#include "server/history/retention.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

// Leaves a service on the same file room to take the lock between two batches.
constexpr auto kPrunePause = std::chrono::milliseconds(5);

void AddExpired(SqlRepository& repository, history::SeriesId series, const Retention& retention,
                std::vector<RunId>& expired) {
  Rows rows = repository.sql().Query("runs_by_branch_and_age", series);
  std::vector<history::Run> runs;
  for (history::Run run; rows.Next(run.id, run.branch, run.commit, run.time, run.passed);) {
    runs.push_back(run);
  }
  const std::vector<RunId> ids =
      history::ExpiredAmong(repository, series, runs, retention.before, retention.keep_last);
  expired.insert(expired.end(), ids.begin(), ids.end());
}

// Of those that are there.
std::map<RunId, ProjectId> ProjectsOfRuns(Sql& sql, std::span<const RunId> ids) {
  std::map<RunId, ProjectId> projects;
  Rows rows = sql.Query("projects_of_runs", Ids{ids});
  for (RunId id = 0; rows.Next(id);) rows.Read(projects[id]);
  return projects;
}

}  // namespace

Store::Store(const StoreOptions& options)
    : reader_(options.reader),
      database_(OpenDatabase({.path = options.path,
                              .create = options.create,
                              .lock_wait = options.lock_wait,
                              .min_free_bytes = options.min_free_bytes})) {
  FinishUpgrade(*database_, reader_);
}

Store::~Store() = default;

std::vector<RunId> Store::ExpiredRuns(const Retention& retention) {
  std::vector<RunId> expired;
  database_->Read([&](Sql& sql) {
    for (const ProjectId project : retention.project
                                       ? std::vector{RequireProject(sql, *retention.project).id}
                                       : sql.Query("all_projects").All()) {
      SqlRepository repository(sql, LoadProjectHead(sql, project));
      for (const history::SeriesId series : sql.Query("series_of_project", project).All()) {
        AddExpired(repository, series, retention, expired);
      }
    }
  });
  return expired;
}

void Store::Prune(const std::vector<RunId>& runs) {
  for (std::span<const RunId> left = runs; !left.empty();
       std::this_thread::sleep_for(kPrunePause)) {
    database_->Write([&](Sql& sql) {
      const auto some = left.first(std::min(left.size(), database_->RemovalsPerWrite()));
      std::map<RunId, ProjectId> projects = ProjectsOfRuns(sql, some);
      if (projects.empty()) return void(left = left.subspan(some.size()));
      const RunId first =
          *std::ranges::find_if(some, [&](RunId id) { return projects.contains(id); });
      SqlRepository repository(sql, LockProject(sql, projects.at(first)), &reader_);
      projects = ProjectsOfRuns(sql, some);  // The lock's last holder may have removed some.
      std::set<RunId> batch;
      for (const RunId id : some) {
        if (const auto own = projects.find(id); own != projects.end()) {
          if (own->second != repository.project()) break;
          batch.insert(id);
        }
        left = left.subspan(1);
      }
      RemoveRuns(repository, batch);
    });
  }
  database_->Shrink();
}

void Store::CheckReady() { database_->CheckReady(); }

std::uint64_t Store::SizeOnDisk() const { return database_->SizeOnDisk(); }

}  // namespace memreuse::store
