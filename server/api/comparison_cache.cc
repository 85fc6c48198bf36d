#include "server/api/comparison_cache.h"

#include <algorithm>

namespace memreuse::api {
namespace {

constexpr std::size_t kMaxCachedComparisonBytes = 8 << 20;  // Most take about 3 KB.
// The thread that serves a cached one must never wait for its client.
constexpr std::size_t kMaxComparisonBytes = 512 << 10;

}  // namespace

std::optional<std::string> ComparisonCache::Find(store::ResultId result) {
  const std::lock_guard guard(mutex_);
  const auto found = std::ranges::find(entries_, result, &Entry::first);
  if (found == entries_.end()) return std::nullopt;
  entries_.splice(entries_.begin(), entries_, found);
  return found->second;
}

std::string ComparisonCache::Put(store::ResultId result, std::string report) {
  if (report.size() > kMaxComparisonBytes) return report;
  const std::lock_guard guard(mutex_);
  const auto found = std::ranges::find(entries_, result, &Entry::first);
  if (found != entries_.end()) return found->second;
  entries_.emplace_front(result, report);
  for (bytes_ += report.size(); bytes_ > kMaxCachedComparisonBytes; entries_.pop_back()) {
    bytes_ -= entries_.back().second.size();
  }
  return report;
}

}  // namespace memreuse::api
