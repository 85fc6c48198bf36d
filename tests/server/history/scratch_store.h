// A real store on a scratch database, fed with runs that are only a size and a verdict.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <future>

#include "server/store/store.h"
#include "tests/support/database.h"

namespace memreuse::store {

using testing::ElementsAre;
using testing::IsEmpty;

struct Upload {
  std::string commit;
  std::vector<std::string> ancestors;
  Bytes size = 100;
  bool passed = true;
  std::string branch = "main";
  std::optional<Timestamp> time;
  std::string base;
  std::string series = "net";
  std::vector<history::ArenaSize> arenas;  // In place of one arena "main" of `size`.
  std::string spelling;                    // It makes another file of the same plan.
  std::optional<std::string> default_branch;
  int reader = 0;
};

class ScratchStore : public testing::Test {
 protected:
  explicit ScratchStore(Reader reader = {})
      : store_({.path = NewTestDatabase(folder_), .reader = std::move(reader)}) {}

  std::future<RunId> AddLater(const Upload& upload) {
    std::string bytes =
        fmt::format("{} {} {}", upload.size, upload.passed ? "safe" : "unsafe", upload.spelling);
    for (const history::ArenaSize& arena : upload.arenas) bytes += fmt::format(" {}", arena.size);
    NewRun run{.project = project_,
               .series = upload.series,
               .branch = upload.branch,
               .commit = upload.commit,
               .base = upload.base,
               .ancestors = upload.ancestors,
               .time = upload.time,
               .default_branch = upload.default_branch,
               .result = {.input = Pack(bytes),
                          .report = Pack("report of " + bytes),
                          .passed = upload.passed,
                          .plan_hash = upload.size,
                          .arenas = {{.id = "main", .size = upload.size}},
                          .reader = upload.reader}};
    if (!upload.arenas.empty()) run.result.arenas = upload.arenas;
    const auto id = std::make_shared<std::promise<RunId>>();
    store_.AddRun(std::move(run), [id](const AddedRun* added, const std::exception_ptr& error) {
      error ? id->set_exception(error) : id->set_value(added->detail.summary.run.id);
    });
    return id->get_future();
  }

  RunId Add(const Upload& upload) { return AddLater(upload).get(); }

  void Set(const history::Limits& limits) {
    store_.UpdateSettings(project_, [&](history::Settings& settings) { settings.limits = limits; });
  }

  // Newest first.
  std::vector<RegressionEntry> Regressions() {
    return store_.ListRegressions({.history = {.project = project_, .limit = 1000}}).items;
  }

  // "STATUS COMMIT REASON COMMITS_BACK".
  std::string Compared(RunId id) {
    const RunSummary summary = store_.GetSummary(id);
    std::string text(StatusName(summary.comparison.status));
    if (!summary.references.baseline) return text;
    const history::Links& links = summary.run.links;
    text += fmt::format(" {} {}", summary.references.baseline->commit, ReasonName(links.reason));
    return links.commits_back ? fmt::format("{} {}", text, *links.commits_back) : text;
  }

  // Each as "COMMIT KIND from COMMIT [mended by COMMIT]", newest first.
  std::vector<std::string> Blamed() {
    std::vector<std::string> lines;
    for (const RegressionEntry& entry : Regressions()) {
      lines.push_back(fmt::format("{} {} from {}{}", entry.commit,
                                  RegressionKindName(entry.regression.kind), entry.against_commit,
                                  entry.resolved_by ? " mended by " + entry.resolving_commit : ""));
    }
    return lines;
  }

  bool PassesGate(RunId id) { return store_.GetSummary(id).PassesGate(); }

  std::string project_ = "p";
  ScratchFolder folder_;
  Store store_;
};

}  // namespace memreuse::store
