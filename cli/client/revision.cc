#include "cli/client/revision.h"

#include <algorithm>

#include "cli/client/branch.h"

namespace memreuse::client {
namespace {

// A few hex digits are more likely a build number than the start of an id.
std::optional<std::string> ResolveTyped(const std::string& name, const Git& git) {
  const bool short_number =
      name.size() < 7 && name.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
  return short_number ? std::nullopt : git.Resolve(name);
}

// Where a pull request left its target, if the commit is the request's head and not a merge that
// was made for the job.
std::optional<std::string> ForkPoint(const std::string& id, const GitCommit& commit, const Git& git,
                                     const CiJob& job) {
  if (job.source.name.empty()) return std::nullopt;
  if (id != (job.source.commit.empty() ? job.ref.commit : job.source.commit)) return std::nullopt;
  if (!job.merge_base.empty()) return job.merge_base;
  if (!job.target.commit.empty()) return git.MergeBase(id, job.target.commit);
  if (commit.parents.size() > 1) return std::nullopt;
  return git.MergeBase(id, "refs/remotes/origin/" + job.target.name);
}

void TraceAncestors(const std::string& id, const GitCommit& commit, const Git& git,
                    const CiJob& job, Revision& revision) {
  std::vector<std::string>& line = revision.ancestors.emplace();
  if (commit.parents.empty()) return;
  const bool target_is_second =
      job.merges_target_in && commit.parents.size() == 2 &&
      commit.subject == "Merge commit '" + commit.parents[1] + "' into HEAD";
  const std::optional<std::string> fork = ForkPoint(id, commit, git, job);
  const std::string& parent =
      fork && *fork != id ? *fork : commit.parents[target_is_second ? 1 : 0];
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

// What the plans were built from, where git does not know the commit that is to be recorded.
std::string BuiltCommit(const std::string& recorded, const std::optional<std::string>& head,
                        const CiJob& job) {
  for (const Ref& ref : {job.ref, job.source, job.trigger}) {
    if (recorded.size() >= 7 && ref.commit.starts_with(recorded)) return ref.commit;
  }
  // Any other name, such as a build number, is a label for what is checked out.
  return job.StartedElsewhere() ? "" : head.value_or("");
}

}  // namespace

std::string FullCommitId(const std::string& name, const Git& git) {
  return ResolveTyped(name, git).value_or(name);
}

Revision DetectRevision(Revision given, const Git& git, const Environment& variable) {
  Revision revision = std::move(given);
  const std::optional<std::string> head = git.Resolve("HEAD");
  const CiJob job = DetectCiJob(variable);
  const std::optional<std::string> known =
      revision.commit.empty() ? head : ResolveTyped(revision.commit, git);
  if (revision.commit.empty() && !head) {
    revision.commit = job.StartedElsewhere() ? job.trigger.commit : job.ref.commit;
    revision.git_error = git.ErrorMessage();
  }
  // Typed ancestors are matched with typed commits letter for letter.
  if (known && (revision.commit.empty() || !revision.ancestors)) revision.commit = *known;
  if (!revision.ancestors) revision.base = FullCommitId(revision.base, git);

  if (const std::optional<GitCommit> commit = known ? git.Read(*known) : std::nullopt) {
    if (revision.time.empty()) revision.time = commit->time;
    if (!revision.ancestors) TraceAncestors(*known, *commit, git, job, revision);
  }
  if (revision.commit == job.ref.commit) TakeFromJob(job, revision);

  if (revision.branch.empty() && (known || !job.ref.name.empty())) {
    revision.branch =
        DetectBranch(known ? *known : BuiltCommit(revision.commit, head, job), git, job);
  }
  revision.default_branch = job.default_branch;
  // A clone's idea of the default may be stale, so it counts only for a run on that branch.
  if (revision.default_branch.empty() && known && git.DefaultBranch() == revision.branch) {
    revision.default_branch = revision.branch;
  }
  return revision;
}

}  // namespace memreuse::client
