// What history knows of a run, and the settings that it is judged by.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/arena_identity.h"
#include "checker/model/document.h"
#include "server/history/timestamp.h"

namespace memreuse::history {

using RunId = std::int64_t;
using SeriesId = std::int64_t;
using NodeId = std::int64_t;  // A commit's place on a first-parent line.

struct ArenaSize {
  std::string id;
  std::string name;  // Empty if it has none.
  Bytes size = 0;
  Bytes peak_live = 0;
  Bytes lower_bound = 0;
  std::optional<Bytes> capacity;
  std::optional<Bytes> budget;  // The one given with the upload.

  ArenaKey key() const { return {id, name}; }
};

// How the baseline was found. The numbers are stored.
enum class Reason : std::uint8_t { kBase = 0, kAncestor = 1, kBranch = 2, kDefaultBranch = 3 };

// A run's references to other runs. They are derived data, which update.h keeps current.
struct Links {
  std::optional<RunId> baseline;
  std::optional<RunId> previous;    // Found as the baseline is, but with either verdict.
  Reason reason = Reason::kBranch;  // Without a baseline: where the search ended.
  std::optional<std::int64_t> commits_back;
  // Where the known ancestors ran out before a baseline was found.
  std::optional<NodeId> line_end;

  bool operator==(const Links&) const = default;
};

struct Run {
  RunId id = 0;
  SeriesId series = 0;
  std::string branch;
  std::string commit;  // Empty if none was given.
  std::string base;
  std::optional<NodeId> parent;  // Absent if no ancestors were sent.
  Timestamp time = 0;
  bool time_given = false;       // If not, `time` is the upload's.
  Timestamp corrected_time = 0;  // See order.h.
  int reader = 0;                // The version of the readers that gave the verdict and the arenas.
  bool passed = false;
  std::vector<ArenaSize> arenas;  // Sorted by id.
  Links links;

  const ArenaSize* FindArena(std::string_view arena_id) const;
};

// The arenas of one run, each with the same arena of another. Both runs must outlive it.
class ArenaPairs {
 public:
  ArenaPairs(const Run& run, const Run& other);

  // `arena` is an element of `run.arenas`. Null if the other run lacks it.
  const ArenaSize* PartnerOf(const ArenaSize& arena) const;
  Bytes PartnerSize(const ArenaSize& arena) const;  // 0 if the other run lacks it.

 private:
  const Run& run_;
  const Run& other_;
  std::vector<std::optional<std::size_t>> partners_;
};

// What a project or a series sets. A series inherits what it leaves out.
struct Limits {
  static constexpr std::string_view kEveryArena = "*";

  std::optional<Bytes> tolerance_bytes;
  std::optional<double> tolerance_percent;
  std::map<std::string, Bytes, std::less<>> budgets;
  std::optional<std::string> pinned_commit;

  // The largest change from `size` that is tolerated: either tolerance is enough.
  Bytes Tolerance(Bytes size) const;
  std::optional<Bytes> BudgetOf(
      ArenaKey arena) const;  // By name, else by id, else for every arena.
  bool operator==(const Limits&) const = default;
};

struct Settings {
  bool is_public = false;
  bool example = false;
  std::string description;
  std::string default_branch = "main";
  bool default_branch_set = false;  // If not, uploads may say what it is.
  Limits limits;
  std::map<std::string, Limits> series;

  Limits LimitsOf(const std::string& series_name) const;
};

}  // namespace memreuse::history
