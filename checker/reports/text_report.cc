#include "checker/reports/text_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <set>

#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::size_t kTextPeakTensors = 5;
constexpr std::size_t kTextPeakGroups = 4;
// A dump can have hundreds of arenas. Only the largest get a breakdown; the rest get a line.
constexpr std::size_t kTextDetailedArenas = 4;

constexpr std::string_view kAnsiBold = "1";
constexpr std::string_view kAnsiRed = "1;31";
constexpr std::string_view kAnsiGreen = "1;32";
constexpr std::string_view kAnsiYellow = "1;33";
constexpr std::string_view kAnsiCyan = "36";

std::string Painted(std::string_view text, std::string_view style, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

std::string BytesText(Bytes bytes) {
  const std::string exact = FormatCount(bytes, "byte");
  return bytes < 1024 ? exact : fmt::format("{} ({})", exact, HumanSize(bytes));
}

std::string ShareText(Bytes part, Bytes whole) {
  return fmt::format("{:.1f}%",
                     whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

void WriteRow(std::string_view label, const std::string& value, std::ostream& out) {
  out << fmt::format("  {:<12} {}\n", label, value);
}

void WriteLimitRow(std::string_view label, std::optional<Bytes> limit, Bytes size,
                   std::ostream& out) {
  if (!limit) return;
  WriteRow(label,
           fmt::format("{}, {}", BytesText(*limit),
                       size <= *limit ? "headroom " + FormatNumber(*limit - size)
                                      : "over by " + FormatNumber(size - *limit)),
           out);
}

void WriteGroupRow(std::string_view label, const std::vector<PeakGroup>& groups, Bytes whole,
                   std::ostream& out) {
  if (groups.size() < 2) return;
  std::string text;
  for (std::size_t i = 0; i < std::min(groups.size(), kTextPeakGroups); ++i) {
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ",
                        groups[i].name.empty() ? "(none)" : Printable(groups[i].name),
                        ShareText(groups[i].bytes, whole));
  }
  WriteRow(label, groups.size() > kTextPeakGroups ? text + ", ..." : text, out);
}

void WritePeakText(const ArenaReport& arena, const SourceFinder& find, std::ostream& out) {
  if (arena.peak_tensors.empty()) return;
  WriteRow("at the peak",
           fmt::format("{} live + {} padding + {} in holes", FormatNumber(arena.used_bytes),
                       FormatNumber(arena.padding_bytes), FormatNumber(arena.hole_bytes)),
           out);
  Bytes whole = 0;
  for (const PeakGroup& group : arena.by_kind) whole += group.bytes;
  WriteGroupRow("by location", arena.by_location, whole, out);
  WriteGroupRow("by scope", arena.by_scope, whole, out);
  WriteGroupRow("by op", arena.by_op, whole, out);
  WriteGroupRow("by kind", arena.by_kind, whole, out);
  const std::size_t shown = std::min(arena.peak_tensors.size(), kTextPeakTensors);
  out << fmt::format("  largest of {} at the peak:\n",
                     FormatCount(arena.peak_tensor_count, "tensor"));
  const std::size_t width = FormatNumber(arena.peak_tensors.front().bytes).size();
  std::set<std::string> quoted;
  for (const PeakTensor& tensor : std::span(arena.peak_tensors).first(shown)) {
    out << fmt::format("    {:>{}}  {:>6}  {}  {}, steps [{}, {}){}\n", FormatNumber(tensor.bytes),
                       width, ShareText(tensor.bytes, whole), Quote(tensor.id),
                       Printable(tensor.op.empty() ? tensor.kind : tensor.op), tensor.live.first,
                       tensor.live.end, ProvenanceSuffix(tensor.provenance, Printable));
    if (const auto& location = tensor.provenance.location;
        location && quoted.insert(LocationText(*location)).second)
      WriteQuotedLine(tensor.provenance, find, width + 14, out);
  }
}

void WriteArenaText(const ArenaReport& arena, const ReportOptions& options, std::ostream& out) {
  out << Painted("arena " + ArenaLabel(arena.id, arena.name, Quote), kAnsiBold, options.colour)
      << '\n';
  WriteRow("size", BytesText(arena.size), out);
  WriteLimitRow("capacity", arena.capacity, arena.size, out);
  WriteLimitRow("budget", arena.budget, arena.size, out);
  std::string peak = BytesText(arena.peak_live);
  if (arena.peak_step) peak += fmt::format(" at step {}", *arena.peak_step);
  if (arena.peak_kernel) peak += ", kernel " + Quote(*arena.peak_kernel);
  WriteRow("peak live", peak, out);
  WriteRow("lower bound", BytesText(arena.lower_bound), out);
  if (arena.unavoidable_padding > 0)
    WriteRow("alignment", BytesText(arena.unavoidable_padding) + " more in any plan", out);
  WriteRow("waste",
           !arena.waste_known ? "unknown: a kernel works in scratch whose use is not visible"
           : arena.size < arena.lower_bound
               ? "none: the arena is smaller than any safe plan"
               : fmt::format("{}, {} of the size", BytesText(arena.waste()),
                             ShareText(arena.waste(), arena.size)),
           out);
  WritePeakText(arena, options.find_source, out);
  out << '\n';
}

void WriteArenasText(const std::vector<ArenaReport>& arenas, const ReportOptions& options,
                     std::ostream& out) {
  std::vector<const ArenaReport*> order;
  order.reserve(arenas.size());
  for (const ArenaReport& arena : arenas) order.push_back(&arena);
  if (order.size() > kTextDetailedArenas) {
    std::ranges::stable_sort(order, std::greater(), &ArenaReport::size);
    std::rotate(order.begin(), order.begin() + kTextDetailedArenas, order.end());
    out << Painted(fmt::format("{:>15} {:>15} {:>15} {:>15}  smaller arenas", "size", "peak live",
                               "lower bound", "waste"),
                   kAnsiBold, options.colour)
        << '\n';
    for (const ArenaReport* arena : std::span(order).first(order.size() - kTextDetailedArenas)) {
      out << fmt::format("{:>15} {:>15} {:>15} {:>15}  {}\n", FormatNumber(arena->size),
                         FormatNumber(arena->peak_live), FormatNumber(arena->lower_bound),
                         WasteText(*arena), ArenaLabel(arena->id, arena->name, Quote));
    }
    out << '\n';
    order.erase(order.begin(), order.end() - kTextDetailedArenas);
  }
  for (const ArenaReport* arena : order) WriteArenaText(*arena, options, out);
}

void WriteTotalText(const Report& report, bool colour, std::ostream& out) {
  if (!report.total_budget) return;
  Bytes total = 0;
  for (const ArenaReport& arena : report.arenas) total += arena.size;
  out << Painted("all arenas", kAnsiBold, colour) << '\n';
  WriteRow("size", BytesText(total), out);
  WriteLimitRow("budget", report.total_budget, total, out);
  out << '\n';
}

}  // namespace

std::string WasteText(const ArenaReport& arena) {
  return arena.waste_known ? FormatNumber(arena.waste()) : "unknown";
}

std::string RuntimeText(const RuntimeArena& runtime) {
  const Bytes used = runtime.head_bytes + runtime.tail_bytes;
  const Bytes rest = runtime.arena_bytes - std::min(used, runtime.arena_bytes);
  return fmt::format(
      "{} needs an arena of {}{}: {} for tensors and scratch, {} for its records{}",
      Printable(runtime.target), runtime.complete ? "" : "at least ",
      BytesText(runtime.arena_bytes), FormatNumber(runtime.head_bytes),
      FormatNumber(runtime.tail_bytes),
      rest == 0 ? "" : fmt::format(", {} for start-up and alignment", FormatNumber(rest)));
}

std::string Headline(const Report& report) {
  std::string rules;
  bool at_least = false;
  for (const RuleCount& entry : report.counts) {
    if (!IsError(entry.rule)) continue;
    at_least = at_least || entry.at_least;
    rules += fmt::format("{}{} {}{}", rules.empty() ? "" : ", ", RuleName(entry.rule),
                         FormatNumber(entry.count), entry.at_least ? "+" : "");
  }
  std::string text = report.passed ? "pass: " : "fail: ";
  text += rules.empty() ? "no errors"
                        : fmt::format("{}{} ({})", at_least ? "at least " : "",
                                      FormatCount(report.ErrorCount(), "error"), rules);
  const std::uint64_t unverified = report.Count(Rule::kUnverified);
  if (unverified > 0) text += fmt::format(", {} unverified", FormatNumber(unverified));
  if (const std::uint64_t others = report.WarningCount() - unverified; others > 0) {
    text += ", " + FormatCount(others, unverified > 0 ? "other warning" : "warning");
  }
  return !report.passed && rules.empty() ? text + "; warnings fail under --strict" : text;
}

void WriteQuotedLine(const Provenance& provenance, const SourceFinder& find, std::size_t indent,
                     std::ostream& out) {
  const std::string line = provenance.location ? QuotedLine(*provenance.location, find) : "";
  if (!line.empty()) out << std::string(indent, ' ') << line << '\n';
}

std::string ProvenanceSuffix(const Provenance& provenance, std::string (*name)(std::string_view)) {
  return provenance.empty() ? "" : " (" + ProvenanceText(provenance, name) + ")";
}

std::string ArenaLabel(std::string_view id, std::string_view stable_name,
                       std::string (*name)(std::string_view)) {
  return stable_name.empty() || stable_name == id ? name(id)
                                                  : name(id) + " (" + name(stable_name) + ")";
}

void WriteFindingText(const Finding& finding, const ReportOptions& options, std::ostream& out) {
  const bool colour = options.colour;
  out << Painted(fmt::format("{}[{}]", SeverityName(finding.rule), RuleName(finding.rule)),
                 IsError(finding.rule) ? kAnsiRed : kAnsiYellow, colour)
      << ": " << Painted(finding.message.text(), kAnsiBold, colour) << '\n';
  if (!finding.provenance.empty()) {
    out << Painted("  at:   ", kAnsiCyan, colour) << ProvenanceText(finding.provenance, Printable)
        << '\n';
    WriteQuotedLine(finding.provenance, options.find_source, 8, out);
  }
  for (const Message& note : finding.notes)
    out << Painted("  note: ", kAnsiCyan, colour) << note.text() << '\n';
  out << Painted("  fix:  ", kAnsiGreen, colour) << finding.fix.text() << '\n';
}

void WriteReportText(const Report& report, const ReportOptions& options, std::ostream& out) {
  const bool colour = options.colour;
  const std::string verdict =
      Painted(Headline(report), report.passed ? kAnsiGreen : kAnsiRed, colour);
  out << (options.source.empty() ? "" : Printable(options.source) + ": ") << verdict << '\n';
  out << fmt::format(
      "  {}{}, {}, {}\n\n", report.name.empty() ? "" : "graph " + Quote(report.name) + ": ",
      FormatCount(report.totals.kernels, "kernel"), FormatCount(report.totals.tensors, "tensor"),
      FormatCount(report.arenas.size(), "arena"));
  for (const Finding& finding : report.findings) {
    WriteFindingText(finding, options, out);
    out << '\n';
  }
  if (const std::uint64_t hidden =
          report.ErrorCount() + report.WarningCount() - report.findings.size();
      hidden > 0) {
    out << fmt::format("{} not shown; --max-findings raises the limit\n\n",
                       FormatCount(hidden, "more finding"));
  }
  for (const std::string& assumption : report.assumptions)
    out << Painted("assumes: ", kAnsiCyan, colour) << assumption << '\n';
  if (!report.assumptions.empty()) out << '\n';
  if (!report.slot_maxima.empty()) {
    std::string maxima;
    for (const Bytes bytes : report.slot_maxima)
      maxima += (maxima.empty() ? "" : " / ") + FormatNumber(bytes);
    out << fmt::format("workspaces: slot maxima {}; at most {} on one kernel\n\n", maxima,
                       FormatCount(report.workspace_kernel_peak, "byte"));
  }
  if (report.runtime) {
    out << Painted("runtime: ", kAnsiBold, colour) << RuntimeText(*report.runtime) << "\n\n";
  }
  WriteArenasText(report.arenas, options, out);
  WriteTotalText(report, colour, out);
}

}  // namespace memreuse
