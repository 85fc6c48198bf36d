// The branch under which a run is recorded. A pull request's code must never be recorded on a
// branch of the project, where it would become the newest run and the baseline of others.
#pragma once

#include <string>

#include "cli/client/ci_job.h"
#include "cli/client/git.h"

namespace memreuse::client {

// `commit` is what the plans were built from, or empty if that is unknown.
//
// A job's ref is believed only for the job's own commit: a job that a comment or another workflow
// started has the default branch as its ref, whatever it then checks out.
std::string DetectBranch(const std::string& commit, const Git& git, const CiJob& job);

}  // namespace memreuse::client
