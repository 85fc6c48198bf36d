// A TFLite model as a document. Each call of a subgraph is written out where it happens, with
// tensors of its own; those that stand for one tensor of the file form a `same_address` group.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/formats/tflite/micro/head.h"
#include "checker/formats/tflite/model.h"
#include "checker/model/document.h"

namespace memreuse::tflite {

struct Translation {
  Document document;
  // For each tensor of the file, in the order of a plan's offsets: those that stand for it.
  std::vector<std::vector<TensorId>> tensors;
  std::vector<TensorId> scratch;
  // By subgraph, then operator: the kernel that starts its first call.
  std::vector<std::vector<KernelId>> kernels;
};

// Which reshapes are views of their input.
enum class Reshapes : std::uint8_t {
  kAsPlaced,  // Those that have their input's address.
  kAllViews,  // All that could have it, for a graph that is to get new offsets.
};

// The graph, with tensors and scratch where `head` has them. Throws InputError.
Translation Translate(const Model& model, const micro::Head& head,
                      Reshapes reshapes = Reshapes::kAsPlaced);

}  // namespace memreuse::tflite
