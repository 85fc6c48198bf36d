// Every rule: its name, its reference entry and its check.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "checker/model/rule.h"

namespace memreuse {

struct CheckContext;
class Findings;

enum class Stage : std::uint8_t {
  kSource,  // First: it repeats what the input itself says.
  kPlan,
  kIfSafe,  // Last, and only on a plan that has no errors and can be changed.
};

struct RuleDefinition {
  Rule rule;
  std::string_view summary;      // One line.
  std::string_view explanation;  // When it is broken, and why that matters.
  std::string_view example;      // A document that breaks this rule alone.
  std::string_view budget;       // The --budget that the example needs, if any.
  // Null if the check of another rule in its file finds this one too.
  void (*check)(const CheckContext& context, Findings& findings) = nullptr;
  Stage stage = Stage::kPlan;
};

// In the order that findings are listed: errors, then warnings.
std::span<const RuleDefinition> Rules();

// Its position in Rules().
std::size_t RuleIndex(Rule rule);

}  // namespace memreuse
