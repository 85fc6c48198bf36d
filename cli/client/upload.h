// Stores a run, and tells what the service made of it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "cli/client/revision.h"
#include "cli/client/service_client.h"

namespace memreuse::client {

struct ArenaChange {
  std::string id;
  std::uint64_t baseline_size = 0;
  std::uint64_t size = 0;
  std::int64_t delta_bytes = 0;
};

struct StoredRun {
  std::string json;  // The whole answer, on one line.
  std::int64_t id = 0;
  std::string url;
  std::string series;
  bool passed = false;
  bool gate_passed = false;
  bool nondeterministic = false;
  bool has_baseline = false;
  std::string status;
  std::string explanation;
  std::optional<std::string> accepted_note;
  std::vector<ArenaChange> changes;      // Of the arenas whose size changed.
  std::vector<std::string> regressions;  // A sentence each.
};

// `options` are the series and those of the check. Throws ServiceError.
StoredRun Upload(const ServiceClient& service, const std::string& project, const Revision& revision,
                 Query options, const PackedBody& body);

// The change, the baseline and why it was chosen, and the link, as indented lines.
void WriteRunText(const StoredRun& run, std::ostream& out);

// `report`, the run's Markdown report, with the same added. One line stays one line.
std::string RunMarkdown(const StoredRun& run, std::string report);

}  // namespace memreuse::client
