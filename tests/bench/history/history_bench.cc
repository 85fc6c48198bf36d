// What history queries cost with 10,000 stored runs and with 1,000,000, both over 1,000 series and
// stored through the service's own operations. Usage: history_bench [RUNS]
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <future>
#include <random>

#include "server/store/store.h"
#include "tests/support/files.h"

namespace memreuse::store {
namespace {

constexpr int kSeries = 1000;
constexpr int kSmallCommits = 10;
constexpr int kAncestors = 8;
constexpr int kRounds = 7;
constexpr int kQueriesPerRound = 300;
constexpr int kWideQueriesPerRound = 5;  // For those that judge every series.

std::string CommitId(int commit) { return Hex(Sha256(std::to_string(commit))).substr(0, 40); }

// One project in which every series is planned at every commit. One plan in ten changes size, and
// one in fifty fails.
class Sample {
 public:
  explicit Sample(int commits) {
    while (commits_ < commits) AddCommit(/*changes=*/true);
  }

  Store& store() { return store_; }
  std::string AnySeries() { return fmt::format("model-{}", random_() % kSeries); }
  RunId AnyRun() { return 1 + random_() % (commits_ * kSeries); }
  std::string AnyCommit() { return CommitId(1 + static_cast<int>(random_() % (commits_ - 1))); }
  Timestamp AnyTime() { return (commits_ / 2 + random_() % (commits_ / 2)) * history::kDay; }

  void AddCommit(bool changes) {
    NewRun run{.project = "p",
               .branch = "main",
               .commit = CommitId(commits_),
               .time = commits_ * history::kDay};
    for (int back = 1; back <= std::min(kAncestors, commits_); ++back) {
      run.ancestors.push_back(CommitId(commits_ - back));
    }
    ++commits_;
    std::promise<void> stored;
    for (int series = 0; series < kSeries; ++series) {
      if (changes && random_() % 10 == 0) sizes_[series] += random_() % 2048 - 768;
      const bool passed = !changes || random_() % 50 != 0;
      const std::string file = fmt::format("{} {} {}", series, sizes_[series], passed);
      run.series = fmt::format("model-{}", series);
      run.result = {.input = Pack(file),
                    .report = Pack("report " + file),
                    .passed = passed,
                    .arenas = {{.id = "main", .size = sizes_[series]}}};
      store_.AddRun(run, [&stored, series](const AddedRun* added, const std::exception_ptr&) {
        if (added == nullptr) std::abort();
        if (series == kSeries - 1) stored.set_value();
      });
    }
    stored.get_future().wait();
  }

  std::uint64_t SettledSize() {
    store_.Prune({});
    return store_.SizeOnDisk();
  }

 private:
  ScratchFolder folder_;
  Store store_{{.path = folder_.Path("history.db")}};
  std::mt19937_64 random_{1};
  std::vector<Bytes> sizes_ = std::vector<Bytes>(kSeries, 1 << 20);
  int commits_ = 0;
};

double CpuMicroseconds() { return 1e6 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// The median of rounds that alternate between the two, so that both meet the same machine.
void Compare(std::string_view name, Sample& small, Sample& large, int calls, int per_call,
             const std::function<void(Sample&)>& query) {
  std::array<std::vector<double>, 2> times;
  for (int round = 0; round < 2 * kRounds; ++round) {
    const double start = CpuMicroseconds();
    for (int call = 0; call < calls; ++call) query(round % 2 == 0 ? small : large);
    times[round % 2].push_back((CpuMicroseconds() - start) / calls / per_call);
  }
  for (std::vector<double>& rounds : times) std::sort(rounds.begin(), rounds.end());
  fmt::print("{:<46}{:>10.0f}{:>10.0f}{:>8.2f}\n", name, times[0][kRounds / 2],
             times[1][kRounds / 2], times[1][kRounds / 2] / times[0][kRounds / 2]);
}

using Query = std::function<void(Sample&)>;

void CompareCommitsAndOverviews(Sample& small, Sample& large) {
  const auto query = [&](std::string_view name, int calls, const Query& ask) {
    Compare(name, small, large, calls, 1, ask);
  };
  query("any commit's 1,000 series, by its short id", kWideQueriesPerRound,
        [](Sample& in) { in.store().GetCommit("p", in.AnyCommit().substr(0, 7), std::nullopt); });
  query("the newest commit's 1,000 series", kWideQueriesPerRound,
        [](Sample& in) { in.store().GetNearestCommit("p", {}, std::nullopt); });
  query("50 regressions of any commit", kQueriesPerRound, [](Sample& in) {
    in.store().ListRegressions(
        {.history = {.project = "p", .commit = in.AnyCommit(), .limit = 50}});
  });
  query("the newest 100 open regressions", kQueriesPerRound, [](Sample& in) {
    in.store().ListRegressions({.history = {.project = "p"}, .state = RegressionState::kOpen});
  });
  query("10 runs, by the start of any commit's id", kQueriesPerRound, [](Sample& in) {
    in.store().ListRuns(
        {.history = {.project = "p", .limit = 10}, .search = in.AnyCommit().substr(0, 5)});
  });
  query("100 series by name", kWideQueriesPerRound,
        [](Sample& in) { in.store().ListSeries({.project = "p"}); });
  query("the 100 series in most trouble", kWideQueriesPerRound, [](Sample& in) {
    in.store().ListSeries(
        {.project = "p", .only_trouble = true, .order = history::SeriesOrder::kTrouble});
  });
  query("a series, by part of its name", kQueriesPerRound,
        [](Sample& in) { in.store().ListSeries({.project = "p", .search = "L-999"}); });
  query("the project's branches", kQueriesPerRound,
        [](Sample& in) { in.store().ListBranches({.project = "p"}); });
  query("the project's counts", kQueriesPerRound, [](Sample& in) { in.store().GetProject("p"); });
}

void Measure(int runs) {
  Sample small(kSmallCommits);
  Sample large(std::max(kSmallCommits, runs / kSeries));
  fmt::print("{} runs take {} bytes.\n", runs, large.SettledSize());
  fmt::print("{:<46}{:>10}{:>10}{:>8}\n",
             "CPU microseconds, at this many runs:", kSmallCommits * kSeries, runs, "ratio");
  const auto query = [&](std::string_view name, const Query& ask) {
    Compare(name, small, large, kQueriesPerRound, 1, ask);
  };
  query("100 runs of the project, from any time", [](Sample& in) {
    in.store().ListRuns({.history = {.project = "p", .until = in.AnyTime()}});
  });
  query("the newest 10 runs of any series", [](Sample& in) {
    in.store().ListRuns({.history = {.project = "p", .series = in.AnySeries(), .limit = 10}});
  });
  query("any run's baseline and comparison",
        [](Sample& in) { in.store().GetSummary(in.AnyRun()); });
  query("100 regressions of the project, from any time", [](Sample& in) {
    in.store().ListRegressions({.history = {.project = "p", .until = in.AnyTime()}});
  });
  query("the newest 50 breaks of the project", [](Sample& in) {
    in.store().ListRegressions(
        {.history = {.project = "p", .limit = 50}, .kind = history::RegressionKind::kBroke});
  });
  query("the newest regression of any series", [](Sample& in) {
    in.store().ListRegressions({.history = {.project = "p", .series = in.AnySeries(), .limit = 1}});
  });
  CompareCommitsAndOverviews(small, large);
  large.AddCommit(/*changes=*/false);
  const std::uint64_t before = large.SettledSize();
  Compare("storing a run, which chooses its baseline", small, large, 1, kSeries,
          [](Sample& in) { in.AddCommit(/*changes=*/false); });
  fmt::print("An unchanged plan adds {} bytes.\n",
             (large.SettledSize() - before) / (kRounds * kSeries));
}

}  // namespace
}  // namespace memreuse::store

int main(int argc, char** argv) {
  memreuse::store::Measure(argc > 1 ? std::stoi(argv[1]) : 1'000'000);
}
