// The forms in which a checked plan can be written: `check --format`, `export --report`, and the
// service's /reports/{name}.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string_view>

#include "checker/reports/report_options.h"

namespace memreuse {

enum class ReportUse : std::uint8_t {
  kCheck,   // Offered by `check --format`.
  kExport,  // Offered by `export --report`.
  kPage,    // Only served, for the page.
};

// A row of ReportFormats(), in report_formats.cc.
struct ReportFormat {
  std::string_view name;
  std::string_view media_type;
  std::string_view file_name;  // For a download or an export.
  ReportUse use = ReportUse::kCheck;
  // Writes as it goes. Throws InputError, before any output, if it cannot follow the options.
  void (*write)(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) = nullptr;
  // For a form in which several inputs make one file. Null: they are written one after another.
  void (*write_all)(std::span<const ReportInput> inputs, std::ostream& out) = nullptr;
  bool graph_only = false;  // It shows no offsets, so it needs no plan.
};

std::span<const ReportFormat> ReportFormats();
const ReportFormat* FindReportFormat(std::string_view name);  // Null if there is none.

// Throws InputError if there is none of this name for this use.
ReportFormat ReportFormatNamed(std::string_view name, ReportUse use);

}  // namespace memreuse
