// A race is a write that nothing orders with an access to another storage on the same bytes, or to
// its own in the trip before.
//
// A write need only be held against the occupants that it displaces: if each of those came after
// all before it, order is transitive. That settles the verdict. Only where it fails is the history
// below searched, so that each racing pair is named.
#include <algorithm>
#include <cassert>
#include <unordered_map>

#include "checker/analysis/interference.h"
#include "checker/rules/address_history.h"
#include "checker/rules/clash_findings.h"
#include "checker/rules/sharing.h"

namespace memreuse {
namespace {

class RaceSearch {
 public:
  RaceSearch(const CheckContext& context, const Path& path, const Overlaps& overlaps,
             PairSet& pairs, FreeOffsets& free_offsets, Findings& findings)
      : context_(context),
        path_(path),
        order_(*path.order),
        overlaps_(overlaps),
        pairs_(pairs),
        free_offsets_(free_offsets),
        findings_(findings),
        history_(context, path),
        suspect_(history_.occupants().size()) {}

  void Run() {
    AskAboutDisplaced();
    const std::vector<Occupant>& occupants = history_.occupants();
    auto known = known_races_.begin();
    for (OccupantId id = 0; id < occupants.size(); ++id) {
      if (occupants[id].write == nullptr) continue;
      for (; known != known_races_.end() && known->occupant == id; ++known)
        Report(*occupants[id].write, *known->use);
      if (!suspect_[id] &&
          std::ranges::none_of(history_.Displaced(id), [this](const OccupiedRange& below) {
            return HidesSomething(below.occupant);
          })) {
        continue;
      }
      const bool spent =
          work_ > context_.MaxClashWork() || pairs_.size() >= context_.MaxClashPairs();
      if (spent && findings_.HasErrors()) {
        findings_.MarkAtLeast(Rule::kRace);
      } else {
        SearchBelow(id);
      }
    }
    findings_.Spend(work_ + known_races_.size());
  }

 private:
  struct OccupantUse {
    OccupantId occupant = 0;
    const Access* use = nullptr;
  };

  // Asks, in batches, whether each displaced occupant was done with before the write.
  void AskAboutDisplaced() {
    constexpr std::size_t kMaxKnownRaces = 1 << 21;
    const std::size_t batch = order_.wide() ? 1 << 22 : 1024;
    std::vector<Edge> questions;
    std::vector<OccupantUse> askers;
    const auto ask = [&] {
      const std::vector<bool> ordered = order_.AreOrdered(questions);
      for (std::size_t i = 0; i < ordered.size(); ++i) {
        if (ordered[i]) continue;
        suspect_[askers[i].occupant] = true;
        if (questions[i].from < questions[i].to && known_races_.size() < kMaxKnownRaces)
          known_races_.push_back(askers[i]);
      }
      questions.clear();
      askers.clear();
    };
    const std::vector<Occupant>& occupants = history_.occupants();
    for (OccupantId id = 0; id < occupants.size(); ++id) {
      if (occupants[id].write == nullptr) continue;
      const KernelId write = occupants[id].write->kernel;
      for (const OccupiedRange& below : history_.Displaced(id)) {
        if (known_races_.size() >= kMaxKnownRaces) {
          suspect_[id] = true;
          break;
        }
        if (history_.IsPlainlyDone(below, write)) continue;
        history_.ForEachLastUse(below, [&](const Access& use) {
          if (use.kernel == write || (!order_.wide() && order_.Before(use.kernel, write))) return;
          questions.push_back({use.kernel, write});
          askers.push_back({id, &use});
        });
        if (questions.size() >= batch) ask();
      }
    }
    ask();
  }

  // Whether a write that comes after this occupant may still not come after those below it.
  bool HidesSomething(OccupantId id) const {
    if (history_.occupants()[id].write == nullptr) return !history_.Displaced(id).empty();
    return unfinished_.contains(id);
  }

  void SearchBelow(OccupantId id) {
    const Access& write = *history_.occupants()[id].write;
    std::vector<OccupiedRange> unfinished;
    std::vector<OccupiedRange> pending(history_.Displaced(id).rbegin(),
                                       history_.Displaced(id).rend());
    const auto for_each_within = [this](std::span<const OccupiedRange> ranges, ByteRange bytes,
                                        auto visit) {
      work_ += ranges.size();
      for (const OccupiedRange& occupied : ranges) {
        const ByteRange common = Intersect(occupied.bytes, bytes);
        if (!common.empty()) visit(OccupiedRange{occupied.occupant, common});
      }
    };
    const auto hold_against = [&](const OccupiedRange& occupied) {
      if (!IsFinishedBefore(occupied, write)) unfinished.push_back(occupied);
    };
    while (!pending.empty()) {
      const OccupiedRange occupied = pending.back();
      pending.pop_back();
      hold_against(occupied);
      const Access* earlier = history_.occupants()[occupied.occupant].write;
      assert(earlier == nullptr || earlier->kernel <= write.kernel);
      if (earlier == nullptr || Races(*earlier, write, order_, &work_)) {
        for_each_within(history_.Displaced(occupied.occupant), occupied.bytes,
                        [&](const OccupiedRange& below) { pending.push_back(below); });
      } else if (const auto left = unfinished_.find(occupied.occupant); left != unfinished_.end()) {
        for_each_within(left->second, occupied.bytes, hold_against);
      }
    }
    constexpr std::uint64_t kKeepingCost = 8;  // It bounds the memory too.
    work_ += unfinished.size() * kKeepingCost;
    if (!unfinished.empty()) unfinished_[id] = unfinished;  // A copy has no spare capacity.
  }

  // Reports each use that races with the write.
  bool IsFinishedBefore(const OccupiedRange& occupied, const Access& write) {
    if (history_.IsPlainlyDone(occupied, write.kernel)) return true;
    bool finished = true;
    history_.ForEachLastUse(occupied, [&](const Access& use) {
      ++work_;
      const bool later = use.kernel > write.kernel;
      if (later) finished = false;
      if ((later && IsSettled(write, use)) || !Races(use, write, order_, &work_)) return;
      finished = false;
      Report(write, use);
    });
    return finished;
  }

  // Whether this pair has a finding already, or belongs to `overlap` or to another path.
  bool IsSettled(const Access& write, const Access& use) const {
    if (!path_.Judges({std::min(write.kernel, use.kernel), std::max(write.kernel, use.kernel)}))
      return true;
    if (write.storage == use.storage &&
        (write.kind != AccessKind::kWrite || !path_.CrossesTrips({use.kernel, write.kernel})))
      return true;
    if (pairs_.Contains(write.storage, use.storage) ||
        overlaps_.pairs.Contains(write.storage, use.storage)) {
      return true;
    }
    return !overlaps_.complete &&
           std::ranges::any_of(context_.analysis.LiveRangesOf(use.storage),
                               [&](const LiveRange& live_range) {
                                 return IsLiveAt(live_range, path_.KernelAt(write.kernel));
                               });
  }

  void Report(const Access& write, const Access& use) {
    if (IsSettled(write, use)) return;
    pairs_.Insert(write.storage, use.storage);
    findings_.Add(Rule::kRace,
                  [&] { return ExplainRace(context_, path_, write, use, free_offsets_); });
  }

  const CheckContext& context_;
  const Path& path_;
  const Order& order_;
  const Overlaps& overlaps_;
  PairSet& pairs_;
  FreeOffsets& free_offsets_;
  Findings& findings_;
  AddressHistory history_;
  std::vector<bool> suspect_;  // It displaces an occupant that may not be done with.
  std::vector<OccupantUse> known_races_;
  // For an occupant, all below it that may not be done with when it is written.
  std::unordered_map<OccupantId, std::vector<OccupiedRange>> unfinished_;
  std::uint64_t work_ = 0;
};

}  // namespace

void CheckRaces(const CheckContext& context, const Overlaps& overlaps, FreeOffsets& free_offsets,
                Findings& findings) {
  PairSet pairs;
  for (const Path& path : context.analysis.paths()) {
    if (!path.order->sequential())
      RaceSearch(context, path, overlaps, pairs, free_offsets, findings).Run();
  }
}

RuleDefinition RaceRule() {
  return {.rule = Rule::kRace,
          .summary = "the same bytes are reused by kernels that nothing orders",
          .explanation =
              "The plan is safe in the listed order, but the streams, syncs and data edges allow "
              "another order in which a write lands on bytes that are still in use. Such a plan "
              "fails only now and then. The finding names the two kernels, the sync that would "
              "order them, and a free offset. In a loop without a barrier, a write may also "
              "overtake a use of the same tensor in the trip before.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
  "kernels": [{"id": "load", "outputs": ["a"]},
              {"id": "send", "stream": 1, "inputs": ["a"]},
              {"id": "fill", "outputs": ["b"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 0}]}})"};
}

}  // namespace memreuse
