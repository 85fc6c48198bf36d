// The reads and writes that several of the store's operations share, each inside the caller's
// transaction.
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

std::optional<BlobId> FindBlob(Sql& sql, const Blob& blob);
BlobId PutBlob(Sql& sql, const Blob& blob);
Blob LoadBlob(Sql& sql, BlobId id);
// Reads each part in a transaction of its own, so that a slow `out` holds neither the whole file
// nor a snapshot. `find` is asked each time, and throws if the file has gone.
void CopyBlob(Database& database, const std::function<BlobId(Sql&)>& find, std::ostream& out);
void DropBlobIfUnused(Sql& sql, BlobId id);

ProjectId RequireProject(Sql& sql, const std::string& name);  // Throws NotFound.
ProjectId EnsureProject(Sql& sql, const std::string& name);
ProjectId ProjectOfRun(Sql& sql, RunId id);  // Throws NotFound.
std::optional<history::SeriesId> FindSeries(Sql& sql, ProjectId project, const std::string& name);

// The series' own limits, or with "" the project's. None if there is no entry.
std::optional<history::Limits> LoadLimits(Sql& sql, ProjectId project, const std::string& series);

// Takes the next three columns: accepted_time, accepted_note and accepted_by.
std::optional<Acceptance> ReadAcceptance(Rows& row);
RunSummary LoadSummary(SqlRepository& repository, RunId id);
std::vector<Job> LoadJobs(Sql& sql, ResultId result);
// Also removes what no other run needs, and brings the others up to date.
void RemoveRuns(Sql& sql, ProjectId project, const std::set<RunId>& ids);

}  // namespace memreuse::store
