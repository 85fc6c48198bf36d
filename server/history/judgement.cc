#include "server/history/judgement.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "server/history/baseline.h"
#include "server/history/coverage.h"
#include "server/history/lineage.h"

namespace memreuse::history {
namespace {

bool IsOver(const ArenaSize& arena, const Limits& limits) {
  return arena.size > limits.BudgetOf(arena.key()).value_or(arena.size);
}

// The run in the chain of baselines that took an arena over its budget.
struct Crossing {
  RunId run = 0;
  std::optional<bool> accepted;  // Absent if that run has no regression for it.
};

Crossing FindCrossing(RunRepository& repository, Run run, std::string arena, const Limits& limits) {
  for (std::int64_t step = 0; step < kMaxWalk; ++step) {
    for (const StoredRegression& stored : repository.RegressionsOf(run.id)) {
      const Regression& found = stored.regression;
      if (found.kind == RegressionKind::kOverBudget && found.arena == arena) {
        return {run.id, stored.accepted};
      }
    }
    if (!run.links.baseline) break;
    Run earlier = repository.LoadRun(repository.NearestNotable(*run.links.baseline));
    const ArenaSize* partner = ArenaPairs(run, earlier).PartnerOf(*run.FindArena(arena));
    if (partner == nullptr || !IsOver(*partner, limits)) break;
    arena = partner->id;
    run = std::move(earlier);
  }
  return {run.id};
}

// An overrun that no run is blamed for is accepted as growth by nothing. Adds those that do so.
bool AddAcceptancesOfSize(RunRepository& repository, const Amount& amount, Judgement& judgement) {
  bool accepted = false;
  for (Acceptance& acceptance : repository.AcceptancesOf(judgement.run.series)) {
    const std::optional<Amount>& approved = acceptance.amount;
    if (!approved || approved->baseline_size != approved->size || !approved->Includes(amount)) {
      continue;
    }
    acceptance.withdrawn = acceptance.WithdrawnAt(judgement.run.id, judgement.run.commit);
    accepted |= !acceptance.withdrawn;
    if (acceptance.run != judgement.run.id) judgement.acceptances.push_back(std::move(acceptance));
  }
  std::ranges::sort(judgement.acceptances, {}, &Acceptance::id);
  return accepted;
}

void FindOverruns(RunRepository& repository, Judgement& judgement) {
  const Run& run = judgement.run;
  const bool accepted_whole = std::ranges::any_of(
      judgement.acceptances, [](const Acceptance& one) { return !one.amount && !one.withdrawn; });
  if (!run.passed || accepted_whole) return;
  for (const ArenaSize& arena : run.arenas) {
    if (!IsOver(arena, judgement.limits)) continue;
    const Crossing crossing = FindCrossing(repository, run, arena.id, judgement.limits);
    Overrun overrun{.arena = arena.id, .arena_name = arena.name, .since = crossing.run};
    if (!crossing.accepted) {
      overrun.unblamed = {arena.id, arena.name, arena.size, arena.size,
                          judgement.limits.BudgetOf(arena.key())};
    }
    const bool accepted = overrun.unblamed
                              ? AddAcceptancesOfSize(repository, *overrun.unblamed, judgement)
                              : crossing.accepted == true;
    if (!accepted) judgement.overruns.push_back(std::move(overrun));
  }
}

std::vector<Regression> Unaccepted(RunRepository& repository, const Judgement& judgement) {
  std::vector<Regression> regressions = judgement.comparison.regressions;
  if (regressions.empty() || judgement.acceptances.empty()) return regressions;
  std::set<std::pair<RegressionKind, std::string>> accepted;
  for (const StoredRegression& stored : repository.RegressionsOf(judgement.run.id)) {
    if (stored.accepted) accepted.emplace(stored.regression.kind, stored.regression.arena);
  }
  std::erase_if(regressions, [&](const Regression& regression) {
    return accepted.contains({regression.kind, regression.arena});
  });
  return regressions;
}

}  // namespace

bool Judgement::IsAcceptable() const {
  const auto unblamed = [](const Overrun& overrun) { return overrun.unblamed.has_value(); };
  return run.passed && (!unaccepted.empty() || std::ranges::any_of(overruns, unblamed));
}

bool Judgement::IsAccepted(const ArenaChange& arena) const {
  return arena.status == Status::kRegressed &&
         std::ranges::count(unaccepted, arena.id, &Regression::arena) == 0;
}

const Acceptance* Judgement::Accepted() const {
  return IsAcceptable() ? nullptr : LatestInForce(acceptances);
}

bool Judgement::IsOverBudget() const {
  return std::ranges::any_of(run.arenas,
                             [&](const ArenaSize& arena) { return IsOver(arena, limits); });
}

Judgement Judge(RunRepository& repository, RunId id) {
  Judgement judgement{.run = repository.LoadRun(id)};
  const Run& run = judgement.run;
  judgement.limits = repository.LimitsOf(run.series);
  judgement.references = LoadReferenceRuns(repository, run, judgement.limits);
  judgement.comparison = Compare(run, judgement.references, judgement.limits);
  judgement.acceptances = repository.AcceptancesBearingOn(id);
  judgement.unaccepted = Unaccepted(repository, judgement);
  FindOverruns(repository, judgement);
  return judgement;
}

std::vector<Amount> AmountsShown(const Judgement& judgement,
                                 const std::optional<std::string>& arena) {
  // An arena's budget comes after its growth, and so is the amount that stays.
  std::map<std::string, Amount> by_arena;
  for (const Regression& regression : judgement.comparison.regressions) {
    if (const auto amount = AmountOf(regression)) by_arena[amount->arena] = *amount;
  }
  for (const Overrun& overrun : judgement.overruns) {
    if (overrun.unblamed) by_arena.emplace(overrun.arena, *overrun.unblamed);
  }
  std::vector<Amount> amounts;
  for (const auto& [id, amount] : by_arena) {
    if (!arena || ArenaKey{id, amount.arena_name}.IsCalled(*arena)) amounts.push_back(amount);
  }
  return amounts;
}

void Accept(RunRepository& repository, const Run& run, const std::vector<Amount>& amounts,
            const Approval& approval) {
  for (const Amount& amount : amounts) {
    repository.AddAcceptance({.series = run.series,
                              .run = run.id,
                              .commit = run.commit,
                              .branch = run.branch,
                              .approval = approval,
                              .amount = amount});
  }
  UpdateCoverage(repository, run.series);
}

void WithdrawAcceptances(RunRepository& repository, const Judgement& judgement, Timestamp time) {
  const Run& run = judgement.run;
  for (const Acceptance& acceptance : judgement.acceptances) {
    if (acceptance.withdrawn) continue;
    if (SameCommit(acceptance.run, acceptance.commit, run.id, run.commit)) {
      repository.SetWithdrawn(acceptance.id, time);
    } else {
      repository.AddExemption(acceptance.id, {run.id, run.commit, time});
    }
  }
  UpdateCoverage(repository, run.series);
}

}  // namespace memreuse::history
