// Turns a command stream into the operations that it starts, each with the bytes that it touches.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "checker/formats/tflite/ethos_u/footprint.h"
#include "checker/formats/tflite/ethos_u/payload.h"
#include "checker/formats/tflite/ethos_u/work_budget.h"

namespace memreuse::tflite::ethos_u {

// Every address is an offset into one of these. Region N is the operator's input N + 1.
enum MemoryRegion : std::uint8_t { kFlash, kScratch, kFastScratch, kRegionCount };

// Vela rounds the length of a copy up to a multiple of this.
inline constexpr Bytes kDmaGranule = 16;

struct Operand {
  MemoryRegion region = kFlash;
  Footprint footprint;
  bool bricks = false;
};

// Operands that stay inside the NPU, or are empty, are left out.
struct Operation {
  std::string_view name;  // "CONV"
  bool is_dma = false;
  std::vector<Operand> reads;
  std::optional<Operand> write;
};

// Throws NotUnderstood rather than skip anything that might touch memory.
std::vector<Operation> DecodeCommands(const Payload& payload, WorkBudget& budget);

}  // namespace memreuse::tflite::ethos_u
