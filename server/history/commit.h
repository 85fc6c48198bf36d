// A commit as a whole: finding it by a short id, and the verdict over all its series.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "server/history/judgement.h"

namespace memreuse::history {

// A request that cannot be met as things stand. what() is a sentence for the user.
class Conflict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The commit with runs whose id is `text`, else the one whose id starts with those seven or more
// characters. The whole id of a known ancestor is never taken for a prefix. Throws Conflict if it
// fits several.
std::optional<std::string> FindCommit(RunRepository& repository, const std::string& text);

// For a commit that is only named, as a base or a pin: the whole id if `text` is a short one, else
// `text`. A name such as "release-1" is never a prefix, since its commit may be still to come.
std::string ExpandCommit(RunRepository& repository, const std::string& text);

// Of two runs of one series and commit on different branches, whether `run` rather than `other`
// stands for the series: one that fails the gate, else the default branch's, else the later upload.
bool StandsBefore(const Judgement& run, const Judgement& other, const std::string& default_branch);

// What fails the gate comes first. Then: failed, regressed, no baseline, improved, unchanged.
bool IsWorse(const Judgement& run, const Judgement& other);
Status Worst(Status status, Status other);

// Accepts what these runs of one series and commit show, without repeating an amount that several
// of them show. False if there is nothing to accept.
bool AcceptEachOnce(RunRepository& repository, const std::vector<Judgement>& runs,
                    const std::optional<std::string>& arena, const Approval& approval);

// The nearest ancestor with a run of any series. For a run that was sent without ancestors, the
// commit of the run before it.
std::optional<std::string> NearestSubmittedAncestor(RunRepository& repository, const Run& run);

}  // namespace memreuse::history
