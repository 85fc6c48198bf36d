// A commit's runs as a whole, and accepting what a run or a commit shows.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "checker/support/text.h"
#include "server/history/commit.h"
#include "server/history/explanation.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {
namespace {

using Branch = std::optional<std::string>;

std::string RequireCommit(SqlRepository& repository, const std::string& text) {
  const std::optional<std::string> commit = history::FindCommit(repository, text);
  if (!commit) throw NotFound("there is no run at the commit " + Quote(text));
  return *commit;
}

// By series name, the last upload on each branch. The one that stands for the series is first.
std::map<std::string, std::vector<RunSummary>> RunsAtCommit(SqlRepository& repository,
                                                            const std::string& commit,
                                                            const Branch& branch) {
  const std::vector<RunId> ids =
      repository.sql().Query("last_runs_at", repository.project(), commit, branch).All();
  if (ids.empty()) {
    throw NotFound("the commit " + Quote(commit) + " has no run on " + Quote(branch.value_or("")));
  }
  std::map<std::string, std::vector<RunSummary>> by_series;
  for (RunSummary& summary : LoadSummaries(repository, ids)) {
    std::vector<RunSummary>& runs = by_series[summary.series];
    runs.push_back(std::move(summary));
    if (history::StandsBefore(runs.back(), runs.front(), repository.DefaultBranch())) {
      std::swap(runs.back(), runs.front());
    }
  }
  return by_series;
}

void FindMissing(SqlRepository& repository, Commit& commit) {
  std::set<std::string> present;
  std::set<std::optional<history::NodeId>> tried;
  for (const RunSummary& summary : commit.series) {
    present.insert(summary.series);
    const history::Run& run = summary.run;
    if (!commit.compared_with && (!run.parent || tried.insert(run.parent).second)) {
      commit.compared_with = history::NearestSubmittedAncestor(repository, run);
    }
  }
  if (!commit.compared_with) return;
  commit.missing = repository.sql()
                       .Query("series_at", repository.project(), commit.compared_with)
                       .All<std::string>();
  std::erase_if(commit.missing, [&](const std::string& name) { return present.contains(name); });
}

Commit LoadCommit(SqlRepository& repository, const std::string& id, const Branch& branch) {
  Commit commit{.id = id, .time = INT64_MAX};
  std::set<std::pair<bool, std::string>> branches;
  for (auto& [name, runs] : RunsAtCommit(repository, id, branch)) {
    for (const RunSummary& summary : runs) {
      branches.emplace(summary.run.branch != repository.DefaultBranch(), summary.run.branch);
      commit.time = std::min(commit.time, summary.run.time);
    }
    const RunSummary& summary = commit.series.emplace_back(std::move(runs.front()));
    commit.project = summary.project;
    commit.status = history::Worst(commit.status, summary.comparison.status);
    commit.passes_gate &= summary.PassesGate();
  }
  for (const auto& entry : branches) commit.branches.push_back(entry.second);
  std::stable_sort(commit.series.begin(), commit.series.end(), history::IsWorse);
  FindMissing(repository, commit);
  return commit;
}

Commit LoadNewestCommit(SqlRepository& repository, const Branch& branch) {
  for (const std::string& name : {branch.value_or(""), repository.DefaultBranch()}) {
    const auto commit =
        repository.sql().Query("newest_commit", repository.project(), name).First<std::string>();
    if (commit) return LoadCommit(repository, *commit, name);
  }
  throw NotFound("no commit has a run on " + Quote(branch.value_or(repository.DefaultBranch())));
}

}  // namespace

Commit Store::GetCommit(const std::string& project, const std::string& commit,
                        const Branch& branch) {
  Commit found;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, RequireProject(sql, project));
    found = LoadCommit(repository, RequireCommit(repository, commit), branch);
  });
  return found;
}

Commit Store::GetNearestCommit(const std::string& project, const std::vector<std::string>& commits,
                               const Branch& branch) {
  Commit found;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, RequireProject(sql, project));
    for (const std::string& text : commits) {
      if (const auto commit = history::FindCommit(repository, text)) {
        found = LoadCommit(repository, *commit, std::nullopt);
        return;
      }
    }
    if (!commits.empty()) throw NotFound("none of these commits has a run");
    found = LoadNewestCommit(repository, branch);
  });
  return found;
}

RunSummary Store::AcceptRun(RunId id, const AcceptRequest& request) {
  RunSummary summary;
  database_->Write([&](Sql& sql) {
    SqlRepository repository(sql, LockProjectOfRun(sql, id), &reader_);
    const history::Judgement judgement = history::Judge(repository, id);
    const std::vector<history::Amount> amounts = history::AmountsShown(judgement, request.arena);
    if (amounts.empty())
      throw history::Conflict(history::WhyNotAcceptable(judgement, request.arena));
    history::Accept(repository, judgement.run, amounts, request.approval);
    summary = LoadSummary(repository, id);
  });
  return summary;
}

Commit Store::AcceptCommit(const std::string& project, const std::string& commit,
                           const Branch& branch, const AcceptRequest& request) {
  Commit found;
  database_->Write([&](Sql& sql) {
    SqlRepository repository(sql, LockProject(sql, RequireProject(sql, project).id), &reader_);
    const std::string id = RequireCommit(repository, commit);
    auto by_series = RunsAtCommit(repository, id, branch);
    if (request.series) {
      std::erase_if(by_series, [&](const auto& entry) { return entry.first != *request.series; });
      if (by_series.empty()) {
        throw NotFound("this commit has no run of the series " + Quote(*request.series));
      }
    }
    bool accepted = false;
    for (const auto& [name, runs] : by_series) {
      accepted |= history::AcceptEachOnce(repository, {runs.begin(), runs.end()}, request.arena,
                                          request.approval);
    }
    if (!accepted) {
      throw history::Conflict(
          request.series
              ? history::WhyNotAcceptable(by_series.begin()->second.front(), request.arena)
              : "this commit shows no such increase, and a failing plan cannot be accepted");
    }
    found = LoadCommit(repository, id, branch);
  });
  return found;
}

RunSummary Store::WithdrawAcceptances(RunId id, Timestamp time) {
  RunSummary summary;
  database_->Write([&](Sql& sql) {
    SqlRepository repository(sql, LockProjectOfRun(sql, id), &reader_);
    history::WithdrawAcceptances(repository, history::Judge(repository, id), time);
    summary = LoadSummary(repository, id);
  });
  return summary;
}

}  // namespace memreuse::store
