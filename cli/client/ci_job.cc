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

CiJob GitHubJob(const Environment& variable, const std::string& head) {
  std::ifstream file(variable("GITHUB_EVENT_PATH"));
  const nlohmann::json event = nlohmann::json::parse(file, nullptr, false);
  CiJob job{.commit = variable("GITHUB_SHA"), .branch = variable("GITHUB_HEAD_REF")};
  // Unless told otherwise, pull_request_target builds the target branch.
  const bool builds_target = variable("GITHUB_EVENT_NAME") == "pull_request_target" &&
                             (head.empty() || head == job.commit);
  if (job.branch.empty() || builds_target) {
    job.branch = variable("GITHUB_REF_NAME");
    if (job.branch.empty()) job.branch = WithoutRefPrefix(variable("GITHUB_REF"));
    job.time = TextAt(event, "/head_commit/timestamp");
    job.ancestors = PushedAncestors(event, job.commit);
  } else if (TextAt(event, "/pull_request/head/repo/full_name") !=
                 TextAt(event, "/pull_request/base/repo/full_name") ||
             job.branch == variable("GITHUB_BASE_REF")) {
    const std::string label = TextAt(event, "/pull_request/head/label");
    job.branch = label.empty() ? "fork:" + job.branch : label;
  }
  return job;
}

CiJob GitLabJob(const Environment& variable) {
  CiJob job{.commit = variable("CI_COMMIT_SHA"),
            .branch = FirstSet(variable, {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH",
                                          "CI_COMMIT_REF_NAME"}),
            .time = variable("CI_COMMIT_TIMESTAMP")};
  const std::string source = variable("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH");
  if (!source.empty() && source != variable("CI_MERGE_REQUEST_PROJECT_PATH")) {
    job.branch = source.substr(0, source.rfind('/')) + ":" + job.branch;
  }
  const std::string target = variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA");
  if (variable("CI_MERGE_REQUEST_EVENT_TYPE") == "merged_result" && !target.empty()) {
    job.ancestors = {target};
  }
  return job;
}

CiJob JenkinsJob(const Environment& variable) {
  CiJob job{.commit = variable("GIT_COMMIT"),
            .branch = FirstSet(variable, {"CHANGE_BRANCH", "ghprbSourceBranch", "BRANCH_NAME",
                                          "GIT_LOCAL_BRANCH"}),
            .merges_target_in = !variable("CHANGE_ID").empty()};
  if (job.branch.empty()) job.branch = WithoutRefPrefix(variable("GIT_BRANCH"));
  if (const std::string fork = variable("CHANGE_FORK"); !fork.empty()) {
    job.branch = fork + ":" + job.branch;
  }
  return job;
}

}  // namespace

std::string ProcessEnvironment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

CiJob DetectCiJob(const Environment& variable, const std::string& head) {
  if (!FirstSet(variable, {"GITHUB_ACTIONS", "GITHUB_SHA"}).empty()) {
    return GitHubJob(variable, head);
  }
  if (!FirstSet(variable, {"GITLAB_CI", "CI_COMMIT_SHA"}).empty()) return GitLabJob(variable);
  if (!FirstSet(variable, {"JENKINS_URL", "JENKINS_HOME"}).empty()) return JenkinsJob(variable);
  return {};
}

}  // namespace memreuse::client
