// Data edges that the order does not back, and ref updates that are unordered with other uses.
#include <algorithm>
#include <map>

#include "checker/analysis/change_pairs.h"
#include "checker/analysis/interference.h"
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

// Calls `visit(group)` with the reads and updates of each updated value in each block, in the
// path's order.
template <typename Visit>
void ForEachUpdatedValue(const Analysis& analysis, const Path& path, Visit visit) {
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
  const auto writes = [](const Access* use) { return use->kind == AccessKind::kWrite; };
  for (auto first = uses.begin();
       (first = std::find_if_not(first, uses.end(), writes)) != uses.end();) {
    const auto end = std::find_if(first, uses.end(), [&](const Access* use) {
      return origin(use) != origin(*first) || writes(use) ||
             path.order->BlockStart(use->kernel) != path.order->BlockStart((*first)->kernel);
    });
    visit(std::span<const Access* const>(first, end));
    first = end;
  }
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

class UpdateSearch {
 public:
  UpdateSearch(const CheckContext& context, const Path& path, PairSet& reported, Findings& findings)
      : context_(context),
        path_(path),
        reported_(reported),
        findings_(findings),
        nearest_(*path.order, KernelTree::Listing::kAll, path.accesses.size()) {}

  void Run() {
    ForEachUpdatedValue(context_.analysis, path_, [this](auto group) { Search(group); });
    ReportUnordered();
    findings_.Spend(work_);
  }

 private:
  struct UpdatePair {
    const Access* update = nullptr;
    const Access* other = nullptr;
    Edge required;
    bool exhaustive = true;  // Every pair of its group is listed.
  };

  // A large group is paired only with the nearest update on each side, which is enough for the
  // verdict.
  void Search(std::span<const Access* const> group) {
    constexpr std::size_t kLargestExhaustive = 32;
    if (group.size() <= kLargestExhaustive) {
      for (const Access* update : group) {
        if (update->kind != AccessKind::kUpdate) continue;
        for (const Access* other : group) Add(*update, *other, /*exhaustive=*/true);
      }
      return;
    }
    const auto add = [this](const Access& update, const Access& other) {
      Add(update, other, /*exhaustive=*/false);
      return !Spent();
    };
    if (Spent() || !nearest_.ForEachUnordered(group, add))
      findings_.MarkAtLeast(Rule::kUnsynchronized);
  }

  bool Spent() const {
    return reported_.size() >= context_.MaxClashPairs() ||
           (work_ > context_.MaxClashWork() && reported_.size() > 0);
  }

  void Add(const Access& update, const Access& other, bool exhaustive) {
    constexpr std::size_t kWideBatch = 1 << 20;
    work_ += exhaustive ? 1 : 8;
    const std::optional<Edge> required = RequiredOrder(update, other);
    if (!required || Intersect(update.bytes, other.bytes).empty() || !path_.Judges(*required))
      return;
    pairs_.push_back({&update, &other, *required, exhaustive});
    if (pairs_.size() >= (path_.order->wide() ? kWideBatch : 1024)) ReportUnordered();
  }

  void ReportUnordered() {
    for (const UpdatePair& pair : path_.order->Unordered(pairs_, &UpdatePair::required)) {
      if (!reported_.Insert(pair.update->via, pair.other->via)) continue;
      if (!pair.exhaustive) findings_.MarkAtLeast(Rule::kUnsynchronized);
      findings_.Add(Rule::kUnsynchronized, [&] {
        return ExplainUnorderedUpdate(context_, path_, *pair.update, *pair.other);
      });
    }
    pairs_.clear();
  }

  const CheckContext& context_;
  const Path& path_;
  PairSet& reported_;
  Findings& findings_;
  ChangePairs nearest_;
  std::vector<UpdatePair> pairs_;  // Still to be held against the order.
  std::uint64_t work_ = 0;
};

void CheckUpdates(const CheckContext& context, Findings& findings) {
  PairSet reported;
  for (const Path& path : context.analysis.paths()) {
    if (!path.order->sequential()) UpdateSearch(context, path, reported, findings).Run();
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
