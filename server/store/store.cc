// Opening the store, and keeping its size down.
#include "server/store/store.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "server/history/retention.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kPruneBatch = 500;
constexpr std::size_t kPostgresPruneBatch = 100;  // There each run takes longer.
// Leaves a service on the same file room to take the lock between two batches.
constexpr auto kPrunePause = std::chrono::milliseconds(5);

void AddExpired(SqlRepository& repository, history::SeriesId series, const Retention& retention,
                std::vector<RunId>& expired) {
  Rows rows = repository.sql().Query(
      "SELECT id, branch, commit_id, time, passed FROM runs WHERE series = $1 ORDER BY branch "
      "DESC, corrected_time DESC, id DESC",
      series);
  std::vector<history::Run> runs;
  for (history::Run run; rows.Next(run.id, run.branch, run.commit, run.time, run.passed);) {
    runs.push_back(run);
  }
  const std::vector<RunId> ids =
      history::ExpiredAmong(repository, series, runs, retention.before, retention.keep_last);
  expired.insert(expired.end(), ids.begin(), ids.end());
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
    const auto only =
        retention.project ? std::optional(RequireProject(sql, *retention.project)) : std::nullopt;
    Rows rows = sql.Query(
        "SELECT id, project FROM series WHERE project = coalesce($1, project) ORDER BY project, "
        "name",
        only);
    ProjectId project = 0;
    for (history::SeriesId series = 0; rows.Next(series, project);) {
      SqlRepository repository(sql, project);
      AddExpired(repository, series, retention, expired);
    }
  });
  return expired;
}

void Store::Prune(const std::vector<RunId>& runs) {
  for (std::size_t next = 0; next < runs.size(); std::this_thread::sleep_for(kPrunePause)) {
    database_->Write([&](Sql& sql) {
      const std::size_t most = sql.engine() == Engine::kSqlite ? kPruneBatch : kPostgresPruneBatch;
      const auto project_of = [&](RunId id) {
        return sql.Query("SELECT project FROM runs WHERE id = $1", id).First();
      };
      const std::optional<ProjectId> project = project_of(runs[next]);
      if (!project) return void(++next);
      sql.Lock(Guard::kProject, *project);
      std::set<RunId> batch;
      for (; next < runs.size() && batch.size() < most; ++next) {
        const std::optional<ProjectId> own = project_of(runs[next]);
        if (own && own != project) break;
        if (own) batch.insert(runs[next]);
      }
      SqlRepository repository(sql, *project, &reader_);
      RemoveRuns(repository, batch);
    });
  }
  database_->Shrink();
}

void Store::CheckReady() { database_->CheckReady(); }

std::uint64_t Store::SizeOnDisk() const { return database_->SizeOnDisk(); }

}  // namespace memreuse::store
