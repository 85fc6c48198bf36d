// The files of MindSpore's MemReuseChecker, byte for byte, misspellings and missing line feeds
// included; and two of them as JSON. docs/exports.md describes each. All stop once `out` fails.
#pragma once

#include <iosfwd>
#include <string>

#include "checker/reports/report_options.h"

namespace memreuse::best_fit {

// What follows the last slash of the kernel's id, made printable.
std::string ShortName(const Kernel& kernel);

// These follow from the graph alone.
void WriteTensorIr(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);
void WriteTensorIrJson(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);
void WriteNormalIr(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);
void WriteDependence(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);

// `plan` is that of `options.planner`, if one is named.
void WriteMembuf(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);
void WriteMembufJson(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);
void WriteNewMembuf(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out);

}  // namespace memreuse::best_fit
