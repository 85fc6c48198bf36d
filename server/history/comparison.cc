#include "server/history/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cassert>

#include "checker/support/text.h"

namespace memreuse::history {
namespace {

std::int64_t SignedDifference(Bytes now, Bytes before) {
  return static_cast<std::int64_t>(now) - static_cast<std::int64_t>(before);
}

Regression Growth(const ArenaSize& arena, const Run& from, const Limits& limits) {
  const Bytes before = from.SizeOf(arena.id);
  return {.arena = arena.id,
          .against = from.id,
          .size = arena.size,
          .delta_bytes = SignedDifference(arena.size, before),
          .allowed = before + limits.Tolerance(before)};
}

std::optional<Regression> FindGrowth(const ArenaSize& arena, const ReferenceRuns& references,
                                     const Limits& limits) {
  if (!references.baseline) return std::nullopt;
  Regression growth = Growth(arena, *references.baseline, limits);
  if (arena.size > growth.allowed) return growth;
  if (!references.pinned) return std::nullopt;
  growth = Growth(arena, *references.pinned, limits);
  growth.against_pinned = true;
  const bool first_past_the_pin =
      arena.size > growth.allowed && references.baseline->SizeOf(arena.id) <= growth.allowed;
  return first_past_the_pin ? std::optional(growth) : std::nullopt;
}

Regression OverBudget(const ArenaSize& arena, Bytes budget, const std::optional<Run>& before) {
  Regression regression{.kind = RegressionKind::kOverBudget,
                        .arena = arena.id,
                        .size = arena.size,
                        .allowed = budget};
  if (before) {
    regression.against = before->id;
    regression.delta_bytes = SignedDifference(arena.size, before->SizeOf(arena.id));
  }
  return regression;
}

bool PassesOwnBudget(const ArenaSize* arena) {
  return arena != nullptr && arena->budget && arena->size > *arena->budget;
}

std::vector<Regression> RegressionsOfFailure(const Run& run, const std::optional<Run>& previous) {
  std::vector<Regression> found;
  if (previous && previous->passed) {
    found.push_back({.kind = RegressionKind::kBroke, .against = previous->id});
  }
  for (const ArenaSize& arena : run.arenas) {
    if (PassesOwnBudget(&arena) && !(previous && PassesOwnBudget(previous->FindArena(arena.id)))) {
      found.push_back(OverBudget(arena, *arena.budget, previous));
    }
  }
  return found;
}

std::vector<Regression> RegressionsOfSize(const Run& run, const ReferenceRuns& references,
                                          const Limits& limits) {
  std::vector<Regression> found;
  for (const ArenaSize& arena : run.arenas) {
    if (const auto growth = FindGrowth(arena, references, limits)) found.push_back(*growth);
    // No tolerance covers growth above a budget, but a run that adds nothing is not to blame.
    const std::optional<Bytes> budget = limits.BudgetOf(arena.id);
    const bool grew = !references.baseline || arena.size > references.baseline->SizeOf(arena.id);
    if (budget && arena.size > *budget && grew) {
      found.push_back(OverBudget(arena, *budget, references.baseline));
    }
  }
  return found;
}

std::vector<ArenaChange> ArenaChanges(const Run& run, const ReferenceRuns& references,
                                      const Limits& limits) {
  assert(references.baseline);
  std::vector<ArenaChange> changes;
  const auto add = [&](const ArenaSize& now) {
    const ArenaSize* found = references.baseline->FindArena(now.id);
    const ArenaSize before = found != nullptr ? *found : ArenaSize();
    ArenaChange change{.id = now.id,
                       .size = now.size,
                       .baseline_size = before.size,
                       .delta_bytes = SignedDifference(now.size, before.size),
                       .delta_lower_bound = SignedDifference(now.lower_bound, before.lower_bound),
                       .budget = now.budget ? now.budget : limits.BudgetOf(now.id)};
    if (references.pinned) {
      change.pinned_delta_bytes = SignedDifference(now.size, references.pinned->SizeOf(now.id));
    }
    changes.push_back(std::move(change));
  };
  for (const ArenaSize& arena : run.arenas) add(arena);
  for (const ArenaSize& arena : references.baseline->arenas) {
    if (run.FindArena(arena.id) == nullptr) add({.id = arena.id});
  }
  return changes;
}

std::string ExplainNoBaseline(const Run& run) {
  if (run.links.reason == Reason::kBase) {
    return fmt::format("No baseline: the base {} has no passing run of this series.",
                       Quote(run.base));
  }
  if (run.links.reason == Reason::kAncestor) {
    return "No baseline: no known ancestor of this commit has a passing run of this series.";
  }
  return fmt::format(
      "No baseline: no ancestors were sent, and no earlier commit on {}{} has a passing run of "
      "this series.",
      Quote(run.branch), run.links.reason == Reason::kBranch ? "" : " or the default branch");
}

}  // namespace

bool Regression::ResolvedBy(const Run& later) const {
  return later.passed && (kind == RegressionKind::kBroke || later.SizeOf(arena) <= allowed);
}

Comparison Compare(const Run& run, const ReferenceRuns& references, const Limits& limits) {
  if (!run.passed) {
    return {.status = Status::kFailed,
            .regressions = RegressionsOfFailure(run, references.previous)};
  }
  Comparison comparison{.regressions = RegressionsOfSize(run, references, limits)};
  if (references.baseline) {
    comparison.status = Status::kUnchanged;
    comparison.arenas = ArenaChanges(run, references, limits);
  }
  for (const ArenaChange& arena : comparison.arenas) {
    if (arena.size + limits.Tolerance(arena.baseline_size) < arena.baseline_size) {
      comparison.status = Status::kImproved;
    }
  }
  if (!comparison.regressions.empty()) comparison.status = Status::kRegressed;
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

std::string Describe(const Regression& regression) {
  if (regression.kind == RegressionKind::kBroke) {
    return "the plan fails, and the nearest earlier run passed";
  }
  const std::string arena = "arena " + Quote(regression.arena);
  if (regression.kind == RegressionKind::kOverBudget) {
    return fmt::format("{} is {} over its budget of {}", arena,
                       FormatCount(regression.size - regression.allowed, "byte"),
                       FormatNumber(regression.allowed));
  }
  const Bytes delta = regression.delta_bytes.value_or(0);
  const Bytes before = regression.size - delta;
  if (before == 0)
    return fmt::format("{} grew from nothing to {}", arena, FormatCount(delta, "byte"));
  return fmt::format(
      "{} {} by {} ({:.2f}%){}, to {}", arena, regression.against_pinned ? "crept up" : "grew",
      FormatCount(delta, "byte"), 100.0 * static_cast<double>(delta) / static_cast<double>(before),
      regression.against_pinned ? " since the pinned commit" : "", FormatNumber(regression.size));
}

std::string ExplainBaseline(const Run& run, const std::optional<Run>& baseline) {
  if (!baseline) return ExplainNoBaseline(run);
  std::string text = fmt::format("The baseline is run {}", baseline->id);
  if (!baseline->commit.empty()) text += " at " + Quote(baseline->commit);
  if (run.links.commits_back)
    text += ", " + FormatCount(*run.links.commits_back, "commit") + " back";
  if (run.links.reason == Reason::kBase) return text + ": the base that was asked for.";
  if (run.links.reason == Reason::kAncestor) {
    return text + ": the nearest ancestor with a passing run.";
  }
  return fmt::format("{}: the latest earlier passing run on {}{}, since no ancestors were sent.",
                     text, run.links.reason == Reason::kBranch ? "" : "the default branch ",
                     Quote(baseline->branch));
}

std::string ExplainUnusedLimits(const Run& run, const ReferenceRuns& references,
                                const Limits& limits) {
  std::string text;
  if (run.passed && limits.pinned_commit && *limits.pinned_commit != run.commit &&
      !references.pinned) {
    text += fmt::format(" The pinned commit {} has no earlier passing run of this series.",
                        Quote(*limits.pinned_commit));
  }
  for (const auto& [arena, size] : limits.budgets) {
    if (arena == Limits::kEveryArena || std::ranges::count(run.arenas, arena, &ArenaSize::id) > 0)
      continue;
    text +=
        fmt::format(" The budget for {} binds nothing: the plan has no such arena.", Quote(arena));
  }
  return text;
}

}  // namespace memreuse::history
