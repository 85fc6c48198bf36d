// What is wrong with a series on a branch, and the orders of an overview.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/history/judgement.h"

namespace memreuse::history {

struct Trouble {
  bool failed = false;
  bool over_budget = false;
  bool regressed = false;

  bool Any() const { return failed || over_budget || regressed; }
};

// `rules` are those that fail the newest run. `open` counts the branch's open regressions, and
// `open_growths` those of the kind kGrew. There is trouble if the gate fails or any is open.
Trouble TroubleOf(const Judgement& newest, const std::vector<std::string>& rules,
                  std::uint64_t open, std::uint64_t open_growths);

enum class SeriesOrder : std::uint8_t { kName, kSize, kTrouble, kTime };

// A series of higher rank comes first, and names break ties.
std::int64_t RankOf(const Judgement& newest, const Trouble& trouble, SeriesOrder order);

}  // namespace memreuse::history
