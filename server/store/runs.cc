// Reading and removing runs.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "server/history/update.h"
#include "server/store/database.h"
#include "server/store/sql_repository.h"
#include "server/store/store.h"

namespace memreuse::store {

std::vector<RunSummary> LoadSummaries(SqlRepository& repository, std::span<const RunId> ids,
                                      std::span<const RunId> baselines) {
  constexpr std::size_t kBatch = 1024;
  std::vector<RunSummary> summaries;
  summaries.reserve(ids.size());
  for (std::size_t first = 0; first < ids.size(); first += kBatch) {
    const std::span<const RunId> batch = ids.subspan(first, std::min(kBatch, ids.size() - first));
    repository.sql().Prefetch("facts_of_runs", Ids{batch});
    repository.ExpectJudging(batch, std::exchange(baselines, {}));
    std::unordered_map<RunId, RunSummary*> by_id;
    for (const RunId id : batch) {
      by_id[id] = &summaries.emplace_back(RunSummary{history::Judge(repository, id)});
    }
    Rows rows = repository.sql().Query("facts_of_runs", Ids{batch});
    std::string rules;
    for (RunId id = 0; rows.Next(id);) {
      RunSummary& summary = *by_id.at(id);
      rows.ReadAll(summary.series, summary.source, summary.signature, summary.uploaded,
                   summary.result, summary.errors, summary.warnings, rules,
                   summary.nondeterministic);
      summary.project = repository.project_name();
      summary.rules = SplitRules(rules);
    }
  }
  return summaries;
}

RunSummary LoadSummary(SqlRepository& repository, RunId id) {
  return std::move(LoadSummaries(repository, {&id, 1}).front());
}

RunDetail LoadDetail(SqlRepository& repository, RunId id, const Blob* report) {
  Sql& sql = repository.sql();
  sql.Prefetch("files_of_run", id);
  sql.Prefetch("jobs_of_run", id);
  RunDetail detail{.summary = LoadSummary(repository, id), .jobs = LoadJobs(sql, id)};
  InputFacts& input = detail.input;
  BlobId stored_report = 0;
  sql.Query("files_of_run", id)
      .Next(input.sha256, input.size, input.unwrapped_size, input.format, input.options,
            stored_report);
  detail.report = report != nullptr ? *report : LoadBlob(sql, stored_report);
  return detail;
}

void RemoveRuns(SqlRepository& repository, const std::set<RunId>& ids) {
  std::set<ResultId> results;
  history::EraseAndUpdate(repository, ids, [&] {
    for (const RunId id : ids) results.insert(repository.EraseRun(id));
  });
  // Last, since it holds up the uploads of all projects.
  for (const ResultId result : results) {
    DropResultIfUnused(repository.sql(), repository.project(), result);
  }
}

void Store::DeleteRun(RunId id) {
  database_->Write([&](Sql& sql) {
    SqlRepository repository(sql, LockProjectOfRun(sql, id), &reader_);
    RemoveRuns(repository, {id});
  });
}

RunSummary Store::GetSummary(RunId id) {
  RunSummary summary;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, ProjectOfRun(sql, id));
    summary = LoadSummary(repository, id);
  });
  return summary;
}

RunDetail Store::GetRun(RunId id) {
  RunDetail detail;
  database_->Read([&](Sql& sql) {
    SqlRepository repository(sql, ProjectOfRun(sql, id));
    detail = LoadDetail(repository, id);
  });
  return detail;
}

}  // namespace memreuse::store
