#include "server/history/comparison.h"

#include <algorithm>
#include <array>
#include <set>

namespace memreuse::history {
namespace {

std::int64_t SignedDifference(Bytes now, Bytes before) {
  return static_cast<std::int64_t>(now) - static_cast<std::int64_t>(before);
}

// One arena of a run, and its size in the runs that it is compared with: 0 where they lack it.
struct ArenaHistory {
  const ArenaSize& now;
  Bytes baseline_size = 0;
  Bytes pinned_size = 0;
};

Regression Increase(RegressionKind kind, const ArenaSize& arena, const std::optional<Run>& from,
                    Bytes before, Bytes allowed) {
  Regression regression{.kind = kind,
                        .arena = arena.id,
                        .arena_name = arena.name,
                        .size = arena.size,
                        .allowed = allowed};
  if (from) {
    regression.against = from->id;
    regression.delta_bytes = SignedDifference(arena.size, before);
  }
  return regression;
}

std::optional<Regression> FindGrowth(const ArenaHistory& arena, const ReferenceRuns& references,
                                     const Limits& limits) {
  if (!references.baseline) return std::nullopt;
  const auto from = [&](const std::optional<Run>& run, Bytes before) {
    return Increase(RegressionKind::kGrew, arena.now, run, before,
                    before + limits.Tolerance(before));
  };
  Regression growth = from(references.baseline, arena.baseline_size);
  if (growth.size > growth.allowed) return growth;
  if (!references.pinned) return std::nullopt;
  growth = from(references.pinned, arena.pinned_size);
  growth.against_pinned = true;
  const bool first_past_the_pin =
      growth.size > growth.allowed && arena.baseline_size <= growth.allowed;
  return first_past_the_pin ? std::optional(growth) : std::nullopt;
}

std::vector<Regression> RegressionsOfSize(const ArenaHistory& arena,
                                          const ReferenceRuns& references, const Limits& limits) {
  std::vector<Regression> found;
  if (const auto growth = FindGrowth(arena, references, limits)) found.push_back(*growth);
  // No tolerance covers growth above a budget, but a run that adds nothing is not to blame.
  const std::optional<Bytes> budget = limits.BudgetOf(arena.now.key());
  if (budget && arena.now.size > std::max(*budget, arena.baseline_size)) {
    found.push_back(Increase(RegressionKind::kOverBudget, arena.now, references.baseline,
                             arena.baseline_size, *budget));
  }
  const std::optional<Run>& previous = references.previous;
  for (Regression& regression : found) {
    regression.baseline_size = arena.baseline_size;
    regression.failing_between =
        references.baseline && previous && !previous->passed &&
        (previous->commit.empty() || previous->commit != references.baseline->commit);
  }
  return found;
}

bool ExceedsOwnBudget(const ArenaSize* arena) {
  return arena != nullptr && arena->budget && arena->size > *arena->budget;
}

Comparison CompareFailure(const Run& run, const std::optional<Run>& previous) {
  Comparison comparison{.status = Status::kFailed};
  if (!previous || previous->passed) {
    comparison.regressions.push_back(
        {.kind = RegressionKind::kBroke,
         .against = previous ? std::optional(previous->id) : std::nullopt});
  }
  const Run none;
  const ArenaPairs before(run, previous ? *previous : none);
  for (const ArenaSize& arena : run.arenas) {
    if (!ExceedsOwnBudget(&arena) || ExceedsOwnBudget(before.PartnerOf(arena))) continue;
    comparison.regressions.push_back(Increase(RegressionKind::kOverBudget, arena, previous,
                                              before.PartnerSize(arena), *arena.budget));
  }
  return comparison;
}

// `before` is null if the arena is new.
ArenaChange ChangeOf(const ArenaSize& now, const ArenaSize* before, const Limits& limits) {
  ArenaChange change{.id = now.id,
                     .name = now.name,
                     .size = now.size,
                     .budget = now.budget ? now.budget : limits.BudgetOf(now.key())};
  if (before != nullptr) {
    change.baseline_id = before->id;
    change.baseline_size = before->size;
  }
  change.tolerance_bytes = limits.Tolerance(change.baseline_size);
  change.delta_bytes = SignedDifference(now.size, change.baseline_size);
  change.delta_lower_bound =
      SignedDifference(now.lower_bound, before != nullptr ? before->lower_bound : 0);
  if (now.size + change.tolerance_bytes < change.baseline_size) change.status = Status::kImproved;
  return change;
}

void AddGoneArenas(const Run& baseline, const std::optional<Run>& pinned, const Limits& limits,
                   std::vector<ArenaChange>& changes) {
  std::set<std::optional<std::string>> kept;
  for (const ArenaChange& change : changes) kept.insert(change.baseline_id);
  if (kept.size() - kept.count(std::nullopt) == baseline.arenas.size()) return;
  const ArenaPairs in_pinned(baseline, pinned ? *pinned : baseline);
  for (const ArenaSize& arena : baseline.arenas) {
    if (kept.contains(arena.id)) continue;
    ArenaChange& change =
        changes.emplace_back(ChangeOf({.id = arena.id, .name = arena.name}, &arena, limits));
    if (pinned) change.pinned_delta_bytes = SignedDifference(0, in_pinned.PartnerSize(arena));
  }
}

Comparison CompareSizes(const Run& run, const ReferenceRuns& references, const Limits& limits) {
  const Run none;
  const ArenaPairs baseline(run, references.baseline ? *references.baseline : none);
  const ArenaPairs pinned(run, references.pinned ? *references.pinned : none);
  Comparison comparison;
  for (const ArenaSize& arena : run.arenas) {
    const ArenaHistory sizes{arena, baseline.PartnerSize(arena), pinned.PartnerSize(arena)};
    const std::vector<Regression> found = RegressionsOfSize(sizes, references, limits);
    comparison.regressions.insert(comparison.regressions.end(), found.begin(), found.end());
    if (!references.baseline) continue;
    ArenaChange& change =
        comparison.arenas.emplace_back(ChangeOf(arena, baseline.PartnerOf(arena), limits));
    if (references.pinned) {
      change.pinned_delta_bytes = SignedDifference(arena.size, sizes.pinned_size);
    }
    if (!found.empty()) change.status = Status::kRegressed;
  }
  if (references.baseline) {
    AddGoneArenas(*references.baseline, references.pinned, limits, comparison.arenas);
    const bool shrank =
        std::ranges::count(comparison.arenas, Status::kImproved, &ArenaChange::status) > 0;
    comparison.status = shrank ? Status::kImproved : Status::kUnchanged;
  }
  if (!comparison.regressions.empty()) comparison.status = Status::kRegressed;
  return comparison;
}

}  // namespace

Comparison Compare(const Run& run, const ReferenceRuns& references, const Limits& limits) {
  const Run& figures = references.Comparable(run);
  Comparison comparison = run.passed ? CompareSizes(figures, references, limits)
                                     : CompareFailure(run, references.previous);
  for (Regression& regression : comparison.regressions) regression.reader = figures.reader;
  return comparison;
}

std::string_view StatusName(Status status) {
  constexpr std::array kNames = {"failed", "no-baseline", "unchanged", "improved", "regressed"};
  return kNames[static_cast<std::size_t>(status)];
}

std::string_view ReasonName(Reason reason) {
  constexpr std::array kNames = {"base", "ancestor", "branch", "default-branch"};
  return kNames[static_cast<std::size_t>(reason)];
}

std::string_view RegressionKindName(RegressionKind kind) {
  constexpr std::array kNames = {"grew", "broke", "over-budget"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace memreuse::history
