// One call of an ethos-u operator: what its commands do, and which of the model's tensors lie in
// the arena meanwhile.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/formats/tflite/ethos_u/byte_set.h"
#include "checker/formats/tflite/ethos_u/commands.h"
#include "checker/formats/tflite/ethos_u/trace.h"
#include "checker/model/document.h"

namespace memreuse::tflite::ethos_u {

// One of the model's tensors, with a place in the first arena.
struct Resident {
  TensorId storage = 0;
  ByteRange bytes;
  bool is_state = false;
  // For an output: the step by which it must be whole, because the CPU or the caller reads it.
  // Absent if only NPU operators read it.
  std::optional<Step> due;
};

// How far the commands reach into a region, and how far they may.
struct RegionUse {
  std::optional<TensorId> tensor;
  Bytes base = 0;  // In its arena.
  Bytes size = 0;
  Bytes highest_end = 0;
  OperationId highest_user = 0;
  Trace trace;  // Empty for flash.

  ByteRange bytes() const { return {base, base + size}; }
};

struct NpuCall {
  // The kernel that reads the inputs. One follows for each operation, then one for the outputs. An
  // operator that was not understood has only the first.
  KernelId first = 0;
  bool understood = false;
  std::vector<Operation> operations;
  std::array<RegionUse, kRegionCount> regions;
  std::vector<TensorId> input_ids;  // Without the payload and the regions.

  std::vector<Resident> inputs;
  std::vector<Resident> outputs;
  std::vector<Resident> kept;  // Live before the call and after it.

  KernelId KernelOf(OperationId id) const { return understood ? first + 1 + id : first; }
  KernelId last() const { return KernelOf(operations.size()); }
  const Trace& scratch() const { return regions[kScratch].trace; }

  // Vela emits no command for a reshape that it can do in place.
  bool HandsOnInput(const Resident& output) const;
};

ByteSet BytesOf(std::span<const Resident> residents);

// "[16, 48)"
std::string BytesText(ByteRange bytes);
// "CONV "operators[0]/npu[3]""
std::string OperationText(const Graph& graph, const NpuCall& call, OperationId id);

}  // namespace memreuse::tflite::ethos_u
