#include "checker/diff/diff.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <unordered_map>
#include <utility>

#include "checker/diff/causes.h"
#include "checker/diff/labelled_graph.h"
#include "checker/diff/matching.h"
#include "checker/diff/moves.h"
#include "checker/model/arena_identity.h"
#include "checker/rules/rule_table.h"

namespace memreuse {
namespace diff {
namespace {

std::vector<ArenaDiff> CompareArenas(const Report& old_report, const Report& new_report) {
  std::vector<ArenaDiff> arenas;
  const auto add = [&](const ArenaReport& arena, std::size_t index,
                       std::optional<ArenaState> ArenaDiff::*state, std::int64_t sign) {
    if (index == arenas.size()) arenas.push_back({.id = arena.id, .name = arena.name});
    ArenaDiff& pair = arenas[index];
    pair.*state = ArenaState{arena.id, arena.size, arena.lower_bound, arena.peak_live};
    pair.waste_known &= arena.waste_known;
    pair.delta_bytes += sign * static_cast<std::int64_t>(arena.size);
    pair.lower_bound_delta_bytes += sign * static_cast<std::int64_t>(arena.lower_bound);
    pair.unavoidable_padding_delta_bytes +=
        sign * static_cast<std::int64_t>(arena.unavoidable_padding);
  };
  for (const ArenaReport& arena : new_report.arenas)
    add(arena, arenas.size(), &ArenaDiff::new_arena, 1);
  const auto partners = PairArenas(KeysOf(new_report.arenas), KeysOf(old_report.arenas));
  for (std::size_t i = 0; i < partners.size(); ++i)
    add(old_report.arenas[i], partners[i].value_or(arenas.size()), &ArenaDiff::old_arena, -1);
  return arenas;
}

// Names are believed as long as they show the same graph.
Matching BestMatching(const CheckedPlan& old_plan, const CheckedPlan& new_plan) {
  const Graph& old_graph = old_plan.document().graph;
  const Graph& new_graph = new_plan.document().graph;
  Matching matching = MatchGraphs(old_plan.analysis(), new_plan.analysis());
  bool same = SameGraph(old_graph, new_graph, matching);
  for (TensorId a = 0; same && a < old_graph.tensors.size(); ++a)
    same = old_graph.tensors[a].id == new_graph.tensors[matching.tensors.NewOf(a)].id;
  if (same) return matching;
  return MatchRenamed(old_plan, new_plan).value_or(std::move(matching));
}

KernelChanges CompareKernels(const Graph& old_graph, const Graph& new_graph,
                             const Matching& matching) {
  const Pairing& pairs = matching.kernels;
  KernelChanges changes{.added_count = pairs.added_count(),
                        .removed_count = pairs.removed_count(),
                        .reordered_count = pairs.size() - matching.kernels_in_order.size()};
  const auto list = [](const Graph& graph, KernelId step, std::vector<KernelEntry>& entries) {
    const Kernel& kernel = graph.kernels[step];
    if (entries.size() < kMaxDiffEntries) entries.push_back({kernel.id, kernel.op, step});
  };
  for (KernelId a = 0; a < old_graph.kernels.size(); ++a) {
    if (pairs.HasOld(a)) {
      changes.renamed_count += old_graph.kernels[a].id != new_graph.kernels[pairs.NewOf(a)].id;
    } else {
      list(old_graph, a, changes.removed);
    }
  }
  for (KernelId b = 0; b < new_graph.kernels.size(); ++b) {
    if (!pairs.HasNew(b)) list(new_graph, b, changes.added);
  }
  return changes;
}

// Gives the kernels or tensors of both graphs one numbering, in which partners agree.
struct Numbering {
  const Pairing& pairs;
  bool is_old = false;

  Hash operator()(std::uint32_t id) const {
    return !is_old ? Hash{id} : pairs.HasOld(id) ? Hash{pairs.NewOf(id)} : ~Hash{id};
  }
};

// A hash of what a plan decides, apart from addresses. An arena's size counts only where it leaves
// room above its tensors, since the rest follows from them.
Hash PlanSettings(const CheckedPlan& checked, const Matching& matching, const PlanDiff& diff,
                  bool is_old) {
  const ArenaIndex index = IndexArenas(diff, is_old);
  const Plan& plan = checked.document().plan;
  const Numbering kernel{matching.kernels, is_old};
  Hash sum = 0;
  for (ArenaId id = 0; id < plan.arenas.size(); ++id) {
    const Arena& arena = plan.arenas[id];
    const Bytes size = checked.layout().ArenaSize(id);
    const Bytes end = checked.layout().HighestEnd(id);
    sum += Mix(index.at(arena.id), arena.alignment, arena.capacity.value_or(~Bytes{0}),
               size == end || size == RoundUp(end, arena.alignment) ? ~Bytes{0} : size);
  }
  for (const Sync& sync : plan.syncs) {
    sum += Mix(kernel(sync.from), kernel(sync.to), sync.event.value_or(~Hash{0}), sync.next_trip);
  }
  for (const std::vector<KernelId>& group : plan.fused) {
    if (!group.empty()) sum += Mix(kernel(group.front()), group.size());
  }
  for (const WorkspaceSlot& slot : plan.workspace_slots) {
    sum += Mix(slot.index, slot.stream.value_or(~Hash{0}), index.at(plan.arenas[slot.arena].id),
               slot.offset, slot.size);
  }
  return sum;
}

bool ReservationsDiffer(const CheckedPlan& old_plan, const CheckedPlan& new_plan,
                        const Pairing& tensors) {
  const std::vector<Tensor>& olds = old_plan.document().graph.tensors;
  for (TensorId a = 0; a < olds.size(); ++a) {
    if (!tensors.HasOld(a)) continue;
    const TensorId b = tensors.NewOf(a);
    if (olds[a].size != new_plan.document().graph.tensors[b].size) continue;
    const auto reserved = [size = olds[a].size](const Placement* placement) {
      return placement != nullptr ? placement->size.value_or(size) : size;
    };
    if (reserved(old_plan.layout().PlacementOf(a)) != reserved(new_plan.layout().PlacementOf(b))) {
      return true;
    }
  }
  return false;
}

// A finding is the same if its rule and its tensors are, whichever of them is now written first.
// One with no tensors is known by its kernels and its arena.
std::vector<Hash> FindingKeys(const CheckedPlan& plan, const Matching& matching,
                              const PlanDiff& diff, bool is_old) {
  const ArenaIndex index = IndexArenas(diff, is_old);
  const Numbering tensor{matching.tensors, is_old};
  const Numbering kernel{matching.kernels, is_old};
  std::vector<Hash> keys;
  for (const Finding& finding : plan.report().findings) {
    const bool about_arena = finding.rule == Rule::kOverBudget ||
                             finding.rule == Rule::kOverCapacity || finding.tensors.empty();
    Hash sum = 0;
    if (about_arena && finding.arena) sum = index.at(*finding.arena) + 1;
    if (!about_arena) {
      for (const TensorId id : finding.tensor_ids) sum += Mix(tensor(id));
    } else if (!finding.arena) {
      for (const KernelId id : finding.kernel_ids) sum += Mix(kernel(id));
    }
    keys.push_back(Mix(HashText(finding.rule.name), sum));
  }
  return keys;
}

// The rules of which the report does not list every finding.
std::set<Rule> PartlyListed(const Report& report) {
  std::set<Rule> rules;
  for (const RuleCount& entry : report.counts) {
    const auto listed = std::ranges::count(report.findings, entry.rule, &Finding::rule);
    if (entry.at_least || std::cmp_less(listed, entry.count)) rules.insert(entry.rule);
  }
  return rules;
}

// Advice on waste is withheld from a plan that is unsafe or cannot be changed.
bool WasLookedFor(Rule rule, const Report& report) {
  return Rules()[RuleIndex(rule)].stage != Stage::kIfSafe ||
         (report.ErrorCount() == 0 && report.fixed_addresses.empty());
}

// Those of `report` that `other` surely lacks.
std::vector<Finding> FindingsOnlyIn(const Report& report, const std::vector<Hash>& keys,
                                    const Report& other, const std::vector<Hash>& other_keys) {
  const std::set<Rule> partly_listed = PartlyListed(other);
  std::unordered_map<Hash, std::int64_t> unclaimed;
  for (const Hash key : other_keys) ++unclaimed[key];
  std::vector<Finding> findings;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Finding& finding = report.findings[i];
    if (--unclaimed[keys[i]] < 0 && !partly_listed.contains(finding.rule) &&
        WasLookedFor(finding.rule, other)) {
      findings.push_back(finding);
    }
  }
  return findings;
}

void CompareFindings(const CheckedPlan& old_plan, const CheckedPlan& new_plan,
                     const Matching& matching, PlanDiff& diff) {
  const std::vector<Hash> olds = FindingKeys(old_plan, matching, diff, true);
  const std::vector<Hash> news = FindingKeys(new_plan, matching, diff, false);
  diff.new_findings = FindingsOnlyIn(new_plan.report(), news, old_plan.report(), olds);
  diff.fixed_findings = FindingsOnlyIn(old_plan.report(), olds, new_plan.report(), news);
  diff.findings_complete =
      PartlyListed(old_plan.report()).empty() && PartlyListed(new_plan.report()).empty();
}

}  // namespace
}  // namespace diff

PlanDiff DiffPlans(const CheckedPlan& old_plan, const CheckedPlan& new_plan) {
  const Graph& old_graph = old_plan.document().graph;
  const Graph& new_graph = new_plan.document().graph;
  const diff::Matching matching = diff::BestMatching(old_plan, new_plan);
  PlanDiff result{.old_passed = old_plan.report().passed,
                  .new_passed = new_plan.report().passed,
                  .graph_changed = !diff::SameGraph(old_graph, new_graph, matching),
                  .arenas = diff::CompareArenas(old_plan.report(), new_plan.report()),
                  .kernels = diff::CompareKernels(old_graph, new_graph, matching)};
  if (result.kernels.reordered_count > 0 && diff::SameButForOrder(old_graph, new_graph, matching))
    result.order = diff::ExplainOrder(old_plan, new_plan, matching, result);
  diff::FindCauses(old_plan, new_plan, matching, result);
  diff::CompareFindings(old_plan, new_plan, matching, result);
  result.plan_changed =
      result.tensors.moved > 0 ||
      diff::PlanSettings(old_plan, matching, result, true) !=
          diff::PlanSettings(new_plan, matching, result, false) ||
      diff::ReservationsDiffer(old_plan, new_plan, matching.tensors) ||
      (!result.graph_changed && std::ranges::any_of(result.arenas, &ArenaDiff::Differs));
  return result;
}

}  // namespace memreuse
