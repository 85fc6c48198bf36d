#include "checker/reports/source_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "checker/support/encoding.h"
#include "checker/support/text.h"

namespace memreuse {

std::string QuotedLine(const Location& location, const SourceFinder& find) {
  constexpr std::size_t kMaxQuoted = 160;
  const SourceFile* file = find && location.line > 0 ? find(location.file) : nullptr;
  if (file == nullptr) return "";
  std::string_view line = file->text;
  if (line.starts_with("\uFEFF")) line.remove_prefix(3);
  for (std::uint64_t number = 1; number < location.line; ++number) {
    const std::size_t end = line.find('\n');
    if (end == std::string_view::npos) return "";
    line.remove_prefix(end + 1);
  }
  line = line.substr(0, line.find_first_of("\r\n"));
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
  if (line.empty()) return "";
  return fmt::format("{} | {}{}", location.line, Printable(line.substr(0, kMaxQuoted)),
                     line.size() > kMaxQuoted ? "..." : "");
}

// A polynomial in 37 over the hundred UTF-16 units from a line's start, blanks aside. The text is
// followed by 0xFFFF and then by zeros.
std::vector<LineHash> HashLines(std::string_view text) {
  constexpr std::size_t kWindow = 100;
  std::u16string units;
  std::vector<std::size_t> starts = {0};
  char16_t previous = 0;
  for (const char16_t unit : ToUtf16(text)) {
    const bool ends_line = unit == u'\r' || (unit == u'\n' && previous != u'\r');
    previous = unit;
    if (ends_line) {
      units += u'\n';
      starts.push_back(units.size());
    } else if (unit != u' ' && unit != u'\t' && unit != u'\n') {
      units += unit;
    }
  }
  units += char16_t{0xFFFF};
  units.append(kWindow, u'\0');

  std::vector<LineHash> lines;
  lines.reserve(starts.size());
  std::unordered_map<std::uint64_t, std::uint64_t> counts;
  for (const std::size_t start : starts) {
    std::uint64_t hash = 0;
    for (std::size_t i = start; i < start + kWindow; ++i) hash = hash * 37 + units[i];
    lines.push_back({hash, ++counts[hash]});
  }
  for (LineHash& line : lines) line.twins = counts[line.hash];
  return lines;
}

}  // namespace memreuse
