// Opening the store, and keeping its size down.
#include "server/store/store.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "server/history/baseline.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kPruneBatch = 500;
constexpr std::size_t kPostgresPruneBatch = 100;  // There each run takes longer.
// Leaves a service on the same file room to take the lock between two batches.
constexpr auto kPrunePause = std::chrono::milliseconds(5);

// The pinned run stays, so without this one the next that stays would be blamed in its place.
bool HasUnresolvedRegressionSincePin(SqlRepository& repository, RunId id,
                                     const history::Limits& limits) {
  if (!limits.pinned_commit) return false;
  const std::vector<history::StoredRegression> regressions = repository.RegressionsOf(id);
  return std::any_of(regressions.begin(), regressions.end(),
                     [](const history::StoredRegression& stored) { return !stored.resolved_by; }) &&
         history::LoadReferenceRuns(repository, repository.LoadRun(id), limits).pinned.has_value();
}

void AddExpired(SqlRepository& repository, history::SeriesId series, const Retention& retention,
                std::vector<RunId>& expired) {
  const history::Limits limits = repository.LimitsOf(series);
  Rows rows = repository.sql().Query(
      "SELECT id, branch, commit_id, time, passed FROM runs WHERE series = $1 ORDER BY branch "
      "DESC, corrected_time DESC, id DESC",
      series);
  history::Run run;
  std::string branch;
  std::uint64_t newer = 0;
  bool baseline_kept = false;
  bool newer_kept = false;
  while (rows.Next(run.id, run.branch, run.commit, run.time, run.passed)) {
    if (std::exchange(branch, run.branch) != run.branch) {
      newer = 0;
      newer_kept = false;
    }
    const bool recent =
        newer++ < retention.keep_last || (retention.before && run.time >= *retention.before);
    const bool next_baseline =
        run.passed && branch == repository.DefaultBranch() && !std::exchange(baseline_kept, true);
    if (recent || next_baseline || limits.pinned_commit == run.commit) {
      newer_kept = true;
    } else if (!newer_kept || !HasUnresolvedRegressionSincePin(repository, run.id, limits)) {
      expired.push_back(run.id);
    }
  }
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
