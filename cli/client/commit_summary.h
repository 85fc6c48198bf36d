// The service's answers about runs and commits, as a summary.
#pragma once

#include <string>

#include "checker/reports/summary/summary.h"
#include "cli/client/service_client.h"
#include "cli/client/source_names.h"

namespace memreuse::client {

// These throw ServiceError if the JSON is not what the API describes.
// `json` is a run, or a run's summary.
summary::Row RowOfRun(const ServiceClient& service, const std::string& json);
// `json` is the answer of /projects/{project}/commits/{commit}. It has passed if the gate has.
summary::Summary SummaryOfCommit(const ServiceClient& service, const std::string& json);

// Sorts the summary, and asks for the findings and causes of the rows that it explains. If the
// service does not give them, a note says so.
void ExplainWorst(const ServiceClient& service, const SourceNamer& rename,
                  summary::Summary& summary);

}  // namespace memreuse::client
