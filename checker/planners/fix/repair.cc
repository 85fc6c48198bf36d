#include "checker/planners/fix/repair.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "checker/planners/fix/events.h"
#include "checker/planners/fix/mover.h"
#include "checker/rules/check.h"

namespace memreuse::fix {
namespace {

constexpr std::size_t kFindingsPerRound = 5000;
constexpr std::uint64_t kCheckWorkPerItem = 300;  // For each tensor and kernel.
// So much work is always allowed: a plain repair must not depend on the time limit.
constexpr std::uint64_t kLeastChecks = 50;
constexpr std::uint64_t kLeastWork = 300'000'000;

bool IsPlacementRule(Rule rule) {
  return rule == Rule::kAliasAddress || rule == Rule::kOutputUnassigned ||
         rule == Rule::kUnassigned || rule == Rule::kOutOfBounds || rule == Rule::kMisaligned ||
         rule == Rule::kWrongArena || rule == Rule::kNotContiguous;
}

// The units that clash, each with those that it clashes with.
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
  std::vector<GroupId> Ranked(const std::vector<Unit>& units) const {
    std::vector<GroupId> ids;
    for (const auto& [id, partners] : partners_) {
      if (!partners.empty()) ids.push_back(id);
    }
    std::ranges::sort(ids, {}, [&](GroupId id) {
      const Unit& unit = units[id];
      return std::tuple(unit.shape.members.size(), ~partners_.at(id).size(), unit.AtHome(),
                        unit.size(), ~id);
    });
    return ids;
  }

 private:
  std::map<GroupId, std::set<GroupId>> partners_;
};

class Repairer {
 public:
  Repairer(Workshop& workshop, const Approach& approach)
      : shop_(workshop),
        options_(workshop.options),
        approach_(approach),
        check_work_(kCheckWorkPerItem * (workshop.trial.graph.tensors.size() +
                                         workshop.trial.graph.kernels.size() + 100)),
        effort_(options_.cancel, options_.moves ? kLeastWork + kLeastChecks * check_work_ +
                                                      tight::WorkIn(options_.time_limit_seconds / 4)
                                                : tight::Effort::kUnlimited),
        draft_(workshop.problem),
        units_(draft_.units()),
        mover_(draft_, workshop.separations, approach.sizes, effort_),
        syncs_(workshop.syncs) {}

  std::optional<Plan> Run() {
    Begin();
    while (true) {
      if (effort_.Exhausted()) return std::nullopt;
      const Report report = CheckDraft(kFindingsPerRound);
      if (IsSafe(report)) break;
      if (!MendPlacements(report) && !MendClashes(report) && !AddSyncs(report)) return std::nullopt;
    }
    mover_.ReturnHome();
    DropNeedlessSyncs();
    return WithEvents();
  }

 private:
  Plan WithEvents() {
    Plan& plan = shop_.trial.plan;
    plan = draft_.Render(mover_.sizes());
    plan.syncs = syncs_;
    if (syncs_.empty()) return std::move(plan);
    std::set<std::pair<KernelId, KernelId>> harmed;
    const std::size_t most = syncs_.size() + shop_.trial.graph.syncs.size();
    for (const Finding& finding : Check(shop_.trial, {.max_findings = most}).findings) {
      if (finding.rule != Rule::kEventReused) continue;
      // Its kernels are the next signaller, the waiter and the signaller.
      harmed.emplace(finding.kernel_ids[2], finding.kernel_ids[1]);
    }
    NumberEvents(Analysis(shop_.trial), harmed, syncs_, shop_.own_syncs);
    plan.syncs = syncs_;
    return std::move(plan);
  }

  // Capacities are judged afterwards.
  static bool IsSafe(const Report& report) {
    return report.ErrorCount() == report.Count(Rule::kOverCapacity);
  }

  // Without the plan's own events, which are numbered last.
  Report CheckDraft(std::size_t findings) {
    effort_.Spend(check_work_);
    shop_.trial.plan = draft_.Render(mover_.sizes());
    for (const Sync& sync : syncs_) shop_.trial.plan.syncs.push_back({sync.from, sync.to});
    return Check(shop_.trial, {.max_findings = findings});
  }

  void Begin() {
    std::vector<GroupId> waiting;
    for (GroupId id = 0; id < units_.size(); ++id) {
      Unit& unit = units_[id];
      if (id < approach_.offsets.size() && approach_.offsets[id]) {
        draft_.Reshape(id);
        unit.offset = approach_.offsets[id];
        continue;
      }
      const bool sticks_out =
          unit.offset && *unit.offset + unit.size() > approach_.sizes[unit.shape.arena];
      if (draft_.Misplaced(id) || (options_.moves && sticks_out)) {
        draft_.Reshape(id);
        waiting.push_back(id);
      }
    }
    Place(std::move(waiting));
    if (!approach_.offsets.empty()) mover_.ReturnHome();
  }

  // Each of these has no place. Free space is best, then a sync, then moving others, then growth.
  void Place(std::vector<GroupId> waiting) {
    const Avoid least = options_.syncs ? Avoid::kOverlaps : Avoid::kOverlapsAndRaces;
    std::ranges::stable_sort(waiting, {}, [&](GroupId id) { return -units_[id].size(); });
    std::erase_if(waiting, [&](GroupId id) {
      return !effort_.Exhausted() &&
             (mover_.MoveToFreeSpace(id, Avoid::kOverlapsAndRaces) ||
              (options_.syncs && !shop_.problem.sequential() && mover_.MoveToFreeSpace(id, least)));
    });
    if (waiting.empty()) return;
    if (options_.moves) {
      if (mover_.PlaceByDisplacing(waiting, Avoid::kOverlapsAndRaces)) return;
      if (options_.syncs && !shop_.problem.sequential() && mover_.PlaceByDisplacing(waiting, least))
        return;
    }
    for (const GroupId id : waiting) {
      if (!effort_.Exhausted()) mover_.PlaceByGrowing(id, least);
    }
  }

  std::optional<GroupId> UnitOf(TensorId tensor) const {
    const std::optional<Position> position = shop_.problem.Find(tensor);
    return position ? std::optional(position->group) : std::nullopt;
  }

  bool MendPlacements(const Report& report) {
    bool dropped = false;
    std::vector<GroupId> waiting;
    for (const Finding& finding : report.findings) {
      if (!IsPlacementRule(finding.rule)) continue;
      for (const TensorId tensor : finding.tensor_ids) {
        const std::optional<GroupId> id = UnitOf(tensor);
        if (id && !units_[*id].reshaped) {
          draft_.Reshape(*id);
          waiting.push_back(*id);
        } else if (!id || shop_.problem.graph().tensors[tensor].size == 0) {
          dropped = draft_.DropPlacement(tensor) || dropped;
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
      if (finding.rule != Rule::kOverlap && finding.rule != Rule::kRace) continue;
      const std::optional<GroupId> a = UnitOf(finding.tensor_ids.front());
      const std::optional<GroupId> b = UnitOf(finding.tensor_ids.back());
      if (!a || !b) continue;
      const bool must_move = finding.rule == Rule::kOverlap || !options_.syncs;
      if (must_move) urgent.Add(*a, *b);
      if (must_move || approach_.move_for_races) all.Add(*a, *b);
    }
    bool moved = false;
    for (const GroupId id : all.Ranked(units_)) {
      if (effort_.Exhausted()) return true;
      const std::optional<Height> before = units_[id].offset;
      if (!all.Has(id) || !mover_.MoveToFreeSpace(id, Avoid::kOverlapsAndRaces)) continue;
      moved = moved || units_[id].offset != before;
      all.Resolve(id);
      urgent.Resolve(id);
    }
    std::vector<GroupId> waiting;
    for (const GroupId id : urgent.Ranked(units_)) {
      if (!urgent.Has(id)) continue;
      urgent.Resolve(id);
      units_[id].offset.reset();
      waiting.push_back(id);
    }
    Place(waiting);
    return moved || !waiting.empty();
  }

  // One sync for each race that no other new sync between the same streams settles.
  bool AddSyncs(const Report& report) {
    if (!options_.syncs) return false;
    std::vector<Edge> edges;
    for (const Finding& finding : report.findings) {
      if (!finding.witness) continue;
      edges.push_back({finding.witness->kernels.from, finding.witness->kernels.to});
    }
    std::ranges::sort(edges, {}, [](Edge edge) { return std::pair(edge.to, ~edge.from); });
    const Order& order = shop_.problem.analysis().order();
    std::map<std::pair<std::uint32_t, std::uint32_t>, KernelId> latest;
    const std::size_t before = syncs_.size();
    for (const Edge edge : edges) {
      const auto [known, fresh] =
          latest.try_emplace({order.ChainOf(edge.from), order.ChainOf(edge.to)}, edge.from);
      if (edge.from >= edge.to || (!fresh && known->second >= edge.from)) continue;
      known->second = edge.from;
      syncs_.push_back({.from = edge.from, .to = edge.to});
    }
    return syncs_.size() > before;
  }

  // Later moves and syncs may have made earlier ones needless. Each trial is a whole check.
  void DropNeedlessSyncs() {
    for (std::size_t i = syncs_.size(); i-- > shop_.own_syncs && !effort_.Exhausted();) {
      const auto place = [&] { return syncs_.begin() + static_cast<std::ptrdiff_t>(i); };
      const Sync sync = *place();
      syncs_.erase(place());
      if (!IsSafe(CheckDraft(1))) syncs_.insert(place(), sync);
    }
  }

  Workshop& shop_;
  const FixOptions& options_;
  const Approach& approach_;
  const std::uint64_t check_work_;
  tight::Effort effort_;
  Draft draft_;
  std::vector<Unit>& units_;
  Mover mover_;
  std::vector<Sync> syncs_;
};

}  // namespace

Workshop::Workshop(const Document& document, const FixOptions& fix_options)
    : options(fix_options),
      problem(document),
      separations(problem),
      own_syncs(document.plan.syncs.size()),
      syncs(document.plan.syncs),
      trial{.graph = document.graph, .schema = document.schema, .attrs = document.attrs} {
  const std::vector<Sync>& completed = problem.document().plan.syncs;
  for (std::size_t i = own_syncs; i < completed.size(); ++i)
    syncs.push_back({completed[i].from, completed[i].to});
}

std::optional<Plan> Repair(Workshop& workshop, const Approach& approach) {
  return Repairer(workshop, approach).Run();
}

}  // namespace memreuse::fix
