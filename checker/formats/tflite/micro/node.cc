#include "checker/formats/tflite/micro/node.h"

#include <algorithm>

namespace memreuse::tflite::micro {
namespace {

template <typename Factors>
std::int64_t LimitedProduct(const Factors& factors) {
  std::int64_t product = 1;
  for (const std::int64_t factor : factors) {
    if (factor < 0) return kIntLimit;
    product = std::min(product * std::min(factor, kIntLimit), kIntLimit);
  }
  return product;
}

std::int64_t DilatedFilter(const Window& window) {
  return (window.filter - 1) * window.dilation + 1;
}

}  // namespace

const ModelTensor* Node::Input(std::size_t position) const {
  if (position >= op_.operands.size()) return nullptr;
  const std::optional<Index> index = op_.operands[position];
  return index ? &subgraph_.tensors[*index] : nullptr;
}

const ModelTensor* Node::Output() const {
  return op_.outputs.empty() ? nullptr : &subgraph_.tensors[op_.outputs.front()];
}

std::int64_t Product(std::initializer_list<std::int64_t> factors) {
  return LimitedProduct(factors);
}

std::int64_t ElementCount(std::span<const std::int32_t> shape) {
  return shape.size() > kMaxRank ? kIntLimit : LimitedProduct(shape);
}

const Dimensions& StoredShape(const ModelTensor& tensor) {
  return tensor.stored_shape ? *tensor.stored_shape : tensor.shape;
}

std::int64_t Window::Output() const {
  const std::int64_t reach = same_padding ? 1 : DilatedFilter(*this);
  return std::max<std::int64_t>((input + stride - reach) / stride, 0);
}

std::int64_t Window::PaddingBefore() const {
  return std::max<std::int64_t>((Output() - 1) * stride + DilatedFilter(*this) - input, 0) / 2;
}

}  // namespace memreuse::tflite::micro
