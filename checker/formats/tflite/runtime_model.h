// A TFLite model as TFLite Micro will run it. An offline plan settles only the tensors' offsets;
// the runtime places the rest. So the reader, the planners and the writer all work in offsets, and
// ask here what the device makes of them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/formats/input.h"
#include "checker/formats/tflite/micro/target.h"
#include "checker/formats/tflite/translation.h"

namespace memreuse {

// For each tensor of each subgraph, its offset or tflite::kRuntimePlaced.
using OfflinePlan = std::vector<std::int32_t>;

// Immutable, and cheap to copy. Every method may throw InputError.
class RuntimeModel {
 public:
  // `file` is a .tflite flatbuffer.
  RuntimeModel(std::string file, ReadOptions options);
  RuntimeModel With(OfflinePlan plan) const;
  // With the main subgraph's operators in this order, and every tensor left to the runtime.
  RuntimeModel InOrder(std::span<const tflite::Index> operators) const;
  RuntimeModel On(tflite::micro::Target target) const;

  // The model as it is laid out on the device, with `runtime_model` set to this.
  Document Read() const;
  // The .tflite file, with the plan in it.
  std::string Write() const;

  // The one that the options name, else all.
  std::vector<tflite::micro::Target> targets() const;
  bool has_target() const { return !options_.target.empty(); }

  // With the plan's offsets, and the shapes that its kernels give it. This must outlive it.
  tflite::Model Decode() const;

  // The graph for a planner: sizes are rounded as the runtime rounds them, variables are left to
  // the runtime, and each kernel's scratch is one workspace, as large as any of `targets` needs.
  // Its placements are the present ones. Ids do not depend on `targets`.
  tflite::Translation GraphToPlan(std::span<const tflite::micro::Target> targets,
                                  tflite::Reshapes reshapes) const;

  // The offsets of `planned`, which is `graph` with another plan. A tensor whose offset would keep
  // the runtime from finding a variable is left to it.
  OfflinePlan OffsetsOf(const tflite::Translation& graph, const Document& planned) const;

  // The graph that Read() starts from, so with the same ids for the same tensors.
  tflite::Translation Translate() const;

 private:
  tflite::Model DecodeAsStored() const;

  std::shared_ptr<const std::string> file_;
  ReadOptions options_;
  std::optional<OfflinePlan> plan_;  // In place of the file's.
};

// The model of `document` with this plan. Its arena keeps its id and capacity.
Document WithOfflinePlan(const Document& document, OfflinePlan plan);
// The same for RuntimeModel::InOrder().
Document WithOperatorOrder(const Document& document, std::span<const tflite::Index> operators);

}  // namespace memreuse
