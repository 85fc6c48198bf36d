// Sizes and offsets.
#pragma once

#include <cstdint>

namespace memreuse {

using Bytes = std::uint64_t;

// The largest number in any input: 2^53 - 1, which every JSON reader keeps exact.
inline constexpr Bytes kMaxNumber = (Bytes{1} << 53) - 1;

}  // namespace memreuse
