#include "checker/formats/xla/indexing.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace memreuse::xla {
namespace {

// clang-format off
constexpr auto kElementwise = std::to_array<std::string_view>({
    "abs", "acos", "acosh", "add", "and", "asin", "asinh", "atan2", "atanh", "bitcast-convert",
    "cbrt", "ceil", "clamp", "compare", "complex", "convert", "copy", "cosh", "cosine",
    "count-leading-zeros", "divide", "erf", "exponential", "exponential-minus-one", "floor", "imag",
    "is-finite", "log", "log-plus-one", "logistic", "map", "maximum", "minimum", "mulhi",
    "multiply", "negate", "not", "or", "popcnt", "power", "real", "reduce-precision", "remainder",
    "round-nearest-afz", "round-nearest-even", "rsqrt", "select", "shift-left",
    "shift-right-arithmetic", "shift-right-logical", "sign", "sine", "sinh", "sqrt",
    "stochastic-convert", "subtract", "tan", "tanh", "xor"});
// clang-format on
static_assert(std::ranges::is_sorted(kElementwise));

// The "1,0" of "f32[8,32]{1,0:S(1)}".
std::string_view DimensionOrder(std::string_view shape) {
  Scanner scanner(shape, 0);
  scanner.TakeUntil("{");
  scanner.Skip("{");
  return scanner.TakeUntil(":}");
}

// Steps and strides above this are not followed, so that no product overflows.
constexpr std::int64_t kMaxStride = 512;

// One instruction's output element, on its way back to an operand.
struct Access {
  const Instruction& instruction;
  const ArrayShape& output;
  const ArrayShape& input;
  const Index& index;

  std::size_t rank() const { return index.size(); }
  // The numbers of an attribute.
  Index Numbers(std::string_view key) const { return NumbersIn(instruction.Attribute(key)); }
};

using Elements = std::vector<Index>;

bool AreDimensionsOf(const Index& numbers, std::size_t rank) {
  return std::ranges::all_of(numbers, [rank](std::int64_t number) {
    return number >= 0 && number < static_cast<std::int64_t>(rank);
  });
}

Elements Transpose(const Access& access) {
  const Index order = access.Numbers("dimensions");
  if (order.size() != access.rank() || !AreDimensionsOf(order, access.rank())) return {};
  Index source(access.rank());
  for (std::size_t i = 0; i < order.size(); ++i) source[order[i]] = access.index[i];
  return {source};
}

Elements Reverse(const Access& access) {
  const Index reversed = access.Numbers("dimensions");
  if (!AreDimensionsOf(reversed, access.rank())) return {};
  Index source = access.index;
  for (const std::int64_t i : reversed) source[i] = access.output.dimensions[i] - 1 - source[i];
  return {source};
}

Elements Broadcast(const Access& access) {
  Index source = access.Numbers("dimensions");
  if (!AreDimensionsOf(source, access.rank())) return {};
  for (std::int64_t& dimension : source) dimension = access.index[dimension];
  return {source};
}

Elements Slice(const Access& access) {
  const std::vector<SliceRange> ranges = SliceRanges(access.instruction);
  if (ranges.size() != access.rank()) return {};
  Index source;
  for (const SliceRange& range : ranges) {
    if (range.stride > kMaxStride) return {};
    source.push_back(range.start + access.index[source.size()] * range.stride);
  }
  return {source};
}

// "1_0x0_2_1": for each dimension the low, the high and perhaps the interior padding.
Elements Pad(const Access& access) {
  Scanner text(access.instruction.Attribute("padding"), 0);
  Index source;
  for (const std::int64_t position : access.index) {
    const Index padding = NumbersIn(text.TakeUntil("x"));
    text.Skip("x");
    const std::int64_t step = padding.size() == 3 ? padding[2] + 1 : 1;
    if (padding.empty() || step < 1 || (position - padding[0]) % step != 0) return {};
    source.push_back((position - padding[0]) / step);
  }
  return {source};
}

Elements Concatenate(const Access& access, const std::vector<const ArrayShape*>& shapes,
                     std::size_t operand) {
  const Index along = access.Numbers("dimensions");
  if (along.size() != 1 || !AreDimensionsOf(along, access.rank())) return {};
  Index source = access.index;
  for (std::size_t i = 0; i < operand && source[along[0]] >= 0; ++i) {
    if (shapes[i] == nullptr || shapes[i]->dimensions.size() != access.rank()) return {};
    source[along[0]] -= shapes[i]->dimensions[along[0]];
  }
  return {source};
}

// A dynamic slice, or the update of one, at its lowest start, the next and the highest. A roll
// slices two copies of its operand, so it moves nothing at either end.
Elements AtSomeStarts(const Access& access) {
  if (access.input.dimensions.size() != access.rank()) return {};
  Index highest = access.index;
  Index next = access.index;
  for (std::size_t i = 0; i < highest.size(); ++i) {
    const std::int64_t room = access.input.dimensions[i] - access.output.dimensions[i];
    highest[i] += room;
    next[i] += std::clamp<std::int64_t>(room, -1, 1);
  }
  return {access.index, next, highest};
}

// The two ends of what is reduced.
Elements Reduce(const Access& access) {
  const Index reduced = access.Numbers("dimensions");
  Elements ends(2);
  auto kept = access.index.begin();
  for (std::int64_t i = 0; i < std::ssize(access.input.dimensions); ++i) {
    const bool whole = std::ranges::count(reduced, i) > 0;
    if (!whole && kept == access.index.end()) return {};
    ends[0].push_back(whole ? 0 : *kept);
    ends[1].push_back(whole ? access.input.dimensions[i] - 1 : *kept++);
  }
  return ends;
}

// The two corners of "{size=3x3 pad=1_1x1_1}". Strides and dilations are not followed.
Elements ReduceWindow(const Access& access) {
  Scanner window(access.instruction.Attribute("window"), 0);
  if (!window.Skip("{size=")) return {};
  const Index sizes = NumbersIn(window.TakeUntil(" }"));
  const Index pads =
      window.Skip(" pad=") ? NumbersIn(window.TakeUntil(" }")) : Index(2 * sizes.size());
  if (window.rest() != "}" || sizes.size() != access.rank() || pads.size() != 2 * sizes.size() ||
      access.input.dimensions.size() != access.rank()) {
    return {};
  }
  Elements corners(2);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::int64_t first = access.index[i] - pads[2 * i];
    if (first + sizes[i] <= 0 || first >= access.input.dimensions[i]) return {};
    corners[0].push_back(std::max<std::int64_t>(first, 0));
    corners[1].push_back(std::min(first + sizes[i], access.input.dimensions[i]) - 1);
  }
  return corners;
}

// An index can lead to any slice; these are the first element of the first and the last of the
// last.
Elements Gather(const Access& access) {
  if (access.Numbers("slice_sizes") == access.input.dimensions) return {};
  return {access.input.IndexAt(0), access.input.IndexAt(access.input.count - 1)};
}

Elements Reinterpret(const ArrayShape& output, const ArrayShape& input, const Index& index) {
  if (output.count != input.count) return {};
  return {input.IndexAt(output.PositionOf(index))};
}

Elements OfFirstOperand(const Access& access) {
  const std::string_view opcode = access.instruction.opcode;
  if (opcode == "bitcast") return Reinterpret(access.output, access.input, access.index);
  if (opcode == "reshape")
    return Reinterpret(access.output.RowMajor(), access.input.RowMajor(), access.index);
  if (opcode == "transpose") return Transpose(access);
  if (opcode == "reverse") return Reverse(access);
  if (opcode == "broadcast") return Broadcast(access);
  if (opcode == "slice") return Slice(access);
  if (opcode == "pad") return Pad(access);
  if (opcode == "dynamic-slice") return AtSomeStarts(access);
  if (opcode == "dynamic-update-slice") return {access.index};
  if (opcode == "reduce") return Reduce(access);
  if (opcode == "reduce-window") return ReduceWindow(access);
  if (opcode == "gather") return Gather(access);
  return {};
}

bool Contains(const ArrayShape& shape, const Index& index) {
  return std::ranges::equal(index, shape.dimensions, [](std::int64_t at, std::int64_t size) {
    return at >= 0 && at < size;
  });
}

}  // namespace

bool IsElementwise(std::string_view opcode) {
  return std::ranges::binary_search(kElementwise, opcode);
}

bool ChangesLayout(const Instruction& source, const Instruction& user) {
  const std::string_view order = DimensionOrder(source.shape);
  return IsElementwise(user.opcode) && !order.empty() && order != DimensionOrder(user.shape);
}

std::vector<SliceRange> SliceRanges(const Instruction& slice) {
  std::vector<SliceRange> ranges;
  for (Scanner text(slice.Attribute("slice"), 0); !text.done(); text.Skip("]")) {
    const Index numbers = NumbersIn(text.TakeUntil("]"));
    if (numbers.size() < 2) continue;
    ranges.push_back(
        {numbers[0], numbers[1], numbers.size() > 2 ? std::max<std::int64_t>(numbers[2], 1) : 1});
  }
  return ranges;
}

std::vector<Index> ElementsRead(const Instruction& instruction, const ArrayShape& output,
                                const std::vector<const ArrayShape*>& shapes, std::size_t operand,
                                const Index& index) {
  if (shapes[operand] == nullptr || shapes[operand]->count == 0) return {};
  const Access access = {instruction, output, *shapes[operand], index};
  Elements elements;
  if (IsElementwise(instruction.opcode)) {
    if (access.input.dimensions == output.dimensions) elements = {index};
  } else if (instruction.opcode == "concatenate") {
    elements = Concatenate(access, shapes, operand);
  } else if (operand == 0) {
    elements = OfFirstOperand(access);
  } else if (operand == 1 && instruction.opcode == "dynamic-update-slice") {
    elements = AtSomeStarts(access);
  }
  std::erase_if(elements, [&](const Index& each) { return !Contains(access.input, each); });
  return elements;
}

}  // namespace memreuse::xla
