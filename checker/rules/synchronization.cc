// Data edges that the order does not back, and ref updates that are unordered with other uses.
#include <algorithm>

#include "checker/analysis/interference.h"
#include "checker/analysis/syncs.h"
#include "checker/rules/address_map.h"
#include "checker/rules/clash_findings.h"
#include "checker/rules/findings.h"
#include "checker/rules/pair_set.h"
#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

void CheckDataEdges(const CheckContext& context, Findings& findings) {
  const Graph& graph = context.graph;
  std::vector<bool> reported(graph.tensors.size());
  for (const DataEdge& data : UnsynchronizedDataEdges(context.analysis, context.plan)) {
    if (reported[data.tensor]) continue;
    reported[data.tensor] = true;
    findings.Add(Rule::kUnsynchronized, [&] {
      const Witness witness = WitnessOf(context, data.edge.from, data.edge.to);
      Finding finding =
          context.About(data.tensor,
                        Say("kernel {} needs {} from kernel {}, but no sync orders them: {}",
                            context.KernelName(data.edge.to), context.TensorName(data.tensor),
                            context.KernelName(data.edge.from), WitnessText(context, witness)),
                        SyncAdvice(witness));
      finding.kernel_ids = {witness.kernels.from, witness.kernels.to};
      finding.steps = {data.edge.from, Step{data.edge.to} + 1};
      finding.witness = witness;
      return finding;
    });
  }
}

struct UpdatePair {
  const Access* update = nullptr;
  const Access* other = nullptr;
  Edge required;
  bool exhaustive = true;  // Every pair of its group is listed.
};

// `group` is the reads and updates of one storage in one block, in the listed order. A large group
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

std::vector<UpdatePair> FindUpdatePairs(const Analysis& analysis) {
  std::vector<bool> updated(analysis.graph().tensors.size());
  for (const Access& access : analysis.liveness().accesses) {
    if (access.kind == AccessKind::kUpdate) updated[access.storage] = true;
  }
  std::vector<const Access*> uses;
  for (const Access& access : analysis.liveness().accesses) {
    if (updated[access.storage] && access.kind != AccessKind::kWrite) uses.push_back(&access);
  }
  RadixSort(uses, [](const Access* use) { return use->storage; });
  std::vector<UpdatePair> pairs;
  for (auto first = uses.begin(); first != uses.end();) {
    const auto end = std::find_if(first, uses.end(), [&](const Access* use) {
      return use->storage != (*first)->storage ||
             analysis.flow().BlockOf(use->kernel) != analysis.flow().BlockOf((*first)->kernel);
    });
    PairUpdates({first, end}, pairs);
    first = end;
  }
  return pairs;
}

Finding ExplainUnorderedUpdate(const CheckContext& context, const Access& update,
                               const Access& other) {
  const Witness witness = WitnessOf(context, update.kernel, other.kernel);
  Finding finding = context.About(
      update.via,
      Say("kernel {} updates {} through the ref {} while kernel {} {} those bytes as {}, and "
          "nothing orders them: {}",
          context.KernelName(update.kernel), context.TensorName(update.storage),
          context.TensorName(update.via), context.KernelName(other.kernel),
          other.kind == AccessKind::kUpdate ? "updates" : "reads", context.TensorName(other.via),
          WitnessText(context, witness)),
      SyncAdvice(witness));
  finding.tensor_ids.push_back(other.via);
  finding.kernel_ids = {update.kernel, other.kernel};
  finding.bytes = context.ExtentOf(update.storage, Intersect(update.bytes, other.bytes)).bytes;
  finding.steps = {std::min(update.kernel, other.kernel),
                   Step{std::max(update.kernel, other.kernel)} + 1};
  finding.witness = witness;
  return finding;
}

void CheckUpdates(const CheckContext& context, Findings& findings) {
  if (context.analysis.order().sequential()) return;
  PairSet reported;
  for (const UpdatePair& pair : context.analysis.order().Unordered(
           FindUpdatePairs(context.analysis), &UpdatePair::required)) {
    if (!reported.Insert(pair.update->via, pair.other->via)) continue;
    if (!pair.exhaustive) findings.MarkAtLeast(Rule::kUnsynchronized);
    findings.Add(Rule::kUnsynchronized,
                 [&] { return ExplainUnorderedUpdate(context, *pair.update, *pair.other); });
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
