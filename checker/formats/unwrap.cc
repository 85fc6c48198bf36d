// Unwrap(), which input.h declares: compression and text encodings.
#include <fmt/core.h>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/input.h"
#include "checker/support/compression.h"
#include "checker/support/encoding.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

std::string Unwrap(std::string bytes, std::uint64_t max_bytes) {
  if (bytes.size() > std::min(max_bytes, kMaxInputBytes)) {
    throw TooLargeError("", fmt::format("the input is larger than the limit of {}",
                                        HumanSize(std::min(max_bytes, kMaxInputBytes))));
  }
  constexpr int kMaxLayers = 3;
  for (int layer = 0; layer < kMaxLayers && IsCompressed(bytes); ++layer) {
    bytes = Decompress(bytes, std::min(max_bytes, kMaxInputBytes));
  }
  // A model starts with a table of 16-bit offsets, which can pass for UTF-16.
  if (const auto encoding = DetectWideEncoding(bytes);
      encoding && !HoldsFlatbuffer(bytes, "TFL3") && !HoldsFlatbuffer(bytes, "ET")) {
    bytes = ToUtf8(bytes, *encoding);
  }
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  std::size_t start = 0;
  while (std::string_view(bytes).substr(start).starts_with(kMark)) start += kMark.size();
  bytes.erase(0, start);
  return bytes;
}

}  // namespace memreuse
