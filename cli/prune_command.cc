#include <fmt/core.h>

#include <iostream>
#include <memory>

#include "cli/database_option.h"
#include "server/api/reading.h"
#include "server/store/store.h"

namespace memreuse {
namespace {

constexpr std::uint64_t kMaxKeepDays = 1'000'000;

struct PruneArguments {
  std::string database = kDefaultDatabase;
  std::string project;
  std::uint64_t keep_days = 0;
  std::uint64_t keep_last = 0;
  bool dry_run = false;
};

store::Retention RetentionOf(const PruneArguments& typed) {
  if (typed.keep_days == 0 && typed.keep_last == 0) {
    throw InputError("", "say what to keep, with --keep-days, --keep-last or both, above 0");
  }
  store::Retention retention{.keep_last = typed.keep_last};
  if (!typed.project.empty()) retention.project = typed.project;
  if (typed.keep_days > 0) {
    const std::int64_t days = std::min(typed.keep_days, kMaxKeepDays);
    retention.before = history::Now() - days * history::kDay;
  }
  return retention;
}

void PruneDatabase(const PruneArguments& typed) {
  const store::Retention retention = RetentionOf(typed);
  store::Store store({.path = typed.database,
                      .create = false,
                      .lock_wait = std::chrono::seconds(30),
                      .reader = api::CurrentReader()});
  const std::vector<store::RunId> expired = store.ExpiredRuns(retention);
  if (typed.dry_run) {
    std::cout << fmt::format("Would remove {}.\n", FormatCount(expired.size(), "run"));
    return;
  }
  const std::uint64_t before = store.SizeOnDisk();
  store.Prune(expired);
  if (store::IsPostgresUrl(typed.database)) {
    std::cout << fmt::format("Removed {}. PostgreSQL reuses the space after its next vacuum.\n",
                             FormatCount(expired.size(), "run"));
    return;
  }
  std::cout << fmt::format("Removed {}. The database went from {} to {}.\n",
                           FormatCount(expired.size(), "run"), HumanSize(before),
                           HumanSize(store.SizeOnDisk()));
}

}  // namespace

Command PruneCommand() {
  const auto typed = std::make_shared<PruneArguments>();
  return {.name = "prune",
          .summary = "Remove old runs, sparing pinned baselines, and give the space back",
          .examples = {"memreuse prune --keep-days 180 --keep-last 20 --dry-run",
                       "memreuse prune --project vision --keep-last 1000"},
          .options = {DatabaseOption(typed->database),
                      {"--keep-days",
                       &typed->keep_days,
                       "N",
                       "Keep the runs of the last N days",
                       false,
                       {},
                       "MEMREUSE_KEEP_DAYS"},
                      {"--keep-last",
                       &typed->keep_last,
                       "N",
                       "Keep the newest N of each series and branch",
                       false,
                       {},
                       "MEMREUSE_KEEP_LAST"},
                      {"--project", &typed->project, "NAME", "Only this project"},
                      {"--dry-run", &typed->dry_run, "", "Count the runs, and remove nothing"}},
          .run = [typed] { return WithDatabase(typed->database, [&] { PruneDatabase(*typed); }); }};
}

}  // namespace memreuse
