#include "cli/client/lost_uploads.h"

#include <fmt/core.h>

#include <ostream>
#include <utility>

#include "checker/support/text.h"

namespace memreuse::client {

bool LostUploads::Forgives(const ServiceError& error) const {
  const bool excused = error.failure() == Failure::kOutage ||
                       (error.failure() == Failure::kNoToken && job_.secrets_withheld);
  return policy_.upload_optional || (policy_.allow_outage && excused);
}

void LostUploads::Add(const ServiceError& error, std::ostream& err) {
  const bool forgiven = Forgives(error);
  ++count_;
  if (!forgiven || !unforgiven_) {
    const bool withheld = error.failure() == Failure::kNoToken && job_.secrets_withheld;
    reason_ = withheld ? "this job gets no secrets, and so has no token" : error.what();
  }
  unforgiven_ |= !forgiven;
  if (std::exchange(last_message_, error.what()) == error.what()) return;
  err << (forgiven ? "memreuse: warning: " : "memreuse: error: ") << error.what() << '\n';
}

std::string LostUploads::Notice(std::size_t total) const {
  if (!policy_.gate || count_ == 0) return "";
  const std::string part = count_ < total ? fmt::format(" for {} of {}", FormatNumber(count_),
                                                        FormatCount(total, "plan"))
                                          : "";
  return fmt::format("The gate did not run{}, so a regression would go unnoticed: {}", part,
                     reason_);
}

void LostUploads::Announce(std::size_t total, std::ostream& err) const {
  const std::string notice = Printable(Notice(total));
  if (notice.empty()) return;
  err << (unforgiven_ ? "memreuse: ERROR: " : "memreuse: WARNING: ") << notice << '\n';
  if (!job_.takes_annotations) return;
  err << (unforgiven_ ? "::error" : "::warning") << " title=memreuse::";
  for (const char letter : notice) err << (letter == '%' ? "%25" : std::string(1, letter));
  err << '\n';
}

}  // namespace memreuse::client
