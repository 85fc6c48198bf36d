#include "checker/support/work_scope.h"

#include <utility>

namespace memreuse {
namespace {

constexpr std::uint64_t kLargeTableBytes = 32 << 20;

thread_local WorkLimits thread_limits;
thread_local std::uint64_t large_table_count = 0;

}  // namespace

WorkScope::WorkScope(const WorkLimits& limits) : outer_(std::exchange(thread_limits, limits)) {}
WorkScope::~WorkScope() { thread_limits = outer_; }

void AnnounceTable(std::uint64_t entries, std::uint64_t entry_bytes) {
  if (entries > kLargeTableBytes / entry_bytes) AnnounceLargeTable();
}

void AnnounceLargeTable() {
  if (!thread_limits.large_tables) throw TooCostly{Cost::kMemory};
  StopIfCancelled();
  ++large_table_count;
}

const std::atomic<bool>* AnnounceSearch() {
  if (!thread_limits.searches) throw TooCostly{Cost::kSearch};
  StopIfCancelled();
  return thread_limits.cancel;
}

std::uint64_t LargeTableCount() { return large_table_count; }

void StopIfCancelled() {
  if (thread_limits.cancel != nullptr && *thread_limits.cancel) throw Cancelled();
}

}  // namespace memreuse
