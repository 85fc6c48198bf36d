#include "checker/planners/fix/fix.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "checker/analysis/validate.h"
#include "checker/planners/fix/changes.h"
#include "checker/planners/fix/offline_fix.h"
#include "checker/planners/fix/repair.h"
#include "checker/planners/planner.h"
#include "checker/planners/search/search.h"
#include "checker/support/text.h"

namespace memreuse {
namespace fix {
namespace {

// What an attempt costs beside its search, in checks.
constexpr std::uint64_t kChecksPerAttempt = 6;

struct Candidate {
  Plan plan;
  FixResult result;  // Its changes.
  std::vector<Bytes> sizes;
  Bytes growth = 0;
  bool fits = true;  // The capacities and budgets.

  std::uint64_t Disturbance() const { return result.tensors_moved + result.syncs_added; }
};

// The graph as it would be if syncs left only the listed order.
void Serialize(Document& document) {
  for (Kernel& kernel : document.graph.kernels) kernel.stream = 0;
  document.graph.ordered_by = {};
  document.plan.workspace_slots.clear();
}

// Tries ever larger repairs until one needs no more memory, and picks among them.
class Fixer {
 public:
  Fixer(const Document& document, const FixOptions& options, const Report& report)
      : context_(document, options),
        options_(options),
        submitted_(context_.problem.document().plan) {
    submitted_.syncs = document.plan.syncs;
    const Layout layout(context_.problem.analysis(), submitted_);
    std::map<std::string_view, Bytes> budgets;
    for (const ArenaReport& checked : report.arenas) {
      if (checked.budget) budgets[checked.id] = *checked.budget;
    }
    for (ArenaId id = 0; id < submitted_.arenas.size(); ++id) {
      const Arena& arena = submitted_.arenas[id];
      Bytes ceiling = arena.capacity.value_or(kMaxNumber);
      if (const auto budget = budgets.find(arena.id); budget != budgets.end())
        ceiling = std::min(ceiling, budget->second);
      ceilings_.push_back(ceiling);
      sizes_.push_back(std::min(layout.ArenaSize(id), ceiling));
    }
  }

  bool NeedsSyncs() const { return context_.syncs.size() > context_.own_syncs; }

  // None if nothing was found that is safe and fits.
  std::optional<FixResult> Run() {
    TryLocally(sizes_);
    if (options_.moves && !Satisfied()) TryReplanning(false);
    if (options_.moves && options_.syncs && !context_.problem.sequential() && !Satisfied() &&
        (HasTime() || std::ranges::none_of(candidates_, &Candidate::fits)))
      TryReplanning(true);
    Candidate* chosen = Choose();
    if (chosen == nullptr) return std::nullopt;
    context_.trial.plan = std::move(chosen->plan);
    chosen->result.document = std::move(context_.trial);
    return std::move(chosen->result);
  }

  // After a Run() that found nothing: why, if it is for want of room.
  std::optional<FixResult> Misfit() const {
    if (!misfit_.reason.empty()) return misfit_;
    for (const Candidate& candidate : candidates_) {
      for (ArenaId arena = 0; arena < ceilings_.size(); ++arena) {
        if (candidate.sizes[arena] <= ceilings_[arena]) continue;
        return FixResult{.reason = fmt::format(
                             "The repair found needs {} in arena {}, which may have only {}.",
                             FormatCount(candidate.sizes[arena], "byte"),
                             Quote(submitted_.arenas[arena].id), FormatNumber(ceilings_[arena]))};
      }
    }
    return std::nullopt;
  }

 private:
  bool Satisfied() const {
    return (options_.cancel != nullptr && *options_.cancel) ||
           std::ranges::any_of(candidates_, [](const Candidate& c) { return c.growth == 0; });
  }

  // For an attempt that the repair can do without.
  bool HasTime() const { return context_.work_left >= kChecksPerAttempt * context_.check_work; }

  void Enter(std::optional<Plan> plan) {
    if (!plan) return;
    Candidate candidate{.plan = std::move(*plan)};
    DescribeChanges(context_.problem.analysis(), submitted_, candidate.plan, candidate.result);
    if (!options_.moves && candidate.result.tensors_moved > 0) return;
    const Layout layout(context_.problem.analysis(), candidate.plan);
    for (ArenaId arena = 0; arena < sizes_.size(); ++arena) {
      const Bytes size = candidate.sizes.emplace_back(layout.ArenaSize(arena));
      candidate.growth += size - std::min(size, sizes_[arena]);
      candidate.fits = candidate.fits && size <= ceilings_[arena];
    }
    candidates_.push_back(std::move(candidate));
  }

  void TryLocally(const std::vector<Bytes>& sizes) {
    RepairStrategy strategy{.sizes = {sizes.begin(), sizes.end()}};
    Enter(Repair(context_, strategy));
    if (!options_.moves || !options_.syncs || context_.problem.sequential() || !HasTime()) return;
    strategy.move_for_races = false;
    Enter(Repair(context_, strategy));
  }

  // The planner shows how little room will do, and gives a layout to start from.
  void TryReplanning(bool with_more_syncs) {
    const Problem& problem = context_.problem;
    Document document = problem.Apply(LowestOffsets());
    if (with_more_syncs) Serialize(document);
    for (ArenaId arena = 0; arena < ceilings_.size(); ++arena)
      document.plan.arenas[arena].capacity = ceilings_[arena];
    const std::uint64_t work =
        std::min(context_.work_left, search::WorkIn(options_.time_limit_seconds)) / 2;
    context_.Spend(work + kChecksPerAttempt * context_.check_work);
    const PlanResult planned = search::Search(
        document,
        {.time_limit_seconds = static_cast<double>(work) / static_cast<double>(search::WorkIn(1)),
         .reproducible = true,
         .cancel = options_.cancel},
        sizes_);
    misfit_ = {.reason = planned.reason, .tensors = planned.tensors};
    if (planned.status != PlanStatus::kPlanned || !planned.document) return;

    const Layout layout(problem.analysis(), planned.document->plan);
    std::vector<Bytes> sizes;
    for (ArenaId arena = 0; arena < sizes_.size(); ++arena)
      sizes.push_back(std::max(sizes_[arena], layout.HighestEnd(arena)));
    if (sizes != sizes_ && HasTime()) TryLocally(sizes);
    RepairStrategy strategy{.sizes = {sizes.begin(), sizes.end()}, .move_for_races = false};
    for (const Group& group : problem.groups()) {
      const std::optional<Address> address = layout.AddressOf(group.members.front().storage);
      std::optional<Height>& offset = strategy.offsets.emplace_back();
      if (address && !RepairedWithin(group.arena)) offset = static_cast<Height>(address->offset);
    }
    Enter(Repair(context_, strategy));
  }

  // They tell the planner each group's arena, which workspace slots may not once streams are gone.
  std::vector<Bytes> LowestOffsets() const {
    std::vector<Bytes> offsets;
    for (const Group& group : context_.problem.groups()) offsets.push_back(group.phase);
    return offsets;
  }

  bool RepairedWithin(ArenaId arena) const {
    return !candidates_.empty() && candidates_.front().sizes[arena] <= sizes_[arena];
  }

  // Not growing comes first. Where an arena must grow, it grows least among the repairs that are
  // not far larger than the smallest.
  Candidate* Choose() {
    std::uint64_t fewest = UINT64_MAX / 4;
    for (const Candidate& candidate : candidates_) {
      if (candidate.fits) fewest = std::min(fewest, candidate.Disturbance());
    }
    const auto rank = [&](const Candidate& c) {
      return std::tuple(!c.fits, c.growth > 0, c.Disturbance() > 2 * fewest + 4, c.growth,
                        c.Disturbance(), c.result.syncs_added);
    };
    const auto best = std::ranges::min_element(candidates_, {}, rank);
    return best != candidates_.end() && best->fits ? &*best : nullptr;
  }

  RepairContext context_;
  const FixOptions& options_;
  Plan submitted_;
  std::vector<Bytes> ceilings_;  // By arena: its capacity or budget.
  std::vector<Bytes> sizes_;     // By arena: what it has now, within that.
  std::vector<Candidate> candidates_;
  FixResult misfit_;
};

// What stays wrong when no tensors share bytes is the graph's doing.
std::optional<FixResult> FindGraphFault(const Document& document) {
  PlanResult apart = RunPlanner(*FindPlanner("bump"), document);
  if (apart.status != PlanStatus::kGraphFault) return std::nullopt;
  return FixResult{.status = FixStatus::kGraphFault,
                   .reason = std::move(apart.reason),
                   .tensors = std::move(apart.tensors)};
}

// Names the first finding that the means allowed cannot mend.
FixResult BlameMeans(const Report& report, const FixOptions& options, bool needs_syncs) {
  const auto beyond_means = [&](const Finding& finding) {
    const Rule rule = finding.rule;
    if (needs_syncs)
      return rule == Rule::kUnsynchronized || rule == Rule::kEventReused || rule == Rule::kRace;
    return rule == Rule::kOverlap || rule == Rule::kZeroDirtied || rule == Rule::kAliasAddress ||
           rule == Rule::kMisaligned || rule == Rule::kWrongArena || rule == Rule::kNotContiguous ||
           (rule == Rule::kRace && !options.syncs);
  };
  FixResult result{.reason = needs_syncs ? "The plan cannot be repaired without adding syncs."
                             : options.moves
                                 ? "No repair was found."
                                 : "The plan cannot be repaired without moving tensors."};
  const auto finding = std::ranges::find_if(report.findings, beyond_means);
  if (finding == report.findings.end()) return result;
  result.reason += fmt::format("\n{}: {}", RuleName(finding->rule), finding->message.text());
  result.tensors = finding->tensors;
  return result;
}

FixResult Mend(const Document& document, const FixOptions& options, const Report& report) {
  if (report.Count(Rule::kUndefinedRead) + report.Count(Rule::kAliasBounds) +
          report.Count(Rule::kRefReadOnly) >
      0) {
    if (std::optional<FixResult> fault = FindGraphFault(document)) return std::move(*fault);
  }
  Fixer fixer(document, options, report);
  const bool lacks_syncs = fixer.NeedsSyncs() && !options.syncs;
  std::optional<FixResult> result = lacks_syncs ? std::nullopt : fixer.Run();
  if (options.cancel != nullptr && *options.cancel) {
    return {.status = FixStatus::kCancelled, .reason = "The repair was stopped."};
  }
  if (result && result->document) {
    if (document.plan.runtime) ForgetRuntime(*result->document);
    result->report = Check(*result->document, {.budgets = options.budgets});
    if (result->report.passed) return std::move(*result);
  }
  if (std::optional<FixResult> fault = FindGraphFault(document)) return std::move(*fault);
  FixResult failure = fixer.Misfit().value_or(BlameMeans(report, options, lacks_syncs));
  failure.status = FixStatus::kNotFixed;
  return failure;
}

}  // namespace
}  // namespace fix

std::string_view FixStatusName(FixStatus status) {
  static constexpr std::array<std::string_view, 5> kFixStatusNames = {
      "already-safe", "fixed", "graph-fault", "not-fixed", "cancelled"};
  return kFixStatusNames[static_cast<std::size_t>(status)];
}

FixResult Fix(const Document& document, const FixOptions& options) {
  Report report = Check(document, {.budgets = options.budgets});
  if (report.passed)
    return {.status = FixStatus::kAlreadySafe, .document = document, .report = std::move(report)};
  RequireMovable(document.graph);
  FixResult result;
  try {
    result = (document.runtime_model ? fix::FixOffline : fix::Mend)(document, options, report);
  } catch (const GraphFault& fault) {
    result = {.status = FixStatus::kGraphFault, .reason = fault.what(), .tensors = fault.tensors()};
  }
  if (result.status == FixStatus::kGraphFault && !document.runtime_model) {
    result.reason = "The fault is in the graph, so no plan can mend it.\n" + result.reason;
  }
  if (!result.document) result.report = std::move(report);
  return result;
}

}  // namespace memreuse
