#include "cli/client/ci_job.h"

#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <nlohmann/json.hpp>

namespace memreuse::client {
namespace {

std::string FirstSet(const Environment& variable, std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (std::string value = variable(name); !value.empty()) return value;
  }
  return "";
}

std::string WithoutRefPrefix(std::string name) {
  for (const std::string_view prefix :
       {"refs/heads/", "refs/tags/", "refs/", "remotes/", "origin/"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  return name;
}

std::string TextAt(const nlohmann::json& value, const char* pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return value.contains(place) && value[place].is_string() ? value[place].get<std::string>() : "";
}

// A push builds only its last commit, and by default fetches no other. The event lists the rest,
// oldest first, without their parents: that is a first-parent line only if none is a merge.
std::vector<std::string> PushedAncestors(const nlohmann::json& event, const std::string& commit) {
  constexpr std::size_t kMaxListed = 2048;
  if (!event.contains("commits") || !event.contains("forced") || event["forced"] != false)
    return {};
  const nlohmann::json& commits = event["commits"];
  if (!commits.is_array() || commits.empty() || commits.size() >= kMaxListed ||
      TextAt(commits.back(), "/id") != commit) {
    return {};
  }
  std::vector<std::string> line;
  for (auto entry = commits.rbegin(); entry != commits.rend(); ++entry) {
    if (TextAt(*entry, "/message").starts_with("Merge") || TextAt(*entry, "/id").empty()) return {};
    if (entry != commits.rbegin()) line.push_back(TextAt(*entry, "/id"));
  }
  const std::string before = TextAt(event, "/before");
  if (before.find_first_not_of('0') != std::string::npos) line.push_back(before);
  return line;
}

std::string NumberAt(const nlohmann::json& value, const char* pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return value.contains(place) && value[place].is_number() ? value[place].dump() : "";
}

bool IsTrueAt(const nlohmann::json& value, const char* pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return value.contains(place) && value[place] == true;
}

// From "OWNER/NAME". A fork that has been deleted has no name.
std::string ForkOwner(const std::string& repository) {
  return repository.empty() ? "fork" : repository.substr(0, repository.rfind('/'));
}

// The name under which a pull request's runs are recorded. It is never that of the target or of the
// default branch, not even for a request from `main` into a release branch.
std::string RequestBranch(const CiJob& job, const std::string& fork, const std::string& branch) {
  if (branch.empty()) return "";
  if (!fork.empty()) return fork + ":" + branch;
  if (branch == job.target.name) return "fork:" + branch;
  return job.MayBeDefault(branch) ? "pull/" + (job.number.empty() ? branch : job.number) : branch;
}

void ReadPullRequest(const Environment& variable, const nlohmann::json& event, CiJob& job) {
  std::string branch = variable("GITHUB_HEAD_REF");
  if (branch.empty()) branch = TextAt(event, "/pull_request/head/ref");
  job.number = NumberAt(event, "/pull_request/number");
  job.target = {variable("GITHUB_BASE_REF"), TextAt(event, "/pull_request/base/sha")};
  if (job.target.name.empty()) job.target.name = TextAt(event, "/pull_request/base/ref");
  const std::string home = TextAt(event, "/pull_request/head/repo/full_name");
  const bool from_fork = home != TextAt(event, "/pull_request/base/repo/full_name");
  job.source = {RequestBranch(job, from_fork ? ForkOwner(home) : "", branch),
                TextAt(event, "/pull_request/head/sha")};
  // pull_request_target starts on a branch of the project, with its secrets.
  if (job.source.name.empty() || variable("GITHUB_EVENT_NAME") == "pull_request_target") return;
  job.secrets_withheld |= from_fork;
  // Once merged, the request's event carries the commit that is on the target.
  if (!IsTrueAt(event, "/pull_request/merged")) job.ref.name = job.source.name;
}

void ReadWorkflowRun(const nlohmann::json& event, CiJob& job) {
  job.number = NumberAt(event, "/workflow_run/pull_requests/0/number");
  job.trigger = {TextAt(event, "/workflow_run/head_branch"),
                 TextAt(event, "/workflow_run/head_sha")};
  const std::string home = TextAt(event, "/workflow_run/head_repository/full_name");
  const bool from_fork = !home.empty() && home != job.repository;
  if (from_fork || TextAt(event, "/workflow_run/event").starts_with("pull_request")) {
    job.trigger.name = RequestBranch(job, from_fork ? ForkOwner(home) : "", job.trigger.name);
    job.source = job.trigger;
  }
}

CiJob GitHubJob(const Environment& variable) {
  std::ifstream file(variable("GITHUB_EVENT_PATH"));
  const nlohmann::json event = nlohmann::json::parse(file, nullptr, false);
  CiJob job{.ref = {variable("GITHUB_REF_NAME"), variable("GITHUB_SHA")},
            .time = TextAt(event, "/head_commit/timestamp"),
            .repository = variable("GITHUB_REPOSITORY"),
            .default_branch = TextAt(event, "/repository/default_branch"),
            .secrets_withheld = variable("GITHUB_ACTOR") == "dependabot[bot]",
            .takes_annotations = !variable("GITHUB_ACTIONS").empty()};
  if (job.ref.name.empty()) job.ref.name = WithoutRefPrefix(variable("GITHUB_REF"));
  if (job.repository.empty()) job.repository = TextAt(event, "/repository/full_name");
  job.ancestors = PushedAncestors(event, job.ref.commit);
  if (event.contains("workflow_run")) {
    ReadWorkflowRun(event, job);
  } else if (event.contains("issue") && event["issue"].contains("pull_request")) {
    job.number = NumberAt(event, "/issue/number");  // A comment's event names no branch.
  } else {
    ReadPullRequest(variable, event, job);
  }
  return job;
}

CiJob GitLabJob(const Environment& variable) {
  // A merge request, or a pull request of a repository that GitLab mirrors.
  const auto request = [&](const std::string& name) {
    return FirstSet(variable, {("CI_MERGE_REQUEST_" + name).c_str(),
                               ("CI_EXTERNAL_PULL_REQUEST_" + name).c_str()});
  };
  CiJob job{.ref = {FirstSet(variable, {"CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"}),
                    variable("CI_COMMIT_SHA")},
            .time = variable("CI_COMMIT_TIMESTAMP"),
            .target = {request("TARGET_BRANCH_NAME"), request("TARGET_BRANCH_SHA")},
            .number = request("IID"),
            .merge_base = request("DIFF_BASE_SHA"),
            .repository = FirstSet(variable, {"CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH"}),
            .default_branch = variable("CI_DEFAULT_BRANCH")};
  const std::string home = request("SOURCE_PROJECT_PATH") + request("SOURCE_REPOSITORY");
  job.secrets_withheld =
      !home.empty() && home != request("PROJECT_PATH") + request("TARGET_REPOSITORY");
  job.source = {RequestBranch(job, job.secrets_withheld ? ForkOwner(home) : "",
                              request("SOURCE_BRANCH_NAME")),
                request("SOURCE_BRANCH_SHA")};
  if (!job.source.name.empty()) job.ref.name = job.source.name;
  if (variable("CI_MERGE_REQUEST_EVENT_TYPE") == "merged_result" && !job.target.commit.empty()) {
    job.ancestors = {job.target.commit};
  }
  return job;
}

CiJob JenkinsJob(const Environment& variable) {
  CiJob job{
      .ref = {FirstSet(variable, {"BRANCH_NAME", "GIT_LOCAL_BRANCH"}), variable("GIT_COMMIT")},
      .target = {.name = FirstSet(variable, {"CHANGE_TARGET", "ghprbTargetBranch"})},
      .number = FirstSet(variable, {"CHANGE_ID", "ghprbPullId"}),
      .merges_target_in = !variable("CHANGE_ID").empty(),
      .secrets_withheld = !variable("CHANGE_FORK").empty()};
  if (job.ref.name.empty()) job.ref.name = WithoutRefPrefix(variable("GIT_BRANCH"));
  if (variable("BRANCH_IS_PRIMARY") == "true") job.default_branch = job.ref.name;
  job.source.name = RequestBranch(job, variable("CHANGE_FORK"),
                                  FirstSet(variable, {"CHANGE_BRANCH", "ghprbSourceBranch"}));
  if (!job.source.name.empty()) job.ref.name = job.source.name;
  return job;
}

}  // namespace

std::string ProcessEnvironment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool CiJob::StartedElsewhere() const {
  return !trigger.commit.empty() ||
         (ConcernsRequest() && ref.name != source.name && !merges_target_in);
}

bool CiJob::MayBeDefault(const std::string& branch) const {
  return default_branch.empty() ? branch == "main" || branch == "master" : branch == default_branch;
}

CiJob DetectCiJob(const Environment& variable) {
  if (!FirstSet(variable, {"GITHUB_ACTIONS", "GITHUB_SHA"}).empty()) return GitHubJob(variable);
  if (!FirstSet(variable, {"GITLAB_CI", "CI_COMMIT_SHA"}).empty()) return GitLabJob(variable);
  if (!FirstSet(variable, {"JENKINS_URL", "JENKINS_HOME"}).empty()) return JenkinsJob(variable);
  return {};
}

}  // namespace memreuse::client
