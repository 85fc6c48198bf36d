// Opening the store, and keeping its size down.
#include "server/store/store.h"

#include <algorithm>

#include <utility>

#include "server/history/baseline.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kPruneBatch = 500;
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
      "SELECT id, branch, commit_id, time, passed FROM runs WHERE series = ? "
      "ORDER BY branch DESC, corrected_time DESC, id DESC",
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
      database_(std::make_unique<Database>(options.path, options.create, options.lock_wait,
                                           options.min_free_bytes)) {
  FinishUpgrade(*database_, reader_);
}

Store::~Store() = default;

std::vector<RunId> Store::ExpiredRuns(const Retention& retention) {
  std::vector<RunId> expired;
  database_->Read([&](Sql& sql) {
    const auto only =
        retention.project ? std::optional(RequireProject(sql, *retention.project)) : std::nullopt;
    Rows rows =
        sql.Query("SELECT id, project FROM series WHERE project = coalesce(?, project)", only);
    ProjectId project = 0;
    for (history::SeriesId series = 0; rows.Next(series, project);) {
      SqlRepository repository(sql, project);
      AddExpired(repository, series, retention, expired);
    }
  });
  return expired;
}

void Store::Prune(const std::vector<RunId>& runs) {
  for (std::size_t first = 0; first < runs.size(); first += kPruneBatch) {
    database_->Write([&](Sql& sql) {
      std::map<ProjectId, std::set<RunId>> batch;
      for (std::size_t i = first; i < std::min(first + kPruneBatch, runs.size()); ++i) {
        const auto project = sql.Query("SELECT project FROM runs WHERE id = ?", runs[i]).First();
        if (project) batch[*project].insert(runs[i]);
      }
      for (const auto& [project, ids] : batch) {
        SqlRepository repository(sql, project, &reader_);
        RemoveRuns(repository, ids);
      }
    });
    std::this_thread::sleep_for(kPrunePause);
  }
  for (bool more = true; more; std::this_thread::sleep_for(kPrunePause)) {
    database_->Write([&](Sql& sql) {
      const auto free_pages = [&] { return sql.Query("PRAGMA freelist_count").First(); };
      const auto before = free_pages();
      sql.Run("PRAGMA incremental_vacuum(4096)");
      more = free_pages() < before;
    });
  }
  database_->Maintain([](Sql& sql) { sql.Run("PRAGMA wal_checkpoint(TRUNCATE)"); });
}

std::uint64_t Store::SizeOnDisk() const { return database_->SizeOnDisk(); }

}  // namespace memreuse::store
