// An operator as its kernel sees it. Nothing here trusts the file: an operand may be missing, and
// may have any rank and dimensions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "checker/formats/tflite/model.h"

namespace memreuse::tflite::micro {

using Dimensions = std::vector<std::int32_t>;

// More than any kernel takes. Looking no further keeps the cost of an operand constant.
inline constexpr std::size_t kMaxRank = 16;
// The runtime counts bytes and elements in an int, so this is the first number that it cannot hold.
inline constexpr std::int64_t kIntLimit = std::int64_t{1} << 31;

// The tags in the schema's BuiltinOptions.
enum class Options : std::uint8_t {
  kConv = 1,
  kDepthwiseConv = 2,
  kPool = 5,
  kSvdf = 6,
  kSpaceToDepth = 19,
  kGather = 23,
  kTransposeConv = 49,
  kLstm = 71,
  kDepthToSpace = 94,
  kBatchMatMul = 101,
  kVarHandle = 111,
};

class Node {
 public:
  Node(const Subgraph& subgraph, const Operator& op) : subgraph_(subgraph), op_(op) {}

  const Subgraph& subgraph() const { return subgraph_; }
  const Operator& op() const { return op_; }

  // Null if the operand is omitted.
  const ModelTensor* Input(std::size_t position) const;
  const ModelTensor* Output() const;

  // The field in `slot`, or `absent`. Options of another kind read as zeros, as in the runtime.
  template <typename T>
  T Option(Options kind, int slot, T absent = {}) const {
    if (!op_.options || op_.options_tag != static_cast<int>(kind)) return {};
    return op_.options->FieldAt(slot, sizeof(T)) ? op_.options->Number<T>(slot) : absent;
  }

 private:
  const Subgraph& subgraph_;
  const Operator& op_;
};

// Stops at kIntLimit, which is also the answer if a factor is negative.
std::int64_t Product(std::initializer_list<std::int64_t> factors);
// The product of a shape, in the same way; kIntLimit too for a rank above kMaxRank.
std::int64_t ElementCount(std::span<const std::int32_t> shape);

// The shape that the file gives.
const Dimensions& StoredShape(const ModelTensor& tensor);

constexpr std::int64_t RoundedUp(std::int64_t number, std::int64_t unit) {
  return (number + unit - 1) / unit * unit;
}

// A filter that slides along one axis. The stride and the dilation are positive.
struct Window {
  bool same_padding = true;
  std::int64_t input = 1;
  std::int64_t filter = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;

  std::int64_t Output() const;
  std::int64_t PaddingBefore() const;
};

}  // namespace memreuse::tflite::micro
