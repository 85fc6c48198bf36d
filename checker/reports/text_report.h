// The report for a terminal or a CI log: findings as a compiler would print them, then the arenas.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

#include "checker/model/report.h"
#include "checker/reports/report_options.h"

namespace memreuse {

// "fail: 2 errors (overlap 2), 1 unverified"
std::string Headline(const Report& report);

void WriteFindingText(const Finding& finding, const ReportOptions& options, std::ostream& out);
void WriteReportText(const Report& report, const ReportOptions& options, std::ostream& out);

// One line, if the source is at hand.
void WriteQuotedLine(const Provenance& provenance, const SourceFinder& find, std::size_t indent,
                     std::ostream& out);

// " (model.py:41, in encoder/attn)", or nothing. `name` makes the user's text safe for the form.
std::string ProvenanceSuffix(const Provenance& provenance, std::string (*name)(std::string_view));

// `"parameter/0" ("w")`, or the id alone.
std::string ArenaLabel(std::string_view id, std::string_view stable_name,
                       std::string (*name)(std::string_view));

// "1,024", or "unknown".
std::string WasteText(const ArenaReport& arena);

// "tflm needs an arena of 800 bytes: 320 for tensors and scratch, 480 for its records"
std::string RuntimeText(const RuntimeArena& runtime);

}  // namespace memreuse
