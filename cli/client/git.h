// Questions to a checkout, through the `git` program. None changes it or uses the network.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memreuse::client {

// As the object itself says, so a shallow clone's oldest commit still has its parents.
struct GitCommit {
  std::vector<std::string> parents;
  std::string time;  // The committer's, in RFC 3339.
  std::string subject;
};

class Git {
 public:
  explicit Git(std::string folder) : folder_(std::move(folder)) {}

  // The full id of a commit. None if git is missing, this is no checkout, or it has no such commit.
  std::optional<std::string> Resolve(const std::string& name) const;
  // Why Resolve("HEAD") gives none.
  std::string ErrorMessage() const;
  // These take full ids.
  std::optional<GitCommit> Read(const std::string& id) const;
  // Up to `count` commits from `id` on, as far as the clone reaches.
  std::vector<std::string> FirstParentLine(const std::string& id, std::size_t count) const;
  // None if `other` is unknown, or the clone does not reach a common ancestor.
  std::optional<std::string> MergeBase(const std::string& id, const std::string& other) const;
  // A branch that has the commit on its first-parent line; `preferred`, main or master if they do.
  enum class Branches : std::uint8_t { kAll, kOfOrigin };
  std::optional<std::string> BranchHolding(const std::string& id, Branches among,
                                           const std::string& preferred) const;

  std::optional<std::string> CurrentBranch() const;
  // What origin/HEAD names; failing that, main or master if just one of them exists.
  std::optional<std::string> DefaultBranch() const;
  std::string OriginUrl() const;  // Empty if there is none.

 private:
  struct Output {
    bool ok = false;
    std::string text;  // With no line end at its end.
  };
  // The rest of the name that the symbolic ref points to, if that starts with `prefix`.
  std::optional<std::string> SymbolicRef(const std::string& ref, const std::string& prefix) const;
  Output Run(std::vector<std::string> arguments, bool with_errors = false) const;

  std::string folder_;
};

}  // namespace memreuse::client
