// One plan that `submit` checks and stores, and the storing of all of a commit's.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checker/reports/summary/summary.h"
#include "cli/client/lost_uploads.h"
#include "cli/client/series_names.h"
#include "cli/client/upload.h"
#include "cli/inputs.h"

namespace memreuse {

// The plan itself is not kept.
struct Submission {
  client::NamedInput name;
  summary::Row row;  // The offline verdict, and then the service's.
  bool passed = false;
  std::string text;  // The offline report, or its verdict if that is a pass.
  std::string json;
  client::Query options;
  client::PackedBody body;
  std::optional<client::StoredRun> run;
  std::string error;  // Why there is no run.
};

struct Submissions {
  std::vector<Submission> plans;
  std::vector<summary::Row> unreadable;
  // Set if the command names just one file: --series, or empty to leave it to the service.
  std::optional<std::string> lone_series;
  // Where the unreadable inputs are, and their series as far as known. Those have not gone missing.
  std::set<std::string> unreadable_places;
  std::set<std::string> unreadable_series;
};

// Refusals go to standard error too.
Submissions CheckSubmissions(const std::vector<Input>& inputs, bool colour);

// Names each plan's series and stores it. What is not stored is added to `lost`.
void UploadSubmissions(client::Uploader& uploader, Submissions& submissions,
                       client::LostUploads& lost);

}  // namespace memreuse
