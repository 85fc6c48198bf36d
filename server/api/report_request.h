// A report as a request asks for it, of a stored run or of a posted file.
#pragma once

#include "checker/operations/report_formats.h"
#include "server/api/query.h"

namespace memreuse::api {

struct ReportRequest {
  // Throws a Refusal with `status_if_unknown` if there is no such report.
  ReportRequest(const std::string& name, const Query& query, int status_if_unknown);

  const ReportFormat* format;
  ReportOptions options;
};

}  // namespace memreuse::api
