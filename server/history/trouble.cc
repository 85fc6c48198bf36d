#include "server/history/trouble.h"

#include <algorithm>

#include "checker/model/rule.h"

namespace memreuse::history {

Trouble TroubleOf(const Judgement& newest, const std::vector<std::string>& rules,
                  std::uint64_t open, std::uint64_t open_growths) {
  Trouble trouble{
      .failed = !newest.run.passed,
      .over_budget = newest.IsOverBudget() || std::ranges::count(rules, Rule::kOverBudget.name) > 0,
      .regressed = open_growths > 0 || std::ranges::count(newest.unaccepted, RegressionKind::kGrew,
                                                          &Regression::kind) > 0};
  if (open > 0 && !trouble.Any()) trouble.regressed = true;
  return trouble;
}

std::int64_t RankOf(const Judgement& newest, const Trouble& trouble, SeriesOrder order) {
  switch (order) {
    case SeriesOrder::kName:
      return 0;
    case SeriesOrder::kTime:
      return newest.run.corrected_time;
    case SeriesOrder::kTrouble:
      return (trouble.failed ? 4 : 0) + (trouble.over_budget ? 2 : 0) + (trouble.regressed ? 1 : 0);
    case SeriesOrder::kSize:
      break;
  }
  Bytes size = 0;
  for (const ArenaSize& arena : newest.run.arenas) {
    size = std::min<Bytes>(size + arena.size, INT64_MAX);
  }
  return static_cast<std::int64_t>(size);
}

}  // namespace memreuse::history
