// Everything that the service keeps, as whole operations: each is one transaction, and a change is
// on disk when it returns. Any thread may call any of them, as may other processes on the same
// database. They throw StorageError, NotFound
// for a run, commit or project that is not there, and history::Conflict.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <iosfwd>
#include <memory>

#include "server/store/errors.h"
#include "server/store/records.h"

namespace memreuse::store {

class Database;

struct StoreOptions {
  std::string path;  // Of a SQLite file, or a postgresql:// URL.
  bool create = true;
  std::chrono::milliseconds lock_wait = std::chrono::seconds(5);
  // On SQLite, uploads leave this much of the disk, or a quarter if that is less, so that there is
  // room to remove runs and revoke tokens.
  std::uint64_t min_free_bytes = std::uint64_t{128} << 20;
  // Called inside a write, once for each old result that a comparison needs. Without it, runs of
  // different readers are not compared.
  Reader reader;
};

class Store {
 public:
  // Throws InputError, having changed nothing, if the database is not ours or is too new.
  explicit Store(const StoreOptions& options);
  ~Store();

  // Returns at once. `done` gets the run, or null and what went wrong; it runs on a writer's
  // thread, must be quick and must not throw. An upload that repeats a run, by the rules of
  // policy/repeats.h, gets that run.
  void AddRun(NewRun run, std::function<void(const AddedRun*, std::exception_ptr)> done);
  void DeleteRun(RunId id);

  RunSummary AcceptRun(RunId id, const AcceptRequest& request);
  Commit AcceptCommit(const std::string& project, const std::string& commit,
                      const std::optional<std::string>& branch, const AcceptRequest& request);
  RunSummary WithdrawAcceptances(RunId id, Timestamp time);

  // With `branch`, only the runs on it count.
  Commit GetCommit(const std::string& project, const std::string& commit,
                   const std::optional<std::string>& branch);
  // The first of `commits` that has runs. If that is empty, the newest on `branch`, else on the
  // default branch.
  Commit GetNearestCommit(const std::string& project, const std::vector<std::string>& commits,
                          const std::optional<std::string>& branch);

  RunSummary GetSummary(RunId id);
  RunDetail GetRun(RunId id);
  InputFacts GetInputFacts(ResultId result);
  Blob GetInput(ResultId result);
  void CopyInput(ResultId result, std::ostream& out);
  Page<RunSummary> ListRuns(const RunFilter& filter);
  Page<RegressionEntry> ListRegressions(const RegressionFilter& filter);

  std::vector<Project> ListProjects(const std::function<bool(const Owner&)>& visible);
  Project GetProject(const std::string& name);
  std::string DefaultBranch(const std::string& project);
  // Creates the project if need be, and judges its runs again where the change bears on them.
  Project UpdateSettings(const std::string& name,
                         const std::function<void(history::Settings&)>& change);
  Page<Series, SeriesCursor> ListSeries(const SeriesFilter& filter);
  // The default branch first, then by name. `next` is the first that the limit left out.
  Page<std::string, std::string> ListBranches(const BranchFilter& filter);

  Credentials Authenticate(const std::optional<std::string>& token_sha256);
  std::optional<Owner> OwnerOfProject(const std::string& name);
  std::optional<Owner> OwnerOfRun(RunId id);
  std::int64_t AddToken(const Token& token, const std::string& sha256);
  std::vector<Token> ListTokens();
  bool RevokeToken(std::int64_t id);  // False if there is no such token.

  // Queues the job, unless it is under way or was done with at least this time limit. None if
  // `max_waiting` jobs are waiting already.
  std::optional<Job> RequestJob(RunId run, const std::string& kind, double time_limit,
                                std::uint64_t max_waiting);
  std::optional<Job> FindJob(RunId run, const std::string& kind);
  void CopyJobDocument(std::int64_t job, std::ostream& out);
  // The oldest job that is queued or whose lease has run out. Nobody else gets it during `lease`.
  // A job whose lease runs out for the third time fails.
  std::optional<Job> ClaimJob(std::chrono::microseconds lease);
  // False if the job has gone with its run, or to another holder.
  bool RenewJob(const Job& job, std::chrono::microseconds lease);
  // Stores the job's state and outcome, unless it has gone in one of those ways.
  void SettleJob(const Job& job, const std::optional<Blob>& document);

  // The `page` report, as the program `build` wrote it. Putting one drops the oldest, so that they
  // take at most `max_bytes` together.
  bool HasPageData(ResultId result, const std::string& build);
  void CopyPageData(ResultId result, const std::string& build, std::ostream& out);
  void PutPageData(ResultId result, const std::string& build, const Blob& data,
                   std::uint64_t max_bytes);

  // The runs that the policy lets go, series by series.
  std::vector<RunId> ExpiredRuns(const Retention& retention);
  // Removes them, a few to a transaction so that uploads go on, and shrinks a SQLite file.
  void Prune(const std::vector<RunId>& runs);
  std::uint64_t SizeOnDisk() const;
  void CheckReady();  // Throws unless the database answers.

 private:
  Reader reader_;  // It outlives the writes that are waiting.
  std::unique_ptr<Database> database_;
};

}  // namespace memreuse::store
