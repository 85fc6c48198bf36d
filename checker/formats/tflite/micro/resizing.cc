#include "checker/formats/tflite/micro/resizing.h"

#include <algorithm>
#include <array>
#include <utility>

namespace memreuse::tflite::micro {
namespace {

// Wide, so that a dimension is checked only once, after it has been computed.
using WideShape = std::vector<std::int64_t>;
using NewShape = std::optional<WideShape>;

void AppendDimensions(WideShape& to, const Dimensions& from, std::int64_t begin, std::int64_t end) {
  to.insert(to.end(), from.begin() + begin, from.begin() + end);
}

NewShape BatchMatMulShape(const Node& node) {
  Dimensions left = node.Input(0)->shape;
  Dimensions right = node.Input(1)->shape;
  if (left.size() < 2 || right.size() < 2) return std::nullopt;
  const std::size_t rank = std::max(left.size(), right.size());
  left.insert(left.begin(), rank - left.size(), 1);
  right.insert(right.begin(), rank - right.size(), 1);
  WideShape shape;
  for (std::size_t i = 0; i + 2 < rank; ++i) shape.push_back(left[i] == 1 ? right[i] : left[i]);
  shape.push_back(left[rank - (node.Option<std::uint8_t>(Options::kBatchMatMul, 0) ? 1 : 2)]);
  shape.push_back(right[rank - (node.Option<std::uint8_t>(Options::kBatchMatMul, 1) ? 2 : 1)]);
  return shape;
}

NewShape DepthToSpaceShape(const Node& node) {
  const Dimensions& input = node.Input(0)->shape;
  const std::int64_t block = node.Option<std::int32_t>(Options::kDepthToSpace, 0);
  if (input.size() != 4 || block <= 0) return std::nullopt;
  return WideShape{input[0], input[1] * block, input[2] * block, input[3] / block / block};
}

NewShape SpaceToDepthShape(const Node& node) {
  const Dimensions& input = node.Input(0)->shape;
  const std::int64_t block = node.Option<std::int32_t>(Options::kSpaceToDepth, 0);
  if (input.size() != 4 || block <= 0) return std::nullopt;
  return WideShape{input[0], input[1] / block, input[2] / block, Product({input[3], block, block})};
}

// The output keeps its rank, and any dimensions past the table's.
NewShape EmbeddingLookupShape(const Node& node) {
  const Dimensions& ids = node.Input(0)->shape;
  const Dimensions& table = node.Input(1)->shape;
  const Dimensions& output = node.Output()->shape;
  if (ids.size() != 1 || table.size() < 2 || output.size() < table.size()) return std::nullopt;
  WideShape shape = {ids[0]};
  AppendDimensions(shape, table, 1, std::ssize(table));
  AppendDimensions(shape, output, std::ssize(table), std::ssize(output));
  return shape;
}

NewShape GatherShape(const Node& node) {
  const Dimensions& input = node.Input(0)->shape;
  const Dimensions& indices = node.Input(1)->shape;
  std::int64_t axis = node.Option<std::int32_t>(Options::kGather, 0);
  std::int64_t batch_rank = node.Option<std::int32_t>(Options::kGather, 1);
  if (axis < 0) axis += std::ssize(input);
  if (batch_rank < 0) batch_rank += std::ssize(indices);
  if (batch_rank < 0 || batch_rank > std::min(axis, std::ssize(indices)) ||
      axis >= std::ssize(input)) {
    return std::nullopt;
  }
  WideShape shape;
  AppendDimensions(shape, input, 0, axis);
  AppendDimensions(shape, indices, batch_rank, std::ssize(indices));
  AppendDimensions(shape, input, axis + 1, std::ssize(input));
  return shape;
}

NewShape GatherNdShape(const Node& node) {
  const Dimensions& input = node.Input(0)->shape;
  const Dimensions& indices = node.Input(1)->shape;
  if (indices.empty() || indices.back() > std::ssize(input)) return std::nullopt;
  WideShape shape;
  AppendDimensions(shape, indices, 0, std::ssize(indices) - 1);
  AppendDimensions(shape, input, indices.back(), std::ssize(input));
  return shape;
}

NewShape L2PoolShape(const Node& node) {
  const Dimensions& input = node.Input(0)->shape;
  if (input.size() != 4) return std::nullopt;
  WideShape shape(input.begin(), input.end());
  for (const int axis : {1, 2}) {  // The options give the width before the height.
    const Window window{.same_padding = node.Option<std::int8_t>(Options::kPool, 0) == 0,
                        .input = input[axis],
                        .filter = node.Option<std::int32_t>(Options::kPool, 5 - axis),
                        .stride = node.Option<std::int32_t>(Options::kPool, 3 - axis)};
    if (window.stride <= 0) return std::nullopt;
    shape[axis] = window.Output();
  }
  return shape;
}

// It reads neither its options nor its second input, but fills in a -1 in the stored shape.
NewShape ReshapeShape(const Node& node) {
  Dimensions stored = node.Output()->shape;
  if (node.op().operands.size() == 1 && stored == Dimensions{0}) return WideShape();
  const auto open = std::ranges::find(stored, -1);
  if (open == stored.end()) return std::nullopt;
  *open = 1;
  const std::int64_t others = ElementCount(stored);
  if (others == 0 || others == kIntLimit) return std::nullopt;
  WideShape shape(stored.begin(), stored.end());
  shape[open - stored.begin()] = ElementCount(node.Input(0)->shape) / others;
  return shape;
}

struct ResizingKernel {
  std::string_view name;
  std::size_t inputs;  // How many `shape` reads.
  NewShape (*shape)(const Node&);
};

constexpr auto kResizingKernels = std::to_array<ResizingKernel>({
    {"BATCH_MATMUL", 2, BatchMatMulShape},
    {"DEPTH_TO_SPACE", 1, DepthToSpaceShape},
    {"EMBEDDING_LOOKUP", 2, EmbeddingLookupShape},
    {"GATHER", 2, GatherShape},
    {"GATHER_ND", 2, GatherNdShape},
    {"L2_POOL_2D", 1, L2PoolShape},
    {"RESHAPE", 1, ReshapeShape},
    {"SPACE_TO_DEPTH", 1, SpaceToDepthShape},
});

}  // namespace

std::optional<Dimensions> PreparedShape(const Node& node) {
  const auto kernel = std::ranges::find(kResizingKernels, node.op().name, &ResizingKernel::name);
  if (kernel == kResizingKernels.end() || node.op().kind == OperatorKind::kCustom ||
      !node.Output() || node.Output()->shape.size() > kMaxRank) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < kernel->inputs; ++i) {
    const ModelTensor* input = node.Input(i);
    if (!input || ElementCount(input->shape) == kIntLimit) return std::nullopt;
  }
  const NewShape shape = kernel->shape(node);
  if (!shape || std::ranges::any_of(*shape, [](std::int64_t size) { return size >= kIntLimit; })) {
    return std::nullopt;
  }
  return Dimensions(shape->begin(), shape->end());
}

}  // namespace memreuse::tflite::micro
