// Uploads that did not arrive: whether they fail the job, and how the job is told that the gate did
// not run, since a gate that is silently off is worse than none.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <utility>

#include "cli/client/ci_job.h"
#include "cli/client/transport.h"

namespace memreuse::client {

struct UploadPolicy {
  bool gate = false;
  bool upload_optional = false;  // Forgives any failure.
  bool allow_outage = false;     // Forgives an outage, and a secret that the CI system withholds.
};

class LostUploads {
 public:
  LostUploads(UploadPolicy policy, CiJob job) : policy_(policy), job_(std::move(job)) {}

  // Counts one plan as lost, and tells `err` unless the last one was lost for the same reason.
  void Add(const ServiceError& error, std::ostream& err);

  bool FailTheJob() const { return unforgiven_; }

  // "The gate did not run: ...", of `total` plans. Empty unless the gate was asked for and missed
  // a plan.
  std::string Notice(std::size_t total) const;
  // Writes that for the terminal, and as an annotation where the CI system has them.
  void Announce(std::size_t total, std::ostream& err) const;

 private:
  bool Forgives(const ServiceError& error) const;

  UploadPolicy policy_;
  CiJob job_;
  std::size_t count_ = 0;
  bool unforgiven_ = false;
  std::string last_message_;
  std::string reason_;  // Of the last loss that fails the job, or else of the last.
};

}  // namespace memreuse::client
