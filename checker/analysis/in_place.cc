#include "checker/analysis/in_place.h"

#include <algorithm>
#include <unordered_map>

#include "checker/analysis/interference.h"
#include "checker/analysis/max_tree.h"
#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

// The kernel that produces `output` at `step`, or null.
const Kernel* ProducerAt(const Analysis& analysis, TensorId output, Step step) {
  const bool found = std::ranges::binary_search(analysis.Producers(output), step, {},
                                                [](KernelId kernel) { return Step{kernel}; });
  return found ? &analysis.graph().kernels[step] : nullptr;
}

std::optional<Step> FirstDeclaredStep(const Tensor& tensor) {
  std::optional<Step> first;
  if (!tensor.live) return first;
  for (const StepRange steps : *tensor.live) {
    if (steps.first < steps.end) first = std::min(first.value_or(steps.first), steps.first);
  }
  return first;
}

std::vector<TensorId> InPlaceCandidates(const Analysis& analysis, const LiveRange& writer) {
  const Tensor& output = analysis.graph().tensors[writer.storage];
  std::vector<TensorId> inputs = output.may_overwrite;
  if (output.shifted_overwrite) {
    for (const ShiftedOverwrite& entry : *output.shifted_overwrite) inputs.push_back(entry.of);
  }
  if (output.unproven_overwrite) {
    for (const UnprovenOverwrite& entry : *output.unproven_overwrite) inputs.push_back(entry.of);
  }
  const Kernel* kernel = ProducerAt(analysis, writer.storage, writer.steps.first);
  if (kernel != nullptr && kernel->opaque) {
    inputs.insert(inputs.end(), kernel->inputs.begin(), kernel->inputs.end());
  }
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  return inputs;
}

// Finds the live ranges on some bytes of a storage, which may have one for each of many views.
class LiveRangeFinder {
 public:
  explicit LiveRangeFinder(const Analysis& analysis) : analysis_(analysis) {}

  // Those that hold some of `bytes` at `step`. If one outlasts the step, the others may be left
  // out.
  const std::vector<const LiveRange*>& Find(TensorId storage, ByteRange bytes, Step step) {
    constexpr std::size_t kMaxUnindexed = 32;
    found_.clear();
    const auto offer = [&](const LiveRange& range) {
      if (IsLiveAt(range, step) && !Intersect(range.bytes, bytes).empty()) found_.push_back(&range);
    };
    const std::span<const LiveRange> all = analysis_.LiveRangesOf(storage);
    if (all.size() <= kMaxUnindexed) {
      std::ranges::for_each(all, offer);
      return found_;
    }
    const Index& index = indices_.try_emplace(storage, all).first->second;
    if (index.last->steps.end > step + 1) offer(*index.last);
    if (!found_.empty()) return found_;
    const auto end = std::ranges::lower_bound(index.by_begin, bytes.end, {}, BeginOf);
    index.ends.ForEachAbove(0, end - index.by_begin.begin(), bytes.begin,
                            [&](std::size_t i) { offer(*index.by_begin[i]); });
    std::ranges::sort(found_);
    return found_;
  }

 private:
  static Bytes BeginOf(const LiveRange* range) { return range->bytes.begin; }

  struct Index {
    explicit Index(std::span<const LiveRange> all) : ends(all.size()), last(all.data()) {
      for (const LiveRange& range : all) {
        by_begin.push_back(&range);
        if (range.steps.end > last->steps.end) last = &range;
      }
      RadixSort(by_begin, BeginOf);
      for (std::size_t i = 0; i < all.size(); ++i) ends.Set(i, by_begin[i]->bytes.end);
    }

    std::vector<const LiveRange*> by_begin;
    MaxTree ends;
    const LiveRange* last;  // To end.
  };

  const Analysis& analysis_;
  std::unordered_map<TensorId, Index> indices_;
  std::vector<const LiveRange*> found_;
};

std::optional<InPlaceOption> OptionOn(const Analysis& analysis, const LiveRange& writer,
                                      TensorId input, const Window& window,
                                      LiveRangeFinder& finder) {
  const Step step = writer.steps.first;
  const ByteRange written = {window.bytes.begin + writer.bytes.begin,
                             window.bytes.begin + writer.bytes.end};
  std::optional<InPlaceOption> option;
  bool proven = true;
  for (const LiveRange* found : finder.Find(window.root, written, step)) {
    const LiveRange& victim = *found;
    const Permission permission = PermissionToOverwrite(
        analysis, writer, victim,
        static_cast<std::int64_t>(analysis.WindowStart(victim) - window.bytes.begin));
    if (permission == Permission::kNone) return std::nullopt;
    proven = proven && permission == Permission::kProven;
    if (victim.via != input) continue;
    option = {step, writer.storage, input, window.root, Intersect(victim.bytes, written)};
  }
  if (option) option->proven = proven;
  return option;
}

// The loose options on `input`: at its own address if there are gaps, and by a shifted permission.
void AddLooseOptions(const Analysis& analysis, const LiveRange& writer, TensorId input,
                     const Window& window, bool gaps, std::vector<InPlaceOption>& options) {
  const Step step = writer.steps.first;
  const auto add = [&](Bytes lead) {
    for (const LiveRange& victim : analysis.LiveRangesOf(window.root)) {
      if (victim.via != input) continue;
      const Permission permission =
          PermissionToOverwrite(analysis, writer, victim, static_cast<std::int64_t>(lead));
      if (permission == Permission::kNone) continue;
      return options.push_back({step, writer.storage, input, window.root, window.bytes,
                                permission == Permission::kProven, /*loose=*/true, lead});
    }
  };
  const std::optional<Bytes> lead = LeadOver(analysis.graph().tensors[writer.storage], input);
  if (gaps && lead != 0) add(0);
  if (lead) add(*lead);
}

}  // namespace

std::optional<Bytes> LeadOver(const Tensor& output, TensorId input) {
  std::optional<Bytes> least;
  if (!output.shifted_overwrite) return least;
  for (const ShiftedOverwrite& entry : *output.shifted_overwrite) {
    if (entry.of == input) least = std::min(least.value_or(entry.lead), entry.lead);
  }
  return least;
}

Permission PermissionToOverwrite(const Analysis& analysis, const LiveRange& writer,
                                 const LiveRange& victim, std::int64_t below) {
  const Step step = writer.steps.first;
  if (!victim.dies || victim.steps.end != step + 1 || analysis.IsWorkspace(writer.storage) ||
      analysis.fusion().IsFused(step))
    return Permission::kNone;
  const Kernel* kernel = ProducerAt(analysis, writer.storage, step);
  const bool read_here =
      kernel != nullptr &&
      std::ranges::binary_search(analysis.Readers(victim.via), static_cast<KernelId>(step));
  const std::vector<Tensor>& tensors = analysis.graph().tensors;
  const Tensor& output = tensors[writer.storage];
  // Two declared lifetimes that touch stand for a kernel that the source does not show.
  const std::span<const KernelId> producers = analysis.Producers(writer.storage);
  const bool touch = victim.declared && FirstDeclaredStep(output) == step &&
                     (producers.empty() || producers.front() >= step);
  if (!read_here && !touch) return Permission::kNone;
  if (const std::optional<Bytes> lead = LeadOver(output, victim.via);
      lead && below >= static_cast<std::int64_t>(*lead)) {
    return Permission::kProven;
  }
  if (below == 0) {
    if (analysis.MayOverwrite(writer.storage, victim.via)) return Permission::kProven;
    if (output.unproven_overwrite &&
        std::ranges::count(*output.unproven_overwrite, victim.via, &UnprovenOverwrite::of) > 0) {
      return Permission::kUnproven;
    }
  }
  return read_here && kernel->opaque ? Permission::kOpaque : Permission::kNone;
}

std::vector<InPlaceOption> FindInPlaceOptions(const Analysis& analysis) {
  const Graph& graph = analysis.graph();
  const bool any_opaque = std::ranges::any_of(graph.kernels, &Kernel::opaque);
  std::vector<InPlaceOption> options;
  std::vector<bool> has_gaps(graph.tensors.size());
  for (const LiveRange& live_range : analysis.liveness().live_ranges) {
    if (live_range.piece) has_gaps[live_range.storage] = true;
  }
  LiveRangeFinder finder(analysis);
  const LiveRange* last = nullptr;
  for (const LiveRange& writer : analysis.liveness().live_ranges) {
    const Tensor& output = graph.tensors[writer.storage];
    if (!writer.written || (output.may_overwrite.empty() && !output.shifted_overwrite &&
                            !output.unproven_overwrite && !any_opaque)) {
      continue;
    }
    if (writer.piece && last != nullptr && last->storage == writer.storage &&
        last->steps.first == writer.steps.first) {
      continue;
    }
    last = &writer;
    for (const TensorId input : InPlaceCandidates(analysis, writer)) {
      for (const Window& window : analysis.aliases().StoragesOf(input)) {
        if (window.root == writer.storage) continue;
        const bool gaps = writer.piece || has_gaps[window.root];
        if (const auto option =
                gaps ? std::nullopt : OptionOn(analysis, writer, input, window, finder))
          options.push_back(*option);
        if (gaps || output.shifted_overwrite)
          AddLooseOptions(analysis, writer, input, window, gaps, options);
      }
    }
  }
  RadixSort(options, [](const InPlaceOption& option) { return option.step; });
  return options;
}

}  // namespace memreuse
