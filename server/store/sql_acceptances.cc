// SqlRepository's acceptances.
#include <algorithm>
#include <utility>

#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

// Moves to the next row, and reads `acceptance_columns` and when it was withdrawn.
bool NextAcceptance(Rows& rows, history::Acceptance& one) {
  history::Amount amount;
  bool has_amount = false;
  const bool found =
      rows.Next(one.id, one.series, one.run, one.commit, one.branch, one.approval.time,
                one.approval.note, one.approval.by, one.expires, has_amount, amount.arena,
                amount.arena_name, amount.baseline_size, amount.size, amount.budget, one.withdrawn);
  one.amount = has_amount ? std::optional(amount) : std::nullopt;
  return found;
}

std::vector<history::Acceptance> ReadAcceptances(Rows rows) {
  std::vector<history::Acceptance> acceptances;
  for (history::Acceptance one; NextAcceptance(rows, one);) acceptances.push_back(one);
  return acceptances;
}

}  // namespace

std::vector<history::Acceptance> SqlRepository::AcceptancesCovering(
    const StoredRegression& stored) {
  return ReadAcceptances(sql_.Query("acceptances_covering", stored.run, stored.position));
}

std::vector<history::Acceptance> SqlRepository::AcceptancesOf(SeriesId series) {
  std::vector<Acceptance> acceptances =
      ReadAcceptances(sql_.Query("acceptances_of_series", series));
  if (acceptances.empty()) return acceptances;
  std::vector<AcceptanceId> ids(acceptances.size());
  std::ranges::transform(acceptances, ids.begin(), &Acceptance::id);
  Rows rows = sql_.Query("exemptions", Ids{ids});
  history::Exemption one;
  for (AcceptanceId id = 0; rows.Next(id, one.run, one.commit, one.time);) {
    std::ranges::lower_bound(acceptances, id, {}, &Acceptance::id)->exemptions.push_back(one);
  }
  return acceptances;
}

void SqlRepository::KeepAcceptancesBearingOn(std::span<const RunId> runs) {
  for (const RunId run : runs) bearing_[run].clear();
  Rows rows = sql_.Query("acceptances_bearing_on", Ids{runs});
  for (Acceptance one; NextAcceptance(rows, one);) {
    RunId run = 0;
    rows.Read(run);
    std::vector<Acceptance>& kept = bearing_[run];
    const auto place = std::ranges::lower_bound(kept, one.id, {}, &Acceptance::id);
    // One that covers several of the run's regressions was withdrawn for all at once.
    if (place == kept.end() || place->id != one.id) kept.insert(place, one);
  }
}

std::vector<history::Acceptance> SqlRepository::AcceptancesBearingOn(RunId run) {
  if (!bearing_.contains(run)) KeepAcceptancesBearingOn({&run, 1});
  return std::move(bearing_.extract(run).mapped());
}

void SqlRepository::AddAcceptance(const Acceptance& acceptance) {
  const history::Amount& amount = acceptance.amount.value();
  const history::Approval& approval = acceptance.approval;
  sql_.Run("add_acceptance", acceptance.series, acceptance.run, acceptance.commit,
           acceptance.branch, approval.time, approval.note, approval.by, amount.arena,
           amount.arena_name, amount.baseline_size, amount.size, amount.budget);
}

void SqlRepository::SetWithdrawn(AcceptanceId acceptance, Timestamp time) {
  sql_.Run("set_withdrawn", time, acceptance);
}

void SqlRepository::AddExemption(AcceptanceId acceptance, const history::Exemption& exemption) {
  sql_.Run("add_exemption", acceptance, exemption.run, exemption.commit, exemption.time);
}

void SqlRepository::SetExpiry(AcceptanceId acceptance, Timestamp corrected_time) {
  sql_.Run("set_expiry", corrected_time, acceptance);
}

void SqlRepository::SetCoverage(const StoredRegression& stored,
                                const std::vector<history::Cover>& covers) {
  sql_.Run("drop_coverage", stored.run, stored.position);
  bool accepted = false;
  for (const history::Cover& cover : covers) {
    sql_.Run("add_coverage", stored.run, stored.position, cover.acceptance, cover.withdrawn);
    accepted |= !cover.withdrawn;
  }
  if (accepted != stored.accepted) SetState(stored, "set_accepted", accepted ? 1 : 0);
}

}  // namespace memreuse::store
