#include "checker/planners/fix/repair.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "checker/analysis/events.h"
#include "checker/planners/fix/placer.h"
#include "checker/rules/check.h"

namespace memreuse::fix {
namespace {

constexpr std::size_t kFindingsPerRound = 5000;
// So much work is always allowed: a plain repair must not depend on the time limit.
constexpr std::uint64_t kLeastChecks = 9;
constexpr std::uint64_t kLeastWork = 30'000'000;
// Rounds of MendAtOnce(), where a new layout is there to fall back on.
constexpr int kMaxLateRounds = 2;

bool IsPlacementRule(Rule rule) {
  return rule == Rule::kAliasAddress || rule == Rule::kOutputUnassigned ||
         rule == Rule::kUnassigned || rule == Rule::kOutOfBounds || rule == Rule::kMisaligned ||
         rule == Rule::kWrongArena || rule == Rule::kNotContiguous;
}

Sync WithoutEvent(const Sync& sync) {
  return {.from = sync.from, .to = sync.to, .next_trip = sync.next_trip};
}

// The groups that clash, each with those that it clashes with.
class Clashes {
 public:
  void Add(GroupId a, GroupId b) {
    if (a == b) return;
    partners_[a].insert(b);
    partners_[b].insert(a);
  }
  void Resolve(GroupId id) {
    for (const GroupId partner : std::exchange(partners_[id], {})) partners_[partner].erase(id);
  }
  bool Has(GroupId id) { return !partners_[id].empty(); }

  // Those that end most clashes by moving come first, then those that have moved, then the small.
  std::vector<GroupId> Ranked(const std::vector<MovableGroup>& movables) const {
    std::vector<GroupId> ids;
    for (const auto& [id, partners] : partners_) {
      if (!partners.empty()) ids.push_back(id);
    }
    std::ranges::sort(ids, {}, [&](GroupId id) {
      const MovableGroup& movable = movables[id];
      return std::tuple(movable.shape.members.size(), ~partners_.at(id).size(), movable.Unmoved(),
                        movable.size(), ~id);
    });
    return ids;
  }

 private:
  std::map<GroupId, std::set<GroupId>> partners_;
};

class Repairer {
 public:
  Repairer(RepairContext& context, const RepairStrategy& strategy)
      : context_(context),
        options_(context.options),
        strategy_(strategy),
        work_budget_(options_.cancel, context.work_left / (options_.moves ? 3 : 1)),
        working_plan_(context.problem),
        movables_(working_plan_.movables()),
        placer_(working_plan_, context.separations, strategy.sizes, work_budget_),
        syncs_(context.syncs) {}

  std::optional<Plan> Run() {
    Begin();
    for (int late_rounds = 0;;) {
      if (options_.cancel != nullptr && *options_.cancel) return std::nullopt;
      const bool late = work_budget_.Exhausted();
      const Report report = CheckWorkingPlan(kFindingsPerRound);
      if (IsSafe(report)) break;
      if (late && options_.moves && ++late_rounds > kMaxLateRounds) return std::nullopt;
      if (late ? !MendAtOnce(report)
               : !MendPlacements(report) && !MendClashes(report) && !AddSyncs(report))
        return std::nullopt;
    }
    placer_.UndoNeedlessMoves();
    DropNeedlessSyncs();
    return WithEvents();
  }

  std::uint64_t spent() const { return work_budget_.spent(); }

 private:
  Plan WithEvents() {
    Plan& plan = context_.trial.plan;
    plan = working_plan_.Render(placer_.sizes());
    plan.syncs = syncs_;
    if (!syncs_.empty()) NumberEvents(Analysis(context_.trial), plan, context_.own_syncs);
    return std::move(plan);
  }

  // Capacities are judged afterwards.
  static bool IsSafe(const Report& report) {
    return report.ErrorCount() == report.Count(Rule::kOverCapacity);
  }

  // Without the plan's own events, which are numbered last.
  Report CheckWorkingPlan(std::size_t findings) {
    context_.trial.plan = working_plan_.Render(placer_.sizes());
    for (const Sync& sync : syncs_) context_.trial.plan.syncs.push_back(WithoutEvent(sync));
    Trial trial = CheckTrial(context_.trial, findings);
    work_budget_.Spend(trial.work);
    return std::move(trial.report);
  }

  void Begin() {
    std::vector<GroupId> waiting;
    for (GroupId id = 0; id < movables_.size(); ++id) {
      MovableGroup& movable = movables_[id];
      if (id < strategy_.offsets.size() && strategy_.offsets[id]) {
        working_plan_.Reshape(id);
        movable.offset = strategy_.offsets[id];
        continue;
      }
      const bool sticks_out =
          movable.offset && *movable.offset + movable.size() > strategy_.sizes[movable.shape.arena];
      if (working_plan_.Misplaced(id) || (options_.moves && sticks_out)) {
        working_plan_.Reshape(id);
        waiting.push_back(id);
      }
    }
    Place(std::move(waiting));
    if (!strategy_.offsets.empty()) placer_.UndoNeedlessMoves();
  }

  // Each of these has no place. Free space is best, then a sync, then moving others, then growth.
  void Place(std::vector<GroupId> waiting) {
    const Avoid least = options_.syncs ? Avoid::kOverlaps : Avoid::kOverlapsAndRaces;
    std::ranges::stable_sort(waiting, {}, [&](GroupId id) { return -movables_[id].size(); });
    std::erase_if(waiting, [&](GroupId id) {
      return !work_budget_.Exhausted() && (placer_.MoveToFreeSpace(id, Avoid::kOverlapsAndRaces) ||
                                           (options_.syncs && !context_.problem.sequential() &&
                                            placer_.MoveToFreeSpace(id, least)));
    });
    if (waiting.empty()) return;
    if (options_.moves) {
      if (placer_.PlaceByDisplacing(waiting, Avoid::kOverlapsAndRaces)) return;
      if (options_.syncs && !context_.problem.sequential() &&
          placer_.PlaceByDisplacing(waiting, least))
        return;
    }
    auto next = waiting.begin();
    while (next != waiting.end() && !work_budget_.Exhausted() &&
           placer_.PlaceByGrowing(*next, least))
      ++next;
    // Where tensors may move, a new layout does better than this.
    if (!options_.moves) placer_.PlaceOnTop({next, waiting.end()});
  }

  std::optional<GroupId> GroupOf(TensorId tensor) const {
    const std::optional<Position> position = context_.problem.Find(tensor);
    return position ? std::optional(position->group) : std::nullopt;
  }

  bool MendPlacements(const Report& report) {
    bool dropped = false;
    std::vector<GroupId> waiting;
    for (const Finding& finding : report.findings) {
      if (!IsPlacementRule(finding.rule)) continue;
      for (const TensorId tensor : finding.tensor_ids) {
        const std::optional<GroupId> id = GroupOf(tensor);
        if (id && !movables_[*id].reshaped) {
          working_plan_.Reshape(*id);
          waiting.push_back(*id);
        } else if (!id || context_.problem.graph().tensors[tensor].size == 0) {
          dropped = working_plan_.DropPlacement(tensor) || dropped;
        }
      }
    }
    Place(waiting);
    return dropped || !waiting.empty();
  }

  bool MendClashes(const Report& report) {
    if (!options_.moves) return false;
    Clashes all;
    Clashes urgent;  // No sync will be added for these.
    for (const Finding& finding : report.findings) {
      if (finding.rule != Rule::kOverlap && finding.rule != Rule::kZeroDirtied &&
          finding.rule != Rule::kRace)
        continue;
      const std::optional<GroupId> a = GroupOf(finding.tensor_ids.front());
      const std::optional<GroupId> b = GroupOf(finding.tensor_ids.back());
      if (!a || !b) continue;
      const bool must_move =
          finding.rule != Rule::kRace || !options_.syncs || finding.witness.value().repair.empty();
      if (must_move) urgent.Add(*a, *b);
      if (must_move || strategy_.move_for_races) all.Add(*a, *b);
    }
    bool moved = false;
    for (const GroupId id : all.Ranked(movables_)) {
      if (work_budget_.Exhausted()) return true;
      const std::optional<Height> before = movables_[id].offset;
      if (!all.Has(id) || !placer_.MoveToFreeSpace(id, Avoid::kOverlapsAndRaces)) continue;
      moved = moved || movables_[id].offset != before;
      all.Resolve(id);
      urgent.Resolve(id);
    }
    std::vector<GroupId> waiting;
    for (const GroupId id : urgent.Ranked(movables_)) {
      if (!urgent.Has(id)) continue;
      urgent.Resolve(id);
      movables_[id].offset.reset();
      waiting.push_back(id);
    }
    Place(waiting);
    return moved || !waiting.empty();
  }

  // One sync for each race that no other new sync between the same streams settles.
  bool AddSyncs(const Report& report) {
    if (!options_.syncs) return false;
    std::vector<const Witness*> witnesses;
    for (const Finding& finding : report.findings) {
      if (finding.witness) witnesses.push_back(&*finding.witness);
    }
    std::ranges::stable_sort(witnesses, {}, [](const Witness* witness) {
      return std::pair(witness->kernels.to, ~witness->kernels.from);
    });
    const Order& order = context_.problem.analysis().order();
    std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, KernelId> latest;
    const std::size_t before = syncs_.size();
    for (const Witness* witness : witnesses) {
      const Sync& pair = witness->kernels;
      const auto [known, fresh] = latest.try_emplace(
          {order.ChainOf(pair.from), order.ChainOf(pair.to), pair.next_trip}, pair.from);
      if (!fresh && known->second >= pair.from) continue;
      known->second = pair.from;
      syncs_.insert(syncs_.end(), witness->repair.begin(), witness->repair.end());
    }
    return syncs_.size() > before;
  }

  // Once the work is used up: what can be done in a single pass.
  bool MendAtOnce(const Report& report) {
    if (MendPlacements(report)) return true;
    if (!options_.syncs || report.Count(Rule::kOverlap) + report.Count(Rule::kZeroDirtied) > 0)
      return false;
    if (std::exchange(serialized_, true)) return AddSyncs(report);
    std::vector<Sync> syncs = context_.syncs;
    const Order& order = context_.problem.analysis().order();
    for (KernelId kernel = 1; kernel < context_.problem.graph().kernels.size(); ++kernel) {
      if (!order.SurelyBefore(kernel - 1, kernel)) syncs.push_back({kernel - 1, kernel});
    }
    // Leaving only the listed order ends all races on it. That is worth it unless it takes more
    // syncs than there are races.
    if (options_.moves && syncs.size() > syncs_.size() + report.Count(Rule::kRace))
      return AddSyncs(report);
    syncs_ = std::move(syncs);
    return true;
  }

  // Later moves and syncs may have made earlier ones needless. Each trial is a whole check.
  void DropNeedlessSyncs() {
    for (std::size_t i = syncs_.size(); i-- > context_.own_syncs && !work_budget_.Exhausted();) {
      const auto place = [&] { return syncs_.begin() + static_cast<std::ptrdiff_t>(i); };
      const Sync sync = *place();
      syncs_.erase(place());
      if (!IsSafe(CheckWorkingPlan(1))) syncs_.insert(place(), sync);
    }
  }

  RepairContext& context_;
  const FixOptions& options_;
  const RepairStrategy& strategy_;
  search::WorkBudget work_budget_;
  WorkingPlan working_plan_;
  std::vector<MovableGroup>& movables_;
  Placer placer_;
  std::vector<Sync> syncs_;
  bool serialized_ = false;
};

}  // namespace

RepairContext::RepairContext(const Document& document, const FixOptions& fix_options)
    : options(fix_options),
      problem(document),
      separations(problem),
      own_syncs(document.plan.syncs.size()),
      syncs(document.plan.syncs),
      trial{.graph = document.graph, .schema = document.schema, .attrs = document.attrs},
      check_work(WorkOfTrial(problem.analysis())),
      work_left(kLeastWork + kLeastChecks * check_work +
                search::WorkIn(options.time_limit_seconds)) {
  const std::vector<Sync>& completed = problem.document().plan.syncs;
  for (std::size_t i = own_syncs; i < completed.size(); ++i)
    syncs.push_back(WithoutEvent(completed[i]));
}

std::optional<Plan> Repair(RepairContext& context, const RepairStrategy& strategy) {
  Repairer repairer(context, strategy);
  std::optional<Plan> plan = repairer.Run();
  context.Spend(repairer.spent() + 2 * context.check_work);
  return plan;
}

}  // namespace memreuse::fix
