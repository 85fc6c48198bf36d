#include "checker/reports/page/plan_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <tuple>

#include "checker/analysis/provenance.h"
#include "checker/analysis/syncs.h"
#include "checker/support/flat_lists.h"
#include "checker/support/text.h"

namespace memreuse::page {
namespace {

constexpr std::size_t kLongestAttrsShown = 2000;

// A rectangle of the map: these addresses are needed for this storage during these steps.
struct Box {
  TensorId storage = 0;
  ByteRange addresses;
  StepRange steps;
};

template <typename Rows, typename Get>
Numbers NumbersOf(const Rows& rows, Get get) {
  Numbers numbers;
  numbers.reserve(rows.size());
  for (const auto& row : rows) numbers.push_back(static_cast<std::int64_t>(get(row)));
  return numbers;
}

// One storage's boxes, the tallest first so that its windows are drawn over it. Live ranges of the
// same bytes that meet become one box.
void MergeLiveRanges(std::span<const LiveRange> live_ranges, Bytes offset,
                     std::vector<Box>& boxes) {
  boxes.clear();
  for (const LiveRange& live_range : live_ranges) {
    const ByteRange addresses = {offset + live_range.bytes.begin, offset + live_range.bytes.end};
    boxes.push_back({live_range.storage, addresses, live_range.steps});
  }
  if (boxes.size() < 2) return;
  std::ranges::sort(boxes, [](const Box& a, const Box& b) {
    return std::tuple(b.addresses.size(), a.addresses.begin, a.steps.first) <
           std::tuple(a.addresses.size(), b.addresses.begin, b.steps.first);
  });
  std::size_t last = 0;
  for (const Box& box : std::span(boxes).subspan(1)) {
    if (box.addresses == boxes[last].addresses && box.steps.first <= boxes[last].steps.end) {
      boxes[last].steps.end = std::max(boxes[last].steps.end, box.steps.end);
    } else {
      boxes[++last] = box;
    }
  }
  boxes.resize(last + 1);
}

void AddBoxes(const CheckedPlan& plan, Columns& columns) {
  const std::size_t arena_count = plan.document().plan.arenas.size();
  const FlatLists<Box> by_arena(arena_count, [&plan](auto add) {
    std::vector<Box> merged;
    for (TensorId tensor = 0; tensor < plan.document().graph.tensors.size(); ++tensor) {
      const std::optional<Address> address = plan.layout().AddressOf(tensor);
      if (!address) continue;
      MergeLiveRanges(plan.analysis().LiveRangesOf(tensor), address->offset, merged);
      for (const Box& box : merged) add(address->arena, box);
    }
  });
  Numbers ends;
  std::int64_t end = 0;
  for (std::size_t arena = 0; arena < arena_count; ++arena) {
    end += std::ssize(by_arena[arena]);
    ends.push_back(end);
  }
  const std::span<const Box> boxes = by_arena.all();
  columns.Add("box.ends", ends);
  columns.Add("box.tensor", NumbersOf(boxes, [](const Box& box) { return box.storage; }));
  columns.Add("box.first", NumbersOf(boxes, [](const Box& box) { return box.steps.first; }));
  columns.Add("box.end", NumbersOf(boxes, [](const Box& box) { return box.steps.end; }));
  columns.Add("box.offset", NumbersOf(boxes, [](const Box& box) { return box.addresses.begin; }));
  columns.Add("box.size", NumbersOf(boxes, [](const Box& box) { return box.addresses.size(); }));
}

void AddCurves(const CheckedPlan& plan, Columns& columns) {
  Numbers steps;
  Numbers bytes;
  Numbers ends;
  for (const ArenaUsage& usage : plan.usage()) {
    for (const LivePoint& point : usage.live_bytes) {
      steps.push_back(point.step);
      bytes.push_back(static_cast<std::int64_t>(point.bytes));
    }
    ends.push_back(std::ssize(steps));
  }
  columns.Add("curve.ends", ends);
  columns.Add("curve.step", steps);
  columns.Add("curve.bytes", bytes);
}

std::string ShapeText(const Tensor& tensor) {
  if (!tensor.shape) return {};
  std::string text = tensor.shape->dtype + "[";
  for (const std::uint64_t dimension : tensor.shape->dimensions) {
    if (text.back() != '[') text += ',';
    text += std::to_string(dimension);
  }
  return text + "]";
}

std::string_view AttrsText(const Attrs& attrs) {
  return attrs ? std::string_view(*attrs).substr(0, kLongestAttrsShown) : std::string_view();
}

std::string_view Role(const Analysis& analysis, TensorId id) {
  const Tensor& tensor = analysis.graph().tensors[id];
  if (tensor.alias) return tensor.IsView() ? "view" : "ref";
  if (tensor.InPlaceAtStart()) return KindName(tensor.kind);
  if (analysis.IsWorkspace(id)) return "workspace";
  return analysis.IsGraphOutput(id) ? "output" : KindName(tensor.kind);
}

// What the map's boxes do not show of a tensor's bytes.
std::string LayoutText(const Analysis& analysis, TensorId id) {
  constexpr std::size_t kMaxRangesShown = 8;
  const Tensor& tensor = analysis.graph().tensors[id];
  std::string text;
  const auto add = [&text](const std::string& part) { text += (text.empty() ? "" : "; ") + part; };
  if (!analysis.IsStored(id)) add("not stored, as it never leaves a fused kernel");
  if (tensor.IsStrided()) {
    add(fmt::format("{} rows, {} apart", FormatNumber(tensor.alias->rows),
                    FormatCount(tensor.alias->stride, "byte")));
  }
  for (std::size_t i = 0; tensor.zeroed && i < tensor.zeroed->size(); ++i) {
    if (i == kMaxRangesShown) {
      add(fmt::format("{} more", FormatNumber(tensor.zeroed->size() - i)));
      break;
    }
    const ByteRange bytes = (*tensor.zeroed)[i];
    add(fmt::format("its bytes [{}, {}) are always zero", bytes.begin, bytes.end));
  }
  if (tensor.over_read > 0)
    add(fmt::format("readers may load {} past its end", FormatCount(tensor.over_read, "byte")));
  return text;
}

void AddTensorTexts(const Analysis& analysis, Columns& columns) {
  Texts ids;
  Texts attrs;
  Labels shapes;
  Labels kinds;
  Labels layouts;
  for (TensorId id = 0; id < analysis.graph().tensors.size(); ++id) {
    const Tensor& tensor = analysis.graph().tensors[id];
    ids.Add(tensor.id);
    attrs.Add(AttrsText(tensor.attrs));
    shapes.Add(ShapeText(tensor));
    kinds.Add(Role(analysis, id));
    layouts.Add(LayoutText(analysis, id));
  }
  columns.Add("tensor.id", ids);
  columns.Add("tensor.attrs", attrs);
  columns.Add("tensor.shape", shapes);
  columns.Add("tensor.kind", kinds);
  columns.Add("tensor.layout", layouts);
}

void AddProvenance(const Analysis& analysis, Columns& columns) {
  const Graph& graph = analysis.graph();
  const auto add = [&columns](const std::string& table, std::size_t count, auto provenance_of) {
    Labels locations;
    Labels scopes;
    for (std::uint32_t row = 0; row < count; ++row) {
      const Provenance provenance = provenance_of(row);
      locations.Add(provenance.location ? LocationText(*provenance.location) : std::string());
      scopes.Add(provenance.scope);
    }
    columns.Add(table + ".location", locations);
    columns.Add(table + ".scope", scopes);
  };
  add("tensor", graph.tensors.size(), [&](TensorId id) { return ProvenanceOf(analysis, id); });
  add("kernel", graph.kernels.size(), [&](KernelId id) { return ProvenanceOf(graph.kernels[id]); });
}

// The tensors that each one directly takes its bytes or its address from.
void AddTensorBases(const Analysis& analysis, Columns& columns) {
  Lists bases;
  std::vector<TensorId> own;
  for (TensorId id = 0; id < analysis.graph().tensors.size(); ++id) {
    const Tensor& tensor = analysis.graph().tensors[id];
    own.clear();
    if (tensor.alias) own.push_back(tensor.alias->of);
    if (tensor.choice) {
      for (const Binding& binding : *tensor.choice) own.push_back(binding.of);
    }
    if (const std::optional<TensorId> to = analysis.aliases().CarriedTo(id)) own.push_back(*to);
    bases.Add(own);
  }
  columns.Add("tensor.bases", bases);
}

// From the first step to the last at which each tensor keeps bytes; empty if it never does.
void AddTensorLives(const Analysis& analysis, Columns& columns) {
  std::vector<StepRange> lives(analysis.graph().tensors.size());
  for (const LiveRange& live_range : analysis.liveness().live_ranges) {
    for (const TensorId tensor : {live_range.storage, live_range.via}) {
      StepRange& life = lives[tensor];
      if (life.first == life.end) life = live_range.steps;
      life = {std::min(life.first, live_range.steps.first),
              std::max(life.end, live_range.steps.end)};
    }
  }
  columns.Add("tensor.first", NumbersOf(lives, [](StepRange life) { return life.first; }));
  columns.Add("tensor.end", NumbersOf(lives, [](StepRange life) { return life.end; }));
}

void AddTensorPlaces(const CheckedPlan& plan, Columns& columns) {
  const Analysis& analysis = plan.analysis();
  const std::vector<Tensor>& tensors = analysis.graph().tensors;
  Numbers arenas;
  Numbers offsets;
  Numbers roots;
  Numbers producers;
  for (TensorId id = 0; id < tensors.size(); ++id) {
    const std::optional<Address> address = plan.layout().AddressOf(id);
    const std::span<const KernelId> made_by = analysis.Producers(id);
    arenas.push_back(address ? address->arena + 1 : 0);
    offsets.push_back(address ? static_cast<std::int64_t>(address->offset) : 0);
    roots.push_back(tensors[id].alias ? analysis.aliases().WindowOf(id).root + 1 : 0);
    producers.push_back(made_by.empty() ? 0 : made_by.front() + 1);
  }
  columns.Add("tensor.size", NumbersOf(tensors, [](const Tensor& tensor) { return tensor.size; }));
  columns.Add("tensor.gaps",
              NumbersOf(tensors, [](const Tensor& tensor) { return tensor.Span() - tensor.size; }));
  columns.Add("tensor.arena", arenas);
  columns.Add("tensor.offset", offsets);
  columns.Add("tensor.root", roots);
  columns.Add("tensor.producer", producers);
}

void AddKernels(const Graph& graph, Columns& columns) {
  Texts ids;
  Texts attrs;
  Labels ops;
  Labels streams;
  Lists inputs;
  Lists outputs;
  Lists workspaces;
  for (const Kernel& kernel : graph.kernels) {
    ids.Add(kernel.id);
    attrs.Add(AttrsText(kernel.attrs));
    ops.Add(kernel.op);
    streams.Add(std::to_string(kernel.stream));
    inputs.Add(kernel.inputs);
    outputs.Add(kernel.outputs);
    workspaces.Add(kernel.workspaces);
  }
  columns.Add("kernel.id", ids);
  columns.Add("kernel.attrs", attrs);
  columns.Add("kernel.op", ops);
  columns.Add("kernel.stream", streams);
  columns.Add("kernel.inputs", inputs);
  columns.Add("kernel.outputs", outputs);
  columns.Add("kernel.workspaces", workspaces);
}

void AddFusedGroups(const Analysis& analysis, Columns& columns) {
  Lists groups;
  std::vector<KernelId> ends;
  for (KernelId id = 0; id < analysis.graph().kernels.size(); ++id) {
    const StepRange group = analysis.fusion().GroupOf(id);
    ends.clear();
    if (group.end - group.first > 1)
      ends = {static_cast<KernelId>(group.first), static_cast<KernelId>(group.end - 1)};
    groups.Add(ends);
  }
  columns.Add("kernel.fused", groups);
}

// What orders one stream against another: syncs, and data edges where they count.
void AddWaits(const CheckedPlan& plan, Columns& columns) {
  const Document& document = plan.document();
  std::vector<Edge> waits = SyncEdges(document.graph, document.plan);
  Numbers synced(waits.size(), 1);
  if (document.graph.ordered_by.data && plan.report().Count(Rule::kRace) > 0) {
    const std::vector<Kernel>& kernels = document.graph.kernels;
    for (const DataEdge& data : plan.analysis().DataEdges()) {
      if (kernels[data.edge.from].stream != kernels[data.edge.to].stream) {
        waits.push_back(data.edge);
      }
    }
  }
  synced.resize(waits.size());
  columns.Add("wait.synced", synced);
  columns.Add("wait.from", NumbersOf(waits, [](Edge edge) { return edge.from; }));
  columns.Add("wait.to", NumbersOf(waits, [](Edge edge) { return edge.to; }));
}

}  // namespace

Columns PlanColumns(const CheckedPlan& plan) {
  Columns columns;
  AddBoxes(plan, columns);
  AddCurves(plan, columns);
  AddTensorTexts(plan.analysis(), columns);
  AddTensorLives(plan.analysis(), columns);
  AddTensorPlaces(plan, columns);
  AddTensorBases(plan.analysis(), columns);
  AddProvenance(plan.analysis(), columns);
  AddKernels(plan.document().graph, columns);
  AddFusedGroups(plan.analysis(), columns);
  AddWaits(plan, columns);
  return columns;
}

}  // namespace memreuse::page
