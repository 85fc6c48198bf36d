// The reports that CI systems read. Each makes one file of any number of inputs.
#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include "checker/reports/report_options.h"

namespace memreuse {

// A short summary for a pull request: what changed comes first, and is one line if nothing did.
void WriteMarkdownReport(std::span<const ReportInput> inputs, std::ostream& out);

// A suite for each input, and in it a case for each rule, so that a case keeps its name from run to
// run.
void WriteJunitReport(std::span<const ReportInput> inputs, std::ostream& out);

// SARIF 2.1.0, with one run.
void WriteSarifReport(std::span<const ReportInput> inputs, std::ostream& out);

// The input's path, else its graph's name, else "plan".
std::string InputTitle(const ReportInput& input);

// Whether breaking `rule` is what fails this report. Warnings do so only under --strict.
bool FailsReport(const Report& report, Rule rule);

}  // namespace memreuse
