// A way in which a plan can be wrong or wasteful. rules/rule_table.h has them all, with their
// checks.
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace memreuse {

enum class Severity : std::uint8_t { kError, kWarning };

struct Rule {
  std::string_view name;  // "overlap"
  Severity severity = Severity::kError;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison.
  auto operator<=>(const Rule&) const = default;

  // Those that importers, repairs or reports name. Any other rule needs no entry here.
  static const Rule kOverlap, kZeroDirtied, kRace, kUnsynchronized, kEventReused, kUndefinedRead,
      kAliasAddress, kAliasBounds, kRefReadOnly, kOutputUnassigned, kUnassigned, kWorkspaceTooSmall,
      kTooSmall, kOutOfBounds, kOverCapacity, kMisaligned, kWrongArena, kNotContiguous, kOverBudget,
      kUnverified, kUnusedTensor, kIdleAtPeak, kMissedInPlace;
};

inline constexpr Rule Rule::kOverlap = {"overlap"};
inline constexpr Rule Rule::kZeroDirtied = {"zero-dirtied"};
inline constexpr Rule Rule::kRace = {"race"};
inline constexpr Rule Rule::kUnsynchronized = {"unsynchronized"};
inline constexpr Rule Rule::kEventReused = {"event-reused"};
inline constexpr Rule Rule::kUndefinedRead = {"undefined-read"};
inline constexpr Rule Rule::kAliasAddress = {"alias-address"};
inline constexpr Rule Rule::kAliasBounds = {"alias-bounds"};
inline constexpr Rule Rule::kRefReadOnly = {"ref-read-only"};
inline constexpr Rule Rule::kOutputUnassigned = {"output-unassigned"};
inline constexpr Rule Rule::kUnassigned = {"unassigned"};
inline constexpr Rule Rule::kWorkspaceTooSmall = {"workspace-too-small"};
inline constexpr Rule Rule::kTooSmall = {"too-small"};
inline constexpr Rule Rule::kOutOfBounds = {"out-of-bounds"};
inline constexpr Rule Rule::kOverCapacity = {"over-capacity"};
inline constexpr Rule Rule::kMisaligned = {"misaligned"};
inline constexpr Rule Rule::kWrongArena = {"wrong-arena"};
inline constexpr Rule Rule::kNotContiguous = {"not-contiguous"};
inline constexpr Rule Rule::kOverBudget = {"over-budget"};
inline constexpr Rule Rule::kUnverified = {"unverified", Severity::kWarning};
inline constexpr Rule Rule::kUnusedTensor = {"unused-tensor", Severity::kWarning};
inline constexpr Rule Rule::kIdleAtPeak = {"idle-at-peak", Severity::kWarning};
inline constexpr Rule Rule::kMissedInPlace = {"missed-in-place", Severity::kWarning};

constexpr bool IsError(Rule rule) { return rule.severity == Severity::kError; }
constexpr std::string_view RuleName(Rule rule) { return rule.name; }
constexpr std::string_view SeverityName(Rule rule) { return IsError(rule) ? "error" : "warning"; }

}  // namespace memreuse
