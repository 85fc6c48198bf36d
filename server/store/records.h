// What goes into the store and what comes out, as plain values.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/history/judgement.h"
#include "server/history/trouble.h"
#include "server/store/blob.h"

namespace memreuse::store {

using history::RunId;
using history::Timestamp;
using ResultId = std::int64_t;  // Never reused, and what it names never changes.

// One input, checked with one set of options.
struct NewResult {
  Blob input;
  std::string options;  // JSON
  Blob report;
  std::string format;
  std::uint64_t unwrapped_size = 0;
  bool passed = false;
  std::uint64_t errors = 0;
  std::uint64_t warnings = 0;
  std::uint64_t plan_hash = 0;
  std::vector<history::ArenaSize> arenas;
  std::vector<std::string> rules;  // The broken ones that fail it.
  int reader = 0;
};

struct NewRun {
  std::string project;
  std::string series;
  std::string branch;
  std::string commit;
  std::string base;
  std::string source;
  std::vector<std::string> ancestors;
  std::optional<Timestamp> time;
  std::optional<std::string> signature;
  std::optional<std::string> default_branch;  // The repository's.
  std::optional<std::string> upload_key;      // The same for each attempt at one upload.
  NewResult result;
  bool more_follow = false;  // Other runs are about to come, and can share a flush with this one.
};

struct RunSummary : history::Judgement {
  std::string project;
  std::string series;
  std::string source;
  std::optional<std::string> signature;
  Timestamp uploaded = 0;
  ResultId result = 0;
  std::uint64_t errors = 0;
  std::uint64_t warnings = 0;
  std::vector<std::string> rules;
  bool nondeterministic = false;
};

struct Commit {
  std::string project;
  std::string id;
  Timestamp time = 0;
  history::Status status = history::Status::kUnchanged;
  bool passes_gate = true;
  std::vector<std::string> branches;
  std::optional<std::string> compared_with;
  std::vector<RunSummary> series;  // Worst first.
  std::vector<std::string> missing;
};

// Which of the increases that a run or a commit shows are approved.
struct AcceptRequest {
  history::Approval approval;
  std::optional<std::string> series;
  std::optional<std::string> arena;  // An id or a name.
};

// The numbers are stored.
enum class JobState : std::uint8_t { kQueued = 0, kRunning = 1, kDone = 2, kFailed = 3 };

struct Job {
  std::int64_t id = 0;
  ResultId result = 0;
  std::string kind;
  JobState state = JobState::kQueued;
  double time_limit = 0;
  Timestamp requested = 0;
  std::string outcome;      // Done: JSON. Failed: the reason.
  std::int64_t claim = 0;   // Tells its holders apart, so that one who lost it can write nothing.
  std::int64_t lapses = 0;  // How many holders let the lease run out.
};

struct InputFacts {
  std::string sha256;
  std::uint64_t size = 0;
  std::uint64_t unwrapped_size = 0;
  std::string format;
  std::string options;
};

struct Reading {
  bool passed = false;
  std::vector<history::ArenaSize> arenas;
};

// Checks the inputs of runs that an older version stored. `read` gives none for one that it
// refuses.
struct Reader {
  int version = 0;
  std::function<std::optional<Reading>(const InputFacts&, std::string bytes)> read;
};

struct RunDetail {
  RunSummary summary;
  InputFacts input;
  std::vector<Job> jobs;
  Blob report;
};

struct AddedRun {
  RunDetail detail;
  bool created = false;  // False: it was there already.
};

// A place in a list that is ordered newest first.
struct Cursor {
  Timestamp corrected_time = 0;
  RunId run = 0;
  std::int64_t position = 0;
};

template <typename Item, typename Next = Cursor>
struct Page {
  std::vector<Item> items;
  std::optional<Next> next;
};

struct HistoryFilter {
  std::string project;
  std::optional<std::string> series;
  std::optional<std::string> branch;
  std::optional<std::string> commit;  // An id, or a prefix as history::FindCommit() takes it.
  std::optional<Timestamp> since;     // Both are inclusive.
  std::optional<Timestamp> until;
  std::optional<Cursor> after;
  std::size_t limit = 100;
};

struct RunFilter {
  HistoryFilter history;
  std::optional<bool> passed;
  std::optional<std::string> search;  // The start of a commit's id, or part of a branch's name.
};

enum class RegressionState : std::uint8_t { kOpen, kAccepted, kResolved };

struct RegressionFilter {
  HistoryFilter history;
  std::optional<history::RegressionKind> kind;
  std::optional<RegressionState> state;
};

struct RegressionEntry : history::StoredRegression {
  std::string series_name;
  std::string against_commit;
  std::string resolving_commit;
  std::vector<std::string> rules;  // Its run's.
  std::vector<std::string> branches;
  std::vector<history::Acceptance> acceptances;

  RegressionState state() const {
    if (resolved_by) return RegressionState::kResolved;
    return accepted ? RegressionState::kAccepted : RegressionState::kOpen;
  }
};

struct Project {
  std::string name;
  Timestamp created = 0;
  std::uint64_t series_count = 0;
  std::uint64_t run_count = 0;
  std::uint64_t open_regressions = 0;
  std::optional<Timestamp> last_run;
  history::Settings settings;
  std::vector<std::string> unknown_series;  // Those in the settings that have no run.
};

struct RecentRun {
  RunId run = 0;
  bool passed = false;
  Bytes size = 0;
  Bytes lower_bound = 0;
};

struct Series {
  std::string name;
  std::uint64_t run_count = 0;
  std::vector<std::string> branches;
  std::uint64_t open_regressions = 0;
  history::Trouble trouble;
  std::int64_t rank = 0;  // In the order that was asked for.
  RunSummary latest;
  std::vector<RecentRun> recent;
};

// A place in a list that is ordered by falling rank, and then by name.
struct SeriesCursor {
  std::int64_t rank = 0;
  std::string name;
};

struct SeriesFilter {
  std::string project;
  std::optional<std::string> name;
  std::optional<std::string> search;  // Part of the name, in any case.
  std::optional<std::string> branch;
  bool only_trouble = false;
  history::SeriesOrder order = history::SeriesOrder::kName;
  std::optional<SeriesCursor> from;
  std::size_t limit = 100;
};

struct BranchFilter {
  std::string project;
  std::optional<std::string> series;
  std::optional<std::string> search;  // Part of the name, in any case.
  std::size_t limit = 100;
};

// Each scope includes those before it. The numbers are stored.
enum class Scope : std::uint8_t { kNone = 0, kRead = 1, kWrite = 2, kAdmin = 3 };

struct Token {
  static constexpr std::string_view kAllProjects = "*";

  std::int64_t id = 0;
  std::string name;
  std::string project;
  Scope scope = Scope::kRead;
  Timestamp created = 0;
  std::optional<Timestamp> revoked;
};

// Who is asking, as far as the database knows.
struct Credentials {
  bool tokens_exist = false;   // Revoked ones count.
  std::optional<Token> token;  // Only a valid one.
};

// The project that a run belongs to.
struct Owner {
  std::string project;
  bool is_public = false;
};

// history/retention.h says which runs stay.
struct Retention {
  std::optional<std::string> project;
  std::optional<Timestamp> before;
  std::uint64_t keep_last = 0;
};

}  // namespace memreuse::store
