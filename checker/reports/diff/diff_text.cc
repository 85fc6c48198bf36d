#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "checker/reports/diff/diff_report.h"
#include "checker/reports/diff/wording.h"
#include "checker/reports/text_report.h"
#include "checker/support/text.h"

namespace memreuse {
namespace diff {
namespace {

constexpr std::size_t kTextEntries = 10;
constexpr std::size_t kTextExplainedArenas = 3;

// Red for more memory, green for less.
std::string Tinted(const std::string& text, std::int64_t delta, bool colour) {
  if (!colour || delta == 0) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", delta > 0 ? 31 : 32, text);
}

void WriteTextCauses(const ArenaDiff& arena, std::ostream& out) {
  const std::size_t shown = std::min(arena.causes.size(), kTextEntries);
  if (shown > 0) out << fmt::format("  {:>14}  {:<13}  tensor\n", "at the peak", "change");
  for (std::size_t i = 0; i < shown; ++i) {
    const Cause& cause = arena.causes[i];
    out << fmt::format("  {:>14}  {:<13}  {}{}: {}{}\n", Signed(cause.peak_delta_bytes),
                       ChangeName(cause.change), Quote(cause.tensor().id),
                       cause.op.empty() ? "" : " (" + Printable(cause.op) + ")",
                       CauseDetail(cause, Quote), ProvenanceSuffix(cause.provenance, Printable));
  }
  if (arena.cause_count > shown) {
    out << fmt::format("  {:>14}  and {} more\n", "", FormatNumber(arena.cause_count - shown));
  }
}

// A removed tensor's line is in the old program, so today's file cannot be quoted for it.
void WriteTextSentence(const ArenaDiff& arena, const SourceFinder& find, std::ostream& out) {
  const Cause* cause = LeadingCause(arena);
  if (cause == nullptr || !cause->provenance.location) return;
  out << ArenaSentence(arena, Printable) << '\n';
  if (cause->new_tensor) WriteQuotedLine(cause->provenance, find, 4, out);
}

void WriteTextArena(const ArenaDiff& arena, bool colour, bool with_causes, std::ostream& out) {
  const ArenaState before = arena.old_arena.value_or(ArenaState{});
  const ArenaState after = arena.new_arena.value_or(ArenaState{});
  out << fmt::format("\nArena {}{}: {} to {}, {}\n", ArenaLabel(arena.id, arena.name, Quote),
                     !arena.old_arena   ? " (new)"
                     : !arena.new_arena ? " (gone)"
                                        : "",
                     FormatNumber(before.size), FormatCount(after.size, "byte"),
                     Tinted(SizeChange(arena.delta_bytes, before.size), arena.delta_bytes, colour));
  out << fmt::format("  {:>14}  needed by the graph (lower bound {} to {})\n",
                     Signed(arena.lower_bound_delta_bytes), FormatNumber(before.lower_bound),
                     FormatNumber(after.lower_bound));
  if (const std::int64_t padding = arena.unavoidable_padding_delta_bytes; padding != 0)
    out << fmt::format("  {:>14}  needed for alignment\n", Signed(padding));
  out << fmt::format("  {:>14}  wasted by the planner\n", WasteChange(arena));
  if (with_causes) WriteTextCauses(arena, out);
}

void WriteTextFindings(const std::string& title, const std::vector<Finding>& findings,
                       std::ostream& out) {
  if (findings.empty()) return;
  out << '\n' << title << ":\n";
  const std::size_t shown = std::min(findings.size(), kTextEntries);
  for (std::size_t i = 0; i < shown; ++i) {
    out << "  " << RuleName(findings[i].rule) << ": " << findings[i].message.text()
        << ProvenanceSuffix(findings[i].provenance, Printable) << '\n';
  }
  if (findings.size() > shown)
    out << "  and " << FormatNumber(findings.size() - shown) << " more\n";
}

}  // namespace
}  // namespace diff

void WriteDiffText(const PlanDiff& diff, const ReportOptions& options, std::ostream& out) {
  const bool colour = options.colour;
  out << diff::Headline(diff) << '\n';
  if (diff.Unchanged()) return;
  const std::vector<const ArenaDiff*> arenas = diff::ChangedArenas(diff);
  for (std::size_t i = 0; i < std::min(arenas.size(), diff::kTextExplainedArenas); ++i)
    diff::WriteTextSentence(*arenas[i], options.find_source, out);
  for (const std::string& sentence : diff::GraphChanges(diff, Quote)) out << sentence << '\n';
  const std::size_t shown = std::min(arenas.size(), 2 * diff::kTextExplainedArenas);
  for (std::size_t i = 0; i < shown; ++i) {
    diff::WriteTextArena(*arenas[i], colour, i < diff::kTextExplainedArenas, out);
  }
  if (arenas.size() > shown) {
    out << '\n' << FormatCount(arenas.size() - shown, "more arena") << " changed.\n";
  }
  diff::WriteTextFindings(
      diff::Tinted(FormatCount(diff.new_findings.size(), "new finding"), 1, colour),
      diff.new_findings, out);
  diff::WriteTextFindings(
      diff::Tinted(FormatCount(diff.fixed_findings.size(), "fixed finding"), -1, colour),
      diff.fixed_findings, out);
  if (!diff.findings_complete) out << '\n' << diff::kIncompleteFindings << '\n';
}

}  // namespace memreuse
