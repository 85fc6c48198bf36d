#include "cli/client/git.h"

#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <sstream>

#include "cli/client/process.h"

namespace memreuse::client {
namespace {

// From "Name <address> 1700000000 +0100". Empty if that is no date of four digits.
std::string CommitterTime(const std::string& line) {
  const std::time_t seconds = std::strtoll(line.c_str() + line.rfind('>') + 1, nullptr, 10);
  std::tm date{};
  std::array<char, sizeof "2000-01-01T00:00:00Z"> text{};
  if (gmtime_r(&seconds, &date) == nullptr) return "";
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &date)};
}

bool IsInCheckout(const std::string& folder) {
  std::error_code error;
  std::filesystem::path path = std::filesystem::canonical(folder, error);
  if (error) return false;
  while (!std::filesystem::exists(path / ".git", error)) {
    if (!path.has_relative_path()) return false;
    path = path.parent_path();
  }
  return true;
}

}  // namespace

Git::Output Git::Run(std::vector<std::string> arguments, bool with_errors) const {
  arguments.insert(arguments.begin(), {"git", "-C", folder_});
  std::optional<ProgramOutput> output =
      RunProgram(std::move(arguments), with_errors ? ErrorOutput::kInText : ErrorOutput::kDropped);
  if (!output) return {.text = "git is not installed"};
  if (output->text.ends_with('\n')) output->text.pop_back();
  return {.ok = output->wait_status == 0, .text = std::move(output->text)};
}

std::optional<std::string> Git::Resolve(const std::string& name) const {
  if (name.empty() || name.starts_with('-') || name.starts_with('^')) return std::nullopt;
  const Output output = Run({"rev-parse", "--verify", "--quiet", name + "^{commit}"});
  return output.ok ? std::optional(output.text) : std::nullopt;
}

std::string Git::ErrorMessage() const {
  if (!IsInCheckout(folder_)) return "this folder is not in a git checkout";
  const Output output = Run({"rev-parse", "--git-dir"}, true);
  if (output.ok) return "the checkout has no commit yet";
  // Git's reason, such as a checkout that another user owns, without its "fatal: ".
  const std::string line = output.text.substr(0, output.text.find('\n'));
  const std::size_t colon = line.find(": ");
  return colon == std::string::npos ? line : "git cannot read the checkout" + line.substr(colon);
}

std::optional<GitCommit> Git::Read(const std::string& id) const {
  const Output output = Run({"cat-file", "commit", id});
  if (!output.ok) return std::nullopt;
  GitCommit commit;
  std::istringstream lines(output.text);
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line.starts_with("parent ")) commit.parents.push_back(line.substr(line.find(' ') + 1));
    if (line.starts_with("committer ")) commit.time = CommitterTime(line);
  }
  std::getline(lines, commit.subject);
  return commit;
}

std::vector<std::string> Git::FirstParentLine(const std::string& id, std::size_t count) const {
  const Output output =
      Run({"rev-list", "--first-parent", "--max-count=" + std::to_string(count), id, "--"});
  std::vector<std::string> ids;
  std::istringstream lines(output.ok ? output.text : "");
  for (std::string line; std::getline(lines, line);) ids.push_back(line);
  return ids;
}

std::optional<std::string> Git::MergeBase(const std::string& id, const std::string& other) const {
  const std::optional<std::string> known = Resolve(other);
  const Output output = known ? Run({"merge-base", id, *known}) : Output();
  return output.ok ? std::optional(output.text) : std::nullopt;
}

std::optional<std::string> Git::BranchHolding(const std::string& id, Branches among,
                                              const std::string& preferred) const {
  for (const std::string& pattern : std::vector<std::string>{preferred, "main", "master", "*"}) {
    if (pattern.empty()) continue;
    // It answers "main~2", or "main~2^2" for what came in through a merge.
    std::vector<std::string> question = {"name-rev", "--name-only", "--no-undefined",
                                         "--exclude=*/HEAD",
                                         "--refs=refs/remotes/origin/" + pattern};
    if (among == Branches::kAll) question.push_back("--refs=refs/heads/" + pattern);
    question.push_back(id);
    const Output output = Run(std::move(question));
    if (!output.ok || output.text.find('^') != std::string::npos) continue;
    std::string name = output.text.substr(0, output.text.find('~'));
    for (const std::string_view prefix : {"remotes/", "origin/"}) {
      if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    return name;
  }
  return std::nullopt;
}

std::optional<std::string> Git::SymbolicRef(const std::string& ref,
                                            const std::string& prefix) const {
  const Output output = Run({"symbolic-ref", "--quiet", ref});
  if (!output.ok || !output.text.starts_with(prefix)) return std::nullopt;
  return output.text.substr(prefix.size());
}

std::optional<std::string> Git::CurrentBranch() const { return SymbolicRef("HEAD", "refs/heads/"); }

std::optional<std::string> Git::DefaultBranch() const {
  if (auto name = SymbolicRef("refs/remotes/origin/HEAD", "refs/remotes/origin/")) return name;
  const auto exists = [this](const std::string& name) {
    return Resolve("refs/remotes/origin/" + name) || Resolve("refs/heads/" + name);
  };
  const bool has_main = exists("main");
  if (has_main == exists("master")) return std::nullopt;
  return has_main ? "main" : "master";
}

std::string Git::OriginUrl() const { return Run({"config", "--get", "remote.origin.url"}).text; }

}  // namespace memreuse::client
