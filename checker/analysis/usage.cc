#include "checker/analysis/usage.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "checker/analysis/byte_ranges.h"
#include "checker/analysis/gaps.h"
#include "checker/analysis/in_place.h"
#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

// The bytes of one arena that two tensors hold at once at one step, and that count only once.
struct Saving {
  Step step = 0;
  Bytes taken = 0;     // By this plan.
  Bytes possible = 0;  // No plan saves more.
  Bytes padded = 0;    // The same, with each tensor rounded up to the alignment.
};

// Gathers one step's permissions in one arena.
class StepSaving {
 public:
  // `output` could cover `bytes` of `storage`; in this plan it covers the addresses `taken`.
  void Add(TensorId output, TensorId storage, ByteRange bytes, Bytes most, ByteRange taken) {
    by_output_[output] = std::max(by_output_[output], most);
    by_storage_[storage].push_back(bytes);
    taken_.push_back(taken);
  }

  // Neither an output nor an input can be saved twice. With several of each that is a bound on the
  // best matching, which keeps the lower bound true.
  Saving Total(Step step, Bytes alignment) const {
    Bytes padded = 0;
    Bytes outputs = 0;
    Bytes inputs = 0;
    for (const auto& [output, most] : by_output_) {
      outputs += most;
      padded += RoundUp(most, alignment);
    }
    for (const auto& [storage, ranges] : by_storage_) inputs += UnionSize(ranges);
    return {step, UnionSize(taken_), std::min(outputs, inputs), padded};
  }

 private:
  std::map<TensorId, Bytes> by_output_;
  std::map<TensorId, std::vector<ByteRange>> by_storage_;
  std::vector<ByteRange> taken_;
};

class SavingFinder {
 public:
  SavingFinder(const Analysis& analysis, const Layout& layout, std::span<const Arena> arenas)
      : analysis_(analysis), layout_(layout), arenas_(arenas), savings_(arenas.size()) {}

  std::vector<std::vector<Saving>> Find() && {
    const std::vector<InPlaceOption> options = FindInPlaceOptions(analysis_);
    const std::vector<Kernel>& kernels = analysis_.graph().kernels;
    auto option = options.begin();
    auto opaque = std::ranges::find_if(kernels, &Kernel::opaque);
    while (option != options.end() || opaque != kernels.end()) {
      const Step opaque_step = opaque == kernels.end() ? INT64_MAX : opaque - kernels.begin();
      const Step step = option == options.end() ? opaque_step : std::min(option->step, opaque_step);
      for (; option != options.end() && option->step == step; ++option) AddOption(*option);
      if (step == opaque_step) {
        AddOpaque(*opaque, step);
        opaque = std::ranges::find_if(opaque + 1, kernels.end(), &Kernel::opaque);
      }
      for (const auto& [arena, saving] : by_arena_)
        savings_[arena].push_back(saving.Total(step, arenas_[arena].alignment));
      by_arena_.clear();
    }
    return std::move(savings_);
  }

 private:
  void AddOption(const InPlaceOption& option) {
    if (option.loose) {
      // With other permissions too, it may cover several inputs at once, and with all its bytes.
      const Tensor& tensor = analysis_.graph().tensors[option.output];
      const bool only = tensor.may_overwrite.empty() && !tensor.unproven_overwrite;
      return AddInput(option.output, option.input, option.step, option.lead,
                      only ? option.lead : 0);
    }
    const std::optional<Address> output = layout_.AddressOf(option.output);
    const std::optional<Address> input = layout_.AddressOf(option.storage);
    if (!output || !input || output->arena != input->arena) return;
    const ByteRange covered = {input->offset + option.covered.begin,
                               input->offset + option.covered.end};
    by_arena_[output->arena].Add(option.output, option.storage, option.covered, covered.size(),
                                 output->offset == covered.begin ? covered : ByteRange());
  }

  void AddOpaque(const Kernel& kernel, Step step) {
    for (const TensorId output : kernel.outputs) {
      for (const TensorId input : kernel.inputs) AddInput(output, input, step, 0, 0);
    }
  }

  // For a permission that holds `lead` bytes below the input, and perhaps elsewhere. The output's
  // first `bare` bytes cover nothing.
  void AddInput(TensorId output, TensorId input, Step step, Bytes lead, Bytes bare) {
    const std::optional<Address> to = layout_.AddressOf(output);
    const Bytes size = analysis_.graph().tensors[output].size;
    for (const LiveRange& writer : analysis_.LiveRangesOf(output)) {
      if (!to || !writer.written || writer.steps.first != step) continue;
      for (const Window& window : analysis_.aliases().StoragesOf(input)) {
        const std::optional<Address> from = layout_.AddressOf(window.root);
        if (!from || to->arena != from->arena) continue;
        for (const LiveRange& victim : analysis_.LiveRangesOf(window.root)) {
          const auto permitted = [&](Bytes below) {
            return PermissionToOverwrite(analysis_, writer, victim,
                                         static_cast<std::int64_t>(below)) != Permission::kNone;
          };
          if (!permitted(lead)) continue;
          const ByteRange both =
              Intersect({to->offset + writer.bytes.begin, to->offset + writer.bytes.end},
                        {from->offset + victim.bytes.begin, from->offset + victim.bytes.end});
          const bool taken = permitted(from->offset + analysis_.WindowStart(victim) - to->offset);
          by_arena_[to->arena].Add(output, window.root, victim.bytes, size - std::min(size, bare),
                                   taken ? both : ByteRange());
        }
      }
    }
  }

  const Analysis& analysis_;
  const Layout& layout_;
  std::span<const Arena> arenas_;
  std::map<ArenaId, StepSaving> by_arena_;
  std::vector<std::vector<Saving>> savings_;
};

// Zeroed bytes are needed all through the run, and those of different storages may coincide.
struct Zeros {
  std::vector<ByteRange> addresses;
  Bytes least = 0;  // The most that one storage has.
};

std::map<ArenaId, Zeros> FindZeros(const Analysis& analysis, const Layout& layout) {
  std::map<ArenaId, Zeros> zeros;
  for (const auto& [storage, ranges] : ZeroedBytesByStorage(analysis)) {
    const std::optional<Address> address = layout.AddressOf(storage);
    if (!address || analysis.graph().tensors[storage].uncounted) continue;
    Zeros& own = zeros[address->arena];
    own.least = std::max(own.least, UnionSize(ranges));
    for (const ByteRange bytes : ranges)
      own.addresses.push_back({address->offset + bytes.begin, address->offset + bytes.end});
  }
  return zeros;
}

ArenaUsage SumUsage(std::vector<ByteChange> changes, const std::vector<Saving>& savings,
                    Step start) {
  for (const Saving& saving : savings) {
    changes.push_back({saving.step, 0});
    changes.push_back({saving.step + 1, 0});
  }
  RadixSort(changes, [](const ByteChange& change) { return change.step; });
  ArenaUsage usage;
  usage.live_bytes.reserve(changes.size() / 2 + 1);
  auto next_saving = savings.begin();
  Bytes held = 0;
  for (auto change = changes.begin(); change != changes.end();) {
    const Step step = change->step;
    for (; change != changes.end() && change->step == step; ++change) held += change->bytes;
    const bool saves = next_saving != savings.end() && next_saving->step == step;
    const Saving saving = saves ? *next_saving++ : Saving();
    const Bytes live = held - std::min(held, saving.taken);
    if (const Bytes least = held - std::min(held, saving.possible); least > usage.lower_bound) {
      usage.lower_bound = least;
      usage.bound_step = step;
    }
    if (live > usage.peak_live || (live == usage.peak_live && usage.peak_step == start)) {
      usage.peak_live = live;
      usage.peak_step = step;
    }
    if (usage.live_bytes.empty() || usage.live_bytes.back().bytes != live) {
      usage.live_bytes.push_back({step, live});
    }
  }
  // A peak that lasts from the start into the first kernel is that kernel's.
  if (usage.peak_step == start && usage.live_bytes[1].step > start + 1) usage.peak_step = start + 1;
  return usage;
}

// One that is live only in part leaves room for others between its aligned addresses.
bool IsHeldWhole(const Analysis& analysis, TensorId storage) {
  const Tensor& tensor = analysis.graph().tensors[storage];
  return !tensor.unchecked &&
         std::ranges::all_of(analysis.LiveRangesOf(storage), [&](const LiveRange& live_range) {
           return live_range.counted && live_range.bytes.size() == tensor.size;
         });
}

// The lower bound with each storage rounded up to the alignment. The topmost needs no padding,
// unless the arena's size is rounded up too, so the storage with the most is taken to lie there.
Bytes PaddedBound(const Analysis& analysis, std::span<const TensorId> storages,
                  std::vector<Saving> savings, Bytes alignment, bool pads_top) {
  std::vector<ByteChange> changes;
  for (const TensorId id : storages) AppendHeldBytes(analysis.LiveRangesOf(id), changes);
  for (ByteChange& change : changes) {
    const auto padded = static_cast<std::int64_t>(RoundUp(std::abs(change.bytes), alignment));
    change.bytes = change.bytes < 0 ? -padded : padded;
  }
  for (Saving& saving : savings) saving.possible = saving.padded;
  const ArenaUsage usage = SumUsage(std::move(changes), savings, analysis.liveness().run.first);
  if (pads_top || !usage.bound_step) return usage.lower_bound;
  Bytes top_padding = 0;
  for (const TensorId id : storages) {
    for (const LiveRange& live_range : analysis.LiveRangesOf(id)) {
      if (*usage.bound_step < live_range.steps.first || *usage.bound_step >= live_range.steps.end)
        continue;
      const Bytes size = live_range.bytes.size();
      top_padding = std::max(top_padding, RoundUp(size, alignment) - size);
    }
  }
  return usage.lower_bound - std::min(usage.lower_bound, top_padding);
}

}  // namespace

std::vector<ArenaUsage> MeasureUsage(const Analysis& analysis, const Layout& layout,
                                     std::span<const Arena> arenas) {
  std::vector<std::vector<ByteChange>> changes(arenas.size());
  std::vector<std::vector<TensorId>> padded(arenas.size());
  changes.front().reserve(2 * analysis.liveness().live_ranges.size());
  for (TensorId id = 0; id < analysis.graph().tensors.size(); ++id) {
    const std::span<const LiveRange> live_ranges = analysis.LiveRangesOf(id);
    const std::optional<Address> address = layout.AddressOf(id);
    if (!address || live_ranges.empty()) continue;
    AppendHeldBytes(live_ranges, changes[address->arena]);
    if (arenas[address->arena].waste_excludes_padding && IsHeldWhole(analysis, id))
      padded[address->arena].push_back(id);
  }
  std::map<ArenaId, Bytes> avoidable_zeros;
  for (auto& [arena, zeros] : FindZeros(analysis, layout)) {
    const Bytes bytes = UnionSize(std::move(zeros.addresses));
    changes[arena].push_back({analysis.liveness().run.first, static_cast<std::int64_t>(bytes)});
    changes[arena].push_back({analysis.liveness().run.end, -static_cast<std::int64_t>(bytes)});
    avoidable_zeros[arena] = bytes - zeros.least;
  }
  const auto savings = SavingFinder(analysis, layout, arenas).Find();
  std::vector<ArenaUsage> usage;
  usage.reserve(arenas.size());
  for (ArenaId arena = 0; arena < arenas.size(); ++arena) {
    usage.push_back(
        SumUsage(std::move(changes[arena]), savings[arena], analysis.liveness().run.first));
    if (padded[arena].empty()) continue;
    const Bytes alignment = arenas[arena].alignment;
    const Bytes size = layout.ArenaSize(arena);
    const bool pads_top = size > layout.HighestEnd(arena) && size % alignment == 0;
    const Bytes bound = PaddedBound(analysis, padded[arena], savings[arena], alignment, pads_top);
    usage.back().unavoidable_padding = bound - std::min(bound, usage.back().lower_bound);
  }
  for (const auto& [arena, bytes] : avoidable_zeros) usage[arena].lower_bound -= bytes;
  return usage;
}

}  // namespace memreuse
