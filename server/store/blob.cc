#include "server/store/blob.h"

#include <openssl/evp.h>

#include "checker/support/compression.h"
#include "server/store/errors.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kPartBytes = 4 << 20;
constexpr int kCompressionLevel = 1;
constexpr std::size_t kPaddingBytes = 256;  // Lets a reader pad the bytes without copying them.

}  // namespace

std::uint64_t Blob::PackedSize() const {
  std::uint64_t packed = 0;
  for (const std::string& part : parts) packed += part.size();
  return packed;
}

std::string Sha256(std::string_view bytes) {
  std::string digest(32, '\0');
  if (EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()),
                 nullptr, EVP_sha256(), nullptr) != 1) {
    throw std::bad_alloc();
  }
  return digest;
}

std::string Hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return text;
}

Blob Pack(std::string_view bytes) {
  Blob blob{.sha256 = Sha256(bytes), .size = bytes.size()};
  for (std::size_t at = 0; at < bytes.size(); at += kPartBytes) {
    blob.parts.push_back(CompressZstdFrame(bytes.substr(at, kPartBytes), kCompressionLevel));
  }
  return blob;
}

void UnpackPart(std::string_view part, std::string& onto) {
  if (DecompressZstdFrame(part, kPartBytes, onto)) return;
  throw StorageError(StorageError::Kind::kFailed, "a file in the database is damaged");
}

std::string Unpack(const Blob& blob) {
  std::string bytes;
  bytes.reserve(blob.size + kPaddingBytes);
  for (const std::string& part : blob.parts) UnpackPart(part, bytes);
  return bytes;
}

}  // namespace memreuse::store
