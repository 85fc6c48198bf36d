// All that the history says of one run, and with that the gate's verdict.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/history/repository.h"

namespace memreuse::history {

// An arena is over a budget in the settings, and that is not accepted.
struct Overrun {
  std::string arena;
  std::string arena_name;
  RunId since = 0;  // The run that took it there.
  // Set if no run is to blame, because the arena only came to be counted differently.
  std::optional<Amount> unblamed;
};

struct Judgement {
  Run run;
  Limits limits;
  ReferenceRuns references;
  Comparison comparison;
  std::vector<Regression> unaccepted;   // Of the comparison's regressions.
  std::vector<Acceptance> acceptances;  // Every one that bears on it, oldest first.
  std::vector<Overrun> overruns;

  bool PassesGate() const { return run.passed && unaccepted.empty() && overruns.empty(); }
  // Whether accepting the run would change anything.
  bool IsAcceptable() const;
  // Whether the arena regressed, and all of that is accepted.
  bool IsAccepted(const ArenaChange& arena) const;
  // The latest acceptance in force, if nothing is left to accept. Otherwise null.
  const Acceptance* Accepted() const;
  // Whether any arena is over a budget in the settings, accepted or not.
  bool IsOverBudget() const;
};

Judgement Judge(RunRepository& repository, RunId id);

// What accepting the run would approve, one amount for each arena. `arena` is an id or a name.
std::vector<Amount> AmountsShown(const Judgement& judgement,
                                 const std::optional<std::string>& arena);

void Accept(RunRepository& repository, const Run& run, const std::vector<Amount>& amounts,
            const Approval& approval);

// Ends the acceptances that were given at the run's commit. Those that were given at another stop
// holding for this one.
void WithdrawAcceptances(RunRepository& repository, const Judgement& judgement, Timestamp time);

}  // namespace memreuse::history
