// The cost of a difference, beside that of checking one of its two plans.
#include <benchmark/benchmark.h>

#include <ctime>

#include "checker/diff/diff.h"
#include "tests/checker/diff/networks.h"

namespace memreuse::diff {
namespace {

// Identical blocks, renumbered from the first insertion on, so that names mislead. With a hundred
// insertions no first guess is the best, and every way of matching is tried.
void DiffAfterInsertions(benchmark::State& state) {
  const std::vector<Layer> before = ResidualBlocks(state.range(0) / 3);
  const std::size_t stride = before.size() / 3 / (state.range(1) + 1) * 3;
  std::vector<Layer> after;
  std::int64_t inserted = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (i > 0 && i % stride == 0 && inserted < state.range(1)) {
      after.push_back({"dot", 64});
      ++inserted;
    }
    after.push_back(before[i]);
  }
  const CheckedPlan old_plan(Network(before));
  Document document = Network(after);
  const std::clock_t start = std::clock();
  const CheckedPlan new_plan(std::move(document));
  const std::clock_t checked = std::clock();
  for ([[maybe_unused]] auto round : state) {
    const PlanDiff diff = DiffPlans(old_plan, new_plan);
    state.counters["added"] = static_cast<double>(diff.kernels.added_count);
    state.counters["removed"] = static_cast<double>(diff.kernels.removed_count);
  }
  state.counters["times_check"] =
      static_cast<double>(std::clock() - checked) / static_cast<double>(checked - start);
}
BENCHMARK(DiffAfterInsertions)
    ->ArgsProduct({{10'000, 100'000, 1'000'000}, {1, 100}})
    ->ArgNames({"kernels", "insertions"})
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace memreuse::diff
