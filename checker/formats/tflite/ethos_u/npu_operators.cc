#include "checker/formats/tflite/ethos_u/npu_operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "checker/formats/tflite/ethos_u/buffers.h"
#include "checker/formats/tflite/ethos_u/checks.h"
#include "checker/formats/tflite/ethos_u/residents.h"
#include "checker/support/text.h"

namespace memreuse::tflite::ethos_u {
namespace {

constexpr std::size_t kFirstRegionOperand = 1;
constexpr std::size_t kFirstInputOperand = kFirstRegionOperand + kRegionCount;

// The driver is told the size that the shape gives, whatever the file stores.
Bytes UsableSize(const ModelTensor& tensor) {
  const Bytes size = tensor.Size().value_or(0);
  return tensor.data.empty() ? size : std::min<Bytes>(size, tensor.data.size());
}

void MeasureReach(NpuCall& call) {
  for (OperationId id = 0; id < call.operations.size(); ++id) {
    const auto reach = [&](const Operand& operand) {
      RegionUse& use = call.regions[operand.region];
      if (operand.footprint.span().end <= use.highest_end) return;
      use.highest_end = operand.footprint.span().end;
      use.highest_user = id;
    };
    const Operation& operation = call.operations[id];
    std::ranges::for_each(operation.reads, reach);
    if (operation.write) reach(*operation.write);
  }
}

}  // namespace

NpuOperators::NpuOperators(const Model& model, GraphAssembler& assembler, Document& document)
    : model_(model), assembler_(assembler), document_(document), budget_(model.file_bytes) {}

void NpuOperators::Add(Index subgraph, const Operator& op, Kernel kernel,
                       std::vector<std::optional<TensorId>> tensors) {
  assembler_.Spend(sizeof(NpuCall));
  NpuCall call = {.first = assembler_.next_kernel()};
  for (std::size_t i = kFirstRegionOperand; i < op.operands.size(); ++i) {
    if (i < kFirstInputOperand) {
      call.regions[i - kFirstRegionOperand].tensor = tensors[i];
    } else if (const std::optional<TensorId> input = tensors[i]) {
      call.input_ids.push_back(*input);
    }
  }
  try {
    Decode(subgraph, op, call);
  } catch (const NotUnderstood& obstacle) {
    kernel.opaque = true;
    document_.graph.unverified.push_back(
        {.reason = fmt::format("what the NPU operator {} reads and writes was not checked, "
                               "because {}",
                               Quote(kernel.id), obstacle.what()),
         .kernels = {call.first}});
  }
  AddKernels(call, std::move(kernel));
  calls_.push_back(std::move(call));
}

// If this gives up after the commands are decoded, the regions' sizes can still be checked.
void NpuOperators::Decode(Index subgraph, const Operator& op, NpuCall& call) {
  const auto source = [&](std::size_t operand) -> const ModelTensor* {
    const std::optional<Index> index = op.operands[operand];
    return index ? &model_.subgraphs[subgraph].tensors[*index] : nullptr;
  };
  if (source(0) == nullptr) throw NotUnderstood("it has no payload");
  const std::string_view payload = source(0)->data.substr(0, UsableSize(*source(0)));
  budget_.Spend(payload.size() / sizeof(std::uint32_t));
  call.operations = DecodeCommands(DecodePayload(payload), budget_);
  MeasureReach(call);
  for (const MemoryRegion region : {kFlash, kScratch, kFastScratch}) {
    const ModelTensor* tensor = source(kFirstRegionOperand + region);
    if (tensor != nullptr) call.regions[region].size = UsableSize(*tensor);
  }
  for (const MemoryRegion region : {kScratch, kFastScratch}) {
    RegionUse& use = call.regions[region];
    if (use.highest_end == 0) continue;
    if (use.tensor && !assembler_.tensor(*use.tensor).container) {
      throw NotUnderstood("its scratch is also used as an ordinary tensor");
    }
    if (region == kFastScratch && use.tensor == call.regions[kScratch].tensor) {
      throw NotUnderstood("its scratch and its fast scratch are one tensor");
    }
    use.trace = TraceRegion(call.operations, region, budget_);
  }
  call.understood = true;
}

void NpuOperators::AddKernels(const NpuCall& call, Kernel kernel) {
  if (!call.understood) {
    assembler_.Add(std::move(kernel));
    return;
  }
  Kernel last = {.op = kernel.op, .outputs = std::exchange(kernel.outputs, {})};
  assembler_.Add(std::move(kernel));
  const std::string id = document_.graph.kernels[call.first].id;
  for (std::size_t i = 0; i < call.operations.size(); ++i) {
    assembler_.Add(
        Kernel{.id = fmt::format("{}/npu[{}]", id, i), .op = std::string(call.operations[i].name)});
  }
  last.id = id + "/end";
  assembler_.Add(std::move(last));
}

void NpuOperators::Finish() {
  if (calls_.empty()) return;
  Graph& graph = document_.graph;
  graph.fixed_addresses =
      "the addresses are built into the NPU's commands, so no tensor can be moved; run Vela again";
  if (!document_.plan.placements) document_.plan.placements.emplace();
  std::vector<Placement>& placements = *document_.plan.placements;
  const ArenaId fast = SeparateFastScratch(placements);
  FindResidents(document_, calls_, assembler_);

  CheckRegions(calls_, graph);
  TensorChecker checker(assembler_);
  for (const NpuCall& call : calls_) checker.Check(call);
  checker.Finish();

  for (const NpuCall& call : calls_) {
    if (call.understood) {
      AddBuffers(call, kScratch, 0, assembler_, placements);
      AddBuffers(call, kFastScratch, fast, assembler_, placements);
    } else {
      AddOpaqueScratch(call, placements);
    }
  }
  if (std::ranges::any_of(calls_, &NpuCall::understood)) {
    graph.assumptions.emplace_back(
        "NPU commands name no tensors, so Vela is trusted not to let one inner buffer overwrite "
        "another, and to make each operation wait for those that it depends on.");
  }
}

// Returns the arena of the fast scratch, which is the first unless commands use it.
ArenaId NpuOperators::SeparateFastScratch(std::vector<Placement>& placements) {
  std::set<TensorId> used;
  for (const NpuCall& call : calls_) {
    const RegionUse& use = call.regions[kFastScratch];
    if (call.understood && use.tensor && use.highest_end > 0) used.insert(*use.tensor);
  }
  if (used.empty()) return 0;
  std::vector<Arena>& arenas = document_.plan.arenas;
  const auto fast = static_cast<ArenaId>(arenas.size());
  arenas.push_back({.id = "fast", .alignment = kArenaAlignment});
  std::erase_if(placements, [&](const Placement& place) { return used.contains(place.tensor); });
  for (const TensorId id : used) placements.push_back({.tensor = id, .arena = fast});
  document_.graph.assumptions.emplace_back(
      "The firmware gives the NPU's driver a separate memory for arena \"fast\".");
  return fast;
}

// A container among its workspaces tells the report that the arena's waste is not known.
void NpuOperators::AddOpaqueScratch(const NpuCall& call, std::vector<Placement>& placements) {
  const RegionUse& use = call.regions[kScratch];
  if (!use.tensor || !assembler_.tensor(*use.tensor).container) return;
  Kernel& kernel = document_.graph.kernels[call.first];
  const TensorId id = assembler_.Add(Tensor{.id = kernel.id + "/scratch",
                                            .size = assembler_.tensor(*use.tensor).size,
                                            .container = true});
  kernel.workspaces.push_back(id);
  placements.push_back({.tensor = id, .offset = use.base});
}

}  // namespace memreuse::tflite::ethos_u
