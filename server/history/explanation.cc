#include "server/history/explanation.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/support/text.h"

namespace memreuse::history {
namespace {

std::string ArenaPhrase(const std::string& id, const std::string& name) {
  return "arena " + Quote(name.empty() ? id : name);
}

std::string DescribeSize(const Regression& regression) {
  const std::string arena = ArenaPhrase(regression.arena, regression.arena_name);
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

std::string ExplainNoBaseline(const Run& run) {
  if (run.links.baseline) {
    return fmt::format(
        "No baseline: run {} would be it, but another version of memreuse read one of the two, "
        "and this one cannot read that input.",
        *run.links.baseline);
  }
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
    const auto called = [&typed = arena](const ArenaSize& own) {
      return own.key().IsCalled(typed);
    };
    if (arena == Limits::kEveryArena || std::ranges::any_of(run.arenas, called)) continue;
    text +=
        fmt::format(" The budget for {} binds nothing: the plan has no such arena.", Quote(arena));
  }
  return text;
}

std::string ExplainReaders(const Judgement& judgement) {
  const ReferenceRuns& references = judgement.references;
  if (references.reread) {
    return " An older memreuse read this run, so its input was read again for the comparison.";
  }
  return references.baseline_reread
             ? " An older memreuse read that run, so its input was read again for the comparison."
             : "";
}

std::string ExplainOverrun(const Overrun& overrun, RunId run) {
  const std::string arena = ArenaPhrase(overrun.arena, overrun.arena_name);
  if (overrun.unblamed) {
    return fmt::format(
        " The gate fails: as this version of memreuse counts it, {} is over its budget, and that "
        "is not accepted.",
        arena);
  }
  if (overrun.since == run) return "";
  return fmt::format(
      " The gate fails: {} has been over its budget since run {}, which is not accepted.", arena,
      overrun.since);
}

}  // namespace

std::string Describe(const Regression& regression) {
  if (regression.kind == RegressionKind::kBroke) {
    return regression.against ? "the plan fails, and the nearest earlier run passed"
                              : "the plan fails, and there is no earlier run";
  }
  return DescribeSize(regression) +
         (regression.failing_between
              ? "; failing commits lie between the baseline and this one, and may be the cause"
              : "");
}

std::string Explain(const Judgement& judgement) {
  const Run& run = judgement.run;
  std::string text =
      ExplainBaseline(run, judgement.references.baseline) + ExplainReaders(judgement);
  if (std::ranges::any_of(judgement.comparison.regressions, &Regression::failing_between)) {
    text += " Failing commits lie between it and this one, and the growth may be theirs.";
  }
  text += ExplainUnusedLimits(run, judgement.references, judgement.limits);
  if (!judgement.overruns.empty()) text += ExplainOverrun(judgement.overruns.front(), run.id);
  return text;
}

std::string WhyNotAcceptable(const Judgement& judgement, const std::optional<std::string>& arena) {
  if (!judgement.run.passed) return "this run fails its check; only an increase can be accepted";
  if (arena) return "this run shows no increase of an arena " + Quote(*arena);
  if (judgement.overruns.empty()) return "this run did not regress, so there is nothing to accept";
  const Overrun& overrun = judgement.overruns.front();
  return fmt::format("this run did not regress; accept run {}, which took {} over its budget",
                     overrun.since, ArenaPhrase(overrun.arena, overrun.arena_name));
}

}  // namespace memreuse::history
