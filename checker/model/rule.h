// The ways in which a plan can be wrong or wasteful. docs/rules.md explains each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace memreuse {

// In the order that findings are listed: errors, then warnings.
enum class Rule : std::uint8_t {
  kOverlap,
  kRace,
  kUnsynchronized,
  kEventReused,
  kUndefinedRead,
  kAliasAddress,
  kAliasBounds,
  kRefReadOnly,
  kOutputUnassigned,
  kUnassigned,
  kWorkspaceTooSmall,
  kTooSmall,
  kOutOfBounds,
  kOverCapacity,
  kMisaligned,
  kWrongArena,
  kNotContiguous,
  kOverBudget,
  kUnverified,
  kUnusedTensor,
  kIdleAtPeak,
  kMissedInPlace,
};
inline constexpr std::size_t kRuleCount = static_cast<std::size_t>(Rule::kMissedInPlace) + 1;

inline bool IsError(Rule rule) { return rule < Rule::kUnverified; }
std::string_view RuleName(Rule rule);      // "overlap"
std::string_view SeverityName(Rule rule);  // "error" or "warning"
std::optional<Rule> FindRule(std::string_view name);

}  // namespace memreuse
