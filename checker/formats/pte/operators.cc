#include "checker/formats/pte/operators.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace memreuse::pte {
namespace {

// Each list has names between spaces, and those of aten:: without their namespace.
constexpr std::string_view kElementwise =
    " _to_copy abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_not bitwise_or "
    "bitwise_xor ceil clamp cos cosh div elu eq erf exp expm1 floor floor_divide fmod ge gelu gt "
    "hardtanh isinf isnan le leaky_relu log log10 log1p log2 logical_and logical_not logical_or "
    "logical_xor logit lt masked_fill maximum minimum mul ne neg pow reciprocal relu remainder "
    "round rsqrt rsub sigmoid sign sin sinh sqrt sub tan tanh trunc where "
    "cortex_m::dequantize_per_tensor cortex_m::maximum cortex_m::minimum "
    "cortex_m::quantize_per_tensor cortex_m::quantized_add cortex_m::quantized_mul "
    "quantized_decomposed::dequantize_per_tensor quantized_decomposed::quantize_per_tensor ";

// These copy the first input's elements, all of them and in order.
constexpr std::string_view kCopies =
    " alias_copy clone detach_copy lift_fresh_copy squeeze_copy unsqueeze_copy view_copy "
    "executorch_prim::et_view ";

constexpr std::string_view kTranspositions =
    " permute_copy t_copy transpose_copy cortex_m::transpose ";

// Like those, they copy all of the first input's elements to other positions.
constexpr std::string_view kShuffles = " flip pixel_shuffle pixel_unshuffle roll ";

// These copy some of the first input's elements, or some of them often.
constexpr std::string_view kGathers =
    " embedding gather index index_select reflection_pad1d reflection_pad2d reflection_pad3d "
    "replication_pad1d replication_pad2d replication_pad3d upsample_nearest2d ";

// Several elements of the result need the same element of an input.
constexpr std::string_view kProducts =
    " addmm bmm convolution linear mm upsample_bilinear2d cortex_m::quantized_batch_matmul "
    "cortex_m::quantized_conv2d cortex_m::quantized_linear cortex_m::quantized_transpose_conv2d ";

constexpr std::string_view kOtherShapeKeepers =
    " _log_softmax _native_batch_norm_legit _native_batch_norm_legit_no_training _softmax copy "
    "cumsum fill full_like index_put masked_scatter native_group_norm native_layer_norm scatter "
    "scatter_add select_scatter slice_scatter tril cortex_m::softmax "
    "dim_order_ops::_clone_dim_order dim_order_ops::_to_dim_order_copy "
    "quantized_decomposed::dequantize_per_channel quantized_decomposed::quantize_per_channel ";

bool IsAmong(std::string_view list, std::string_view op) {
  constexpr std::string_view kAten = "aten::";
  if (op.find("::") == op.npos || op.find(' ') != op.npos) return false;
  if (op.starts_with(kAten)) op.remove_prefix(kAten.size());
  return list.find(std::string(" ").append(op).append(" ")) != list.npos;
}

// False if the transposition keeps the order of all dimensions over 1, so that no element moves.
bool MovesElements(const Method& method, const Instruction& call, const TensorValue& input) {
  const auto rank = static_cast<std::int64_t>(input.sizes.size());
  if (std::ranges::count_if(input.sizes, [](std::int32_t size) { return size > 1; }) < 2) {
    return false;
  }
  const std::optional<std::vector<std::int64_t>> order = method.Numbers(call.args[1]);
  if (!order || std::ssize(*order) != rank) return true;
  std::vector<std::int64_t> large;
  for (const std::int64_t listed : *order) {
    const std::int64_t dimension = (listed % rank + rank) % rank;
    if (input.sizes[dimension] > 1) large.push_back(dimension);
  }
  return !std::ranges::is_sorted(large);
}

}  // namespace

bool IsElementwise(std::string_view op) { return IsAmong(kElementwise, op); }

bool KeepsElementCount(std::string_view op) {
  return IsAmong(kCopies, op) || IsAmong(kTranspositions, op) || IsAmong(kShuffles, op) ||
         IsAmong(kOtherShapeKeepers, op);
}

bool KeepsBounds(std::string_view op) {
  return IsElementwise(op) || (KeepsElementCount(op) && op.find("view") == op.npos);
}

bool KeepsElementType(std::string_view op) {
  return IsAmong(kCopies, op) || IsAmong(kTranspositions, op) || IsAmong(kShuffles, op) ||
         IsAmong(kGathers, op);
}

InPlace InPlaceSafety(const Method& method, const Instruction& call, ValueId input,
                      ValueId result) {
  const TensorValue& from = *method.values[input].tensor;
  const TensorValue& to = *method.values[result].tensor;
  if (IsAmong(kCopies, call.name)) return InPlace::kSafe;
  if (IsElementwise(call.name)) {
    // A broadcast or widened input is written over ahead of where it is read.
    return to.size > from.size && to.Elements() > 1 ? InPlace::kUnsafe : InPlace::kSafe;
  }
  if (to.Elements() <= 1 || from.Elements() <= 1) return InPlace::kUnknown;
  const bool is_first = call.args[0] == input;
  if (IsAmong(kProducts, call.name)) {
    const bool only_bias = call.name == "aten::addmm" && is_first && call.args.size() > 2 &&
                           call.args[1] != input && call.args[2] != input;
    return only_bias ? InPlace::kUnknown : InPlace::kUnsafe;
  }
  const bool rearranges =
      IsAmong(kShuffles, call.name) || IsAmong(kGathers, call.name) ||
      (IsAmong(kTranspositions, call.name) && MovesElements(method, call, from));
  return is_first && rearranges ? InPlace::kUnsafe : InPlace::kUnknown;
}

}  // namespace memreuse::pte
