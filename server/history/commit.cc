#include "server/history/commit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "checker/support/text.h"
#include "server/history/lineage.h"

namespace memreuse::history {
namespace {

constexpr std::size_t kShortestPrefix = 7;

std::ptrdiff_t SeverityPlace(Status status) {
  constexpr std::array kWorstFirst = {Status::kFailed, Status::kRegressed, Status::kNoBaseline,
                                      Status::kImproved, Status::kUnchanged};
  return std::ranges::find(kWorstFirst, status) - kWorstFirst.begin();
}

}  // namespace

std::optional<std::string> FindCommit(RunRepository& repository, const std::string& text) {
  const std::vector<std::string> found = repository.CommitsStartingWith(text, 2);
  if (found.empty()) return std::nullopt;
  if (found.front() == text) return text;
  if (text.size() < kShortestPrefix || !repository.NodesOf(text).empty()) return std::nullopt;
  if (found.size() == 1) return found.front();
  throw Conflict(fmt::format("the commit {} is ambiguous: {} and {} both start so; give more of it",
                             Quote(text), Quote(found[0]), Quote(found[1])));
}

std::string ExpandCommit(RunRepository& repository, const std::string& text) {
  if (text.empty() || text.find_first_not_of("0123456789abcdef") != std::string::npos) return text;
  return FindCommit(repository, text).value_or(text);
}

bool StandsBefore(const Judgement& run, const Judgement& other, const std::string& default_branch) {
  const auto key = [&](const Judgement& one) {
    return std::tuple(!one.run.passed, !one.PassesGate(), one.run.branch == default_branch,
                      one.run.id);
  };
  return key(run) > key(other);
}

bool IsWorse(const Judgement& run, const Judgement& other) {
  const auto key = [](const Judgement& one) {
    return std::tuple(one.PassesGate(), SeverityPlace(one.comparison.status));
  };
  return key(run) < key(other);
}

Status Worst(Status status, Status other) {
  return SeverityPlace(status) <= SeverityPlace(other) ? status : other;
}

bool AcceptEachOnce(RunRepository& repository, const std::vector<Judgement>& runs,
                    const std::optional<std::string>& arena, const Approval& approval) {
  std::vector<Amount> done;
  for (const Judgement& judgement : runs) {
    std::vector<Amount> amounts = AmountsShown(judgement, arena);
    std::erase_if(amounts, [&](const Amount& one) { return std::ranges::count(done, one) > 0; });
    if (amounts.empty()) continue;
    Accept(repository, judgement.run, amounts, approval);
    done.insert(done.end(), amounts.begin(), amounts.end());
  }
  return !done.empty();
}

std::optional<std::string> NearestSubmittedAncestor(RunRepository& repository, const Run& run) {
  std::optional<std::string> found;
  if (!run.parent && run.links.previous) {
    const std::string commit = repository.FindPlace(*run.links.previous).value().commit;
    if (!commit.empty() && commit != run.commit) found = commit;
  }
  WalkAncestors(repository, run, [&](const Node& node, std::int64_t) {
    if (repository.AnyCorrectedTimeAt(node.commit)) found = node.commit;
    return found.has_value();
  });
  return found;
}

}  // namespace memreuse::history
