#include "checker/formats/tflite/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/tflite/call_graph.h"
#include "checker/formats/tflite/operator_codes.h"
#include "checker/formats/tflite/scratch_operands.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::tflite {
namespace {

struct TypeRow {
  std::string_view name;
  ElementType element;
};

// By TensorType. TFLite Micro gives a resource handle four bytes, and a 4-bit element a whole one.
// clang-format off
constexpr std::array<TypeRow, 23> kTensorTypes = {{
    {"FLOAT32", {4, "f32"}}, {"FLOAT16", {2, "f16"}}, {"INT32", {4, "i32"}}, {"UINT8", {1, "u8"}},
    {"INT64", {8, "i64"}}, {"STRING"}, {"BOOL", {1, "bool"}}, {"INT16", {2, "i16"}},
    {"COMPLEX64", {8, "c64"}}, {"INT8", {1, "i8"}}, {"FLOAT64", {8, "f64"}},
    {"COMPLEX128", {16, "c128"}}, {"UINT64", {8, "u64"}}, {"RESOURCE", {4, ""}}, {"VARIANT"},
    {"UINT32", {4, "u32"}}, {"UINT16", {2, "u16"}}, {"INT4", {1, ""}}, {"BFLOAT16", {2, "bf16"}},
    {"INT2"}, {"UINT4"}, {"FLOAT8_E4M3FN"}, {"FLOAT8_E5M2"},
}};
// clang-format on

// The tags of those BuiltinOptions that we read, or that hold vectors or strings.
enum OptionsTag {
  kConcatEmbeddingsOptions = 3,
  kReshapeOptions = 17,
  kSqueezeOptions = 30,
  kIfOptions = 92,
  kWhileOptions = 93,
  kCallOnceOptions = 103,
  kVarHandleOptions = 111,
  kBucketizeOptions = 115,
};
constexpr int kCompositeOptions = 21;  // A tag of BuiltinOptions2.

void VisitOptions(int tag, const FlatTable& options) {
  if (tag == kReshapeOptions || tag == kSqueezeOptions || tag == kBucketizeOptions) {
    options.Elements(0, 4);
  } else if (tag == kConcatEmbeddingsOptions) {
    for (const int slot : {1, 2}) options.Elements(slot, 4);
  } else if (tag == kVarHandleOptions) {
    for (const int slot : {0, 1}) options.String(slot);
  }
}

void DecodeQuantization(const FlatTable& quantization, ModelTensor& tensor) {
  constexpr int kCustomQuantization = 1;
  for (const int slot : {0, 1}) quantization.Elements(slot, 4);
  tensor.scale_count = quantization.Elements(2, 4).size() / 4;
  tensor.zero_point_count = quantization.Elements(3, 8).size() / 8;
  const std::optional<FlatTable> details = quantization.Table(5, "QuantizationDetails");
  if (details && quantization.Number<std::uint8_t>(4) == kCustomQuantization) details->Elements(0);
}

void VisitSparsity(const FlatTable& sparsity) {
  for (const int slot : {0, 1}) sparsity.Elements(slot, 4);
  for (const FlatTable& dimension : sparsity.Tables(2, "DimensionMetadata")) {
    for (const int tag_slot : {2, 4}) {
      const int tag = dimension.Number<std::uint8_t>(tag_slot);  // int32, uint16 or uint8.
      const std::optional<FlatTable> indices = dimension.Table(tag_slot + 1, "SparseIndexVector");
      if (indices && tag >= 1 && tag <= 3) indices->Elements(0, 8 >> tag);
    }
  }
}

void VisitSignature(const FlatTable& signature) {
  for (const int slot : {0, 1}) {
    for (const FlatTable& entry : signature.Tables(slot, "TensorMap")) entry.String(0);
  }
  signature.String(2);
}

class ModelDecoder {
 public:
  explicit ModelDecoder(std::string_view bytes) : bytes_(bytes) {
    model_.file = std::make_unique<FlatFile>(bytes);
  }

  Model Decode() {
    const FlatTable root = model_.file->Root("Model");
    model_.file_bytes = bytes_.size();
    for (const FlatTable& buffer : root.Tables(kBuffersSlot, "Buffer")) {
      const std::string_view inside = buffer.Elements(0);
      const std::string_view outside = OutsideData(buffer, 1);
      buffers_.push_back(inside.empty() ? outside : inside);
      buffer_is_outside_.push_back(inside.empty() && !outside.empty());
    }
    codes_ = root.Tables(kOperatorCodesSlot, "OperatorCode");
    for (const FlatTable& code : codes_) code.String(1);
    root.String(kDescriptionSlot);
    root.Elements(kMetadataBufferSlot, 4);
    for (const FlatTable& table : root.Tables(kSignaturesSlot, "SignatureDef")) {
      VisitSignature(table);
    }
    const std::vector<FlatTable> subgraphs = root.Tables(kSubgraphsSlot, "SubGraph");
    if (subgraphs.empty()) throw InputError("", "the model has no subgraph");
    model_.subgraphs.resize(subgraphs.size());
    for (subgraph_ = 0; subgraph_ < subgraphs.size(); ++subgraph_) {
      DecodeSubgraph(subgraphs[subgraph_]);
    }
    for (const FlatTable& metadata : root.Tables(kMetadataSlot, "Metadata")) {
      if (metadata.String(0) == kPlanMetadataName) DecodePlan(metadata);
    }
    for (Subgraph& each : model_.subgraphs) FindScratchOperands(each);
    RequireBoundedCalls(model_);
    return std::move(model_);
  }

 private:
  Subgraph& subgraph() { return model_.subgraphs[subgraph_]; }

  [[noreturn]] void Refuse(const std::string& cause) const {
    throw InputError(fmt::format("subgraphs[{}]/{}", subgraph_, part_), cause);
  }

  Index InRange(std::int64_t index, std::size_t count, std::string_view noun) const {
    if (index < 0 || index >= static_cast<std::int64_t>(count)) {
      Refuse(fmt::format("it names {} {}, out of {}", noun, index, FormatCount(count, noun)));
    }
    return static_cast<Index>(index);
  }

  // Very large models keep data after the flatbuffer: a position in `slot`, a size in the next.
  std::string_view OutsideData(const FlatTable& table, int slot) {
    const auto position = table.Number<std::uint64_t>(slot);
    if (position <= 1) return {};
    model_.position_fields.push_back(table.FieldAt(slot, sizeof position).value_or(0));
    return model_.file->Slice(position, table.Number<std::uint64_t>(slot + 1), "data");
  }

  void DecodeSubgraph(const FlatTable& table) {
    table.String(4);
    for (const FlatTable& tensor : table.Tables(0, "Tensor")) {
      part_ = fmt::format("tensors[{}]", subgraph().tensors.size());
      subgraph().tensors.push_back(DecodeTensor(tensor));
    }
    part_ = "inputs";
    subgraph().inputs = TensorIndices(table.Numbers<std::int32_t>(1));
    part_ = "outputs";
    subgraph().outputs = TensorIndices(table.Numbers<std::int32_t>(2));
    for (const FlatTable& op : table.Tables(3, "Operator")) {
      part_ = fmt::format("operators[{}]", subgraph().operators.size());
      subgraph().operators.push_back(DecodeOperator(op));
    }
  }

  ModelTensor DecodeTensor(const FlatTable& table) const {
    ModelTensor tensor{.name = table.String(3),
                       .shape = table.Numbers<std::int32_t>(0),
                       .shape_signature = table.Numbers<std::int32_t>(7),
                       .type = table.Number<TensorType>(1),
                       .is_variable = table.Number<std::uint8_t>(5) != 0};
    const auto buffer = table.Number<std::uint32_t>(2);
    if (buffer != 0 || !buffers_.empty()) {
      tensor.data = buffers_[InRange(buffer, buffers_.size(), "buffer")];
      tensor.data_is_outside = buffer_is_outside_[buffer];
    }
    constexpr int kExternalBufferSlot = 10;
    if (tensor.data.empty())
      tensor.data_is_outside = table.Number<std::uint32_t>(kExternalBufferSlot) != 0;
    tensor.has_data = !tensor.data.empty() || tensor.data_is_outside;
    if (const auto quantization = table.Table(4, "QuantizationParameters")) {
      DecodeQuantization(*quantization, tensor);
    }
    if (const auto sparsity = table.Table(6, "SparsityParameters")) VisitSparsity(*sparsity);
    for (const FlatTable& variant : table.Tables(9, "VariantSubType")) variant.Elements(0, 4);
    return tensor;
  }

  std::optional<Index> TensorIndex(std::int32_t number) {
    constexpr std::int32_t kOmitted = -1;
    if (number == kOmitted) return std::nullopt;
    return InRange(number, subgraph().tensors.size(), "tensor");
  }

  std::vector<Index> TensorIndices(const std::vector<std::int32_t>& numbers) {
    std::vector<Index> indices;
    for (const std::int32_t number : numbers) {
      if (const std::optional<Index> index = TensorIndex(number)) indices.push_back(*index);
    }
    return indices;
  }

  Operator DecodeOperator(const FlatTable& table) {
    const FlatTable& code =
        codes_[InRange(table.Number<std::uint32_t>(0), codes_.size(), "operator code")];
    const int builtin = std::max<int>(code.Number<std::int8_t>(0), code.Number<std::int32_t>(3));
    Operator op{.name = OperatorName(builtin, code.String(1)),
                .kind = KindOfOperator(builtin, code.String(1)),
                .has_old_code = builtin != code.Number<std::int32_t>(3)};
    if (CallsSubgraphsInUnknownWay(builtin)) {
      Refuse(op.name +
             " is not supported: of the operators that run a subgraph, only IF, WHILE, "
             "CALL_ONCE and STABLEHLO_COMPOSITE are");
    }
    for (const std::int32_t number : table.Numbers<std::int32_t>(1)) {
      const std::size_t position = op.operands.size();
      const bool is_scratch = op.kind == OperatorKind::kNpu && (position == 2 || position == 3);
      if (const std::optional<Index> index = op.operands.emplace_back(TensorIndex(number))) {
        (is_scratch ? op.scratch : op.inputs).push_back(*index);
      }
    }
    if (op.kind == OperatorKind::kNpu && op.operands.size() < 4) {
      Refuse("an ethos-u operator needs a command stream, weights and two scratch tensors");
    }
    op.outputs = TensorIndices(table.Numbers<std::int32_t>(2));
    op.intermediates = TensorIndices(table.Numbers<std::int32_t>(8));
    DecodeOptions(table, op);
    for (const int slot : {5, 7}) table.Elements(slot);
    OutsideData(table, 9);
    return op;
  }

  void DecodeOptions(const FlatTable& table, Operator& op) const {
    const int tag = table.Number<std::uint8_t>(3);
    op.options_tag = tag;
    op.options = table.Table(4, "BuiltinOptions");
    if (op.options) VisitOptions(tag, *op.options);
    const std::optional<FlatTable> newer = table.Table(12, "BuiltinOptions2");
    const auto read_subgraphs = [&](const std::optional<FlatTable>& options, bool tag_fits,
                                    std::initializer_list<int> slots) {
      if (!options || !tag_fits) Refuse(op.name + " lacks the options that name its subgraphs");
      for (const int slot : slots) {
        op.subgraphs.push_back(
            InRange(options->Number<std::int32_t>(slot), model_.subgraphs.size(), "subgraph"));
      }
    };
    if (op.kind == OperatorKind::kIf) {
      read_subgraphs(op.options, tag == kIfOptions, {0, 1});
    } else if (op.kind == OperatorKind::kWhile) {
      read_subgraphs(op.options, tag == kWhileOptions, {0, 1});
    } else if (op.kind == OperatorKind::kCall && op.name == "CALL_ONCE") {
      read_subgraphs(op.options, tag == kCallOnceOptions, {0});
    } else if (op.kind == OperatorKind::kCall) {
      read_subgraphs(newer, table.Number<std::uint8_t>(11) == kCompositeOptions, {1});
    }
  }

  void DecodePlan(const FlatTable& metadata) {
    const std::string place = fmt::format("metadata {}", kPlanMetadataName);
    if (model_.plan_position) throw InputError(place, "the model has two plans");
    const auto buffer = metadata.Number<std::uint32_t>(1);
    std::string_view words = buffer < buffers_.size() ? buffers_[buffer] : "";
    const auto next_word = [&] {
      if (words.size() < sizeof(std::int32_t)) {
        throw InputError(place, fmt::format("its buffer, number {}, ends too soon", buffer));
      }
      const auto word = LoadNumber<std::int32_t>(words);
      words.remove_prefix(sizeof word);
      return word;
    };
    std::int64_t count = 0;
    for (std::size_t i = 0; i < kPlanHeaderWords; ++i) count = next_word();
    std::int64_t tensors = 0;
    for (const Subgraph& each : model_.subgraphs) tensors += std::ssize(each.tensors);
    if (count != tensors) {
      throw InputError(place, fmt::format("it counts {} offsets, but the model has {}", count,
                                          FormatCount(tensors, "tensor")));
    }
    model_.plan_position = words.data() - bytes_.data();
    for (Subgraph& each : model_.subgraphs) {
      for (ModelTensor& tensor : each.tensors) {
        tensor.offset = next_word();
        if (tensor.offset >= kRuntimePlaced) continue;
        throw InputError(place, fmt::format("tensor {} has the negative offset {}",
                                            Quote(tensor.name), tensor.offset));
      }
    }
  }

  std::string_view bytes_;
  std::vector<std::string_view> buffers_;
  std::vector<bool> buffer_is_outside_;
  std::vector<FlatTable> codes_;
  Model model_;
  std::size_t subgraph_ = 0;
  std::string part_;  // Of that subgraph, for refusals.
};

}  // namespace

std::string TypeName(TensorType type) {
  const auto code = static_cast<std::size_t>(type);
  return code < kTensorTypes.size() ? std::string(kTensorTypes[code].name)
                                    : fmt::format("TensorType {}", code);
}

ElementType ElementOf(TensorType type) {
  const auto code = static_cast<std::size_t>(type);
  return code < kTensorTypes.size() ? kTensorTypes[code].element : ElementType();
}

Model DecodeModel(std::string_view file) { return ModelDecoder(file).Decode(); }

}  // namespace memreuse::tflite
