#include "checker/model/report.h"

#include <array>

namespace memreuse {
namespace {

template <typename Predicate>
std::uint64_t SumCounts(const std::vector<RuleCount>& counts, Predicate wanted) {
  std::uint64_t sum = 0;
  for (const RuleCount& entry : counts) sum += wanted(entry.rule) ? entry.count : 0;
  return sum;
}

}  // namespace

std::string_view RuleName(Rule rule) {
  static constexpr std::array<std::string_view, kRuleCount> kNames = {
      "overlap",           "race",           "unsynchronized",      "event-reused",
      "undefined-read",    "alias-address",  "alias-bounds",        "ref-read-only",
      "output-unassigned", "unassigned",     "workspace-too-small", "too-small",
      "out-of-bounds",     "over-capacity",  "misaligned",          "wrong-arena",
      "not-contiguous",    "over-budget",    "unverified",          "unused-tensor",
      "idle-at-peak",      "missed-in-place"};
  return kNames[static_cast<std::size_t>(rule)];
}

std::optional<Rule> FindRule(std::string_view name) {
  for (std::size_t i = 0; i < kRuleCount; ++i) {
    if (RuleName(static_cast<Rule>(i)) == name) return static_cast<Rule>(i);
  }
  return std::nullopt;
}

std::string_view SeverityName(Rule rule) { return IsError(rule) ? "error" : "warning"; }

std::uint64_t Report::Count(Rule rule) const {
  return SumCounts(counts, [rule](Rule other) { return other == rule; });
}

std::uint64_t Report::ErrorCount() const { return SumCounts(counts, IsError); }

std::uint64_t Report::WarningCount() const {
  return SumCounts(counts, [](Rule rule) { return !IsError(rule); });
}

}  // namespace memreuse
