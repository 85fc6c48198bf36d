#include <fmt/core.h>

#include <ostream>

#include "checker/reports/summary/summary.h"
#include "checker/reports/summary/wording.h"
#include "checker/support/table.h"
#include "checker/support/text.h"

namespace memreuse::summary {
namespace {

void WriteTextTable(const Summary& summary, std::ostream& out) {
  Table table{.columns = {{"STATUS"}, {"SERIES"}, {"BYTES", true}, {"DETAIL"}}};
  for (const Row& row : summary.rows) {
    if (row.status == Status::kUnchanged) break;
    table.rows.push_back({std::string(StatusName(row.status)), row.series,
                          row.size ? FormatNumber(*row.size) : "", Gist(row)});
  }
  if (!table.rows.empty()) WriteTable(table, out << '\n');
}

void WriteTextDetails(const Row& row, std::ostream& out) {
  const std::vector<Detail> details = Details(row);
  if (details.empty()) return;
  out << '\n' << Printable(row.series);
  if (!row.source.empty() && row.source != row.series) out << " (" << Printable(row.source) << ')';
  out << ":\n";
  for (const Detail& detail : details) {
    out << (detail.nested ? "    " : "  ") << Printable(detail.text) << '\n';
  }
  if (!row.url.empty()) out << "  " << Printable(row.url) << '\n';
}

}  // namespace

void WriteText(const Summary& summary, bool colour, std::ostream& out) {
  const std::string verdict = Verdict(summary);
  out << (colour ? fmt::format("\x1b[1;{}m{}\x1b[0m", summary.passed ? 32 : 31, verdict) : verdict)
      << ": " << Tally(summary) << '\n';
  WriteTextTable(summary, out);
  for (std::size_t i = 0; i < summary.rows.size(); ++i) {
    if (IsExplained(summary, i)) WriteTextDetails(summary.rows[i], out);
  }
  std::vector<std::string> notes = Notes(summary);
  if (!summary.url.empty()) notes.push_back(summary.url);
  if (!notes.empty()) out << '\n';
  for (const std::string& note : notes) out << Printable(note) << '\n';
}

}  // namespace memreuse::summary
