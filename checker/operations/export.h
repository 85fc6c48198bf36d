// The operation `export`. An export shows the submitted plan or, if `options.planner` names one,
// that planner's: made within two seconds' work, always the same, and perhaps over a capacity.
#pragma once

#include <iosfwd>
#include <memory>
#include <string_view>
#include <vector>

#include "checker/operations/load.h"
#include "checker/operations/report_formats.h"

namespace memreuse {

// Some exports of one input. Whatever is to be refused is refused by the constructor, before any
// output.
class Export {
 public:
  Export(LoadedInput input, const std::vector<ReportFormat>& formats, ReportOptions options);

  void Write(const ReportFormat& format, std::ostream& out) const {
    format.write(*plan_, options_, out);
  }
  const Report& report() const { return plan_->report(); }
  // A line for the user if the offsets shown are not safe; otherwise empty.
  std::string_view Warning() const;

 private:
  ReportOptions options_;
  std::unique_ptr<CheckedPlan> plan_;
  bool shows_offsets_ = false;
};

// Calls `write` with the plan to show. Every export's row in ReportFormats() goes through this.
void WriteExport(decltype(ReportFormat::write) write, const CheckedPlan& plan,
                 ReportOptions options, std::ostream& out);

}  // namespace memreuse
