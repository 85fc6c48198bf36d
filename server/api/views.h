// The store's records as the API's JSON; schema/openapi.json describes each. `base_url` is the
// service's address, which links to the page start with.
#pragma once

#include <string>

#include "checker/support/json_writer.h"
#include "server/store/records.h"

namespace memreuse::api {

void WriteRunSummary(const store::RunSummary& run, const std::string& base_url, JsonWriter& json);
// `report` is the run's, unpacked.
void WriteRun(const store::RunDetail& run, std::string_view report, const std::string& base_url,
              JsonWriter& json);
void WriteCommit(const store::Commit& commit, const std::string& base_url, JsonWriter& json);
void WriteRegression(const store::RegressionEntry& entry, const std::string& base_url,
                     JsonWriter& json);
void WriteProject(const store::Project& project, JsonWriter& json);
void WriteSeries(const store::Series& series, const std::string& base_url, JsonWriter& json);
void WriteJob(const store::Job& job, JsonWriter& json);

}  // namespace memreuse::api
