// UTF-16 and UTF-32 text, detected and converted by ICU.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace memreuse {

// The name of the encoding, such as "UTF-16LE", if `bytes` are UTF-16 text, or UTF-32 text with a
// byte-order mark. Only the start is looked at.
std::optional<std::string> DetectWideEncoding(std::string_view bytes);

// `bytes` as UTF-8; a byte-order mark is kept. Throws InputError if a character is broken.
std::string ToUtf8(std::string_view bytes, const std::string& encoding);

// Broken characters become U+FFFD.
std::u16string ToUtf16(std::string_view utf8);

}  // namespace memreuse
