#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/tflite/ethos_u/checks.h"
#include "checker/support/text.h"

namespace memreuse::tflite::ethos_u {
namespace {

constexpr std::string_view kRegionNames[] = {"flash", "scratch", "fast scratch"};

// Operators share their regions, so the one that reaches furthest speaks for all.
void CheckRegionSize(std::span<const NpuCall> calls, MemoryRegion region, Graph& graph) {
  std::map<std::optional<TensorId>, const NpuCall*> furthest;
  for (const NpuCall& call : calls) {
    const RegionUse& use = call.regions[region];
    if (use.highest_end <= use.size) continue;
    const NpuCall*& so_far = furthest.try_emplace(use.tensor, &call).first->second;
    if (use.highest_end > so_far->regions[region].highest_end) so_far = &call;
  }
  for (const auto& [tensor, call] : furthest) {
    const RegionUse& use = call->regions[region];
    const std::string shortfall =
        tensor ? fmt::format("its tensor {} has only {}", Quote(graph.tensors[*tensor].id),
                             FormatNumber(use.size))
               : "the operator has no tensor for it";
    Fault& fault = graph.faults.emplace_back(Fault{
        .rule = Rule::kOutOfBounds,
        .reason =
            fmt::format("{} needs {} of {}, but {}", OperationText(graph, *call, use.highest_user),
                        FormatCount(use.highest_end, "byte"), kRegionNames[region], shortfall),
        .kernels = {call->KernelOf(use.highest_user)}});
    if (tensor) fault.tensors = {*tensor};
  }
}

void CheckFlashIsOnlyRead(const NpuCall& call, Graph& graph) {
  for (OperationId id = 0; id < call.operations.size(); ++id) {
    const std::optional<Operand>& write = call.operations[id].write;
    if (!write || write->region != kFlash) continue;
    return graph.faults.push_back(
        {.rule = Rule::kOverlap,
         .reason = fmt::format("{} writes bytes {} of flash, which holds the weights",
                               OperationText(graph, call, id), BytesText(write->footprint.span())),
         .kernels = {call.KernelOf(id)}});
  }
}

}  // namespace

void CheckRegions(std::span<const NpuCall> calls, Graph& graph) {
  for (const MemoryRegion region : {kFlash, kScratch, kFastScratch}) {
    CheckRegionSize(calls, region, graph);
  }
  for (const NpuCall& call : calls) CheckFlashIsOnlyRead(call, graph);
}

}  // namespace memreuse::tflite::ethos_u
