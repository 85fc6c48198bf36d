#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <vector>

#include "checker/reports/ci/ci_reports.h"
#include "checker/reports/diff/diff_report.h"
#include "checker/reports/diff/markdown.h"
#include "checker/reports/text_report.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// From the most pressing.
enum class Urgency : std::uint8_t { kUnreadable, kFailed, kChanged, kPassed, kUnchanged };

Urgency UrgencyOf(const ReportInput& input) {
  if (input.plan == nullptr) return Urgency::kUnreadable;
  if (!input.plan->report().passed) return Urgency::kFailed;
  if (input.options.diff == nullptr) return Urgency::kPassed;
  return input.options.diff->Unchanged() ? Urgency::kUnchanged : Urgency::kChanged;
}

// " (2 errors, 1 unverified, 3 warnings)"
std::string FindingTally(const Report& report) {
  const bool more = std::ranges::any_of(report.counts, &RuleCount::at_least);
  std::string text;
  const auto add = [&](std::uint64_t count, const std::string& words) {
    if (count > 0) text += (!text.empty() ? ", " : more ? " (at least " : " (") + words;
  };
  const std::uint64_t unverified = report.Count(Rule::kUnverified);
  add(report.ErrorCount(), FormatCount(report.ErrorCount(), "error"));
  add(unverified, FormatNumber(unverified) + " unverified");
  add(report.WarningCount() - unverified,
      FormatCount(report.WarningCount() - unverified, "warning"));
  return text.empty() ? text : text + ")";
}

void WriteArenaTable(const Report& report, std::ostream& out) {
  constexpr std::size_t kRows = 8;
  std::vector<const ArenaReport*> arenas;
  for (const ArenaReport& arena : report.arenas) arenas.push_back(&arena);
  std::stable_sort(arenas.begin(), arenas.end(),
                   [](const ArenaReport* a, const ArenaReport* b) { return a->size > b->size; });
  const auto limit = [](const std::optional<Bytes>& size) {
    return size ? FormatNumber(*size) : "";
  };
  out << "\n| Arena | Bytes | Lower bound | Waste | Capacity | Budget |\n"
         "|---|--:|--:|--:|--:|--:|\n";
  for (std::size_t i = 0; i < std::min(arenas.size(), kRows); ++i) {
    const ArenaReport& arena = *arenas[i];
    out << fmt::format("| {} | {} | {} | {} | {} | {} |\n",
                       ArenaLabel(arena.id, arena.name, MarkdownCell), FormatNumber(arena.size),
                       FormatNumber(arena.lower_bound), WasteText(arena), limit(arena.capacity),
                       limit(arena.budget));
  }
  if (arenas.size() > kRows) {
    out << '\n' << FormatCount(arenas.size() - kRows, "smaller arena") << " left out.\n";
  }
  if (report.runtime) out << '\n' << MarkdownSentence(RuntimeText(*report.runtime)) << ".\n";
}

// The faults that the baseline had too, which the difference leaves out.
void WriteOlderFaults(const Report& report, const PlanDiff& diff, std::ostream& out) {
  std::vector<Finding> older;
  auto next_new = diff.new_findings.begin();
  for (const Finding& finding : report.findings) {
    if (next_new != diff.new_findings.end() && next_new->message == finding.message) {
      ++next_new;
    } else if (FailsReport(report, finding.rule)) {
      older.push_back(finding);
    }
  }
  if (!older.empty()) out << (diff.findings_complete ? "\nStill broken:\n" : "\nAlso broken:\n");
  WriteMarkdownFindings(older, older.size(), true, out);
}

void WriteMarkdownSection(const ReportInput& input, std::ostream& out) {
  const std::string title = MarkdownName(InputTitle(input));
  if (input.plan == nullptr) {
    out << "**Unreadable** " << title << ": " << MarkdownSentence(input.refusal) << '\n';
    return;
  }
  const Report& report = input.plan->report();
  out << (report.passed ? "**Pass** " : "**Fail** ") << title << FindingTally(report);
  if (UrgencyOf(input) == Urgency::kUnchanged) {
    out << ": memory is unchanged.\n";
  } else if (const PlanDiff* diff = input.options.diff) {
    WriteDiffMarkdown(*diff, out << ". ");
    WriteOlderFaults(report, *diff, out);
  } else {
    out << '\n';
    WriteMarkdownFindings(report.findings, report.ErrorCount() + report.WarningCount(), true, out);
    WriteArenaTable(report, out);
  }
}

}  // namespace

void WriteMarkdownReport(std::span<const ReportInput> inputs, std::ostream& out) {
  constexpr std::size_t kSections = 10;
  std::vector<const ReportInput*> sorted;
  for (const ReportInput& input : inputs) sorted.push_back(&input);
  std::stable_sort(sorted.begin(), sorted.end(), [](const ReportInput* a, const ReportInput* b) {
    return UrgencyOf(*a) < UrgencyOf(*b);
  });
  std::size_t shown = 0;
  for (; shown < std::min(sorted.size(), kSections); ++shown) {
    if (sorted.size() > 1 && UrgencyOf(*sorted[shown]) == Urgency::kUnchanged) break;
    WriteMarkdownSection(*sorted[shown], out << (shown == 0 ? "" : "\n"));
  }
  if (shown == sorted.size()) return;

  const std::span<const ReportInput* const> rest = std::span(sorted).subspan(shown);
  const auto failing = std::ranges::count_if(
      rest, [](const ReportInput* input) { return UrgencyOf(*input) <= Urgency::kFailed; });
  std::uint64_t unverified = 0;
  for (const ReportInput* input : rest) {
    if (input->plan != nullptr) unverified += input->plan->report().Count(Rule::kUnverified);
  }
  out << (shown == 0 ? "" : "\n")
      << (failing > 0 ? "**Fail** " + FormatNumber(failing) + " of " : "**Pass** ")
      << FormatCount(rest.size(), shown == 0 ? "plan" : "more plan")
      << (unverified > 0 ? " (" + FormatNumber(unverified) + " unverified)" : "")
      << (UrgencyOf(*rest.front()) == Urgency::kUnchanged ? ": memory is unchanged.\n" : ".\n");
}

}  // namespace memreuse
