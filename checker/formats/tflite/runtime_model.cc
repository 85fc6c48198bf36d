#include "checker/formats/tflite/runtime_model.h"

#include <algorithm>
#include <array>
#include <utility>

#include "checker/analysis/layout.h"
#include "checker/formats/tflite/runtime_remarks.h"
#include "checker/formats/tflite/tflite_writer.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace tflite {
namespace {

TensorId AddNamed(Tensor tensor, Graph& graph) {
  while (std::ranges::count(graph.tensors, tensor.id, &Tensor::id) > 0) tensor.id += '\'';
  graph.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(graph.tensors.size() - 1);
}

// The runtime does not know that an NPU's fast scratch is another memory, and keeps room for it.
void AddRoomForFastScratch(Graph& graph, std::vector<Placement>& placements) {
  std::array<Bytes, 2> ends = {};  // Of the containers in the first arena, and of those elsewhere.
  for (const Placement& placement : placements) {
    const Tensor& tensor = graph.tensors[placement.tensor];
    Bytes& end = ends[placement.arena == 0 ? 0 : 1];
    if (tensor.container) end = std::max(end, placement.offset + tensor.size);
  }
  const auto kernel = std::ranges::find(graph.kernels, "ethos-u", &Kernel::op);
  const Bytes start = RoundUp(ends[0], kArenaAlignment);
  if (ends[1] <= start || kernel == graph.kernels.end()) return;
  const TensorId room =
      AddNamed({.id = "room for fast scratch", .size = ends[1] - start, .unchecked = true}, graph);
  kernel->workspaces.push_back(room);
  placements.push_back({.tensor = room, .offset = start});
}

// The runtime's records take all of the arena above the head.
void CountWholeArena(const RuntimeArena& runtime, Document& document) {
  Graph& graph = document.graph;
  const TensorId records = AddNamed({.id = "runtime records",
                                     .size = runtime.arena_bytes - runtime.head_bytes,
                                     .kind = TensorKind::kState},
                                    graph);
  graph.outputs.push_back(records);  // The interpreter reads them after the run too.
  std::vector<Placement>& placements = document.plan.placements.value();
  placements.push_back({.tensor = records, .offset = runtime.head_bytes});
  AddRoomForFastScratch(graph, placements);
  document.plan.arenas.front().size = runtime.arena_bytes;
}

// The runtime puts a kernel's requests into the lowest gaps that fit, so one gap for all is enough.
micro::Footprint JoinedScratch(const Model& model, std::span<const micro::Target> targets) {
  micro::Footprint joined;
  for (const Subgraph& subgraph : model.subgraphs)
    joined.operators.emplace_back(subgraph.operators.size(), micro::OperatorNeeds{.scratch = {0}});
  for (const micro::Target target : targets) {
    const micro::Footprint footprint = micro::MeasureFootprint(model, target);
    for (std::size_t subgraph = 0; subgraph < joined.operators.size(); ++subgraph) {
      for (std::size_t op = 0; op < joined.operators[subgraph].size(); ++op) {
        Bytes sum = 0;
        for (const Bytes size : footprint.operators[subgraph][op].scratch)
          sum += RoundUp(size, kArenaAlignment);
        Bytes& most = joined.operators[subgraph][op].scratch.front();
        most = std::max(most, sum);
      }
    }
  }
  return joined;
}

// The runtime looks a variable up in the plan by its index within its own subgraph.
void KeepVariablesFindable(const Model& model, OfflinePlan& plan) {
  std::size_t first = 0;
  for (const Subgraph& subgraph : model.subgraphs) {
    for (std::size_t index = 0; index < subgraph.tensors.size(); ++index) {
      if (subgraph.tensors[index].is_variable && plan[first + index] == kRuntimePlaced)
        plan[index] = kRuntimePlaced;
    }
    first += subgraph.tensors.size();
  }
}

Document ReadInPlaceOf(const Document& document, const RuntimeModel& model) {
  Document read = model.Read();
  read.plan.arenas.front().id = document.plan.arenas.front().id;
  read.plan.arenas.front().capacity = document.plan.arenas.front().capacity;
  return read;
}

}  // namespace
}  // namespace tflite

RuntimeModel::RuntimeModel(std::string file, ReadOptions options)
    : file_(std::make_shared<const std::string>(std::move(file))), options_(std::move(options)) {}

RuntimeModel RuntimeModel::With(OfflinePlan plan) const {
  RuntimeModel planned = *this;
  planned.plan_ = std::move(plan);
  return planned;
}

RuntimeModel RuntimeModel::InOrder(std::span<const tflite::Index> operators) const {
  return RuntimeModel(tflite::WithOperatorOrder(*file_, operators), options_)
      .With(OfflinePlan(Translate().tensors.size(), tflite::kRuntimePlaced));
}

RuntimeModel RuntimeModel::On(tflite::micro::Target target) const {
  RuntimeModel targeted = *this;
  targeted.options_.target = TargetName(target);
  return targeted;
}

std::vector<tflite::micro::Target> RuntimeModel::targets() const {
  if (has_target()) return {tflite::micro::ParseTarget(options_.target)};
  return {tflite::micro::kTargets.begin(), tflite::micro::kTargets.end()};
}

tflite::Model RuntimeModel::DecodeAsStored() const {
  tflite::Model model = tflite::DecodeModel(*file_);
  if (!plan_) return model;
  auto offset = plan_->begin();
  for (tflite::Subgraph& subgraph : model.subgraphs) {
    for (tflite::ModelTensor& tensor : subgraph.tensors) tensor.offset = *offset++;
  }
  return model;
}

tflite::Model RuntimeModel::Decode() const {
  tflite::Model model = DecodeAsStored();
  tflite::micro::PrepareShapes(model);
  return model;
}

tflite::Translation RuntimeModel::Translate() const {
  const tflite::Model model = Decode();
  const tflite::micro::Footprint footprint = MeasureFootprint(model, targets().front());
  return tflite::Translate(model, LayOutHead(model, footprint));
}

Document RuntimeModel::Read() const {
  namespace micro = tflite::micro;
  tflite::Model model = DecodeAsStored();
  const std::vector<micro::ShapeWarning> shapes = micro::PrepareShapes(model);
  const micro::Target target = targets().front();
  const micro::Footprint footprint = MeasureFootprint(model, target);
  const micro::Head head = LayOutHead(model, footprint);
  tflite::Translation translation = tflite::Translate(model, head);
  Document& document = translation.document;
  const RuntimeArena& runtime =
      document.plan.runtime.emplace(RuntimeArena{.target = std::string(TargetName(target)),
                                                 .version = std::string(micro::kRuntimeVersion),
                                                 .head_bytes = head.size,
                                                 .tail_bytes = footprint.tail_bytes,
                                                 .arena_bytes = ArenaBytes(head, footprint)});
  AddRuntimeRemarks(model, footprint, shapes, translation);
  if (has_target()) {
    tflite::CountWholeArena(runtime, document);
  } else {
    for (const TensorId id : translation.scratch) document.graph.tensors[id].uncounted = true;
    document.graph.assumptions.emplace_back(
        "The arena's size counts tensors only. With --target it is all that the firmware must "
        "allocate.");
  }
  DeclareInPlaceOps(options_.in_place_ops, document.graph);
  document.runtime_model = std::make_shared<const RuntimeModel>(*this);
  return std::move(document);
}

std::string RuntimeModel::Write() const {
  return plan_ ? tflite::WithOfflinePlan(*file_, *plan_) : *file_;
}

tflite::Translation RuntimeModel::GraphToPlan(std::span<const tflite::micro::Target> targets,
                                              tflite::Reshapes reshapes) const {
  tflite::Model model = Decode();
  for (tflite::Subgraph& subgraph : model.subgraphs) {
    for (tflite::ModelTensor& tensor : subgraph.tensors) {
      if (tensor.is_variable || reshapes == tflite::Reshapes::kAllViews)
        tensor.offset = tflite::kRuntimePlaced;
    }
  }
  tflite::Translation translation =
      tflite::Translate(model, LayOutHead(model, tflite::JoinedScratch(model, targets)), reshapes);
  Document& document = translation.document;
  std::vector<Tensor>& tensors = document.graph.tensors;
  for (Tensor& tensor : tensors) {
    tensor.size = RoundUp(tensor.size, tflite::kArenaAlignment);
    tensor.shape = {};
  }
  if (std::optional<std::vector<Placement>>& placements = document.plan.placements) {
    std::erase_if(*placements, [&](const Placement& p) { return tensors[p.tensor].IsView(); });
    for (Placement& placement : *placements) {
      if (tensors[placement.tensor].container) placement.offset = 0;
    }
  }
  DeclareInPlaceOps(options_.in_place_ops, document.graph);
  return translation;
}

OfflinePlan RuntimeModel::OffsetsOf(const tflite::Translation& graph,
                                    const Document& planned) const {
  const Analysis analysis(planned);
  const Layout layout(analysis, planned.plan);
  OfflinePlan plan;
  for (const std::vector<TensorId>& instances : graph.tensors) {
    plan.push_back(tflite::kRuntimePlaced);
    if (instances.empty()) continue;
    const Tensor& tensor = planned.graph.tensors[instances.front()];
    const Placement* const own = layout.PlacementOf(instances.front());
    const std::optional<Address> address =
        own != nullptr ? Address{own->arena, own->offset} : layout.AddressOf(instances.front());
    if (!address || tensor.size == 0 || tensor.kind == TensorKind::kConstant) continue;
    if (address->offset + tensor.size > INT32_MAX) {
      throw InputError("tensor " + Quote(tensor.id),
                       "it ends past 2 GiB, where a model's offsets stop");
    }
    plan.back() = static_cast<std::int32_t>(address->offset);
  }
  tflite::KeepVariablesFindable(Decode(), plan);
  return plan;
}

Document WithOfflinePlan(const Document& document, OfflinePlan plan) {
  return tflite::ReadInPlaceOf(document, document.runtime_model->With(std::move(plan)));
}

Document WithOperatorOrder(const Document& document, std::span<const tflite::Index> operators) {
  return tflite::ReadInPlaceOf(document, document.runtime_model->InOrder(operators));
}

}  // namespace memreuse
