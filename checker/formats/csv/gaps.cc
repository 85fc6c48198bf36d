#include "checker/formats/csv/gaps.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/text/scanner.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::csv {
namespace {

Step ScanStep(Scanner& scanner) {
  const bool negative = scanner.Skip("-");
  const auto step = static_cast<Step>(scanner.Number());
  return negative ? -step : step;
}

Gap ParseGap(std::string_view word, Bytes size) {
  const auto refuse = [word](std::string_view why) {
    return InputError("", fmt::format("the gap {} {}", Quote(word), why));
  };
  Gap gap;
  try {
    Scanner scanner(word, 0);
    gap.steps.first = ScanStep(scanner);
    scanner.Expect("-");
    gap.steps.end = ScanStep(scanner);
    if (scanner.Skip("@")) {
      gap.held.begin = scanner.Number();
      scanner.Expect(":");
      gap.held.end = scanner.Number();
    }
    scanner.ExpectEnd();
  } catch (const InputError&) {
    throw refuse("is not written as 4-9, or 4-9@0:64 with a window");
  }
  if (gap.steps.end < gap.steps.first) throw refuse("ends before it starts");
  if (gap.held.end < gap.held.begin) throw refuse("has a window that ends before it starts");
  if (gap.held.end > size) throw refuse("has a window that reaches past the buffer's size");
  if (gap.held.empty()) gap.held = {};
  return gap;
}

}  // namespace

std::vector<Gap> ParseGaps(std::string_view cell, StepRange life, Bytes size, bool inclusive_ends) {
  std::vector<Gap> gaps;
  Scanner words(Trimmed(cell), 0);
  for (; !words.done(); words.SkipSpaces()) {
    Gap gap = ParseGap(words.TakeUntil(" \t"), size);
    gap.steps = {std::max(gap.steps.first, life.first),
                 std::min(gap.steps.end + (inclusive_ends ? 1 : 0), life.end)};
    if (gap.steps.first < gap.steps.end) gaps.push_back(gap);
  }
  std::ranges::stable_sort(gaps, {}, [](const Gap& gap) { return gap.steps.first; });
  std::vector<Gap> disjoint;
  for (const Gap& gap : gaps) {
    if (disjoint.empty() || disjoint.back().steps.end <= gap.steps.first) {
      disjoint.push_back(gap);
    } else if (disjoint.back().held == gap.held) {
      disjoint.back().steps.end = std::max(disjoint.back().steps.end, gap.steps.end);
    } else {
      throw InputError("", fmt::format("two gaps give the buffer different windows at step {}",
                                       gap.steps.first));
    }
  }
  return disjoint;
}

std::string FormatGaps(std::span<const Gap> gaps) {
  std::string cell;
  for (const Gap& gap : gaps) {
    cell += fmt::format("{}{}-{}", cell.empty() ? "" : " ", gap.steps.first, gap.steps.end);
    if (!gap.held.empty()) cell += fmt::format("@{}:{}", gap.held.begin, gap.held.end);
  }
  return cell;
}

}  // namespace memreuse::csv
