#include "server/api/report_request.h"

#include "checker/reports/mindspore/kernel_range.h"
#include "checker/support/text.h"
#include "web/assets.h"

namespace memreuse::api {

ReportRequest::ReportRequest(const std::string& name, const Query& query, int status_if_unknown)
    : format(FindReportFormat(name)),
      options{.source = query.Name("source").value_or(""),
              .planner = query.Text("planner").value_or(""),
              .page = OfflinePage()} {
  if (format == nullptr) {
    std::string known;
    for (const ReportFormat& other : ReportFormats()) {
      known.append(known.empty() ? "" : ", ").append(other.name);
    }
    throw Refusal(status_if_unknown, status_if_unknown == 404 ? "not-found" : "bad-request",
                  "there is no report " + Quote(name) + "; there are " + known);
  }
  if (const auto kernels = query.Text("kernels")) options.kernels = ParseKernelRange(*kernels);
}

}  // namespace memreuse::api
