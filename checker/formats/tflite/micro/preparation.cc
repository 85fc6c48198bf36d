#include "checker/formats/tflite/micro/preparation.h"

#include <algorithm>

namespace memreuse::tflite::micro {

std::int64_t TensorRecordBytes(const ModelTensor& tensor) {
  constexpr std::int64_t kTensorBytes = 40;
  constexpr std::int64_t kAffineQuantizationBytes = 12;
  if (tensor.scale_count == 0 || tensor.zero_point_count == 0) return kTensorBytes;
  // The zero points are copied, one for each scale, after their count.
  const auto zero_point_bytes = static_cast<std::int64_t>(4 * (1 + tensor.scale_count));
  return kTensorBytes + kAffineQuantizationBytes + zero_point_bytes;
}

void Preparation::Keep(std::int64_t size_bytes) { kept_.push_back(Limited(size_bytes)); }

void Preparation::Request(std::int64_t size_bytes) {
  needs_.scratch.push_back(Limited(size_bytes));
}

void Preparation::Load(const ModelTensor* tensor) {
  if (tensor) temporary_bytes_ += TensorRecordBytes(*tensor);
}

bool Preparation::Require(bool holds, std::string_view reason) {
  if (!holds && needs_.unknown.empty()) needs_.unknown = reason;
  return holds;
}

bool Preparation::RequireRank(const ModelTensor& tensor, std::size_t rank) {
  return Require(tensor.shape.size() == rank && ElementCount(tensor.shape) > 0, kWrongShapes);
}

std::int64_t Preparation::Limited(std::int64_t size_bytes) {
  const bool fits = size_bytes >= 0 && size_bytes < kIntLimit;
  return Require(fits, "its kernel asks for 2 GiB or more") ? size_bytes : kIntLimit;
}

}  // namespace memreuse::tflite::micro
