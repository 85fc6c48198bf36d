#include "checker/formats/xla/parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "checker/formats/input.h"
#include "checker/formats/text/scanner.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

struct PartKind {
  std::string_view opening;
  std::string_view Parts::*member;
  std::string_view file;  // Empty if the check can do without it.
};

constexpr std::array<PartKind, 4> kPartKinds = {{
    {"BufferAssignment:", &Parts::allocations, "-buffer-assignment.txt"},
    {"Total bytes used:", &Parts::values, "-buffer-assignment-values.txt"},
    {"HloLiveRange (", &Parts::live_ranges, "-live-range.txt"},
    {"HloModule ", &Parts::module_text, ""},
}};

const PartKind* PartOpenedBy(std::string_view line) {
  const auto* kind = std::ranges::find_if(
      kPartKinds, [line](const PartKind& each) { return line.starts_with(each.opening); });
  return kind == kPartKinds.end() ? nullptr : kind;
}

// Neither signature is valid UTF-8, so no dump's text holds one.
std::size_t FindCompressed(std::string_view text) {
  std::size_t zstd = text.find("\xB5\x2F\xFD");
  if (zstd != text.npos && zstd > 0) --zstd;
  return std::min(text.find("\x1F\x8B"), zstd);
}

void RequireParts(const Parts& parts) {
  std::string missing;
  for (const PartKind& kind : kPartKinds) {
    if (kind.file.empty() || !(parts.*kind.member).empty()) continue;
    missing += fmt::format("{}*after_optimizations{}", missing.empty() ? "" : " and ", kind.file);
  }
  if (missing.empty()) return;
  throw InputError("", fmt::format("this XLA dump is cut off, or lacks its {}; keep a module's "
                                   "files in one folder, or send them concatenated",
                                   missing));
}

}  // namespace

bool StartsWithPart(std::string_view text) { return PartOpenedBy(Lines(text).text()) != nullptr; }

std::optional<std::string> UnwrapInnerFiles(std::string_view text, std::uint64_t max_bytes) {
  std::optional<std::string> plain;
  for (std::size_t files = 0; files < kPartKinds.size(); ++files) {
    const std::size_t start = FindCompressed(text);
    if (start == text.npos) return plain;
    const std::string rest = Unwrap(std::string(text.substr(start)), max_bytes);
    if (start + rest.size() > max_bytes) {
      throw TooLargeError("", "the input is larger than " + HumanSize(max_bytes));
    }
    plain = std::string(text.substr(0, start)) + '\n' + rest;
    text = *plain;
  }
  throw InputError("", "the dump holds bytes that are not text; is it damaged?");
}

Parts SplitParts(std::string_view text) {
  Parts parts;
  std::string_view* open = nullptr;
  for (Lines lines(text); !lines.done(); lines.Advance()) {
    const PartKind* kind = PartOpenedBy(lines.text());
    if (kind == nullptr) {
      if (open == nullptr) throw lines.Scan().Expected(Quote(kPartKinds[0].opening));
      continue;
    }
    const std::string_view rest = text.substr(lines.text().data() - text.data());
    if (open != nullptr) open->remove_suffix(rest.size());
    open = &(parts.*kind->member);
    if (!open->empty()) {
      throw lines.Scan().Error(fmt::format("{} comes a second time; give one module's files, once",
                                           Quote(Trimmed(kind->opening))));
    }
    *open = rest;
  }
  RequireParts(parts);
  return parts;
}

}  // namespace memreuse::xla
