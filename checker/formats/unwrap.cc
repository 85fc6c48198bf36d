// Unwrap(), which input.h declares: compression and text encodings.
#include <fmt/core.h>

#include <array>
#include <optional>

#include "checker/formats/input.h"
#include "checker/formats/unsupported_files.h"
#include "checker/support/compression.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  std::size_t unit_bytes = 2;
  bool big_endian = false;
};

std::optional<WideEncoding> WideEncodingOf(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return WideEncoding{4, false};
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return WideEncoding{4, true};
  if (bytes.starts_with("\xff\xfe")) return WideEncoding{2, false};
  if (bytes.starts_with("\xfe\xff")) return WideEncoding{2, true};
  // With no mark: our text formats start in ASCII, and no binary one has this pattern of zeros.
  constexpr std::size_t kProbeBytes = 8;
  if (bytes.size() < kProbeBytes) return std::nullopt;
  const bool big_endian = bytes[0] == 0;
  for (std::size_t i = 0; i < kProbeBytes; ++i) {
    if ((bytes[i] == 0) != (i % 2 == (big_endian ? 0 : 1))) return std::nullopt;
  }
  return WideEncoding{2, big_endian};
}

void AppendUtf8(char32_t code, std::string& out) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[trailing] | code >> 6 * trailing);
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

std::string Narrowed(std::string_view bytes, WideEncoding encoding) {
  std::size_t position = 0;
  std::string out;
  const auto refuse = [&](std::string_view why) {
    // An array of small 16-bit numbers starts like UTF-16 too.
    if (out.find_first_not_of(" \t\r\n") != out.npos) ThrowIfUnsupported(out);
    return InputError(fmt::format("byte {}", position),
                      fmt::format("the UTF-{} text {}", encoding.unit_bytes * 8, why));
  };
  const auto next_unit = [&] {
    if (bytes.size() - position < encoding.unit_bytes) throw refuse("is cut off");
    char32_t unit = 0;
    for (std::size_t i = 0; i < encoding.unit_bytes; ++i) {
      const std::size_t index = encoding.big_endian ? i : encoding.unit_bytes - 1 - i;
      unit = unit << 8 | static_cast<unsigned char>(bytes[position + index]);
    }
    position += encoding.unit_bytes;
    return unit;
  };
  out.reserve(bytes.size() / encoding.unit_bytes + Source::kPadding);
  while (position < bytes.size()) {
    char32_t code = next_unit();
    if (encoding.unit_bytes == 2 && code >= 0xD800 && code < 0xDC00) {
      const char32_t low = next_unit();
      if (low >= 0xDC00 && low < 0xE000) code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
      throw refuse("has a broken character");
    AppendUtf8(code, out);
  }
  return out;
}

}  // namespace

std::string Unwrap(std::string bytes, std::uint64_t max_bytes) {
  if (bytes.size() > std::min(max_bytes, kMaxInputBytes)) {
    throw TooLargeError("", fmt::format("the input is larger than the limit of {}",
                                        HumanSize(std::min(max_bytes, kMaxInputBytes))));
  }
  constexpr int kMaxLayers = 3;
  for (int layer = 0; layer < kMaxLayers && IsCompressed(bytes); ++layer) {
    bytes = Decompress(bytes, std::min(max_bytes, kMaxInputBytes));
  }
  if (const std::optional<WideEncoding> encoding = WideEncodingOf(bytes)) {
    bytes = Narrowed(bytes, *encoding);
  }
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  std::size_t start = 0;
  while (std::string_view(bytes).substr(start).starts_with(kMark)) start += kMark.size();
  bytes.erase(0, start);
  return bytes;
}

}  // namespace memreuse
