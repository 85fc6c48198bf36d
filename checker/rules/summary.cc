#include "checker/rules/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/analysis/byte_ranges.h"
#include "checker/analysis/provenance.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// These keep a report small however large the graph is.
constexpr std::size_t kMaxPeakTensors = 100;
constexpr std::size_t kMaxPeakGroups = 20;
constexpr std::size_t kMaxLivePoints = 10'000;

// A storage at its arena's peak.
struct PeakShare {
  TensorId storage = 0;
  Bytes bytes = 0;
};

struct PeakContents {
  std::vector<PeakShare> shares;
  std::vector<ByteRange> used;
  Bytes unchecked_bytes = 0;      // Not in `used`: they may lie anywhere in their reservations.
  std::vector<ByteRange> padded;  // With what is reserved or lost to alignment around them.
};

void AddIfAtPeak(const CheckContext& context, TensorId id, Address address,
                 PeakContents& contents) {
  const std::optional<Step> peak = context.usage[address.arena].peak_step;
  std::vector<ByteRange> windows;
  for (const LiveRange& live_range : context.analysis.LiveRangesOf(id)) {
    if (!peak || !(live_range.counted || live_range.zeroed) || *peak < live_range.steps.first ||
        *peak >= live_range.steps.end)
      continue;
    windows.push_back(context.ExtentOf(id, live_range.bytes).bytes);
  }
  if (windows.empty()) return;
  const Tensor& tensor = context.graph.tensors[id];
  if (!tensor.unchecked) contents.used.insert(contents.used.end(), windows.begin(), windows.end());
  contents.padded.insert(contents.padded.end(), windows.begin(), windows.end());
  contents.shares.push_back({id, UnionSize(std::move(windows))});
  if (tensor.unchecked) contents.unchecked_bytes += contents.shares.back().bytes;
  const Bytes reserved_end = address.offset + context.layout.ReservedSize(id);
  const Bytes alignment = context.plan.arenas[address.arena].alignment;
  contents.padded.push_back({address.offset + tensor.size, RoundUp(reserved_end, alignment)});
}

// A gap that is only there because the tensor above it is aligned is padding too.
void AddAlignmentGaps(const CheckContext& context, PeakContents& contents) {
  const std::vector<ByteRange> taken = contents.padded = Merged(std::move(contents.padded));
  for (const PeakShare& share : contents.shares) {
    const Bytes offset = context.layout.AddressOf(share.storage)->offset;
    const auto own = std::ranges::lower_bound(taken, offset, {}, &ByteRange::begin);
    if (own == taken.begin() || own == taken.end() || own->begin != offset) continue;
    const Bytes below = std::prev(own)->end;
    if (offset - below < context.graph.tensors[share.storage].alignment)
      contents.padded.push_back({below, offset});
  }
}

Bytes SizeBelow(std::vector<ByteRange> ranges, Bytes limit) {
  for (ByteRange& range : ranges) range = Intersect(range, {0, limit});
  return UnionSize(std::move(ranges));
}

const Kernel* FirstProducer(const CheckContext& context, TensorId id) {
  const std::span<const KernelId> producers = context.analysis.Producers(id);
  return producers.empty() ? nullptr : &context.graph.kernels[producers.front()];
}

std::string_view RoleOf(const CheckContext& context, TensorId id) {
  const Tensor& tensor = context.graph.tensors[id];
  if (context.analysis.IsWorkspace(id)) return "workspace";
  return !tensor.InPlaceAtStart() && context.analysis.IsGraphOutput(id) ? "output"
                                                                        : KindName(tensor.kind);
}

std::string_view OpOf(const CheckContext& context, TensorId id) {
  const Kernel* producer = FirstProducer(context, id);
  return producer == nullptr ? std::string_view() : producer->op;
}

// Without a scope: the producer's id, or the tensor's, up to its last slash.
std::string_view ScopeGroup(const CheckContext& context, TensorId id) {
  if (const std::string_view scope = ScopeOf(context.analysis, id); !scope.empty()) return scope;
  const Kernel* producer = FirstProducer(context, id);
  const std::string_view name = producer == nullptr ? context.graph.tensors[id].id : producer->id;
  const std::size_t slash = name.rfind('/');
  return name.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string LocationGroup(const CheckContext& context, TensorId id) {
  const Location* location = LocationOf(context.analysis, id);
  return location == nullptr ? "" : LocationText(*location);
}

template <typename Name>
std::vector<PeakGroup> GroupBy(const CheckContext& context, const std::vector<PeakShare>& shares,
                               Name (*name_of)(const CheckContext&, TensorId)) {
  std::map<Name, PeakGroup> by_name;
  for (const PeakShare& share : shares) {
    PeakGroup& group = by_name[name_of(context, share.storage)];
    group.bytes += share.bytes;
    ++group.tensors;
  }
  std::vector<PeakGroup> groups;
  groups.reserve(by_name.size());
  for (const auto& [name, group] : by_name)
    groups.push_back({std::string(name), group.bytes, group.tensors});
  std::ranges::stable_sort(groups, std::greater(), &PeakGroup::bytes);
  for (; groups.size() > kMaxPeakGroups; groups.pop_back()) {
    PeakGroup& rest = groups[kMaxPeakGroups - 1];
    rest = {"(others)", rest.bytes + groups.back().bytes, rest.tensors + groups.back().tensors};
  }
  return groups;
}

PeakTensor Describe(const CheckContext& context, const PeakShare& share) {
  const std::span<const LiveRange> live_ranges = context.analysis.LiveRangesOf(share.storage);
  StepRange live = live_ranges.front().steps;
  for (const LiveRange& live_range : live_ranges)
    live = {std::min(live.first, live_range.steps.first), std::max(live.end, live_range.steps.end)};
  return {
      context.graph.tensors[share.storage].id,         share.bytes,
      context.layout.AddressOf(share.storage)->offset, std::string(RoleOf(context, share.storage)),
      std::string(OpOf(context, share.storage)),       live,
      ProvenanceOf(context.analysis, share.storage)};
}

std::vector<LivePoint> Thinned(const std::vector<LivePoint>& points) {
  if (points.size() <= kMaxLivePoints) return points;
  const std::size_t stride = points.size() / (kMaxLivePoints - 1) + 1;
  std::vector<LivePoint> thinned;
  for (std::size_t i = 0; i + 1 < points.size(); ++i) {
    if (i % stride == 0) thinned.push_back(points[i]);
    thinned.back().bytes = std::max(thinned.back().bytes, points[i].bytes);
  }
  thinned.push_back(points.back());
  return thinned;
}

ArenaReport SummarizeArena(const CheckContext& context, ArenaId id, PeakContents contents) {
  const ArenaUsage& usage = context.usage[id];
  ArenaReport arena = {.id = context.plan.arenas[id].id,
                       .name = context.plan.arenas[id].name,
                       .size = context.layout.ArenaSize(id),
                       .peak_live = usage.peak_live,
                       .lower_bound = usage.lower_bound,
                       .capacity = context.plan.arenas[id].capacity,
                       .budget = context.BudgetOf(id),
                       .peak_step = usage.peak_step,
                       .peak_tensor_count = contents.shares.size(),
                       .by_location = GroupBy(context, contents.shares, LocationGroup),
                       .by_scope = GroupBy(context, contents.shares, ScopeGroup),
                       .by_op = GroupBy(context, contents.shares, OpOf),
                       .by_kind = GroupBy(context, contents.shares, RoleOf),
                       .live_bytes = Thinned(usage.live_bytes),
                       .live_bytes_exact = usage.live_bytes.size() <= kMaxLivePoints};
  arena.unavoidable_padding = std::min(arena.excess(), usage.unavoidable_padding);
  if (arena.by_location.size() == 1 && arena.by_location[0].name.empty()) arena.by_location.clear();
  if (usage.peak_step >= 0 && usage.peak_step < std::ssize(context.graph.kernels)) {
    arena.peak_kernel = context.graph.kernels[*usage.peak_step].id;
  }
  AddAlignmentGaps(context, contents);
  const Bytes taken = SizeBelow(std::move(contents.padded), arena.size);
  arena.used_bytes =
      std::min(taken, SizeBelow(std::move(contents.used), arena.size) + contents.unchecked_bytes);
  arena.padding_bytes = taken - arena.used_bytes;
  arena.hole_bytes = arena.size - arena.used_bytes - arena.padding_bytes;
  std::ranges::stable_sort(contents.shares, std::greater(), &PeakShare::bytes);
  contents.shares.resize(std::min(contents.shares.size(), kMaxPeakTensors));
  for (const PeakShare& share : contents.shares)
    arena.peak_tensors.push_back(Describe(context, share));
  return arena;
}

}  // namespace

void SummarizeArenas(const CheckContext& context, Report& report) {
  std::vector<PeakContents> contents(context.plan.arenas.size());
  for (TensorId id = 0; id < context.graph.tensors.size(); ++id) {
    const std::optional<Address> address = context.layout.AddressOf(id);
    if (address) AddIfAtPeak(context, id, *address, contents[address->arena]);
  }
  for (ArenaId id = 0; id < contents.size(); ++id) {
    report.arenas.push_back(SummarizeArena(context, id, std::move(contents[id])));
  }
  for (const Kernel& kernel : context.graph.kernels) {
    for (const TensorId id : kernel.workspaces) {
      const std::optional<Address> address = context.layout.AddressOf(id);
      if (address && context.graph.tensors[id].container)
        report.arenas[address->arena].waste_known = false;
    }
  }
  report.runtime = context.plan.runtime;
  report.total_budget = context.options.total_budget;
}

void SummarizeTotals(const CheckContext& context, Report& report) {
  const Graph& graph = context.graph;
  Totals& totals =
      report.totals = {.kernels = graph.kernels.size(), .tensors = graph.tensors.size()};
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.container) continue;
    if (tensor.InPlaceAtStart()) {
      if (!tensor.IsStorage()) continue;
      (tensor.kind == TensorKind::kConstant ? totals.constant_bytes : totals.input_bytes) +=
          tensor.size;
    } else if (context.analysis.IsWorkspace(id)) {
      totals.workspace_bytes += tensor.size;
    } else if (!context.analysis.Producers(id).empty() || (tensor.live && tensor.IsStorage())) {
      totals.dynamic_bytes += tensor.size;
    }
  }
  for (const Kernel& kernel : graph.kernels) {
    if (kernel.workspaces.size() > report.slot_maxima.size())
      report.slot_maxima.resize(kernel.workspaces.size());
    Bytes sum = 0;
    for (std::size_t i = 0; i < kernel.workspaces.size(); ++i) {
      const Bytes size = graph.tensors[kernel.workspaces[i]].size;
      report.slot_maxima[i] = std::max(report.slot_maxima[i], size);
      sum += size;
    }
    report.workspace_kernel_peak = std::max(report.workspace_kernel_peak, sum);
  }
}

void ListAssumptions(const CheckContext& context, Report& report) {
  const Graph& graph = context.graph;
  const auto add = [&](std::uint64_t count, std::string_view noun, std::string_view before,
                       std::string_view after) {
    if (count > 0)
      report.assumptions.push_back(fmt::format("{}{}{}", before, FormatCount(count, noun), after));
  };
  const auto outside_plan = [&](const std::vector<TensorId>& group) {
    const auto outside = [&](TensorId id) {
      return graph.tensors[id].size > 0 && !context.layout.AddressOf(id);
    };
    return std::ranges::count_if(group, outside) > 1;
  };
  std::uint64_t declared = 0;
  std::uint64_t containers = 0;
  std::uint64_t unchecked = 0;
  std::uint64_t uncounted = 0;
  for (const Tensor& tensor : graph.tensors) {
    declared += tensor.live && !tensor.unchecked;
    containers += tensor.container;
    unchecked += tensor.unchecked;
    uncounted += tensor.uncounted;
  }
  add(declared, "tensor", "The lifetimes of ", " are taken from the file.");
  add(std::ranges::count_if(graph.kernels, &Kernel::opaque), "opaque kernel",
      "What happens inside ", " is not visible.");
  add(containers, "container tensor", "The bytes of ",
      " count towards the arena's size and its waste, but what they hold is not visible.");
  add(unchecked, "unchecked tensor", "The bytes of ",
      " count as live, but are not held against other tensors.");
  add(uncounted, "uncounted tensor", "The bytes of ",
      " are checked, but left out of the size, the peak and the lower bound.");
  add(std::ranges::count_if(graph.contiguous, outside_plan) +
          std::ranges::count_if(graph.same_address, outside_plan),
      "group", "The caller lays out ", " of tensors outside the plan as the graph requires.");
  for (const std::string& assumption : graph.assumptions)
    report.assumptions.push_back(Printable(assumption));
}

}  // namespace memreuse
