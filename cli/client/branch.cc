#include "cli/client/branch.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace memreuse::client {
namespace {

// A job may have cloned a fork, whose branches are not the project's. A repository of another name
// is no fork, unless the job is about a pull request.
bool OriginMayBeAFork(const Git& git, const CiJob& job) {
  std::string url = git.OriginUrl();
  const bool on_a_host = url.find(':') != std::string::npos && !url.starts_with("file:");
  if (job.repository.empty() || !on_a_host) return false;
  if (url.ends_with('/')) url.pop_back();
  if (url.ends_with(".git")) url.resize(url.rfind('.'));
  if (url.ends_with("/" + job.repository) || url.ends_with(":" + job.repository)) return false;
  const std::string name = job.repository.substr(job.repository.rfind('/') + 1);
  return job.ConcernsRequest() || url.ends_with("/" + name);
}

bool IsOnLineOf(const std::string& commit, const std::string& tip, const Git& git) {
  constexpr std::size_t kSearched = 10'000;
  const std::optional<std::string> start = git.Resolve(tip);
  if (!start) return false;
  const std::vector<std::string> line = git.FirstParentLine(*start, kSearched);
  return std::ranges::find(line, commit) != line.end();
}

// A branch that the job's event or the project's own refs show to have the commit.
std::optional<std::string> ProvenBranch(const std::string& commit, const Git& git,
                                        const CiJob& job) {
  for (const Ref& ref : {job.source, job.target, job.trigger}) {
    if (ref.commit == commit && !ref.name.empty()) return ref.name;
  }
  if (!OriginMayBeAFork(git, job)) {
    auto holder = git.BranchHolding(commit, Git::Branches::kOfOrigin, job.default_branch);
    if (holder) return holder;
  }
  return IsOnLineOf(commit, job.ref.commit, git) ? std::optional(job.ref.name) : std::nullopt;
}

// The checkout's branch, unless the project may have one of that name: the job may have merged a
// pull request into it, or named it after a fork's.
std::optional<std::string> BranchMadeByTheJob(const Git& git, const CiJob& job) {
  std::optional<std::string> name = git.CurrentBranch();
  if (!name || name == job.ref.name || job.MayBeDefault(*name)) return std::nullopt;
  return git.Resolve("refs/remotes/origin/" + *name) ? std::nullopt : name;
}

std::string BranchOutsideCi(const std::string& commit, const Git& git) {
  if (commit == git.Resolve("HEAD")) {
    if (const std::optional<std::string> current = git.CurrentBranch()) return *current;
  }
  return git.BranchHolding(commit, Git::Branches::kAll, git.DefaultBranch().value_or(""))
      .value_or("detached");
}

}  // namespace

std::string DetectBranch(const std::string& commit, const Git& git, const CiJob& job) {
  if (job.ref.name.empty()) return BranchOutsideCi(commit, git);
  if (commit.empty()) {
    if (!job.StartedElsewhere()) return job.ref.name;
  } else {
    // A scripted pipeline of Jenkins names its branch, and no commit.
    const std::string own =
        job.ref.commit.empty() ? git.Resolve("refs/remotes/origin/" + job.ref.name).value_or(commit)
                               : job.ref.commit;
    if (commit == own) return job.ref.name;
    if (const std::optional<std::string> proven = ProvenBranch(commit, git, job)) return *proven;
  }
  if (!job.source.name.empty()) return job.source.name;
  if (commit == git.Resolve("HEAD")) {
    if (const std::optional<std::string> made = BranchMadeByTheJob(git, job)) return *made;
  }
  return job.number.empty() ? "detached" : "pull/" + job.number;
}

}  // namespace memreuse::client
