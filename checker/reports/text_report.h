// The report for a terminal or a CI log: findings as a compiler would print them, then the arenas.
#pragma once

#include <iosfwd>
#include <string>

#include "checker/model/report.h"

namespace memreuse {

// "fail: 2 errors (overlap 2), 1 unverified"
std::string Headline(const Report& report);

void WriteFindingText(const Finding& finding, bool colour, std::ostream& out);

// `source` is what the user calls the input; it may be empty.
void WriteReportText(const Report& report, const std::string& source, bool colour,
                     std::ostream& out);

// "1,024", or "unknown".
std::string WasteText(const ArenaReport& arena);

// "tflm needs an arena of 800 bytes: 320 for tensors and scratch, 480 for its records"
std::string RuntimeText(const RuntimeArena& runtime);

}  // namespace memreuse
