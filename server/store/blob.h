// Bytes as they are stored: named by their hash, and compressed. Packing is the slow part of
// storing a file, so callers do it on their own threads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace memreuse::store {

struct Blob {
  std::string sha256;  // 32 bytes.
  std::uint64_t size = 0;
  std::vector<std::string> parts;  // zstd frames.

  std::uint64_t PackedSize() const;
};

std::string Sha256(std::string_view bytes);
std::string Hex(std::string_view bytes);

Blob Pack(std::string_view bytes);
// Appends what one part holds. Throws StorageError if it is damaged.
void UnpackPart(std::string_view part, std::string& onto);
std::string Unpack(const Blob& blob);

}  // namespace memreuse::store
