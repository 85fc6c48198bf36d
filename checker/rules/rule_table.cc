#include "checker/rules/rule_table.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace memreuse {

RuleDefinition OverlapRule();
RuleDefinition ZeroDirtiedRule();
RuleDefinition RaceRule();
RuleDefinition UnsynchronizedRule();
RuleDefinition EventReusedRule();
RuleDefinition UndefinedReadRule();
RuleDefinition AliasAddressRule();
RuleDefinition AliasBoundsRule();
RuleDefinition RefReadOnlyRule();
RuleDefinition OutputUnassignedRule();
RuleDefinition UnassignedRule();
RuleDefinition WorkspaceTooSmallRule();
RuleDefinition TooSmallRule();
RuleDefinition OutOfBoundsRule();
RuleDefinition OverCapacityRule();
RuleDefinition MisalignedRule();
RuleDefinition WrongArenaRule();
RuleDefinition NotContiguousRule();
RuleDefinition OverBudgetRule();
RuleDefinition UnverifiedRule();
RuleDefinition UnusedTensorRule();
RuleDefinition IdleAtPeakRule();
RuleDefinition MissedInPlaceRule();

std::span<const RuleDefinition> Rules() {
  static const std::array rules = {
      OverlapRule(),      ZeroDirtiedRule(),      RaceRule(),          UnsynchronizedRule(),
      EventReusedRule(),  UndefinedReadRule(),    AliasAddressRule(),  AliasBoundsRule(),
      RefReadOnlyRule(),  OutputUnassignedRule(), UnassignedRule(),    WorkspaceTooSmallRule(),
      TooSmallRule(),     OutOfBoundsRule(),      OverCapacityRule(),  MisalignedRule(),
      WrongArenaRule(),   NotContiguousRule(),    OverBudgetRule(),    UnverifiedRule(),
      UnusedTensorRule(), IdleAtPeakRule(),       MissedInPlaceRule(),
  };
  return rules;
}

std::size_t RuleIndex(Rule rule) {
  const auto row = std::ranges::find(Rules(), rule, &RuleDefinition::rule);
  assert(row != Rules().end());
  return row - Rules().begin();
}

}  // namespace memreuse
