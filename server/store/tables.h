// The reads and writes that several of the store's operations share, each inside the caller's
// transaction. Those that put or drop blobs and results take the lock for that.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "server/store/records.h"
#include "server/store/sql.h"

namespace memreuse::store {

class Database;
class SqlRepository;
using ProjectId = std::int64_t;
using BlobId = std::int64_t;

// The least text that sorts after the name, since names have no control characters.
inline std::string NameAfter(const std::string& name) { return name + '\1'; }

std::optional<BlobId> FindBlob(Sql& sql, const Blob& blob);
BlobId AddBlob(Sql& sql, const Blob& blob);  // One that FindBlob() did not find.
BlobId PutBlob(Sql& sql, const Blob& blob);
Blob LoadBlob(Sql& sql, BlobId id);
// Reads each part in a transaction of its own, so that a slow `out` holds neither the whole file
// nor a snapshot. `find` is asked each time, and throws if the file has gone.
void CopyBlob(Database& database, const std::function<BlobId(Sql&)>& find, std::ostream& out);
void DropBlobIfUnused(Sql& sql, BlobId id);

// What most operations need of their project.
struct ProjectHead {
  ProjectId id = 0;
  std::string name;
  std::string default_branch;
  bool default_branch_set = false;
  bool has_limits = false;  // Its own, or any series'.
};

ProjectId EnsureAndLockProject(Sql& sql, const std::string& name);
ProjectHead LoadProjectHead(Sql& sql, ProjectId id);
ProjectHead LockProject(Sql& sql, ProjectId id);
// These three throw NotFound.
ProjectHead RequireProject(Sql& sql, const std::string& name);
ProjectHead ProjectOfRun(Sql& sql, RunId id);
ProjectHead LockProjectOfRun(Sql& sql, RunId id);
std::optional<history::SeriesId> FindSeries(Sql& sql, ProjectId project, const std::string& name);

// By the first column. Those of `limits_columns` follow it.
template <typename Key>
std::map<Key, history::Limits> ReadLimits(Rows rows) {
  std::map<Key, history::Limits> all;
  for (Key key; rows.Next(key);) {
    history::Limits& limits = all[key];
    std::optional<std::string> arena;
    Bytes budget = 0;
    rows.ReadAll(limits.tolerance_bytes, limits.tolerance_percent, limits.pinned_commit, arena,
                 budget);
    if (arena) limits.budgets[*arena] = budget;
  }
  return all;
}

// Takes the branch for the project's default, unless one was set. Returns the project as it is
// then.
ProjectHead LearnDefaultBranch(Sql& sql, ProjectHead project, const std::string& branch,
                               const Reader& reader);

// The first `limit` by name from `from` on, of the series or else the project.
std::vector<std::string> FindBranches(Sql& sql, ProjectId project,
                                      std::optional<history::SeriesId> series,
                                      const std::string& from, const std::string& search,
                                      std::size_t limit);

ResultId PutResult(Sql& sql, BlobId input, BlobId report, const NewResult& result);
// Also drops the project's jobs on it, once the project has no run of it.
void DropResultIfUnused(Sql& sql, ProjectId project, ResultId result);
std::vector<std::string> SplitRules(const std::string& column);
// What that version of the readers makes of the result's input. If that is not stored and `reader`
// is that version, it is worked out and stored.
std::optional<Reading> FindReading(Sql& sql, ResultId result, int version, const Reader* reader);

// In the order of `ids`, with a few statements for hundreds of runs. It saves a round trip to give
// their `baselines`, where those are known.
std::vector<RunSummary> LoadSummaries(SqlRepository& repository, std::span<const RunId> ids,
                                      std::span<const RunId> baselines = {});
RunSummary LoadSummary(SqlRepository& repository, RunId id);
// `report` is the run's, if the caller has it.
RunDetail LoadDetail(SqlRepository& repository, RunId id, const Blob* report = nullptr);
std::vector<Job> LoadJobs(Sql& sql, RunId run);
// Also removes what no other run needs, and brings the others up to date.
void RemoveRuns(SqlRepository& repository, const std::set<RunId>& ids);

// Works out what a migration could not, in the projects that it marked as stale.
void FinishUpgrade(Database& database, const Reader& reader);

}  // namespace memreuse::store
