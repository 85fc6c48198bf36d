#include "checker/formats/tflite/tflite_writer.h"

#include <flatbuffers/flatbuffer_builder.h>
#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/tflite/model.h"
#include "checker/support/input_error.h"

namespace memreuse::tflite {
namespace {

using AnyOffset = flatbuffers::Offset<void>;

// Builds a new root whose fields point into the old file, which stays in one piece behind it.
// Flatbuffer offsets are relative and point forwards, so nothing in that piece needs to change.
class RootPrepender {
 public:
  explicit RootPrepender(std::string_view file)
      : file_(file), flat_(file), root_(flat_.Root("Model")), builder_(file.size() + 4096) {
    if (root_.SlotCount() > kModelSlotCount) {
      throw InputError("Model", fmt::format("field {} is newer than the schema that we know, and "
                                            "would be lost",
                                            root_.SlotCount() - 1));
    }
    builder_.Pad(RoundUp(file.size(), kArenaAlignment) - file.size());
    builder_.PushBytes(reinterpret_cast<const std::uint8_t*>(file.data()), file.size());
    old_start_ = builder_.GetSize();
  }

  std::string WithPlan(const std::vector<std::int32_t>& words) {
    std::vector<AnyOffset> buffers = OldTables(kBuffersSlot, "Buffer");
    if (buffers.empty()) buffers.emplace_back(builder_.EndTable(builder_.StartTable()));
    std::vector<AnyOffset> metadata = OldTables(kMetadataSlot, "Metadata");
    metadata.push_back(AddMetadata(static_cast<std::uint32_t>(buffers.size())));
    buffers.push_back(AddBuffer(words));
    const AnyOffset buffer_list = builder_.CreateVector(buffers).Union();
    const AnyOffset metadata_list = builder_.CreateVector(metadata).Union();

    const flatbuffers::uoffset_t start = builder_.StartTable();
    builder_.AddElement<std::uint32_t>(Field(kVersionSlot),
                                       root_.Number<std::uint32_t>(kVersionSlot), 0);
    builder_.AddOffset(Field(kBuffersSlot), buffer_list);
    builder_.AddOffset(Field(kMetadataSlot), metadata_list);
    for (const ModelSlot slot :
         {kOperatorCodesSlot, kSubgraphsSlot, kDescriptionSlot, kMetadataBufferSlot,
          kSignaturesSlot, kExternalBufferGroupsSlot, kExternalBuffersSlot}) {
      if (const auto target = root_.TargetOf(slot)) builder_.AddOffset(Field(slot), Old(*target));
    }
    builder_.Finish(AnyOffset(builder_.EndTable(start)), std::string(kIdentifier).c_str());
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()),
            builder_.GetSize() - old_start_ + file_.size()};
  }

 private:
  static flatbuffers::voffset_t Field(int slot) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
  }

  // The builder counts from the end.
  AnyOffset Old(std::size_t position) const {
    return {static_cast<flatbuffers::uoffset_t>(old_start_ - position)};
  }

  std::vector<AnyOffset> OldTables(ModelSlot slot, const char* name) const {
    std::vector<AnyOffset> offsets;
    for (const FlatTable& table : root_.Tables(slot, name))
      offsets.push_back(Old(table.position()));
    return offsets;
  }

  AnyOffset AddBuffer(const std::vector<std::int32_t>& words) {
    const std::size_t size = words.size() * sizeof(std::int32_t);
    builder_.ForceVectorAlignment(size, 1, kArenaAlignment);
    const auto data =
        builder_.CreateVector(reinterpret_cast<const std::uint8_t*>(words.data()), size);
    const flatbuffers::uoffset_t start = builder_.StartTable();
    builder_.AddOffset(Field(0), data);
    return {builder_.EndTable(start)};
  }

  AnyOffset AddMetadata(std::uint32_t buffer) {
    const auto name = builder_.CreateString(kPlanMetadataName.data(), kPlanMetadataName.size());
    const flatbuffers::uoffset_t start = builder_.StartTable();
    builder_.AddOffset(Field(0), name);
    builder_.AddElement<std::uint32_t>(Field(1), buffer, 0);
    return {builder_.EndTable(start)};
  }

  std::string_view file_;
  FlatFile flat_;
  FlatTable root_;
  flatbuffers::FlatBufferBuilder builder_;
  std::size_t old_start_ = 0;
};

std::string WithNewPlan(std::string_view file, const Model& model,
                        std::span<const std::int32_t> offsets) {
  // The new root repeats the lists of buffers and metadata, and adds a word for each tensor.
  if (file.size() > FLATBUFFERS_MAX_BUFFER_SIZE / 4) {
    throw TooLargeError("", "a plan cannot be added to a model of over 512 MiB");
  }
  std::vector<std::int32_t> words = {0, static_cast<std::int32_t>(model.subgraphs.size()),
                                     static_cast<std::int32_t>(offsets.size())};
  words.insert(words.end(), offsets.begin(), offsets.end());
  std::string result = RootPrepender(file).WithPlan(words);
  const std::size_t shift = result.size() - file.size();
  for (const std::size_t field : model.position_fields) {
    const std::uint64_t position = LoadNumber<std::uint64_t>(file.substr(field)) + shift;
    std::memcpy(&result[shift + field], &position, sizeof position);
  }
  return result;
}

}  // namespace

std::string WithOfflinePlan(std::string_view file, std::span<const std::int32_t> offsets) {
  const Model model = DecodeModel(file);
  if (!model.plan_position) return WithNewPlan(file, model, offsets);
  std::string result(file);
  std::copy_n(reinterpret_cast<const char*>(offsets.data()), offsets.size_bytes(),
              result.begin() + *model.plan_position);
  return result;
}

void RequireReorderable(std::string_view file) {
  FlatFile flat(file);
  for (const FlatTable& metadata : flat.Root("Model").Tables(kMetadataSlot, "Metadata")) {
    if (metadata.String(0) != "model_control_dependencies") continue;
    throw InputError("",
                     "the operators cannot be reordered, because the metadata "
                     "\"model_control_dependencies\" names them by their positions");
  }
}

std::string WithOperatorOrder(std::string_view file, std::span<const std::uint32_t> order) {
  constexpr int kOperatorsSlot = 3;
  constexpr std::size_t kEntryBytes = sizeof(flatbuffers::uoffset_t);
  FlatFile flat(file);
  const std::vector<FlatTable> subgraphs = flat.Root("Model").Tables(kSubgraphsSlot, "SubGraph");
  const std::vector<FlatTable> operators = subgraphs.front().Tables(kOperatorsSlot, "Operator");
  const std::optional<std::size_t> list = subgraphs.front().TargetOf(kOperatorsSlot);
  const auto shares_list = [&](const FlatTable& other) {
    return other.TargetOf(kOperatorsSlot) == list;
  };
  std::string result(file);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t entry = list.value() + (i + 1) * kEntryBytes;
    const std::size_t table = operators[order[i]].position();
    if (table < *list + (order.size() + 1) * kEntryBytes ||
        (i == 0 && std::ranges::count_if(subgraphs, shares_list) > 1)) {
      throw InputError("subgraphs[0]/operators",
                       "the list cannot be reordered, because its bytes also serve something else");
    }
    const auto distance = static_cast<flatbuffers::uoffset_t>(table - entry);
    std::memcpy(&result[entry], &distance, sizeof distance);
  }
  return result;
}

}  // namespace memreuse::tflite
