#include "checker/formats/tflite/ethos_u/npu_call.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/support/text.h"

namespace memreuse::tflite::ethos_u {

bool NpuCall::HandsOnInput(const Resident& output) const {
  return PiecesIn(scratch().outgoing, output.bytes).empty() &&
         std::ranges::count(inputs, output.bytes, &Resident::bytes) > 0;
}

ByteSet BytesOf(std::span<const Resident> residents) {
  std::vector<ByteRange> ranges;
  for (const Resident& resident : residents) ranges.push_back(resident.bytes);
  return ByteSet(std::move(ranges));
}

std::string BytesText(ByteRange bytes) { return fmt::format("[{}, {})", bytes.begin, bytes.end); }

std::string OperationText(const Graph& graph, const NpuCall& call, OperationId id) {
  if (!call.understood) return Quote(graph.kernels[call.first].id);
  return fmt::format("{} {}", call.operations[id].name, Quote(graph.kernels[call.KernelOf(id)].id));
}

}  // namespace memreuse::tflite::ethos_u
