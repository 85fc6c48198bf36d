#include "cli/client/revision.h"

#include <algorithm>

namespace memreuse::client {
namespace {

// A few hex digits are more likely a build number than the start of an id.
std::optional<std::string> ResolveTyped(const std::string& name, const Git& git) {
  const bool short_number =
      name.size() < 7 && name.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
  return short_number ? std::nullopt : git.Resolve(name);
}

void TraceAncestors(const GitCommit& commit, const Git& git, const CiJob& job, Revision& revision) {
  std::vector<std::string>& line = revision.ancestors.emplace();
  if (commit.parents.empty()) return;
  const bool target_is_second =
      job.merges_target_in && commit.parents.size() == 2 &&
      commit.subject == "Merge commit '" + commit.parents[1] + "' into HEAD";
  const std::string& parent = commit.parents[target_is_second ? 1 : 0];
  line = git.FirstParentLine(parent, kAncestorsSent);
  if (line.empty()) {
    line.push_back(parent);
    revision.shallow = true;
  } else if (line.size() < kAncestorsSent) {
    const std::optional<GitCommit> oldest = git.Read(line.back());
    revision.shallow = oldest && !oldest->parents.empty();
    if (oldest && revision.shallow) line.push_back(oldest->parents.front());
  }
}

void TakeFromJob(const CiJob& job, Revision& revision) {
  if (revision.time.empty()) revision.time = job.time;
  if (job.ancestors.empty() || (revision.ancestors && !revision.shallow)) return;
  std::vector<std::string> line = revision.ancestors.value_or(std::vector<std::string>());
  if (line.size() < job.ancestors.size() &&
      std::equal(line.begin(), line.end(), job.ancestors.begin())) {
    line = job.ancestors;
    line.resize(std::min(line.size(), kAncestorsSent));
  }
  revision.ancestors = std::move(line);
}

}  // namespace

std::string FullCommitId(const std::string& name, const Git& git) {
  return ResolveTyped(name, git).value_or(name);
}

Revision DetectRevision(Revision given, const Git& git, const Environment& variable) {
  Revision revision = std::move(given);
  const std::optional<std::string> head = git.Resolve("HEAD");
  const CiJob job = DetectCiJob(variable, head.value_or(""));
  const std::optional<std::string> known =
      revision.commit.empty() ? head : ResolveTyped(revision.commit, git);
  if (revision.commit.empty() && !head) {
    revision.commit = job.commit;
    revision.git_error = git.ErrorMessage();
  }
  // Typed ancestors are matched with typed commits letter for letter.
  if (known && (revision.commit.empty() || !revision.ancestors)) revision.commit = *known;
  if (!revision.ancestors) revision.base = FullCommitId(revision.base, git);

  if (const std::optional<GitCommit> commit = known ? git.Read(*known) : std::nullopt) {
    if (revision.time.empty()) revision.time = commit->time;
    if (!revision.ancestors) TraceAncestors(*commit, git, job, revision);
  }
  if (revision.commit == job.commit) TakeFromJob(job, revision);

  if (revision.branch.empty()) revision.branch = job.branch;
  if (revision.branch.empty() && known == head) revision.branch = git.CurrentBranch().value_or("");
  if (revision.branch.empty() && known) {
    revision.branch = git.BranchHolding(*known).value_or("detached");
  }
  return revision;
}

}  // namespace memreuse::client
