// gzip and zstd.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace memreuse {

bool IsCompressed(std::string_view bytes);

// Undoes one layer. Files may come concatenated, so it goes through every member and keeps plain
// bytes after the last. Throws InputError, or TooLargeError past `max_bytes`.
std::string Decompress(std::string_view bytes, std::uint64_t max_bytes);

// One zstd frame that records its size and a checksum.
std::string CompressZstdFrame(std::string_view bytes, int level);

// Appends the content of such a frame to `out`. False if it is damaged or passes `max_bytes`.
bool DecompressZstdFrame(std::string_view frame, std::size_t max_bytes, std::string& out);

}  // namespace memreuse
