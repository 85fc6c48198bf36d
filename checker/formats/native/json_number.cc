#include "checker/formats/native/json_number.h"

#include <algorithm>
#include <string>

#include "checker/model/document.h"

namespace memreuse::native {
namespace {

constexpr std::int64_t kMaxDigits = 16;  // Those of kMaxNumber.

bool TakeOneOf(std::string_view& text, std::string_view letters) {
  if (text.empty() || letters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

// `digits`, which have no leading zero, times ten to the `exponent`.
JsonNumber Scaled(std::string_view digits, std::int64_t exponent, bool negative) {
  for (; exponent < 0 && digits.ends_with('0'); ++exponent) digits.remove_suffix(1);
  if (digits.empty() || digits == "0") return {JsonNumber::Kind::kWhole};
  if (exponent < 0) return {JsonNumber::Kind::kFractional, negative};
  if (std::ssize(digits) + exponent > kMaxDigits) return {JsonNumber::Kind::kTooLarge, negative};
  std::uint64_t value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  for (; exponent > 0; --exponent) value *= 10;
  return {value > kMaxNumber ? JsonNumber::Kind::kTooLarge : JsonNumber::Kind::kWhole, negative,
          value};
}

}  // namespace

JsonNumber ParseJsonNumber(std::string_view token) {
  const bool negative = token.starts_with('-');
  if (negative) token.remove_prefix(1);
  const std::string_view whole = TakeDigits(token);
  if (whole.empty() || (whole.size() > 1 && whole.front() == '0')) return {};
  if (token.empty()) return Scaled(whole, 0, negative);

  std::string_view fraction;
  if (TakeOneOf(token, ".") && (fraction = TakeDigits(token)).empty()) return {};
  std::int64_t exponent = 0;
  if (TakeOneOf(token, "eE")) {
    const bool down = token.starts_with('-');
    TakeOneOf(token, "+-");
    const std::string_view digits = TakeDigits(token);
    if (digits.empty()) return {};
    constexpr std::int64_t kBeyondAnyText = std::int64_t{1} << 40;
    for (const char digit : digits)
      exponent = std::min(exponent * 10 + (digit - '0'), kBeyondAnyText);
    if (down) exponent = -exponent;
  }
  if (!token.empty()) return {};
  std::string digits = std::string(whole).append(fraction);
  digits.erase(0, digits.find_first_not_of('0'));
  return Scaled(digits, exponent - std::ssize(fraction), negative);
}

}  // namespace memreuse::native
