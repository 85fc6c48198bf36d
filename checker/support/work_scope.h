// Lets a caller that shares its threads learn what a piece of work costs before it is paid, and
// stop work that nobody waits for. An input's size does not tell the cost: a few hundred bytes can
// describe millions of rows, or ask for seconds of search. So the few places that can take far more
// than their input say so first. Outside a WorkScope, none of this has any effect.
#pragma once

#include <atomic>
#include <cstdint>

namespace memreuse {

enum class Cost : std::uint8_t {
  kMemory,  // A table of more than 32 MiB.
  kSearch,  // A planner's run.
  kOutput,  // A long answer. Whoever takes the output knows that.
};

// These two are no std::exception, so that no handler of errors takes them for one.
struct TooCostly {
  Cost cost = Cost::kMemory;
};
struct Cancelled {};

struct WorkLimits {
  bool large_tables = true;
  bool searches = true;
  const std::atomic<bool>* cancel = nullptr;
};

// Holds for the calling thread while it lives, in place of any outer one.
class WorkScope {
 public:
  explicit WorkScope(const WorkLimits& limits);
  ~WorkScope();
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;

 private:
  WorkLimits outer_;
};

// These throw TooCostly if the scope does not allow it. The default is about what a check takes for
// each tensor, kernel or row.
void AnnounceTable(std::uint64_t entries, std::uint64_t entry_bytes = 400);
void AnnounceLargeTable();
// Returns the flag that is to end the search early, or null. Call StopIfCancelled() after it, since
// such a search's result is not the one that was asked for.
const std::atomic<bool>* AnnounceSearch();

// How many large tables this thread has been allowed so far.
std::uint64_t LargeTableCount();

void StopIfCancelled();  // Throws Cancelled.

}  // namespace memreuse
