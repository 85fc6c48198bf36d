// What one document may hold. Past a limit, the refusal names it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace memreuse {

inline constexpr std::uint64_t kMaxInputBytes = std::uint64_t{2} << 30;  // After decompression.
inline constexpr std::size_t kMaxTensors = 16'000'000;
inline constexpr std::size_t kMaxKernels = 16'000'000;
inline constexpr std::size_t kMaxStreams = 65'536;
inline constexpr std::size_t kMaxRegionDepth = 256;
inline constexpr std::size_t kMaxJsonDepth = 512;
// The storages that one chosen tensor may stand for, through nested choices.
inline constexpr std::size_t kMaxChoices = 4096;
// The kernels on the paths that loops without a barrier add, beyond four times the graph's own.
inline constexpr std::uint64_t kMaxExtraStops = 2'000'000;
// The rows of strided tensors and the zeroed ranges, counted for each live range and each access.
inline constexpr std::uint64_t kMaxPieces = 16'000'000;
// The questions about order that ref updates may need, beyond so many for each access.
inline constexpr std::uint64_t kMaxOrderQuestions = 200'000'000;
inline constexpr std::uint64_t kOrderQuestionsPerAccess = 2000;
// The sum of all tensor sizes, so that no total can overflow.
inline constexpr std::uint64_t kMaxTotalBytes = std::uint64_t{1} << 62;

}  // namespace memreuse
