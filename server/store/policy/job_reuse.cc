#include "server/store/policy/job_reuse.h"

namespace memreuse::store {

bool Answers(const Job& job, double time_limit) {
  if (job.state == JobState::kDone) return job.time_limit >= time_limit;
  return job.state != JobState::kFailed;
}

Job Claimed(Job job) {
  // A job that brings a service down must not do so for ever.
  constexpr std::int64_t kMaxLapses = 3;
  if (job.state == JobState::kRunning) ++job.lapses;
  ++job.claim;
  job.state = JobState::kRunning;
  if (job.lapses >= kMaxLapses) {
    job.state = JobState::kFailed;
    job.outcome =
        "three times the service ended or lost its database while this job ran; start it again";
  }
  return job;
}

}  // namespace memreuse::store
