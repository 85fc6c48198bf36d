// Collects findings. Every one is counted, but only those that may be shown are worked out.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "checker/model/report.h"
#include "checker/rules/check_context.h"
#include "checker/rules/rule_table.h"

namespace memreuse {

class Findings {
 public:
  explicit Findings(std::size_t max_shown) : max_shown_(max_shown) {}

  // `explain()` returns the Finding.
  template <typename Explain>
  void Add(Rule rule, Explain explain) {
    Tally& tally = tallies_[RuleIndex(rule)];
    if (tally.count++ >= max_shown_) return;
    tally.shown.push_back(explain());
    tally.shown.back().rule = rule;
  }

  // The search for this rule's findings was not complete.
  void MarkAtLeast(Rule rule) { tallies_[RuleIndex(rule)].at_least = true; }

  // What a pass rests on, as a sentence.
  void Assume(std::string assumption) { assumptions_.push_back(std::move(assumption)); }

  // Counts the steps of a search whose length the size of the document does not tell.
  void Spend(std::uint64_t steps) { steps_ += steps; }
  std::uint64_t steps() const { return steps_; }

  std::uint64_t Count(Rule rule) const { return tallies_[RuleIndex(rule)].count; }
  bool HasErrors() const;

  // Fills in the counts and the findings. If not all fit, each broken error rule still gets one.
  void MoveInto(const Analysis& analysis, Report& report);

 private:
  struct Tally {
    std::uint64_t count = 0;
    bool at_least = false;
    std::vector<Finding> shown;
  };

  std::size_t max_shown_;
  std::vector<Tally> tallies_{Rules().size()};  // As Rules().
  std::vector<std::string> assumptions_;
  std::uint64_t steps_ = 0;
};

}  // namespace memreuse
