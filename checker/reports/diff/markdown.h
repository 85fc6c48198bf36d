// Users' text in GitHub's and GitLab's Markdown, where it must not become a tag, a link, a mention
// or the end of a table cell.
#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "checker/model/report.h"

namespace memreuse {

// `name` as a code span, shortened in the middle if it is very long.
std::string MarkdownName(std::string_view name);

// The same for a table's cell.
std::string MarkdownCell(std::string_view name);

// Its names become code spans, and the rest is escaped.
std::string MarkdownMessage(const Message& message);

// The same for a sentence that comes as plain text, such as a refusal or the service's answer.
std::string MarkdownSentence(std::string_view sentence);

// A blank line and a list of the first few, if there are any. `total` counts unlisted ones too.
void WriteMarkdownFindings(std::span<const Finding> findings, std::uint64_t total, bool with_fixes,
                           std::ostream& out);

}  // namespace memreuse
