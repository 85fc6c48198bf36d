// What `submit` prints.
#pragma once

#include <iosfwd>
#include <string>

#include "checker/reports/summary/summary.h"
#include "cli/client/upload.h"
#include "cli/submission.h"

namespace memreuse {

// A row for each input, and one for each series that starts with `prefix` and has gone missing. It
// has no verdict and no causes yet.
summary::Summary SummaryOfSubmissions(const client::Uploader& uploader,
                                      const Submissions& submissions, const std::string& prefix);

// The service's answer for each plan, one a line.
void WriteSubmissionsJson(const Submissions& submissions, std::ostream& out);

// A lone file has room for its whole report and difference. `whole` is its summary.
void WriteLoneSubmission(const client::ServiceClient& service, const Submission& submission,
                         const summary::Summary& whole, std::ostream& out);

}  // namespace memreuse
