// Reordering on generated graphs, held against an interpreter and against trying every order.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "checker/planners/planner.h"
#include "checker/planners/reorder/fewest_moves.h"
#include "checker/planners/reorder/least_peak.h"
#include "checker/planners/reorder/movable.h"
#include "checker/planners/reorder/verifier.h"
#include "checker/support/subsequence.h"
#include "tests/checker/planners/reorder/interpreter.h"
#include "tests/simulator/random_graph.h"

namespace memreuse::reorder {
namespace {

using simulator::Dice;

// MEMREUSE_PLANNER_ROUNDS multiplies the number of graphs, for a long run.
std::uint64_t Rounds(std::uint64_t count) {
  const char* rounds = std::getenv("MEMREUSE_PLANNER_ROUNDS");
  return count * (rounds != nullptr ? std::strtoull(rounds, nullptr, 10) : 1);
}

bool ComputeTheSame(const Document& a, const Document& b) {
  return Interpret(a.graph, 0) == Interpret(b.graph, 0) &&
         Interpret(a.graph, 1) == Interpret(b.graph, 1);
}

TaskOrder AnyOrder(const TaskGraph& graph, Dice& dice) {
  TaskOrder order;
  std::vector<bool> done(graph.tasks.size());
  while (order.size() < done.size()) {
    TaskOrder ready;
    for (TaskId id = 0; id < done.size(); ++id) {
      const auto is_done = [&](TaskId before) -> bool { return done[before]; };
      if (!done[id] && std::ranges::all_of(graph.tasks[id].predecessors, is_done))
        ready.push_back(id);
    }
    order.push_back(dice.Percent(50) ? ready.back() : dice.Pick(ready));
    done[order.back()] = true;
  }
  return order;
}

// Calls `visit(order)` for each in which every item comes after those of `needs(item)`.
void ForEveryOrder(std::size_t count, const std::function<TaskOrder(TaskId)>& needs,
                   const std::function<void(const TaskOrder&)>& visit, TaskOrder prefix = {}) {
  if (prefix.size() == count) return visit(prefix);
  const auto is_done = [&](TaskId id) { return std::ranges::count(prefix, id) > 0; };
  for (TaskId id = 0; id < count; ++id) {
    if (is_done(id) || !std::ranges::all_of(needs(id), is_done)) continue;
    prefix.push_back(id);
    ForEveryOrder(count, needs, visit, prefix);
    prefix.pop_back();
  }
}

// One stream, with views, refs, workspaces, permissions, random operators and perhaps two arenas.
Document SmallDataflow(Dice& dice, std::size_t kernel_count) {
  Document document;
  Graph& graph = document.graph;
  const auto add = [&](Tensor tensor) {
    tensor.id = fmt::format("t{}", graph.tensors.size());
    graph.tensors.push_back(std::move(tensor));
    return static_cast<TensorId>(graph.tensors.size() - 1);
  };
  const bool two_arenas = dice.Percent(25);
  if (two_arenas) document.plan.arenas.push_back({.id = "other"});
  std::vector<TensorId> values = {add({.size = 4, .kind = TensorKind::kState})};
  for (std::size_t i = 0; i < kernel_count; ++i) {
    Kernel kernel{.id = fmt::format("k{}", i), .op = dice.Percent(15) ? "random" : "add"};
    for (auto count = dice.Between(0, 2); count > 0; --count)
      kernel.inputs.push_back(dice.Pick(values));
    Tensor output{.size = 1 + dice.Below(9)};
    if (!kernel.inputs.empty() && dice.Percent(25)) {
      const Bytes base = graph.tensors[kernel.inputs[0]].size;
      output.size = 1 + dice.Below(base);
      output.alias = Alias{dice.Pick({AliasKind::kView, AliasKind::kRef}), kernel.inputs[0],
                           dice.Below(base - output.size + 1)};
    } else {
      if (!kernel.inputs.empty() && dice.Percent(25)) output.may_overwrite = {kernel.inputs[0]};
      if (two_arenas && dice.Percent(50)) output.arena = std::string("other");
    }
    values.push_back(add(std::move(output)));
    kernel.outputs = {values.back()};
    if (dice.Percent(20)) kernel.workspaces = {add({.size = 1 + dice.Below(9)})};
    if (dice.Percent(15)) graph.outputs.push_back(values.back());
    graph.kernels.push_back(std::move(kernel));
  }
  return document;
}

void ForEveryDataOrder(const Document& document,
                       const std::function<void(const Document&)>& visit) {
  const std::vector<Kernel>& kernels = document.graph.kernels;
  const auto producers = [&](TaskId id) {
    TaskOrder found;
    for (TaskId other = 0; other < id; ++other) {
      if (std::ranges::count(kernels[id].inputs, kernels[other].outputs[0]) > 0)
        found.push_back(other);
    }
    return found;
  };
  ForEveryOrder(kernels.size(), producers,
                [&](const TaskOrder& order) { visit(WithKernelOrder(document, order)); });
}

Bytes SumOver(const Report& report, Bytes ArenaReport::*figure) {
  Bytes sum = 0;
  for (const ArenaReport& arena : report.arenas) sum += arena.*figure;
  return sum;
}

TEST(ReorderProperty, EveryOrderThatTheSearchMayChooseComputesTheSame) {
  std::size_t changed = 0;
  for (std::uint64_t seed = 0; seed < Rounds(300); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Document document = seed % 3 == 0
                            ? SmallDataflow(dice, 12)
                            : simulator::RandomGraph(seed, {.min_kernels = 4, .declared = false});
    if (!document.graph.ordered_by.streams) continue;
    const MovableKernels movable(document);
    const Lowering lowering = Lower(Problem(document), document.plan, movable.restrictions());
    const TaskOrder order = AnyOrder(lowering.graph, dice);
    changed += std::ranges::is_sorted(order) ? 0 : 1;
    ASSERT_TRUE(ComputeTheSame(document, movable.InOrder(lowering.KernelsIn(order))));
  }
  EXPECT_GT(changed, Rounds(100));
}

TEST(ReorderProperty, TheVerifierRefusesEveryOrderThatComputesSomethingElse) {
  std::size_t refused = 0;
  for (std::uint64_t seed = 0; seed < Rounds(40); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Document document = SmallDataflow(dice, 5);
    const std::vector<bool> hidden = MovableKernels(document).restrictions().hidden;
    ForEveryDataOrder(document, [&](const Document& other) {
      if (Interpret(document.graph, 0) == Interpret(other.graph, 0)) return;
      ++refused;
      EXPECT_TRUE(FindChangeOfMeaning(document, other, hidden));
    });
  }
  EXPECT_GT(refused, Rounds(40));
}

TEST(ReorderProperty, PlansComputeTheSameAndAreNeverLarger) {
  for (std::uint64_t seed = 0; seed < Rounds(60); ++seed) {
    SCOPED_TRACE(seed);
    const Document document = simulator::RandomGraph(
        seed, {.min_kernels = 5, .streams = seed % 2 == 0, .declared = false});
    if (!document.graph.ordered_by.streams) continue;
    PlanOptions options{.time_limit_seconds = 0.001, .reproducible = true};
    const PlanResult listed = RunPlanner(DefaultPlanner(), document, options);
    options.reorder = true;
    const PlanResult result = RunPlanner(DefaultPlanner(), document, options);
    if (listed.status != PlanStatus::kPlanned) continue;
    ASSERT_EQ(result.status, PlanStatus::kPlanned);
    EXPECT_LE(SumOver(result.report, &ArenaReport::size),
              SumOver(listed.report, &ArenaReport::size));
    EXPECT_TRUE(ComputeTheSame(document, result.document.value_or(Document())));
  }
}

TEST(ReorderProperty, OptimalMeansThatNoOrderHasALowerBound) {
  std::size_t proven = 0;
  for (std::uint64_t seed = 0; seed < Rounds(40); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Document document = SmallDataflow(dice, 5);
    const PlanResult result =
        RunPlanner(DefaultPlanner(), document,
                   {.time_limit_seconds = 0.01, .reproducible = true, .reorder = true});
    if (!result.proven_optimal) continue;
    ++proven;
    ForEveryDataOrder(document, [&](const Document& other) {
      if (Interpret(document.graph, 0) != Interpret(other.graph, 0)) return;
      EXPECT_GE(SumOver(RunPlanner(*FindPlanner("bump"), other).report, &ArenaReport::lower_bound),
                SumOver(result.report, &ArenaReport::size));
    });
  }
  EXPECT_GT(proven, Rounds(20));
}

TEST(ReorderProperty, TheSearchFindsTheLeastPeakAndTheFewestMoves) {
  const auto moves = [](const TaskOrder& order) {
    return order.size() - LongestIncreasingSubsequence(order).size();
  };
  for (std::uint64_t seed = 0; seed < Rounds(60); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Document document = SmallDataflow(dice, 7);
    const TaskGraph graph =
        Lower(Problem(document), document.plan, MovableKernels(document).restrictions()).graph;
    search::WorkBudget budget;
    const LeastPeak least = FindLeastPeak(graph, Load::Unlimited(), budget);
    const TaskOrder tidy = WithFewestMoves(graph, least.order, budget);
    Load lowest = Load::Unlimited();
    std::size_t fewest = SIZE_MAX;
    ForEveryOrder(
        graph.tasks.size(), [&](TaskId id) { return graph.tasks[id].predecessors; },
        [&](const TaskOrder& order) {
          const Load peak = PeakOf(graph, order);
          for (const std::size_t arena : {0, 1})
            lowest[arena] = std::min(lowest[arena], peak[arena]);
          if (peak.Within(least.peak)) fewest = std::min(fewest, moves(order));
        });
    EXPECT_EQ(least.bound[0], lowest[0]);
    EXPECT_EQ(least.bound[1], lowest[1]);
    if (lowest[1] == 0) {
      EXPECT_EQ(least.peak[0], lowest[0]);
    }
    EXPECT_TRUE(PeakOf(graph, tidy).Within(least.peak));
    EXPECT_EQ(moves(tidy), fewest);
  }
}

}  // namespace
}  // namespace memreuse::reorder
