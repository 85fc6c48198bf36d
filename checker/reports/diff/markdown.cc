#include "checker/reports/diff/markdown.h"

#include <algorithm>
#include <ostream>

#include "checker/reports/text_report.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

std::string EscapedMarkdown(std::string_view text) {
  constexpr std::string_view kActive = "\\`*_[]<>&|~$#!";
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (kActive.find(text[i]) != std::string_view::npos) out += '\\';
    out += text[i];
    // Mentions, references and bare links are found after escapes are undone. A word joiner stops
    // them, and shows as nothing.
    const std::string_view so_far = text.substr(0, i + 1);
    if (text[i] == '@' || text[i] == '#' || so_far.ends_with(":/") || so_far.ends_with("www")) {
      out += "&#8288;";
    }
  }
  return out;
}

}  // namespace

std::string MarkdownName(std::string_view name) {
  const std::string quoted = Quote(name);
  const std::string text = quoted.substr(1, quoted.size() - 2);
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string fence(longest + 1, '`');
  const char* const pad = longest > 0 || text.empty() ? " " : "";
  return fence + pad + text + pad + fence;
}

std::string MarkdownCell(std::string_view name) {
  std::string out;
  for (const char letter : MarkdownName(name)) {
    // Renderers disagree on whether "\\|" ends a cell, so a backslash never comes before the
    // escape.
    if (letter == '|') out += out.ends_with('\\') ? " \\" : "\\";
    out += letter;
  }
  return out;
}

std::string MarkdownMessage(const Message& message) {
  std::string out;
  bool after_name = false;
  for (const Message::Part& part : message.parts()) {
    if (after_name && part.is_name) out += ' ';  // Two spans that touched would merge their fences.
    out += part.is_name ? MarkdownName(part.text) : EscapedMarkdown(part.text);
    after_name = part.is_name;
  }
  return out;
}

std::string MarkdownSentence(std::string_view sentence) {
  return MarkdownMessage(Message::FromSource(sentence));
}

void WriteMarkdownFindings(std::span<const Finding> findings, std::uint64_t total, bool with_fixes,
                           std::ostream& out) {
  constexpr std::size_t kListed = 5;
  if (findings.empty()) return;
  out << '\n';
  const std::size_t shown = std::min(findings.size(), kListed);
  for (const Finding& finding : findings.first(shown)) {
    out << "- **" << RuleName(finding.rule) << "**" << (IsError(finding.rule) ? "" : " (warning)")
        << ": " << MarkdownMessage(finding.message)
        << ProvenanceSuffix(finding.provenance, MarkdownName) << '\n';
    if (with_fixes && !finding.fix.empty()) {
      out << "  - Fix: " << MarkdownMessage(finding.fix) << '\n';
    }
  }
  if (total > shown) out << "- and " << FormatNumber(total - shown) << " more\n";
}

}  // namespace memreuse
