// SqlRepository's acceptances.
#include <algorithm>

#include "server/store/sql_repository.h"

namespace memreuse::store {
namespace {

// `rest` gives the column `withdrawn`, and the rows of `acceptances`, which it calls `a`.
std::string SelectAcceptances(std::string_view rest) {
  return std::string(
             "SELECT id, series, a.run, commit_id, branch, time, note, accepted_by, expires, arena "
             "IS NOT NULL, arena, arena_name, baseline_size, size, budget, ")
      .append(rest);
}

constexpr std::string_view kGivenAtRun = "withdrawn FROM acceptances a WHERE run = $1";
// SQLite keeps the order of a CROSS JOIN.
constexpr std::string_view kGivenElsewhere =
    "min(c.withdrawn) FROM coverage c CROSS JOIN acceptances a WHERE id = acceptance AND c.run = "
    "$1 AND a.run <> $1 GROUP BY acceptance, id";

template <typename... Values>
std::vector<history::Acceptance> QueryAcceptances(Sql& sql, std::string_view rest,
                                                  const Values&... values) {
  Rows rows = sql.Query(SelectAcceptances(rest), values...);
  std::vector<history::Acceptance> acceptances;
  history::Acceptance one;
  history::Amount amount;
  bool has_amount = false;
  while (rows.Next(one.id, one.series, one.run, one.commit, one.branch, one.approval.time,
                   one.approval.note, one.approval.by, one.expires, has_amount, amount.arena,
                   amount.arena_name, amount.baseline_size, amount.size, amount.budget,
                   one.withdrawn)) {
    one.amount = has_amount ? std::optional(amount) : std::nullopt;
    acceptances.push_back(one);
  }
  return acceptances;
}

}  // namespace

std::vector<history::Acceptance> SqlRepository::AcceptancesCovering(
    const StoredRegression& stored) {
  return QueryAcceptances(sql_,
                          "c.withdrawn FROM coverage c CROSS JOIN acceptances a WHERE id = "
                          "acceptance AND c.run = $1 AND position = $2 ORDER BY acceptance",
                          stored.run, stored.position);
}

std::vector<history::Acceptance> SqlRepository::AcceptancesOf(SeriesId series) {
  std::vector<Acceptance> acceptances =
      QueryAcceptances(sql_, "withdrawn FROM acceptances a WHERE series = $1 ORDER BY id", series);
  for (Acceptance& acceptance : acceptances) {
    Rows rows =
        sql_.Query("SELECT run, commit_id, time FROM exemptions WHERE acceptance = $1 ORDER BY run",
                   acceptance.id);
    for (history::Exemption one; rows.Next(one.run, one.commit, one.time);) {
      acceptance.exemptions.push_back(one);
    }
  }
  return acceptances;
}

void SqlRepository::PrefetchAcceptancesBearingOn(RunId run) {
  static const std::array kQueries = {SelectAcceptances(kGivenAtRun),
                                      SelectAcceptances(kGivenElsewhere)};
  for (const std::string& query : kQueries) sql_.Prefetch(query, run);
}

std::vector<history::Acceptance> SqlRepository::AcceptancesBearingOn(RunId run) {
  std::vector<Acceptance> acceptances = QueryAcceptances(sql_, kGivenAtRun, run);
  const std::vector<Acceptance> others = QueryAcceptances(sql_, kGivenElsewhere, run);
  acceptances.insert(acceptances.end(), others.begin(), others.end());
  std::ranges::sort(acceptances, {}, &Acceptance::id);
  return acceptances;
}

void SqlRepository::AddAcceptance(const Acceptance& acceptance) {
  const history::Amount& amount = acceptance.amount.value();
  const history::Approval& approval = acceptance.approval;
  sql_.Run(
      "INSERT INTO acceptances (series, run, commit_id, branch, time, note, accepted_by, arena, "
      "arena_name, baseline_size, size, budget) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, "
      "$11, $12)",
      acceptance.series, acceptance.run, acceptance.commit, acceptance.branch, approval.time,
      approval.note, approval.by, amount.arena, amount.arena_name, amount.baseline_size,
      amount.size, amount.budget);
}

void SqlRepository::SetWithdrawn(AcceptanceId acceptance, Timestamp time) {
  sql_.Run("UPDATE acceptances SET withdrawn = $1 WHERE id = $2", time, acceptance);
}

void SqlRepository::AddExemption(AcceptanceId acceptance, const history::Exemption& exemption) {
  sql_.Run("INSERT INTO exemptions (acceptance, run, commit_id, time) VALUES ($1, $2, $3, $4)",
           acceptance, exemption.run, exemption.commit, exemption.time);
}

void SqlRepository::SetExpiry(AcceptanceId acceptance, Timestamp corrected_time) {
  sql_.Run("UPDATE acceptances SET expires = $1 WHERE id = $2", corrected_time, acceptance);
}

void SqlRepository::SetCoverage(const StoredRegression& stored,
                                const std::vector<history::Cover>& covers) {
  sql_.Run("DELETE FROM coverage WHERE run = $1 AND position = $2", stored.run, stored.position);
  bool accepted = false;
  for (const history::Cover& cover : covers) {
    sql_.Run("INSERT INTO coverage (run, position, acceptance, withdrawn) VALUES ($1, $2, $3, $4)",
             stored.run, stored.position, cover.acceptance, cover.withdrawn);
    accepted |= !cover.withdrawn;
  }
  if (accepted != stored.accepted) SetState(stored, "accepted", accepted ? 1 : 0);
}

}  // namespace memreuse::store
