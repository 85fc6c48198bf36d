#include "checker/formats/tflite/ethos_u/commands.h"

#include <fmt/core.h>

#include "checker/formats/tflite/ethos_u/registers.h"

namespace memreuse::tflite::ethos_u {
namespace {

enum OperationCode : std::uint16_t {
  kStop = 0x00,
  kInterrupt = 0x01,
  kConvolution = 0x02,
  kDepthwise = 0x03,
  kPool = 0x05,
  kElementwise = 0x06,
  kResize = 0x07,
  kDmaStart = 0x10,
  kDmaWait = 0x11,
  kKernelWait = 0x12,
  kPmuMask = 0x13,
  kBranch = 0x4100,
};

constexpr std::int64_t Bits(std::int64_t value, int lowest, int count) {
  return value >> lowest & ((std::int64_t{1} << count) - 1);
}

MemoryRegion RegionNumbered(std::int64_t number) {
  if (number >= kRegionCount) {
    throw NotUnderstood(fmt::format("it uses region {}, which is not flash or scratch", number));
  }
  return static_cast<MemoryRegion>(number);
}

// Works out one operation from the registers as they stand.
class OperationDecoder {
 public:
  OperationDecoder(Product product, const Registers& registers)
      : product_(product), registers_(registers) {}

  Operation Decode(std::uint16_t code, int mode) && {
    if (code == kDmaStart) {
      DecodeDma();
    } else if (code == kElementwise) {
      DecodeElementwise(mode);
    } else if (code == kPool) {
      DecodePool(mode);
    } else if (code == kConvolution || code == kDepthwise) {
      DecodeConvolution(code == kDepthwise, mode);
    } else if (code == kResize && IsU85()) {
      DecodeResize(mode);
    } else if (code == kBranch && IsU85()) {
      throw NotUnderstood("it branches");
    } else {
      throw NotUnderstood(fmt::format("command {:#x} is unknown", code));
    }
    if (!operation_.is_dma) operation_.write = MapOperand(kOfm, StoredOfmShape());
    return std::move(operation_);
  }

 private:
  bool IsU85() const { return product_ == Product::kU85; }
  std::int64_t SizeIn(int code) const { return registers_.Get(code) + 1; }
  MapShape OfmShape() const { return {SizeIn(kOfmHeight), SizeIn(kOfmWidth), SizeIn(kOfmDepth)}; }

  void Name(std::string_view name, int mode, bool mode_is_known) {
    if (!mode_is_known) throw NotUnderstood(fmt::format("mode {} of {} is unknown", mode, name));
    operation_.name = name;
  }

  void DecodeDma() {
    operation_ = {.name = "DMA", .is_dma = true};
    Read(DmaOperand(kDmaSourceRegion, kDmaSource));
    operation_.write = DmaOperand(kDmaTargetRegion, kDmaTarget);
  }

  void DecodeConvolution(bool depthwise, int mode) {
    if (IsU85() && !depthwise && mode == 1) {
      throw NotUnderstood("a convolution takes its weights from a feature map");
    }
    Name(depthwise ? "DEPTHWISE" : "CONV", mode, mode == 0);
    Read(MapOperand(kIfm, WindowedShape(depthwise ? kOfmDepth : kIfmDepth)));
    ReadStream(kWeightRegion, kWeights0);
    if (product_ != Product::kU55) ReadStream(kWeightRegion, kWeights1);
    if (IsU85()) {
      ReadStream(kWeightRegion, kWeights2);
      ReadStream(kWeightRegion, kWeights3);
      ReadU85Extras();
    } else {
      ReadStream(kScaleRegion, kScales0);
      if (product_ == Product::kU65) ReadStream(kScaleRegion, kScales1);
    }
  }

  void DecodePool(int mode) {
    constexpr int kSumOverDepth = 2;
    constexpr int kNoPooling = 4;
    Name("POOL", mode, mode <= (IsU85() ? 7 : 2));
    if (mode != kNoPooling) {
      Read(MapOperand(kIfm, WindowedShape(mode == kSumOverDepth ? kIfmDepth : kOfmDepth)));
    }
    if (IsU85()) ReadU85Extras();
  }

  // The kernel's registers hold the size of the input.
  void DecodeResize(int mode) {
    Name("RESIZE", mode, mode <= 2);
    Read(MapOperand(kIfm, {SizeIn(kKernelHeight), SizeIn(kKernelWidth), SizeIn(kOfmDepth)}));
    ReadU85Extras();
  }

  void DecodeElementwise(int mode) {
    const bool u85_mode =
        mode <= 11 || (mode >= 16 && mode <= 19) || (mode >= 33 && mode <= 36) || mode == 42;
    Name("ELEMENTWISE", mode, IsU85() ? u85_mode : mode <= 9);
    if (registers_.GetOrZero(kIfmUpscale) != 0) {
      throw NotUnderstood("an elementwise operation upscales its input");
    }
    ReadBroadcast(kIfm, registers_.GetOrZero(kIfmBroadcast));
    const bool unary = (mode >= 5 && mode <= 7) || mode == 36;
    if (!unary) ReadBroadcast(kIfm2, registers_.Get(kIfm2Broadcast));
  }

  void ReadBroadcast(const MapRegisters& map, std::int64_t broadcast) {
    const bool scalar = IsU85() ? Bits(broadcast, 0, 4) == 8 : Bits(broadcast, 7, 1) != 0;
    if (scalar) return;
    MapShape shape = OfmShape();
    if (Bits(broadcast, 0, 1) != 0) shape.height = 1;
    if (Bits(broadcast, 1, 1) != 0) shape.width = 1;
    if (Bits(broadcast, 2, 1) != 0) shape.depth = 1;
    Read(MapOperand(map, shape));
  }

  // Scales, unless one serves all channels, and the accumulators' first values if IFM2 has them.
  void ReadU85Extras() {
    if (Bits(registers_.Get(kOfm.precision), 8, 1) == 0) ReadStream(kScaleRegion, kScales0);
    if (Bits(registers_.GetOrZero(kAccumulatorFormat), 4, 2) == 2) {
      Read(MapOperand(kIfm2, OfmShape()));
    }
  }

  // Only the output's shape is stored. The input is what the kernel passes over to make it.
  MapShape WindowedShape(RegisterCode depth) const {
    const std::int64_t strides = registers_.Get(kKernelStride);
    const std::int64_t stride_x = 1 + Bits(strides, 0, 1) + 2 * Bits(strides, 6, 3);
    const std::int64_t stride_y = 1 + Bits(strides, 1, 1) + 2 * Bits(strides, 9, 3);
    const auto extent = [&](int ofm, std::int64_t stride, int kernel, int before, int after) {
      const std::int64_t size = registers_.Get(ofm) * stride + SizeIn(kernel) -
                                registers_.Get(before) - registers_.Get(after);
      if (size <= 0) throw NotUnderstood("a kernel covers nothing but padding");
      return registers_.GetOrZero(kIfmUpscale) == 0 ? size : (size + 1) / 2;
    };
    return {extent(kOfmHeight, stride_y, kKernelHeight, kPadTop, kPadBottom),
            extent(kOfmWidth, stride_x, kKernelWidth, kPadLeft, kPadRight), SizeIn(depth)};
  }

  // The U85 can transpose as it writes. Tiles and strides then describe the transposed map.
  MapShape StoredOfmShape() const {
    const auto [h, w, c] = OfmShape();
    switch (IsU85() ? Bits(registers_.Get(kOfm.precision), 11, 3) : 0) {
      case 0:
        return {h, w, c};
      case 1:
        return {w, h, c};
      case 2:
        return {h, c, w};
      case 3:
        return {w, c, h};
      case 6:
        return {c, h, w};
      case 7:
        return {c, w, h};
      default:
        throw NotUnderstood("an output is transposed in an unknown way");
    }
  }

  std::optional<Operand> MapOperand(const MapRegisters& codes, MapShape shape) const {
    const std::int64_t precision = registers_.Get(codes.precision);
    const std::int64_t storage = IsU85() ? Bits(precision, 14, 2) : 0;
    if (storage >= 2) return std::nullopt;  // Chained to another operation, or not stored.
    if (storage == 1) throw NotUnderstood("a feature map lies in three stacked tiles");
    if (Bits(precision, 6, 2) > 1) throw NotUnderstood("a feature map has an unknown layout");
    FeatureMap map = {.shape = shape,
                      .element_bytes = std::int64_t{1} << Bits(precision, codes.element_bit, 2),
                      .bricks = Bits(precision, 6, 2) == 1,
                      .width0 = SizeIn(codes.tiles),
                      .height0 = SizeIn(codes.tiles + 1),
                      .stride_y = registers_.GetStride(codes.strides + 1)};
    if (shape.width > map.width0) map.height1 = SizeIn(codes.tiles + 2);
    if (map.bricks) {
      map.stride_c = registers_.GetStride(codes.strides + 2);
    } else {
      map.stride_x = registers_.GetStride(codes.strides);
    }
    for (int tile = 0; tile < 4; ++tile) {
      const MapShape part = map.TileShape(tile);
      if (part.height > 0 && part.width > 0) map.bases[tile] = registers_.Get(codes.bases + tile);
    }
    return Operand{RegionNumbered(Bits(registers_.Get(codes.region), 0, 3)), Footprint(map),
                   map.bricks};
  }

  std::optional<Operand> DmaOperand(RegisterCode region, RegisterCode base) const {
    const std::int64_t mode = registers_.Get(region);
    if (Bits(mode, 9, 3) != 0) throw NotUnderstood("a DMA is strided or indexed");
    if (Bits(mode, 8, 1) != 0) return std::nullopt;  // The NPU's own memory.
    return LinearOperand(region, base, registers_.Get(kDmaLength));
  }

  std::optional<Operand> LinearOperand(RegisterCode region, RegisterCode base, Bytes length) const {
    if (length == 0) return std::nullopt;
    const Bytes begin = registers_.Get(base);
    return Operand{RegionNumbered(Bits(registers_.Get(region), 0, 3)),
                   Footprint(ByteRange{begin, begin + length})};
  }

  // Weights or scales. The lengths for cores that the NPU lacks are never set.
  void ReadStream(RegisterCode region, RegisterCode base) {
    const bool first_core = base == kWeights0 || base == kScales0;
    const std::int64_t length =
        first_core ? registers_.Get(base + 1) : registers_.GetOrZero(base + 1);
    Read(LinearOperand(region, base, Bits(length, 0, 32)));
  }

  void Read(std::optional<Operand> operand) {
    if (operand) operation_.reads.push_back(*std::move(operand));
  }

  Product product_;
  const Registers& registers_;
  Operation operation_;
};

bool TouchesNoMemory(std::uint16_t code) {
  return code == kInterrupt || code == kDmaWait || code == kKernelWait || code == kPmuMask;
}

}  // namespace

std::vector<Operation> DecodeCommands(const Payload& payload, WorkBudget& budget) {
  const std::vector<std::uint32_t>& words = payload.commands;
  Registers registers(payload.product);
  std::vector<Operation> operations;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto code = static_cast<std::uint16_t>(words[i]);
    const auto parameter = static_cast<int>(words[i] >> 16);
    std::int64_t value = parameter;
    if ((code & kLongCommand) != 0) {
      if (++i == words.size()) break;
      value = Bits(parameter, 0, 8) << 32 | words[i];
    }
    if (code == kStop) {
      if (i + 1 < words.size()) throw NotUnderstood("commands follow its stop command");
      return operations;
    }
    if (registers.Exists(code)) {
      registers.Set(code, value);
    } else if (!TouchesNoMemory(code)) {
      budget.Spend(WorkBudget::kRecord);
      operations.push_back(OperationDecoder(payload.product, registers).Decode(code, parameter));
    }
  }
  throw NotUnderstood("its commands end without a stop command");
}

}  // namespace memreuse::tflite::ethos_u
