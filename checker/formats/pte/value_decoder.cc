#include "checker/formats/pte/value_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

constexpr std::size_t kMaxRank = 16;

// By ScalarType.
constexpr std::array<ElementType, 30> kScalarTypes = {{
    {1, "u8"},  {1, "i8"},  {2, "i16"}, {4, "i32"},  {8, "i64"},   {2, "f16"},
    {4, "f32"}, {8, "f64"}, {4, ""},    {8, "c64"},  {16, "c128"}, {1, "bool"},
    {1, "i8"},  {1, "u8"},  {4, "i32"}, {2, "bf16"}, {1, ""},      {1, ""},
    {1, ""},    {1, ""},    {1, ""},    {1, ""},     {2, ""},      {1, "f8"},
    {1, "f8"},  {1, "f8"},  {1, "f8"},  {2, "u16"},  {4, "u32"},   {8, "u64"},
}};

enum ValueTag {
  kNullTag = 1,
  kIntTag,
  kBoolTag,
  kDoubleTag,
  kTensorTag,
  kStringTag,
  kIntListTag,
  kDoubleListTag,
  kBoolListTag,
  kTensorListTag,
  kOptionalTensorListTag,
};

enum Dynamism { kStatic, kBounded, kUnbounded };

bool IsOrderOf(std::string_view order, std::size_t rank) {
  std::string dimensions(rank, '\0');
  std::iota(dimensions.begin(), dimensions.end(), '\0');
  return std::ranges::is_permutation(order, dimensions);
}

class ValueDecoder {
 public:
  ValueDecoder(const Method& method, const StoredData& data, ValueId id)
      : method_(method), data_(data), place_(method.ValueName(id)) {}

  Value Decode(const FlatTable& table) const {
    const int tag = table.Number<std::uint8_t>(0);
    if (tag < kNullTag || tag > kOptionalTensorListTag) {
      Refuse(fmt::format("EValue type {} is not supported", tag));
    }
    const std::optional<FlatTable> content = table.Table(1, "KernelTypes");
    if (!content && tag == kNullTag) return {};
    if (!content) Refuse("the value has a type but no content");
    if (tag == kIntTag) return {.number = content->Number<std::int64_t>(0)};
    if (tag == kBoolTag)
      return {.is_bool = true, .is_false = content->Number<std::uint8_t>(0) == 0};
    if (tag == kTensorTag) return {.tensor = DecodeTensor(*content)};
    if (tag == kTensorListTag || tag == kOptionalTensorListTag) return DecodeList(*content, tag);
    if (tag == kIntListTag) {
      return {.numbers =
                  ValuesAmong(content->Numbers<std::int64_t>(0), method_.values.size(), place_)};
    }
    if (tag == kStringTag) content->String(0);
    if (tag == kDoubleListTag) content->Elements(0, sizeof(double));
    if (tag == kBoolListTag) content->Elements(0);
    return {};
  }

 private:
  [[noreturn]] void Refuse(const std::string& cause) const { throw InputError(place_, cause); }

  // The runtime makes the values in order, and needs a list's tensors by then.
  Value DecodeList(const FlatTable& table, int tag) const {
    std::vector<std::int32_t> listed = table.Numbers<std::int32_t>(0);
    if (tag == kOptionalTensorListTag) std::erase(listed, -1);
    std::vector<ValueId> members = ValuesAmong(listed, method_.values.size(), place_);
    for (const ValueId member : members) {
      if (tag == kOptionalTensorListTag || method_.values[member].tensor) continue;
      Refuse(fmt::format("the list names value {}, which is not an earlier tensor", member));
    }
    return {.list = std::move(members)};
  }

  TensorValue DecodeTensor(const FlatTable& table) const {
    const int dynamism = table.Number<std::uint8_t>(8);
    TensorValue tensor{.scalar_type = table.Number<std::uint8_t>(0),
                       .sizes = table.Numbers<std::int32_t>(2),
                       .data_index = table.Number<std::uint32_t>(5),
                       .dynamic = dynamism != kStatic,
                       .unbounded = dynamism >= kUnbounded};
    DecodeShape(table, tensor);
    if (const auto extra = table.Table(9, "ExtraTensorInfo")) {
      tensor.name = extra->String(1);
      tensor.data_elsewhere = extra->Number<std::uint8_t>(2) != 0;
    }
    if (const auto details = table.Table(6, "AllocationDetails")) {
      tensor.allocation = DecodeAllocation(*details, tensor);
    }
    if (tensor.data_elsewhere && tensor.name.empty()) {
      Refuse("its data is in another file, but it has no name to find it by");
    }
    if (tensor.data_index > 0 && !tensor.data_elsewhere && !data_.constants.empty()) {
      const auto& entries = tensor.allocation ? data_.initial_states : data_.constants;
      const char* const noun = tensor.allocation ? "initial state" : "constant";
      tensor.data = entries[IndexAmong(tensor.data_index, entries.size(), noun, place_)];
    }
    return tensor;
  }

  void DecodeShape(const FlatTable& table, TensorValue& tensor) const {
    if (tensor.scalar_type >= std::ssize(kScalarTypes)) {
      Refuse(fmt::format("ScalarType {} is not supported", tensor.scalar_type));
    }
    tensor.type = kScalarTypes[tensor.scalar_type];
    if (table.Number<std::int32_t>(1) != 0) Refuse("a storage_offset is not supported");
    if (tensor.sizes.size() > kMaxRank) {
      Refuse(fmt::format("it has more than the runtime's {} dimensions", kMaxRank));
    }
    const std::optional<Bytes> size = DenseSize(tensor.sizes, tensor.type);
    // What the caller supplies may have a bound that is far beyond any memory.
    const bool may_be_huge = tensor.dynamic && !table.TargetOf(6);
    if (!size && !may_be_huge) Refuse("its sizes are negative or too large");
    tensor.size = size.value_or(0);
    const std::string_view order = table.Elements(3);
    if (table.TargetOf(3) && tensor.Elements() > 1 && !IsOrderOf(order, tensor.sizes.size())) {
      Refuse("its dim_order does not list each of its dimensions once");
    }
  }

  Allocation DecodeAllocation(const FlatTable& table, const TensorValue& tensor) const {
    if (tensor.unbounded) Refuse("a DYNAMIC_UNBOUND shape is not supported in an arena");
    const Allocation allocation{
        table.Number<std::uint32_t>(0),
        table.Number<std::uint32_t>(1) | Bytes{table.Number<std::uint32_t>(2)} << 32};
    if (allocation.memory == 0 || allocation.memory > method_.memory_sizes.size()) {
      Refuse(fmt::format("its memory_id is {}, but the method has {}, counted from 1",
                         allocation.memory, FormatCount(method_.memory_sizes.size(), "arena")));
    }
    if (allocation.offset > kMaxNumber) Refuse("its offset is too large");
    return allocation;
  }

  const Method& method_;
  const StoredData& data_;
  std::string place_;
};

}  // namespace

std::uint32_t IndexAmong(std::int64_t index, std::size_t count, std::string_view noun,
                         const std::string& place) {
  if (index >= 0 && static_cast<std::size_t>(index) < count)
    return static_cast<std::uint32_t>(index);
  throw InputError(place,
                   fmt::format("it names {} {}, out of {}", noun, index, FormatCount(count, noun)));
}

void DecodeValues(std::span<const FlatTable> tables, const StoredData& data, Method& method) {
  method.values.resize(tables.size());
  for (ValueId id = 0; id < tables.size(); ++id) {
    method.values[id] = ValueDecoder(method, data, id).Decode(tables[id]);
  }
}

}  // namespace memreuse::pte
