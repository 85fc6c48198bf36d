// Documents of a chosen size and verdict, for tests of the service.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace memreuse {

// The graph "net", whose one arena "main" has this size, which is at least 128. Its lower bound is
// 128. An unsafe one has one `overlap`.
std::string SmallPlan(std::uint64_t arena_size, bool safe = true);

// A safe chain of kernels with this many tensors, of about 160 bytes of text each. Different seeds
// give different sizes and offsets.
std::string ChainPlan(std::size_t tensors, std::uint64_t seed);

// A safe lifetime table of random buffers, none of which shares bytes. Their alignments put the
// lower bound out of reach, so with a few hundred a search takes all the time that it is given.
std::string HardTable(std::size_t buffers, std::uint64_t seed);

// A safe plan of 400 bytes, whose check takes memory for each row of its one strided view.
std::string StridedPlan(std::uint64_t rows);

// A safe plan whose tensors are all kept to the end, so that its membuf export grows with the
// square of this number.
std::string CrowdedPlan(std::size_t kernels);

}  // namespace memreuse
