// What the service holds of the commits before this one, to pair this one's plans with.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "cli/client/revision.h"
#include "cli/client/series_names.h"
#include "cli/client/service_client.h"

namespace memreuse::client {

// The nearest ancestor that has runs.
struct NearestCommit {
  std::vector<EarlierSeries> series;
  std::set<std::string> missing;  // What its own ancestor has, and it has not.
};

// All of these throw ServiceError.

// Empty if there is none, or if the service is too old to say.
NearestCommit FindNearestCommit(const ServiceClient& service, const std::string& project,
                                const Revision& revision);

// That commit's series. Its job may have been cut short, or have been another one, so also those
// that it lacks, and any of the project's that is named like an input with no namesake there.
std::vector<EarlierSeries> SeriesToPairWith(const ServiceClient& service,
                                            const std::string& project,
                                            std::span<const NamedInput> inputs,
                                            const NearestCommit& nearest);

// Works out the hashes of a run that was stored without them, from its file if that is still there.
void DescribeFromInput(const ServiceClient& service, EarlierSeries& series);

}  // namespace memreuse::client
