#include "checker/formats/tflite/ethos_u/registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "checker/formats/tflite/ethos_u/work_budget.h"

namespace memreuse::tflite::ethos_u {
namespace {

struct CodeRange {
  std::uint16_t first;
  std::uint16_t last;
};

constexpr CodeRange kSharedRegisters[] = {
    {0x100, 0x105},   {0x107, 0x107},   {0x109, 0x10C},   {0x10F, 0x10F},   {0x111, 0x118},
    {0x11A, 0x11C},   {0x11F, 0x122},   {0x124, 0x129},   {0x12D, 0x12D},   {0x12F, 0x133},
    {0x180, 0x180},   {0x185, 0x185},   {0x189, 0x18C},   {0x18F, 0x18F},   {0x4000, 0x4006},
    {0x4010, 0x4016}, {0x4020, 0x4026}, {0x4030, 0x4034}, {0x4080, 0x4086}, {0x4090, 0x4093}};
constexpr CodeRange kU55AndU65Registers[] = {
    {0x10D, 0x10D}, {0x123, 0x123}, {0x181, 0x181}, {0x18D, 0x18D}};
constexpr CodeRange kU85Registers[] = {{0x108, 0x108},   {0x12A, 0x12E},   {0x134, 0x134},
                                       {0x4027, 0x4027}, {0x4035, 0x4039}, {0x4094, 0x4097}};

}  // namespace

bool Registers::Exists(std::uint16_t code) const {
  const auto in = [&](std::span<const CodeRange> ranges) {
    return std::ranges::any_of(
        ranges, [&](CodeRange range) { return range.first <= code && code <= range.last; });
  };
  return in(kSharedRegisters) ||
         (product_ == Product::kU85 ? in(kU85Registers) : in(kU55AndU65Registers));
}

std::int64_t Registers::Get(int code) const {
  const std::optional<std::int64_t>& value = values_[SlotOf(code)];
  if (!value) throw NotUnderstood(fmt::format("register {:#x} is used before it is set", code));
  return *value;
}

std::int64_t Registers::GetStride(int code) const {
  const std::int64_t sign = std::int64_t{1} << (product_ == Product::kU55 ? 31 : 39);
  const std::int64_t value = Get(code);
  return (value & (sign - 1)) - (value & sign);
}

}  // namespace memreuse::tflite::ethos_u
