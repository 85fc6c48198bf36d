// The NPU's registers, named by the code of the command that sets each. A register keeps its value
// from one operation to the next.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "checker/formats/tflite/ethos_u/payload.h"

namespace memreuse::tflite::ethos_u {

// A command with this bit has a second word.
inline constexpr std::uint16_t kLongCommand = 0x4000;

// Those that bear on addresses. Sizes are stored less one, but lengths are not.
enum RegisterCode : std::uint16_t {
  kPadTop = 0x100,
  kPadLeft = 0x101,
  kPadRight = 0x102,
  kPadBottom = 0x103,
  kIfmDepth = 0x104,
  kIfmUpscale = 0x107,
  kIfmBroadcast = 0x108,
  kOfmWidth = 0x111,
  kOfmHeight = 0x112,
  kOfmDepth = 0x113,
  kKernelWidth = 0x120,
  kKernelHeight = 0x121,
  kKernelStride = 0x122,
  kAccumulatorFormat = 0x124,
  kWeightRegion = 0x128,
  kScaleRegion = 0x129,
  kDmaSourceRegion = 0x130,
  kDmaTargetRegion = 0x131,
  kIfm2Broadcast = 0x180,
  kDmaSource = 0x4030,
  kDmaTarget = 0x4031,
  kDmaLength = 0x4032,
  // Each of these is a base, and the next code is its length.
  kWeights0 = 0x4020,
  kScales0 = 0x4022,
  kWeights1 = 0x4090,
  kScales1 = 0x4092,   // U65
  kWeights2 = 0x4092,  // U85
  kWeights3 = 0x4094,
};

struct MapRegisters {
  std::uint16_t region;
  std::uint16_t precision;
  std::uint16_t tiles;    // width0, height0, height1
  std::uint16_t bases;    // Of the four tiles.
  std::uint16_t strides;  // x, y, c
  int element_bit;        // Where the precision holds log2 of an element's bytes.
};

inline constexpr MapRegisters kIfm = {0x10F, 0x105, 0x10A, 0x4000, 0x4004, 2};
inline constexpr MapRegisters kIfm2 = {0x18F, 0x185, 0x18A, 0x4080, 0x4084, 2};
inline constexpr MapRegisters kOfm = {0x11F, 0x114, 0x11A, 0x4010, 0x4014, 1};

class Registers {
 public:
  explicit Registers(Product product) : product_(product) {}

  // Whether the product has such a register.
  bool Exists(std::uint16_t code) const;
  // The register must exist. `value` has at most 40 bits.
  void Set(std::uint16_t code, std::int64_t value) { values_[SlotOf(code)] = value; }

  // Throws NotUnderstood if no command has set it.
  std::int64_t Get(int code) const;
  std::int64_t GetOrZero(int code) const { return values_[SlotOf(code)].value_or(0); }
  // As Get, for a register that may be negative.
  std::int64_t GetStride(int code) const;

 private:
  static int SlotOf(int code) { return code & 0x1FF; }

  Product product_;
  std::array<std::optional<std::int64_t>, 0x200> values_;
};

}  // namespace memreuse::tflite::ethos_u
