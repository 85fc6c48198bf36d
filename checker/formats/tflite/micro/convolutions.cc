#include "checker/formats/tflite/micro/convolutions.h"

#include <algorithm>
#include <optional>

namespace memreuse::tflite::micro {
namespace {

// Activations are laid out as NHWC, and filters as OHWI.
enum ImageAxis { kBatchAxis, kHeightAxis, kWidthAxis, kChannelAxis };

struct Convolution {
  Window rows;
  Window columns;
  std::int64_t input_channels = 0;
  std::int64_t filter_channels = 0;  // Fewer than the input's if the convolution has groups.
  std::int64_t output_columns = 0;

  std::int64_t Taps() const { return Product({rows.filter, columns.filter}); }
  std::int64_t PatchElements() const { return Product({Taps(), input_channels}); }
  bool IsDilated() const { return rows.dilation != 1 || columns.dilation != 1; }
  bool IsPointwise() const {
    return Taps() == 1 && !IsDilated() && input_channels == filter_channels;
  }
  bool IsOneByN() const {
    return rows.input == 1 && rows.filter == 1 && columns.dilation == 1 &&
           columns.stride * input_channels % 4 == 0 && input_channels == filter_channels;
  }
};

bool RequireWeights(Preparation& node, const ModelTensor& input, const ModelTensor& filter) {
  const bool is_float = input.type == TensorType::kFloat32;
  const bool fits = filter.type == (is_float ? TensorType::kFloat32 : TensorType::kInt8) ||
                    (filter.type == TensorType::kInt4 && input.type == TensorType::kInt8);
  return node.Require(fits, kWrongTypes);
}

// The three kinds of options start alike: padding, then the strides along the width and height.
std::optional<Convolution> ReadConvolution(Preparation& node, const ModelTensor& input,
                                           Options kind, std::optional<int> dilation_slot) {
  const ModelTensor& filter = node.input(1);
  if (!RequireWeights(node, input, filter) || !node.RequireRank(input, 4) ||
      !node.RequireRank(filter, 4) || !node.RequireRank(node.output(), 4)) {
    return std::nullopt;
  }
  const auto along = [&](ImageAxis axis) {
    const int slot = axis == kWidthAxis ? 0 : 1;
    return Window{
        .same_padding = node.Option<std::int8_t>(kind, 0) == 0,
        .input = input.shape[axis],
        .filter = filter.shape[axis],
        .stride = node.Option<std::int32_t>(kind, 1 + slot),
        .dilation = dilation_slot ? node.Option<std::int32_t>(kind, *dilation_slot + slot, 1) : 1};
  };
  const Convolution conv{.rows = along(kHeightAxis),
                         .columns = along(kWidthAxis),
                         .input_channels = input.shape[kChannelAxis],
                         .filter_channels = filter.shape[kChannelAxis],
                         .output_columns = node.output().shape[kWidthAxis]};
  const std::int64_t least =
      std::min({conv.rows.stride, conv.rows.dilation, conv.columns.stride, conv.columns.dilation});
  return node.Require(least > 0, kWrongOptions) ? std::optional(conv) : std::nullopt;
}

// A multiplier and a shift for each channel.
void KeepRequantization(Preparation& node, std::int64_t channels) {
  node.Keep(4 * channels);
  node.Keep(4 * channels);
}

// The reference kernels unpack 4-bit weights to bytes at every call.
void RequestUnpackedWeights(Preparation& node) {
  if (node.input(1).type == TensorType::kInt4) node.Request(ElementCount(node.input(1).shape));
}

void RequestIfAny(Preparation& node, std::int64_t size_bytes) {
  if (size_bytes > 0) node.Request(size_bytes);
}

// The im2col buffer: four int8 patches with MVE, or two widened to int16 without.
std::int64_t PatchBytes(const Convolution& conv, bool mve) {
  return 4 * RoundedUp(conv.PatchElements(), mve ? 16 : 4);
}

// MVE's 1xN kernel copies only the padded ends of the row, unless the two ends meet.
std::int64_t OneByNBytes(const Convolution& conv) {
  const Window& row = conv.columns;
  const std::int64_t padding = row.PaddingBefore();
  const std::int64_t odd = ((conv.output_columns - 1) * row.stride + row.filter - row.input) % 2;
  const auto outputs_over = [&](std::int64_t columns) -> std::int64_t {
    return columns == 0 ? 0 : std::max<std::int64_t>(1, (columns + row.stride - 1) / row.stride);
  };
  const std::int64_t right_outputs = outputs_over(padding + odd);
  if (outputs_over(padding) + right_outputs > conv.output_columns) return PatchBytes(conv, true);
  const std::int64_t left = row.filter + padding;
  const std::int64_t right = row.filter - 1 + (odd != 0 ? right_outputs : padding);
  return Product({std::max(left, right), conv.input_channels});
}

// 4-bit weights get the same buffer as 8-bit ones.
std::int64_t CmsisConvBytes(const Convolution& conv, TensorType type, bool mve) {
  if (type == TensorType::kInt16) {
    return mve ? 8 * RoundedUp(conv.PatchElements(), 8) : 4 * conv.PatchElements();
  }
  if (conv.IsPointwise()) return 0;
  return mve && conv.IsOneByN() ? OneByNBytes(conv) : PatchBytes(conv, mve);
}

std::int64_t CmsisDepthwiseBytes(const Preparation& node, Convolution conv) {
  constexpr std::int64_t kMveChannelBlock = 124;
  const std::int64_t channels = conv.filter_channels;
  const bool is_int8 = node.input(1).type == TensorType::kInt8;
  if (is_int8 && node.mve() && conv.input_channels == 1 && channels > 1) {
    // It runs as a plain convolution, over a transposed copy of the filter. The kernel leaves the
    // stride unset when it asks for the size, so we take the larger of the answers.
    conv.filter_channels = 1;
    return (conv.IsPointwise() ? 0 : PatchBytes(conv, true)) + Product({channels, conv.Taps()});
  }
  if (conv.input_channels != channels || node.input(0).shape[kBatchAxis] != 1 || conv.IsDilated()) {
    return 0;
  }
  if (node.mve()) return 4 * kMveChannelBlock * conv.Taps();
  const bool is_3x3 = conv.rows.filter == 3 && conv.columns.filter == 3;
  return is_int8 && is_3x3 ? 0 : 2 * conv.PatchElements();
}

// With small strides and many channels it runs as a convolution with the filter reversed.
// Otherwise it accumulates a few rows of the output at a time.
void RequestCmsisTransposeConv(Preparation& node, const Convolution& conv) {
  constexpr std::int64_t kReverseAboveChannels = 16;
  const Dimensions& filter = node.input(1).shape;
  const Window& rows = conv.rows;
  const Window& columns = conv.columns;
  if (rows.stride <= 2 && columns.stride <= 2 && conv.input_channels > kReverseAboveChannels) {
    node.Request(PatchBytes(conv, node.mve()));
    node.Request(ElementCount(filter));
    return;
  }
  // CMSIS-NN does compare the filter's width with the vertical stride.
  const std::int64_t width =
      (columns.input - 1) * columns.stride + std::max(columns.filter, rows.stride);
  node.Request(Product({4, width, std::max(rows.filter, rows.stride), filter.front()}));
  node.Request(0);
}

}  // namespace

void PrepareConv(Preparation& node) {
  const ModelTensor& input = node.input(0);
  const std::optional<Convolution> conv = ReadConvolution(node, input, Options::kConv, 4);
  if (!conv) return;
  node.Load(node.Input(2));
  if (node.cmsis() && input.type == TensorType::kFloat32) return;
  KeepRequantization(node, node.input(1).shape.front());
  if (node.cmsis()) {
    RequestIfAny(node, CmsisConvBytes(*conv, input.type, node.mve()));
  } else {
    RequestUnpackedWeights(node);
  }
}

void PrepareDepthwiseConv(Preparation& node) {
  const ModelTensor& input = node.input(0);
  const std::optional<Convolution> conv = ReadConvolution(node, input, Options::kDepthwiseConv, 5);
  if (!conv) return;
  node.Require(node.op().operands.size() < 3 || node.Input(2), kMissingOperand);
  node.Load(node.Input(2));
  if (node.cmsis() && input.type == TensorType::kFloat32) return;
  KeepRequantization(node, conv->filter_channels);
  if (!node.cmsis()) {
    RequestUnpackedWeights(node);
  } else if (input.type == TensorType::kInt8) {
    RequestIfAny(node, CmsisDepthwiseBytes(node, *conv));
  }
}

void PrepareTransposeConv(Preparation& node) {
  const ModelTensor& input = node.input(2);
  const ModelTensor& filter = node.input(1);
  const ModelTensor* bias = node.Input(3);
  const auto conv = ReadConvolution(node, input, Options::kTransposeConv, std::nullopt);
  if (!conv || !node.Require(filter.type != TensorType::kInt4, kWrongTypes)) return;
  KeepRequantization(node, filter.shape.front());
  if (input.type == TensorType::kFloat32) return;
  for (const ModelTensor* tensor : {&input, &filter, bias, node.Output()}) node.Load(tensor);
  const std::int64_t outputs = ElementCount(node.output().shape);
  if (input.type == TensorType::kInt16) {
    node.Require(bias || !node.cmsis(), kMissingOperand);
    node.Request(8 * outputs);
    if (bias && bias->type == TensorType::kInt16) node.Request(8 * ElementCount(bias->shape));
  } else if (node.cmsis()) {
    RequestCmsisTransposeConv(node, *conv);
  } else {
    node.Request(4 * outputs);
  }
}

void PrepareFullyConnected(Preparation& node) {
  const ModelTensor& input = node.input(0);
  const ModelTensor& filter = node.input(1);
  const ModelTensor* bias = node.Input(2);
  const Dimensions& output = node.output().shape;
  node.Load(bias);
  if (!RequireWeights(node, input, filter)) return;
  const bool has_matrices = filter.shape.size() >= 2 && !output.empty();
  const bool cmsis_takes_it = output.size() >= 2 && output.size() <= 4;
  if (!node.Require(has_matrices && (cmsis_takes_it || !node.cmsis()), kWrongShapes)) return;
  if (input.type == TensorType::kFloat32) return;
  const bool is_int8 = input.type == TensorType::kInt8 && filter.type == TensorType::kInt8;
  const bool per_channel = filter.scale_count > 1 && filter.zero_point_count > 0;
  if (per_channel) {
    node.Require(is_int8 || (!node.cmsis() && filter.type == TensorType::kInt8),
                 "its kernel does not take per-channel weights with these types");
    KeepRequantization(node, static_cast<std::int64_t>(filter.scale_count));
  }
  if (!node.cmsis()) RequestUnpackedWeights(node);
  if (!node.cmsis() || !is_int8) return;
  const std::int64_t units = output.back();
  if (output.size() > 2 && filter.shape.back() % 4 == 0) {
    // It runs as a 1x1 convolution, which wants a multiplier and a shift for each channel.
    if (!per_channel) node.Request(8 * units);
  } else if (node.mve() && filter.has_data && (!bias || bias->has_data)) {
    node.Keep(4 * units);  // The sum of each row of weights.
  } else if (node.mve()) {
    node.Request(4 * units);
  }
}

}  // namespace memreuse::tflite::micro
