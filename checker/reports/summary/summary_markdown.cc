#include <fmt/core.h>

#include <map>
#include <ostream>

#include "checker/reports/diff/markdown.h"
#include "checker/reports/summary/summary.h"
#include "checker/reports/summary/wording.h"
#include "checker/support/text.h"

namespace memreuse::summary {
namespace {

// Escapes can make users' text many times longer, so each part has a share of the limit, and leaves
// out what does not fit it.
constexpr std::size_t kTableBytes = kMaxMarkdownBytes / 2;
constexpr std::size_t kDetailBytes = kMaxMarkdownBytes / 4;
constexpr std::size_t kNoteBytes = kMaxMarkdownBytes / 6;
constexpr std::size_t kLinkBytes = 2000;

std::size_t RowsListed(Status status) { return status <= Status::kOverBudget ? 50 : 5; }

bool AppendIfItFits(const std::string& more, std::size_t limit, std::string& text) {
  if (text.size() + more.size() > limit) return false;
  text += more;
  return true;
}

// `label` alone if `url` is no web address.
std::string Linked(const std::string& label, std::string_view url) {
  std::string target;
  for (const unsigned char letter : url) {
    const bool plain = letter > ' ' && letter <= '~' &&
                       std::string_view("()<>\\`\"|").find(letter) == std::string_view::npos;
    target += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  const bool usable = target.starts_with("http") && target.size() <= kLinkBytes;
  return usable ? fmt::format("[{}]({})", label, target) : label;
}

std::string SentenceCell(const std::string& sentence) {
  const Message message = Message::FromSource(sentence);
  std::string cell;
  for (const Message::Part& part : message.parts()) {
    // Two spans that touched would merge their fences.
    if (part.is_name && cell.ends_with('`')) cell += ' ';
    cell += part.is_name ? MarkdownCell(part.text) : MarkdownSentence(part.text);
  }
  return cell;
}

std::string TableRow(const Row& row) {
  const std::string_view stress = row.status <= Status::kOverBudget ? "**" : "";
  return fmt::format("| {}{}{} | {} | {} | {} |\n", stress, StatusName(row.status), stress,
                     Linked(MarkdownCell(row.series), row.url),
                     row.size ? FormatNumber(*row.size) : "", SentenceCell(Gist(row)));
}

std::string MarkdownTable(const Summary& summary) {
  std::map<Status, std::size_t> listed;
  std::map<Status, std::size_t> left_out;
  std::string rows;
  bool full = false;
  for (const Row& row : summary.rows) {
    if (row.status == Status::kUnchanged) break;
    const bool wanted = ++listed[row.status] <= RowsListed(row.status);
    full = full || (wanted && !AppendIfItFits(TableRow(row), kTableBytes, rows));
    if (full || !wanted) ++left_out[row.status];
  }
  for (const auto& [status, count] : left_out) {
    rows += fmt::format("| {} | {} more | | |\n", StatusName(status), FormatNumber(count));
  }
  return rows.empty() ? "" : "\n| Status | Series | Bytes | Detail |\n|---|---|--:|---|\n" + rows;
}

// A code span needs no escapes, so a file's name reads the same before it is rendered. But a long
// one loses its middle, where the line's number may be.
std::string DetailText(const Detail& detail) {
  const bool whole = Quote(detail.text).size() == detail.text.size() + 2;
  return detail.verbatim && whole ? MarkdownName(detail.text) : MarkdownSentence(detail.text);
}

std::string MarkdownDetails(const Row& row) {
  const std::vector<Detail> details = Details(row);
  if (details.empty()) return "";
  std::string text = "\n**" + MarkdownName(row.series) + "**";
  if (!row.source.empty() && row.source != row.series) text += " from " + MarkdownName(row.source);
  text += "\n\n";
  for (const Detail& detail : details) {
    text += (detail.nested ? "  - " : "- ") + DetailText(detail) + '\n';
  }
  return text;
}

}  // namespace

void WriteMarkdown(const Summary& summary, std::ostream& out) {
  std::string details;
  for (std::size_t i = 0; i < summary.rows.size(); ++i) {
    if (!IsExplained(summary, i)) continue;
    AppendIfItFits(MarkdownDetails(summary.rows[i]), kDetailBytes, details);
  }
  std::string notes;
  for (const std::string& note : Notes(summary)) {
    AppendIfItFits('\n' + MarkdownSentence(note) + '\n', kNoteBytes, notes);
  }
  out << "**" << Verdict(summary) << "**: " << Tally(summary) << '\n'
      << MarkdownTable(summary) << details << notes;
  if (!summary.url.empty()) out << '\n' << Linked("Open in memreuse", summary.url) << '\n';
}

}  // namespace memreuse::summary
