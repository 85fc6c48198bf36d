#include "checker/formats/pte/result_sizes.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "checker/formats/pte/operators.h"

namespace memreuse::pte {
namespace {

using Dimensions = std::vector<std::int64_t>;

// Thrown where an argument is not of the expected form. The result's size is then not known.
struct UnknownArgument {};

// A call's arguments by position. All numbers fit 32 bits, so that the product of two is safe.
class Arguments {
 public:
  Arguments(const Method& method, const Instruction& call) : method_(method), args_(call.args) {}

  Dimensions Shape(std::size_t position, std::size_t least_rank = 0) const {
    const Rare<TensorValue>& tensor = method_.values[At(position)].tensor;
    if (!tensor || tensor->sizes.size() < least_rank) throw UnknownArgument();
    return {tensor->sizes.begin(), tensor->sizes.end()};
  }

  std::int64_t Number(std::size_t position) const {
    const std::optional<std::int64_t> number = method_.values[At(position)].number;
    if (!number) throw UnknownArgument();
    return Clamped(*number);
  }

  Dimensions Numbers(std::size_t position) const {
    std::optional<Dimensions> numbers = method_.Numbers(At(position));
    if (!numbers) throw UnknownArgument();
    for (std::int64_t& number : *numbers) number = Clamped(number);
    return *numbers;
  }

  bool IsFalse(std::size_t position) const { return method_.values[At(position)].is_false; }

 private:
  static std::int64_t Clamped(std::int64_t number) {
    return std::clamp<std::int64_t>(number, -INT32_MAX, INT32_MAX);
  }

  ValueId At(std::size_t position) const {
    if (position >= args_.size()) throw UnknownArgument();
    return args_[position];
  }

  const Method& method_;
  std::span<const ValueId> args_;
};

// A negative index counts from the end.
std::int64_t& Entry(Dimensions& list, std::int64_t index) {
  if (index < -std::ssize(list) || index >= std::ssize(list)) throw UnknownArgument();
  return list[index < 0 ? index + std::ssize(list) : index];
}

Bytes Product(const Dimensions& dimensions) {
  Bytes product = 1;
  for (const std::int64_t dimension : dimensions) {
    if (dimension < 0 || __builtin_mul_overflow(product, dimension, &product) ||
        product > kMaxNumber) {
      throw UnknownArgument();
    }
  }
  return product;
}

// In `other`, -1 keeps a size. Of shapes that do not go together, the larger must fit at least.
Dimensions Broadcast(Dimensions shape, Dimensions other) {
  if (shape.size() < other.size()) shape.insert(shape.begin(), other.size() - shape.size(), 1);
  Dimensions common = shape;
  for (std::int64_t i = -std::ssize(other); i < 0; ++i) {
    const std::int64_t theirs = Entry(other, i);
    std::int64_t& size = Entry(common, i);
    if (theirs == 1 || theirs == -1 || theirs == size) continue;
    if (size != 1) return Product(shape) < Product(other) ? other : shape;
    size = theirs;
  }
  return common;
}

Dimensions With(Dimensions shape, std::int64_t dimension, std::int64_t size) {
  Entry(shape, dimension) = size;
  return shape;
}

Dimensions MatrixProduct(const Arguments& args, std::size_t first) {
  return With(args.Shape(first), -1, args.Shape(first + 1, 1).back());
}

Dimensions Reduced(const Arguments& args) {
  Dimensions shape = args.Shape(0);
  const Dimensions reduced = args.Numbers(1);
  for (const std::int64_t dimension : reduced) Entry(shape, dimension) = 1;
  return reduced.empty() ? Dimensions() : shape;
}

Dimensions Sliced(const Arguments& args) {
  Dimensions shape = args.Shape(0);
  std::int64_t& size = Entry(shape, args.Number(1));
  const auto index = [&](std::int64_t at) {
    return std::clamp<std::int64_t>(at < 0 ? at + size : at, 0, std::max<std::int64_t>(size, 0));
  };
  const std::int64_t step = std::max<std::int64_t>(args.Number(4), 1);
  size =
      (std::max<std::int64_t>(index(args.Number(3)) - index(args.Number(2)), 0) + step - 1) / step;
  return shape;
}

Dimensions Padded(const Arguments& args) {
  Dimensions shape = args.Shape(0);
  const Dimensions pads = args.Numbers(1);
  for (std::int64_t i = 0; i < std::ssize(pads); ++i) Entry(shape, -1 - i / 2) += pads[i];
  return shape;
}

Dimensions Repeated(const Arguments& args) {
  Dimensions shape = args.Shape(0);
  for (const std::int64_t times : args.Numbers(1)) shape.push_back(times);
  return shape;
}

// The places of a sliding window in the last dimensions. A list of one entry holds for them all.
Dimensions Windows(Dimensions shape, Dimensions window, Dimensions stride, Dimensions padding,
                   Dimensions dilation) {
  if (stride.empty()) stride = window;
  for (std::int64_t i = -std::ssize(window); i < 0; ++i) {
    const auto of = [i](Dimensions& list) { return Entry(list, list.size() == 1 ? 0 : i); };
    const std::int64_t room =
        Entry(shape, i) + 2 * of(padding) - of(dilation) * (of(window) - 1) - 1;
    if (room < 0 || of(stride) < 1) throw UnknownArgument();
    Entry(shape, i) = room / of(stride) + 1;
  }
  return shape;
}

Dimensions Convolved(const Arguments& args) {
  if (!args.IsFalse(6)) throw UnknownArgument();  // Transposed.
  const Dimensions weight = args.Shape(1, 3);
  return Windows(With(args.Shape(0, weight.size()), 1, weight[0]),
                 {weight.begin() + 2, weight.end()}, args.Numbers(3), args.Numbers(4),
                 args.Numbers(5));
}

// With `ceil_mode` there may be one more row and column.
Dimensions Pooled(const Arguments& args, Dimensions dilation) {
  Dimensions window = args.Numbers(1);
  if (window.size() == 1) window.push_back(window[0]);
  return Windows(args.Shape(0), window, args.Numbers(2), args.Numbers(3), std::move(dilation));
}

using Args = const Arguments&;

struct ShapeRule {
  std::string_view op;
  Dimensions (*shape)(Args args);  // Only their product counts.
  bool exact = true;
};

constexpr ShapeRule kShapeRules[] = {
    {"aten::copy_", [](Args a) { return Broadcast(a.Shape(0), a.Shape(1)); }},
    {"aten::mm", [](Args a) { return MatrixProduct(a, 0); }},
    {"aten::bmm", [](Args a) { return MatrixProduct(a, 0); }},
    {"aten::addmm", [](Args a) { return MatrixProduct(a, 1); }},
    {"aten::linear", [](Args a) { return With(a.Shape(0), -1, a.Shape(1, 2)[0]); }},
    {"aten::convolution", Convolved},
    {"aten::avg_pool2d", [](Args a) { return Pooled(a, {1}); }, false},
    {"aten::max_pool2d_with_indices", [](Args a) { return Pooled(a, a.Numbers(4)); }, false},
    {"aten::sum", Reduced},
    {"aten::mean", Reduced},
    {"aten::amax", Reduced},
    {"aten::amin", Reduced},
    {"aten::var", Reduced},
    {"aten::gather", [](Args a) { return a.Shape(2); }},
    {"aten::embedding",
     [](Args a) { return With(a.Shape(0), 0, static_cast<std::int64_t>(Product(a.Shape(1)))); }},
    {"aten::index_select",
     [](Args a) {
       return With(a.Shape(0), a.Number(1), static_cast<std::int64_t>(Product(a.Shape(2))));
     }},
    {"aten::select_copy", [](Args a) { return With(a.Shape(0), a.Number(1), 1); }},
    {"aten::slice_copy", Sliced},
    {"aten::constant_pad_nd", Padded},
    {"aten::repeat", Repeated},
    {"aten::expand_copy", [](Args a) { return Broadcast(a.Shape(0), a.Numbers(1)); }},
    {"aten::full", [](Args a) { return a.Numbers(0); }},
    {"aten::ones", [](Args a) { return a.Numbers(0); }},
    {"aten::zeros", [](Args a) { return a.Numbers(0); }},
};

bool Joins(std::string_view op) { return op == "aten::cat" || op == "aten::stack"; }

ResultSize InferSize(const Method& method, const Instruction& call, const Operands& operands) {
  const Arguments args(method, call);
  if (KeepsElementCount(call.name)) return {Product(args.Shape(0))};
  const auto* const rule = std::ranges::find(kShapeRules, call.name, &ShapeRule::op);
  if (rule != std::end(kShapeRules)) return {Product(rule->shape(args)), rule->exact};
  if (operands.reads.empty()) throw UnknownArgument();
  const bool joins = Joins(call.name);
  Bytes sum = 0;
  Dimensions common;
  for (const ValueId read : operands.reads) {
    const TensorValue& tensor = *method.values[read].tensor;
    sum = std::min(sum + tensor.Elements(), kMaxNumber);
    if (!joins) common = Broadcast(common, {tensor.sizes.begin(), tensor.sizes.end()});
  }
  return {joins ? sum : Product(common)};
}

bool HasShapeRule(std::string_view op) {
  return KeepsElementCount(op) || IsElementwise(op) || Joins(op) ||
         std::ranges::count(kShapeRules, op, &ShapeRule::op) > 0;
}

}  // namespace

std::optional<ResultSize> ResultSizeOf(const Method& method, const Instruction& call,
                                       const Operands& operands) {
  if (!HasShapeRule(call.name)) return std::nullopt;
  try {
    return InferSize(method, call, operands);
  } catch (const UnknownArgument&) {
    return std::nullopt;
  }
}

}  // namespace memreuse::pte
