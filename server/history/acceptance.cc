#include "server/history/acceptance.h"

namespace memreuse::history {

bool Amount::Includes(const Amount& other) const {
  const bool named = !arena_name.empty() && !other.arena_name.empty();
  return (named ? arena_name == other.arena_name : arena == other.arena) && other.size <= size &&
         (!other.budget || (budget && *budget <= *other.budget));
}

std::optional<Amount> AmountOf(const Regression& regression) {
  if (!regression.baseline_size) return std::nullopt;
  Amount amount{.arena = regression.arena,
                .arena_name = regression.arena_name,
                .baseline_size = *regression.baseline_size,
                .size = regression.size};
  if (regression.kind == RegressionKind::kOverBudget) amount.budget = regression.allowed;
  return amount;
}

std::optional<Timestamp> Acceptance::WithdrawnAt(RunId other_run,
                                                 const std::string& other_commit) const {
  for (const Exemption& exemption : exemptions) {
    if (SameCommit(exemption.run, exemption.commit, other_run, other_commit)) return exemption.time;
  }
  return withdrawn;
}

const Acceptance* LatestInForce(const std::vector<Acceptance>& acceptances) {
  const Acceptance* latest = nullptr;
  for (const Acceptance& acceptance : acceptances) {
    if (!acceptance.withdrawn) latest = &acceptance;
  }
  return latest;
}

}  // namespace memreuse::history
