#include "checker/model/report.h"

namespace memreuse {
namespace {

template <typename Predicate>
std::uint64_t SumCounts(const std::vector<RuleCount>& counts, Predicate wanted) {
  std::uint64_t sum = 0;
  for (const RuleCount& entry : counts) sum += wanted(entry.rule) ? entry.count : 0;
  return sum;
}

}  // namespace

std::uint64_t Report::Count(Rule rule) const {
  return SumCounts(counts, [rule](Rule other) { return other == rule; });
}

std::uint64_t Report::ErrorCount() const { return SumCounts(counts, IsError); }

std::uint64_t Report::WarningCount() const {
  return SumCounts(counts, [](Rule rule) { return !IsError(rule); });
}

}  // namespace memreuse
