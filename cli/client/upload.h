// Stores a run, and tells what the service made of it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/client/revision.h"
#include "cli/client/service_client.h"

namespace memreuse::client {

struct ArenaChange {
  std::string name;  // Its id, if it has no name.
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

// The ancestors, with commas between them.
std::string AncestorLine(const Revision& revision);

// Stores the runs of one commit.
class Uploader {
 public:
  Uploader(const ServiceClient& service, std::string project, Revision revision)
      : service_(service), project_(std::move(project)), revision_(std::move(revision)) {}

  // `options` are the series and those of the check. The signature and the default branch are left
  // out if the service refuses them, since they bear on no verdict. Throws ServiceError.
  StoredRun Upload(Query options, const std::string& signature, const PackedBody& body);

  const ServiceClient& service() const { return service_; }
  const std::string& project() const { return project_; }
  const Revision& revision() const { return revision_; }
  bool service_is_older() const { return service_is_older_; }

 private:
  StoredRun Post(const Query& query, const PackedBody& body) const;

  const ServiceClient& service_;
  std::string project_;
  Revision revision_;
  bool service_is_older_ = false;
};

// The change, the baseline and why it was chosen, and the link, as indented lines.
void WriteRunText(const StoredRun& run, std::ostream& out);

}  // namespace memreuse::client
