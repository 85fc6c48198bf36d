// Spells models of a few operators, without a file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/formats/tflite/micro/footprint.h"
#include "checker/formats/tflite/micro/node.h"

namespace memreuse::tflite::micro {

inline constexpr TensorType kFloat = TensorType::kFloat32;
inline constexpr TensorType kInt4 = TensorType::kInt4;
inline constexpr TensorType kInt8 = TensorType::kInt8;
inline constexpr TensorType kInt16 = TensorType::kInt16;
inline constexpr TensorType kInt32 = TensorType::kInt32;

// Integers of up to 16 bits are quantised, with one scale unless `scales` gives more.
ModelTensor Value(TensorType type, const Dimensions& shape);
ModelTensor Constant(TensorType type, const Dimensions& shape, std::size_t scales = 0);
ModelTensor State(TensorType type, const Dimensions& shape);
// A float tensor whose -1s are in its signature, and stored as 1.
ModelTensor Open(const Dimensions& signature);

struct SmallOperator {
  std::string name;
  std::vector<std::optional<ModelTensor>> inputs;
  ModelTensor output;
  Options kind = {};
  std::vector<std::int32_t> options;  // By slot.
};

// The operator's values are the model's inputs and output.
Model ModelOf(const SmallOperator& op);

// Appends an operator and its output to the first subgraph, and returns the output.
Index Append(Model& model, const std::string& name, const std::vector<Index>& inputs,
             const ModelTensor& output);

// The least arena that holds a head of this size, in steps of 16 bytes.
Bytes SmallestArena(const Footprint& footprint, Bytes head_bytes);

}  // namespace memreuse::tflite::micro
