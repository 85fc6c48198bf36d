// What a .tflite file says about its graph and its plan, with every index known to be in range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/formats/flatbuffer/dense_tensor.h"
#include "checker/formats/flatbuffer/flat_table.h"

namespace memreuse::tflite {

inline constexpr std::string_view kIdentifier = "TFL3";
inline constexpr std::string_view kPlanMetadataName = "OfflineMemoryAllocation";
inline constexpr std::size_t kPlanHeaderWords = 3;  // Version, subgraph count, offset count.
inline constexpr std::int32_t kRuntimePlaced = -1;
inline constexpr Bytes kArenaAlignment = 16;

enum ModelSlot {
  kVersionSlot,
  kOperatorCodesSlot,
  kSubgraphsSlot,
  kDescriptionSlot,
  kBuffersSlot,
  kMetadataBufferSlot,
  kMetadataSlot,
  kSignaturesSlot,
  kExternalBufferGroupsSlot,
  kExternalBuffersSlot,
  kModelSlotCount,
};

using Index = std::uint32_t;

// The schema's numbers. A newer file may hold others.
// clang-format off
enum class TensorType : std::uint8_t {
  kFloat32, kFloat16, kInt32, kUint8, kInt64, kString, kBool, kInt16, kComplex64, kInt8, kFloat64,
  kComplex128, kUint64, kResource, kVariant, kUint32, kUint16, kInt4, kBfloat16,
};
// clang-format on

// As the schema spells it, or "TensorType 40" for one that we have no name for.
std::string TypeName(TensorType type);
// As TFLite Micro stores it; of no bytes if it cannot.
ElementType ElementOf(TensorType type);

struct ModelTensor {
  std::string_view name;
  std::vector<std::int32_t> shape;
  std::vector<std::int32_t> shape_signature;  // -1 where the exporter left a dimension open.
  // The file's, where PrepareShapes() has put another in `shape`.
  std::optional<std::vector<std::int32_t>> stored_shape;
  TensorType type = TensorType::kFloat32;
  bool has_data = false;  // A constant, even if its bytes are in another file.
  std::string_view data;
  bool data_is_outside = false;  // After the flatbuffer, or in another file.
  bool is_variable = false;
  std::size_t scale_count = 0;  // Of its quantisation.
  std::size_t zero_point_count = 0;
  std::int32_t offset = kRuntimePlaced;  // In the offline plan.

  std::optional<Bytes> Size() const { return DenseSize(shape, ElementOf(type)); }
};

enum class OperatorKind : std::uint8_t {
  kPlain,
  kCustom,
  kReshape,
  kNpu,
  kIf,
  kWhile,
  kCall,  // Runs one subgraph: CALL_ONCE, STABLEHLO_COMPOSITE.
};

struct Operator {
  std::string name;  // "CONV_2D", or a custom operator's code.
  OperatorKind kind = OperatorKind::kPlain;
  std::vector<std::optional<Index>> operands;  // By position, as the file lists them.
  std::vector<Index> inputs;                   // The operands that hold a value.
  std::vector<Index> scratch;                  // Those that are only room to work in.
  std::vector<Index> outputs;
  std::vector<Index> intermediates;
  std::vector<Index> subgraphs;  // Then and else, condition and body, or the one called.
  // The code stands only in the schema's older field, which TFLite Micro's planner does not read.
  bool has_old_code = false;
  std::optional<FlatTable> options;  // Its BuiltinOptions.
  int options_tag = 0;               // Which of them.
};

struct Subgraph {
  std::vector<ModelTensor> tensors;
  std::vector<Index> inputs;
  std::vector<Index> outputs;
  std::vector<Operator> operators;
  std::vector<Index> scratch_inputs;  // Listed among the inputs, but only room to work in.
};

struct Model {
  std::unique_ptr<FlatFile> file;  // What the operators' options are read from.
  std::size_t file_bytes = 0;
  std::vector<Subgraph> subgraphs;  // Never empty.
  // Where in the file the plan's first offset lies. Absent: the model has no plan.
  std::optional<std::size_t> plan_position;
  // Where the 64-bit fields lie that hold a position in the file.
  std::vector<std::size_t> position_fields;
};

// Verifies the whole file, which must outlive the result. Throws InputError.
Model DecodeModel(std::string_view file);

}  // namespace memreuse::tflite
