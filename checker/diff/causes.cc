#include "checker/diff/causes.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <tuple>

#include "checker/analysis/byte_ranges.h"
#include "checker/analysis/provenance.h"
#include "checker/diff/timeline.h"

namespace memreuse::diff {
namespace {

template <typename T>
using BothSides = std::array<T, 2>;
using TensorPair = BothSides<std::optional<TensorId>>;

// A cause before it is given its names, since a million may compete for the list.
struct Candidate {
  Change change = Change::kAdded;
  TensorPair tensor;
  std::int64_t peak_delta = 0;
  std::int64_t size_delta = 0;
  std::int64_t weight = 0;  // The bytes of the arena's change that it can account for.
};

// One arena's higher peak, and the same moment of the other plan.
struct PeakContext {
  BothSides<std::optional<StepRange>> moment;
  bool peak_fell = false;
  std::vector<Candidate> candidates;
  std::vector<Candidate> moved;
};

std::optional<StepRange> LifeOf(const CheckedPlan& plan, TensorId storage) {
  std::optional<StepRange> life;
  for (const LiveRange& live_range : plan.analysis().LiveRangesOf(storage)) {
    const StepRange so_far = life.value_or(live_range.steps);
    life = {std::min(so_far.first, live_range.steps.first),
            std::max(so_far.end, live_range.steps.end)};
  }
  return life;
}

// The storage's bytes that are needed throughout `moment`.
std::int64_t BytesNeeded(const CheckedPlan& plan, TensorId storage, StepRange moment) {
  std::vector<ByteRange> windows;
  for (const LiveRange& live_range : plan.analysis().LiveRangesOf(storage)) {
    if (live_range.counted && live_range.steps.first <= moment.first &&
        moment.end <= live_range.steps.end) {
      windows.push_back(live_range.bytes);
    }
  }
  return static_cast<std::int64_t>(UnionSize(std::move(windows)));
}

class CauseFinder {
 public:
  CauseFinder(const CheckedPlan& old_plan, const CheckedPlan& new_plan, const Matching& matching,
              PlanDiff& diff)
      : plans_{&old_plan, &new_plan},
        matching_(matching),
        timeline_(GraphOf(kOld), GraphOf(kNew), matching),
        diff_(diff),
        contexts_(diff.arenas.size()) {}

  void Run() {
    FindPeaks();
    FindReplacements();
    const Pairing& tensors = matching_.tensors;
    for (TensorId b = 0; b < GraphOf(kNew).tensors.size(); ++b) {
      if (tensors.HasNew(b)) {
        Compare(tensors.OldOf(b), b);
      } else {
        AddCandidate(Change::kAdded, {std::nullopt, b}, ContextOf(kNew, b));
      }
    }
    for (TensorId a = 0; a < GraphOf(kOld).tensors.size(); ++a) {
      if (!tensors.HasOld(a)) AddCandidate(Change::kRemoved, {a, std::nullopt}, ContextOf(kOld, a));
    }
    diff_.tensors.added = tensors.added_count();
    diff_.tensors.removed = tensors.removed_count();
    for (std::size_t arena = 0; arena < contexts_.size(); ++arena) Rank(arena);
  }

 private:
  const Graph& GraphOf(Side side) const { return plans_[side]->document().graph; }

  void FindPeaks() {
    for (const Side side : {kOld, kNew}) {
      const ArenaIndex index = IndexArenas(diff_, side == kOld);
      for (const ArenaReport& report : plans_[side]->report().arenas) {
        const std::size_t i = index.at(report.id);
        const ArenaUsage& usage = plans_[side]->usage()[context_of_[side].size()];
        context_of_[side].push_back(i);
        const ArenaDiff& arena = diff_.arenas[i];
        const std::int64_t need = arena.lower_bound_delta_bytes;
        const bool fell = need != 0 ? need < 0
                                    : arena.new_arena.value_or(ArenaState{}).peak_live <
                                          arena.old_arena.value_or(ArenaState{}).peak_live;
        contexts_[i].peak_fell = fell;
        const std::optional<Step> peak = need != 0 ? usage.bound_step : usage.peak_step;
        if (side != (fell ? kOld : kNew) || !peak) continue;
        contexts_[i].moment[side] = StepRange{*peak, *peak + 1};
        contexts_[i].moment[1 - side] = timeline_.Across(side, *peak);
      }
    }
  }

  // An inserted layer's output takes over the readers of its input, which so dies sooner. That is
  // the insertion seen again, unless the two differ in size.
  void FindReplacements() {
    const Pairing& tensors = matching_.tensors;
    replaced_[kOld].resize(GraphOf(kOld).tensors.size());
    replaced_[kNew].resize(GraphOf(kNew).tensors.size());
    const auto note = [&](const std::vector<TensorId>& olds, const std::vector<TensorId>& news) {
      for (std::size_t i = 0; i < std::min(olds.size(), news.size()); ++i) {
        const TensorId a = plans_[kOld]->analysis().aliases().WindowOf(olds[i]).root;
        const TensorId b = plans_[kNew]->analysis().aliases().WindowOf(news[i]).root;
        if (GraphOf(kOld).tensors[a].size != GraphOf(kNew).tensors[b].size) continue;
        if (!tensors.HasNew(b)) replaced_[kOld][a] = true;
        if (!tensors.HasOld(a)) replaced_[kNew][b] = true;
      }
    };
    for (KernelId a = 0; a < GraphOf(kOld).kernels.size(); ++a) {
      if (!matching_.kernels.HasOld(a)) continue;
      note(GraphOf(kOld).kernels[a].inputs,
           GraphOf(kNew).kernels[matching_.kernels.NewOf(a)].inputs);
    }
    note(GraphOf(kOld).outputs, GraphOf(kNew).outputs);
  }

  // That of the arena which holds this storage. Null for an alias, and outside the plan.
  PeakContext* ContextOf(Side side, TensorId tensor) {
    const std::optional<Address> address = plans_[side]->layout().AddressOf(tensor);
    if (!address || !GraphOf(side).tensors[tensor].IsStorage()) return nullptr;
    return &contexts_[context_of_[side][address->arena]];
  }

  Candidate Measure(Change change, const TensorPair& pair, const PeakContext& context) {
    Candidate candidate{.change = change, .tensor = pair};
    for (const Side side : {kOld, kNew}) {
      if (!pair[side] || ContextOf(side, *pair[side]) != &context) continue;
      const std::int64_t sign = side == kNew ? 1 : -1;
      candidate.size_delta +=
          sign * static_cast<std::int64_t>(GraphOf(side).tensors[*pair[side]].size);
      if (const std::optional<StepRange>& moment = context.moment[side]) {
        candidate.peak_delta += sign * BytesNeeded(*plans_[side], *pair[side], *moment);
      }
    }
    return candidate;
  }

  void AddCandidate(Change change, const TensorPair& pair, PeakContext* context) {
    if (context != nullptr) context->candidates.push_back(Measure(change, pair, *context));
  }

  void Compare(TensorId a, TensorId b) {
    const bool resized = GraphOf(kOld).tensors[a].size != GraphOf(kNew).tensors[b].size;
    PeakContext* const context = ContextOf(kNew, b);
    PeakContext* const old_context = ContextOf(kOld, a);
    const auto offset = [this](Side side, TensorId tensor) {
      return plans_[side]->layout().AddressOf(tensor).value_or(Address{}).offset;
    };
    const bool moved = context != old_context || (context && offset(kOld, a) != offset(kNew, b));
    diff_.tensors.renamed += GraphOf(kOld).tensors[a].id != GraphOf(kNew).tensors[b].id;
    diff_.tensors.resized += resized;
    diff_.tensors.moved += moved;
    if (context != old_context) {
      AddCandidate(Change::kEnteredArena, {a, b}, context);
      AddCandidate(Change::kLeftArena, {a, b}, old_context);
    } else if (resized) {
      AddCandidate(Change::kResized, {a, b}, context);
    } else if (context != nullptr) {
      Candidate candidate = Measure(Change::kMoved, {a, b}, *context);
      if (const std::int64_t gain = LifeGain(a, b, candidate.peak_delta, *context); gain != 0) {
        candidate.change = gain > 0 ? Change::kLongerLived : Change::kShorterLived;
        ++(gain > 0 ? diff_.tensors.longer_lived : diff_.tensors.shorter_lived);
        context->candidates.push_back(candidate);
      } else if (moved) {
        candidate.peak_delta = 0;
        candidate.weight =
            static_cast<std::int64_t>(offset(kNew, b) + GraphOf(kNew).tensors[b].size);
        context->moved.push_back(candidate);
      }
    }
  }

  // Positive if it is longer-lived, negative if shorter-lived.
  std::int64_t LifeGain(TensorId a, TensorId b, std::int64_t peak_delta,
                        const PeakContext& context) const {
    const BothSides<std::optional<StepRange>> life = {LifeOf(*plans_[kOld], a),
                                                      LifeOf(*plans_[kNew], b)};
    if (!life[kOld] || !life[kNew]) return life[kNew].has_value() - life[kOld].has_value();
    const auto shift = [&](Step old_step, Step new_step) {
      return timeline_.TimeOf(kNew, new_step) - timeline_.TimeOf(kOld, old_step);
    };
    const std::int64_t starts_later = shift(life[kOld]->first, life[kNew]->first);
    const std::int64_t ends_later = shift(life[kOld]->end - 1, life[kNew]->end - 1);
    const Side sooner = ends_later < 0 ? kNew : kOld;
    const bool ends_at_unpaired = timeline_.IsUnpaired(sooner, life[sooner]->end - 1);
    const bool matters = context.peak_fell ? peak_delta < 0 : peak_delta > 0;
    if (starts_later == 0) {
      if (ends_later < 0 && replaced_[kOld][a]) return 0;
      if (ends_later > 0 && replaced_[kNew][b]) return 0;
      if (std::abs(ends_later) == 1 && ends_at_unpaired && !matters) return 0;
      if (ends_later == 0) return matters && AtTick(context) ? peak_delta : 0;
    }
    return peak_delta != 0 ? peak_delta : ends_later - starts_later;
  }

  bool AtTick(const PeakContext& context) const {
    const std::optional<StepRange>& moment = context.moment[kNew];
    return moment && moment->first + 1 == moment->end &&
           timeline_.TimeOf(kNew, moment->first) % 2 == 1;
  }

  void Rank(std::size_t index) {
    ArenaDiff& arena = diff_.arenas[index];
    PeakContext& context = contexts_[index];
    std::vector<Candidate>& candidates = context.candidates;
    const bool shrank = arena.delta_bytes == 0 ? context.peak_fell : arena.delta_bytes < 0;
    const std::int64_t direction = shrank ? -1 : 1;
    const std::int64_t waste = direction * arena.waste_delta_bytes();
    for (Candidate& candidate : candidates) {
      candidate.weight = std::max(direction * candidate.peak_delta,
                                  std::min(direction * candidate.size_delta, waste));
    }
    if (arena.old_arena && arena.delta_bytes > 0 && (waste > 0 || candidates.empty())) {
      for (Candidate& candidate : context.moved) {
        const std::int64_t past =
            candidate.weight - static_cast<std::int64_t>(arena.old_arena->size);
        candidate.weight = std::min(past, waste);
        if (past > 0) candidates.push_back(candidate);
      }
    }
    const auto rank = [](const Candidate& s) {
      return std::tuple(-s.weight, -std::abs(s.size_delta), s.change, s.tensor[kNew],
                        s.tensor[kOld]);
    };
    const std::size_t listed = std::min(candidates.size(), kMaxDiffEntries);
    std::partial_sort(candidates.begin(), candidates.begin() + listed, candidates.end(),
                      [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
    arena.cause_count = candidates.size();
    for (std::size_t i = 0; i < listed; ++i) arena.causes.push_back(Name(candidates[i]));
  }

  Cause Name(const Candidate& candidate) const {
    Cause cause{.change = candidate.change, .peak_delta_bytes = candidate.peak_delta};
    for (const Side side : {kOld, kNew}) {
      const std::optional<TensorId>& tensor = candidate.tensor[side];
      if (!tensor) continue;
      (side == kOld ? cause.old_tensor : cause.new_tensor) = StateOf(side, *tensor);
      cause.provenance = ProvenanceOf(plans_[side]->analysis(), *tensor);
      for (const KernelId producer : plans_[side]->analysis().Producers(*tensor)) {
        cause.op = GraphOf(side).kernels[producer].op;
      }
    }
    return cause;
  }

  TensorState StateOf(Side side, TensorId tensor) const {
    const CheckedPlan& plan = *plans_[side];
    const Graph& graph = GraphOf(side);
    TensorState state{.id = graph.tensors[tensor].id,
                      .size = graph.tensors[tensor].size,
                      .live = LifeOf(plan, tensor)};
    if (const std::optional<Address> address = plan.layout().AddressOf(tensor)) {
      state.arena = plan.document().plan.arenas[address->arena].id;
      state.offset = address->offset;
    }
    if (state.live && state.live->end > 0 && state.live->end <= std::ssize(graph.kernels)) {
      state.last_kernel = graph.kernels[state.live->end - 1].id;
    }
    return state;
  }

  BothSides<const CheckedPlan*> plans_;
  const Matching& matching_;
  Timeline timeline_;
  PlanDiff& diff_;
  std::vector<PeakContext> contexts_;               // As `diff_.arenas`.
  BothSides<std::vector<std::size_t>> context_of_;  // By a plan's own arena id.
  BothSides<std::vector<bool>> replaced_;           // By a tensor that only the other plan has.
};

}  // namespace

ArenaIndex IndexArenas(const PlanDiff& diff, bool is_old) {
  ArenaIndex index;
  for (std::size_t i = 0; i < diff.arenas.size(); ++i) {
    const ArenaDiff& arena = diff.arenas[i];
    if (const auto& state = is_old ? arena.old_arena : arena.new_arena) index.emplace(state->id, i);
  }
  return index;
}

void FindCauses(const CheckedPlan& old_plan, const CheckedPlan& new_plan, const Matching& matching,
                PlanDiff& diff) {
  CauseFinder(old_plan, new_plan, matching, diff).Run();
}

}  // namespace memreuse::diff
