// The reads and writes that several of the store's operations share, each inside the caller's
// transaction. Those that put or drop blobs and results take the lock for that.
#pragma once

#include <functional>
#include <set>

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
BlobId PutBlob(Sql& sql, const Blob& blob);
Blob LoadBlob(Sql& sql, BlobId id);
// Reads each part in a transaction of its own, so that a slow `out` holds neither the whole file
// nor a snapshot. `find` is asked each time, and throws if the file has gone.
void CopyBlob(Database& database, const std::function<BlobId(Sql&)>& find, std::ostream& out);
void DropBlobIfUnused(Sql& sql, BlobId id);

ProjectId RequireProject(Sql& sql, const std::string& name);  // Throws NotFound.
ProjectId EnsureAndLockProject(Sql& sql, const std::string& name);
// These three throw NotFound.
ProjectId ProjectOfRun(Sql& sql, RunId id);
ProjectId LockProjectOfRun(Sql& sql, RunId id);
ResultId ResultOfRun(Sql& sql, RunId id);
std::optional<history::SeriesId> FindSeries(Sql& sql, ProjectId project, const std::string& name);

// The series' own limits, or with "" the project's. None if there is no entry.
std::optional<history::Limits> LoadLimits(Sql& sql, ProjectId project, const std::string& series);

// Takes the branch for the project's default, unless one was set.
void LearnDefaultBranch(Sql& sql, ProjectId project, const std::string& branch,
                        const Reader& reader);

// By name, of the series or else the project, with one index search for each branch that it has.
std::vector<std::string> FindBranches(Sql& sql, ProjectId project,
                                      std::optional<history::SeriesId> series,
                                      const std::string& search, std::size_t limit);

ResultId PutResult(Sql& sql, BlobId input, const NewResult& result);
// Also drops the project's jobs on it, once the project has no run of it.
void DropResultIfUnused(Sql& sql, ProjectId project, ResultId result);
InputFacts LoadInputFacts(Sql& sql, ResultId result);
std::vector<std::string> SplitRules(const std::string& column);
// What that version of the readers makes of the result's input. If that is not stored and `reader`
// is that version, it is worked out and stored.
std::optional<Reading> FindReading(Sql& sql, ResultId result, int version, const Reader* reader);

RunSummary LoadSummary(SqlRepository& repository, RunId id);
// Sends ahead those of its queries that need only the id.
void PrefetchSummary(SqlRepository& repository, RunId id);
std::vector<Job> LoadJobs(Sql& sql, ProjectId project, ResultId result);
// Also removes what no other run needs, and brings the others up to date.
void RemoveRuns(SqlRepository& repository, const std::set<RunId>& ids);

// Works out what a migration could not, in the projects that it marked as stale.
void FinishUpgrade(Database& database, const Reader& reader);

}  // namespace memreuse::store
