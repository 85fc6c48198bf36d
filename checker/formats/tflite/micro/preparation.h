// The memory that one kernel asks for in its Prepare function.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "checker/formats/tflite/micro/footprint.h"
#include "checker/formats/tflite/micro/node.h"

namespace memreuse::tflite::micro {

// The sizes of a TfLiteTensor's allocations, which are all aligned to four bytes.
std::int64_t TensorRecordBytes(const ModelTensor& tensor);

class Preparation : public Node {
 public:
  Preparation(const Node& node, Target target) : Node(node), target_(target) {}

  bool cmsis() const { return target_ != Target::kReference; }
  bool mve() const { return target_ == Target::kCmsisMve; }

  // For operands that the kernel's row has vouched for.
  const ModelTensor& input(std::size_t position) const { return *Input(position); }
  const ModelTensor& output() const { return *Output(); }

  void Keep(std::int64_t size_bytes);     // AllocatePersistentBuffer()
  void Request(std::int64_t size_bytes);  // RequestScratchBufferInArena()
  void Load(const ModelTensor* tensor);   // AllocateTempInputTensor(); null is ignored.
  void MayNeedMore(std::int64_t size_bytes) { needs_.possible_bytes += size_bytes; }
  void AddMargin(std::int64_t size_bytes) { margin_bytes_ += size_bytes; }

  // Returns `holds`. The first reason whose condition fails becomes OperatorNeeds::unknown.
  bool Require(bool holds, std::string_view reason);
  // That the tensor has this many dimensions, none of them empty.
  bool RequireRank(const ModelTensor& tensor, std::size_t rank);

  const OperatorNeeds& needs() const { return needs_; }
  const std::vector<std::int64_t>& kept() const { return kept_; }
  // A temporary is not reclaimed before the next operator, even if the kernel releases it.
  std::int64_t temporary_bytes() const { return temporary_bytes_; }
  std::int64_t margin_bytes() const { return margin_bytes_; }

 private:
  std::int64_t Limited(std::int64_t size_bytes);

  Target target_;
  OperatorNeeds needs_;
  std::vector<std::int64_t> kept_;
  std::int64_t temporary_bytes_ = 0;
  std::int64_t margin_bytes_ = 0;
};

inline constexpr std::string_view kWrongShapes = "its kernel does not take these shapes";
inline constexpr std::string_view kWrongTypes = "its kernel does not take this mix of types";
inline constexpr std::string_view kWrongOptions = "its kernel does not take these options";
inline constexpr std::string_view kMissingOperand = "it lacks an operand that its kernel needs";

}  // namespace memreuse::tflite::micro
