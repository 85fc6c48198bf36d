// A project's runs or regressions, gathered page by page.
#pragma once

#include <cstdint>
#include <string>

#include "cli/client/service_client.h"
#include "cli/client/source_names.h"

namespace memreuse::client {

enum class Listed : std::uint8_t { kRuns, kRegressions };

struct ListRequest {
  Listed what = Listed::kRuns;
  std::string project;
  Query filters;
  std::uint64_t limit = 0;  // 0: all.
  std::string cursor;
  std::string format;        // "table", "csv", or "json" for the API's own form.
  std::uint64_t causes = 0;  // For how many runs a list of regressions says why they grew.
  SourceNamer rename;        // Needed for those.
};

struct Listing {
  std::string text;
  std::uint64_t count = 0;
  std::string next;  // The cursor from which more would follow.
  bool lacks_causes = false;
};

// Throws ServiceError.
Listing List(const ServiceClient& service, const ListRequest& request);

}  // namespace memreuse::client
