// The lines of the user's program that a report points at.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

// A file of the user's that is at hand.
struct SourceFile {
  std::string path;  // From the repository's root, if it is in one.
  std::string text;  // Empty if it is too large to be source code.
};

// Finds a file that an input names, or gives null. Unset where no files are at hand.
using SourceFinder = std::function<const SourceFile*(const std::string& file)>;

// "41 | y = x @ w", safe for a terminal. Empty if that line is not at hand.
std::string QuotedLine(const Location& location, const SourceFinder& find);

// What GitHub's code scanning knows a line by, wherever it moves in its file.
struct LineHash {
  std::uint64_t hash = 0;
  std::uint64_t ordinal = 0;  // From 1, among the file's `twins` lines with this hash.
  std::uint64_t twins = 0;
};
std::vector<LineHash> HashLines(std::string_view text);

}  // namespace memreuse
