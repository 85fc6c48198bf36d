#include "checker/support/encoding.h"

#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <array>
#include <span>

#include "checker/support/input_error.h"

namespace memreuse {

std::optional<std::string> DetectWideEncoding(std::string_view bytes) {
  constexpr std::size_t kSampleBytes = 256;
  constexpr int kMinConfidence = 50;  // Of 100. ICU gives 10 to any bytes at all.
  // ICU judges UTF-16 by its first 15 characters, so the sample starts after any empty rows.
  const std::size_t blank = bytes.find_first_not_of(std::string_view("\t\r\n\0", 4));
  if (blank == bytes.npos) return std::nullopt;
  const std::string_view sample = bytes.substr(blank - blank % 4, kSampleBytes);
  const int size = static_cast<int>(sample.size());

  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), size, &status);
  // Without a byte-order mark, any array of small 32-bit numbers would pass for UTF-32.
  const bool marked = ucnv_detectUnicodeSignature(sample.data(), size, nullptr, &status) != nullptr;
  int count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  if (U_FAILURE(status)) return std::nullopt;
  for (const UCharsetMatch* match : std::span(matches, count)) {
    if (ucsdet_getConfidence(match, &status) < kMinConfidence) break;
    std::string name = ucsdet_getName(match, &status);
    if (name.starts_with("UTF-16") || (marked && name.starts_with("UTF-32"))) return name;
  }
  return std::nullopt;
}

std::string ToUtf8(std::string_view bytes, const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(encoding.c_str(), &status));
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &status));
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status)) throw std::bad_alloc();

  std::string text;
  std::array<char, 1 << 16> piece;
  std::array<UChar, 1 << 10> pivot;
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  const char* source = bytes.data();
  do {
    status = U_ZERO_ERROR;
    char* target = piece.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &target, piece.data() + piece.size(), &source,
                   bytes.data() + bytes.size(), pivot.data(), &pivot_source, &pivot_target,
                   pivot.data() + pivot.size(), /*reset=*/false, /*flush=*/true, &status);
    text.append(piece.data(), target);
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  if (U_SUCCESS(status)) return text;
  throw InputError(
      fmt::format("byte {}", source - bytes.data()),
      fmt::format("the {} text {}", encoding,
                  status == U_TRUNCATED_CHAR_FOUND ? "is cut off" : "has a broken character"));
}

std::u16string ToUtf16(std::string_view utf8) {
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(utf8);
  return {text.getBuffer(), static_cast<std::size_t>(text.length())};
}

}  // namespace memreuse
