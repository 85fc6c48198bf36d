// Users' text and byte counts, as they appear in messages and on the command line.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "checker/support/bytes.h"

namespace memreuse {

// The length of the well-formed UTF-8 character at the start of `text`, or 0 if there is none.
std::size_t Utf8Length(std::string_view text);

// `text` as valid UTF-8, with control characters, direction overrides and stray bytes written as
// escapes, so that it cannot steer a terminal or break a line.
std::string Printable(std::string_view text);

// Printable(text) in double quotes, shortened in the middle if it is very long.
std::string Quote(std::string_view text);

// "1,234,567".
std::string FormatNumber(std::uint64_t number);

// "1 byte", "1,280 bytes"; `noun` takes a plain s.
std::string FormatCount(std::uint64_t number, std::string_view noun);

// "640 B", "1.25 KiB", "3.00 GiB".
std::string HumanSize(Bytes size);

// Reads "4096", "512KiB", "2MB" or "1.5 GiB". Throws InputError.
Bytes ParseSize(std::string_view text);

// How many letters must be added, removed or replaced to turn one into the other.
std::size_t EditDistance(std::string_view a, std::string_view b);

// The candidate with the least edit distance from `word`. `candidates` is not empty.
std::string_view Nearest(std::string_view word, std::span<const std::string_view> candidates);

// The release, such as "0.1.0".
std::string_view Version();

}  // namespace memreuse
