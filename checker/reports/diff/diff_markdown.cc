#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "checker/reports/diff/diff_report.h"
#include "checker/reports/diff/markdown.h"
#include "checker/reports/diff/wording.h"
#include "checker/reports/text_report.h"
#include "checker/support/text.h"

namespace memreuse {
namespace diff {
namespace {

constexpr std::size_t kMarkdownArenas = 8;
constexpr std::size_t kMarkdownExplainedArenas = 2;
constexpr std::size_t kMarkdownCauses = 5;

void WriteMarkdownArenas(const std::vector<const ArenaDiff*>& arenas, std::ostream& out) {
  if (arenas.empty()) return;
  out << "\n| Arena | Before | After | Change | Graph needs | Planner wastes |\n"
         "|---|--:|--:|--:|--:|--:|\n";
  const std::size_t shown = std::min(arenas.size(), kMarkdownArenas);
  const auto size = [](const std::optional<ArenaState>& state) {
    return state ? FormatNumber(state->size) : "none";
  };
  for (std::size_t i = 0; i < shown; ++i) {
    const ArenaDiff& arena = *arenas[i];
    out << fmt::format("| {} | {} | {} | **{}** | {} | {} |\n",
                       ArenaLabel(arena.id, arena.name, MarkdownCell), size(arena.old_arena),
                       size(arena.new_arena),
                       SizeChange(arena.delta_bytes, arena.old_arena.value_or(ArenaState{}).size),
                       Signed(arena.delta_bytes - arena.waste_delta_bytes()), WasteChange(arena));
  }
  if (arenas.size() > shown) {
    out << '\n' << FormatCount(arenas.size() - shown, "more arena") << " changed.\n";
  }
}

void WriteMarkdownCauses(const ArenaDiff& arena, std::ostream& out) {
  if (arena.causes.empty()) return;
  if (LeadingCause(arena)->provenance.location) {
    out << '\n' << ArenaSentence(arena, MarkdownName) << ".\n\n";
  } else {
    out << "\nWhy " << ArenaLabel(arena.id, arena.name, MarkdownName) << " changed:\n\n";
  }
  const std::size_t shown = std::min(arena.causes.size(), kMarkdownCauses);
  for (std::size_t i = 0; i < shown; ++i) {
    const Cause& cause = arena.causes[i];
    out << fmt::format("- {} {}: {}", MarkdownName(cause.tensor().id), ChangeName(cause.change),
                       CauseDetail(cause, MarkdownName));
    if (cause.peak_delta_bytes != 0)
      out << "; " << Signed(cause.peak_delta_bytes) << " at the peak";
    out << ProvenanceSuffix(cause.provenance, MarkdownName) << '\n';
  }
  if (arena.cause_count > shown)
    out << "- and " << FormatNumber(arena.cause_count - shown) << " more\n";
}

}  // namespace
}  // namespace diff

void WriteDiffMarkdown(const PlanDiff& diff, std::ostream& out) {
  out << diff::Headline(diff) << '\n';
  if (diff.Unchanged()) return;
  const std::vector<const ArenaDiff*> arenas = diff::ChangedArenas(diff);
  diff::WriteMarkdownArenas(arenas, out);
  for (std::size_t i = 0; i < std::min(arenas.size(), diff::kMarkdownExplainedArenas); ++i) {
    diff::WriteMarkdownCauses(*arenas[i], out);
  }
  const std::vector<std::string> sentences = diff::GraphChanges(diff, MarkdownName);
  if (!sentences.empty()) out << '\n';
  for (const std::string& sentence : sentences) out << sentence << '\n';
  const auto list = [&out](const std::vector<Finding>& findings, std::string_view noun,
                           bool fixes) {
    if (!findings.empty()) out << '\n' << FormatCount(findings.size(), noun) << ":\n";
    WriteMarkdownFindings(findings, findings.size(), fixes, out);
  };
  list(diff.new_findings, "new finding", true);
  list(diff.fixed_findings, "fixed finding", false);
  if (!diff.findings_complete) out << '\n' << diff::kIncompleteFindings << '\n';
}

}  // namespace memreuse
