#include "checker/support/compression.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::size_t kInflatePieceBytes = 1 << 16;

bool StartsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b\x08"); }

bool StartsZstd(std::string_view bytes) {
  // Parallel compressors begin with a skippable frame.
  const bool skippable =
      bytes.size() >= 8 && (bytes[0] & 0xF0) == 0x50 && bytes.substr(1).starts_with("\x2a\x4d\x18");
  return skippable || bytes.starts_with("\x28\xb5\x2f\xfd");
}

void AppendWithin(std::string_view piece, std::uint64_t max_bytes, std::string& out) {
  if (out.size() + piece.size() > max_bytes) {
    throw TooLargeError("", fmt::format("decompressed, the input is larger than the limit of {}",
                                        HumanSize(max_bytes)));
  }
  out += piece;
}

InputError CompressionError(std::string_view kind, std::size_t byte, std::string_view why) {
  return {fmt::format("byte {}", byte), fmt::format("the {} data is {}", kind, why)};
}

// Each returns the position after the one member or frame that starts at `start`.
std::size_t InflateGzip(std::string_view bytes, std::size_t start, std::uint64_t max_bytes,
                        std::string& out) {
  z_stream stream = {};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data() + start));
  stream.avail_in = static_cast<uInt>(bytes.size() - start);
  std::array<char, kInflatePieceBytes> piece;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw CompressionError("gzip", start + stream.total_in,
                             status == Z_BUF_ERROR ? "cut off" : "damaged");
    }
    AppendWithin({piece.data(), piece.size() - stream.avail_out}, max_bytes, out);
  }
  return start + stream.total_in;
}

std::size_t InflateZstd(std::string_view bytes, std::size_t start, std::uint64_t max_bytes,
                        std::string& out) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_inBuffer input = {bytes.data(), bytes.size(), start};
  std::array<char, kInflatePieceBytes> piece;
  for (std::size_t wanted = 1; wanted != 0;) {
    ZSTD_outBuffer output = {piece.data(), piece.size(), 0};
    wanted = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(wanted) != 0) {
      throw CompressionError("zstd", input.pos,
                             fmt::format("damaged ({})", ZSTD_getErrorName(wanted)));
    }
    if (wanted != 0 && input.pos == input.size && output.pos < output.size) {
      throw CompressionError("zstd", input.pos, "cut off");
    }
    AppendWithin({piece.data(), output.pos}, max_bytes, out);
  }
  return input.pos;
}

}  // namespace

bool IsCompressed(std::string_view bytes) { return StartsGzip(bytes) || StartsZstd(bytes); }

std::string Decompress(std::string_view bytes, std::uint64_t max_bytes) {
  std::string out;
  for (std::size_t position = 0; position < bytes.size();) {
    const std::string_view rest = bytes.substr(position);
    if (StartsGzip(rest)) {
      position = InflateGzip(bytes, position, max_bytes, out);
    } else if (StartsZstd(rest)) {
      position = InflateZstd(bytes, position, max_bytes, out);
    } else {
      AppendWithin(rest, max_bytes, out);
      break;
    }
  }
  return out;
}

std::string CompressZstdFrame(std::string_view bytes, int level) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t room = ZSTD_compressBound(bytes.size());
  const auto frame = std::make_unique_for_overwrite<char[]>(room);
  const std::size_t size =
      ZSTD_compress2(context.get(), frame.get(), room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return {frame.get(), size};
}

bool DecompressZstdFrame(std::string_view frame, std::size_t max_bytes, std::string& out) {
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_bytes) return false;  // zstd's error values are larger than any size.
  const std::size_t start = out.size();
  out.resize(start + size);
  return ZSTD_decompress(out.data() + start, size, frame.data(), frame.size()) == size;
}

}  // namespace memreuse
