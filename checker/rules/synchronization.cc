// Data edges that the order does not back, and ref updates that are unordered with other uses.
#include <algorithm>
#include <map>

#include "checker/analysis/interference.h"
#include "checker/rules/address_map.h"
#include "checker/rules/findings.h"
#include "checker/rules/pair_set.h"
#include "checker/rules/witness.h"
#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

Finding ExplainUnbackedEdge(const CheckContext& context, const Path& path, const DataEdge& data) {
  Finding finding = context.About(data.tensor, "", "");
  const Witness& witness = AddWitness(context, path, data.edge.from, data.edge.to, finding);
  finding.message = Say("kernel {} needs {} from kernel {}, but no sync orders them: {}",
                        Message::Name(witness.starting), context.TensorName(data.tensor),
                        Message::Name(witness.running), WitnessText(context, witness));
  finding.fix = SyncAdvice(context, witness);
  return finding;
}

void CheckDataEdges(const CheckContext& context, Findings& findings) {
  std::vector<bool> reported(context.graph.tensors.size());
  for (const Path& path : context.analysis.paths()) {
    for (const DataEdge& data : path.unbacked_edges) {
      if (reported[data.tensor]) continue;
      reported[data.tensor] = true;
      findings.Add(Rule::kUnsynchronized, [&] { return ExplainUnbackedEdge(context, path, data); });
    }
  }
}

struct UpdatePair {
  const Access* update = nullptr;
  const Access* other = nullptr;
  Edge required;
  bool exhaustive = true;  // Every pair of its group is listed.
};

// `group` is the reads and updates of one value in one block, in the path's order. A large group
// is paired only with the nearest update on each side, which is enough for the verdict.
void PairUpdates(std::span<const Access* const> group, std::vector<UpdatePair>& pairs) {
  constexpr std::size_t kLargestExhaustive = 32;
  const auto add = [&](const Access* update, const Access* other) {
    const std::optional<Edge> required = RequiredOrder(*update, *other);
    if (!required || Intersect(update->bytes, other->bytes).empty()) return;
    pairs.push_back({update, other, *required, group.size() <= kLargestExhaustive});
  };
  if (group.size() <= kLargestExhaustive) {
    for (const Access* update : group) {
      if (update->kind != AccessKind::kUpdate) continue;
      for (const Access* other : group) add(update, other);
    }
    return;
  }
  for (const bool backwards : {false, true}) {
    AddressMap nearest;
    for (std::uint32_t i = 0; i < group.size(); ++i) {
      const auto index = static_cast<std::uint32_t>(backwards ? group.size() - 1 - i : i);
      const auto pair_with = [&](std::uint32_t update, ByteRange) {
        add(group[update], group[index]);
      };
      if (group[index]->kind == AccessKind::kUpdate) {
        nearest.Occupy(group[index]->bytes, index, pair_with);
      } else {
        nearest.ForEach(group[index]->bytes, pair_with);
      }
    }
  }
}

std::vector<UpdatePair> FindUpdatePairs(const Analysis& analysis, const Path& path) {
  std::map<std::pair<BodyId, TensorId>, TensorId> carried_from;
  const std::vector<Region>& regions = analysis.graph().regions;
  for (RegionId id = 0; id < regions.size() && !path.listed(); ++id) {
    for (const Carry& carry : regions[id].carries)
      carried_from[{analysis.flow().LoopBody(id), carry.to}] = carry.from;
  }
  // In the next trip, a carry's `to` is the value that this trip knew as `from`.
  const auto origin = [&](const Access* use) {
    if (path.listed() || !path.stops[use->kernel].next_trip) return use->storage;
    const auto carry = carried_from.find({path.stops[use->kernel].loop, use->storage});
    return carry == carried_from.end() ? use->storage : carry->second;
  };
  std::vector<bool> updated(analysis.graph().tensors.size());
  for (const Access& access : path.accesses) {
    if (access.kind == AccessKind::kUpdate) updated[origin(&access)] = true;
  }
  std::vector<const Access*> uses;
  for (const Access& access : path.accesses) {
    if (updated[origin(&access)]) uses.push_back(&access);
  }
  RadixSort(uses, origin);
  std::vector<UpdatePair> pairs;
  const auto writes = [](const Access* use) { return use->kind == AccessKind::kWrite; };
  for (auto first = uses.begin();
       (first = std::find_if_not(first, uses.end(), writes)) != uses.end();) {
    const auto end = std::find_if(first, uses.end(), [&](const Access* use) {
      return origin(use) != origin(*first) || writes(use) ||
             path.order->BlockStart(use->kernel) != path.order->BlockStart((*first)->kernel);
    });
    PairUpdates({first, end}, pairs);
    first = end;
  }
  std::erase_if(pairs, [&](const UpdatePair& pair) { return !path.Judges(pair.required); });
  return pairs;
}

Finding ExplainUnorderedUpdate(const CheckContext& context, const Path& path, const Access& update,
                               const Access& other) {
  Finding finding = context.About(update.via, "", "");
  const Witness& witness = AddWitness(context, path, update.kernel, other.kernel, finding);
  finding.message =
      Say("kernel {} updates {} through the ref {} while kernel {} {} those bytes as {}, and "
          "nothing orders them: {}",
          context.KernelName(finding.kernel_ids[0]), context.TensorName(update.storage),
          context.TensorName(update.via), context.KernelName(finding.kernel_ids[1]),
          other.kind == AccessKind::kUpdate ? "updates" : "reads", context.TensorName(other.via),
          WitnessText(context, witness));
  finding.fix = SyncAdvice(context, witness);
  finding.tensor_ids.push_back(other.via);
  finding.bytes = context.ExtentOf(update.storage, Intersect(update.bytes, other.bytes)).bytes;
  return finding;
}

void CheckUpdates(const CheckContext& context, Findings& findings) {
  PairSet reported;
  for (const Path& path : context.analysis.paths()) {
    if (path.order->sequential()) continue;
    for (const UpdatePair& pair :
         path.order->Unordered(FindUpdatePairs(context.analysis, path), &UpdatePair::required)) {
      if (!reported.Insert(pair.update->via, pair.other->via)) continue;
      if (!pair.exhaustive) findings.MarkAtLeast(Rule::kUnsynchronized);
      findings.Add(Rule::kUnsynchronized, [&] {
        return ExplainUnorderedUpdate(context, path, *pair.update, *pair.other);
      });
    }
  }
}

void CheckSynchronization(const CheckContext& context, Findings& findings) {
  CheckDataEdges(context, findings);
  CheckUpdates(context, findings);
}

}  // namespace

RuleDefinition UnsynchronizedRule() {
  return {.rule = Rule::kUnsynchronized,
          .summary = "a data edge or a ref update is not backed by the order",
          .explanation =
              "Under \"ordered_by\": [\"streams\"], a kernel needs a tensor from another stream "
              "and no chain of syncs orders the two; the other rules then assume that edge. In any "
              "mode, it is also broken when a ref update is unordered with another read or update "
              "of the same bytes.",
          .example = R"({"graph": {"ordered_by": ["streams"],
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "load", "outputs": ["a"]}, {"id": "use", "stream": 1, "inputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})",
          .check = CheckSynchronization};
}

}  // namespace memreuse
