#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "checker/formats/document_writer.h"
#include "tests/checker/planners/sketch.h"
#include "tests/simulator/random_graph.h"
#include "tests/simulator/random_plan.h"
#include "tests/simulator/simulator.h"

namespace memreuse {
namespace {

using simulator::Dice;

// MEMREUSE_PLANNER_ROUNDS multiplies the number of graphs, for a long run.
std::uint64_t Seeds(std::uint64_t count) {
  const char* rounds = std::getenv("MEMREUSE_PLANNER_ROUNDS");
  return count * (rounds != nullptr ? std::strtoull(rounds, nullptr, 10) : 1);
}

std::string TextOf(const Document& document) {
  std::ostringstream out;
  WriteDocument(document, out);
  return out.str();
}

void ScatterHints(Dice& dice, Graph& graph) {
  for (Kernel& kernel : graph.kernels) {
    if (!dice.Percent(30)) continue;
    kernel.attrs =
        std::string(dice.Pick({R"({"communication":true})", R"({"no_reuse":true})",
                               R"({"hold":true})", R"({"atomic":true})", R"({"atomic_clean":true})",
                               R"({"packed_inputs":true})", R"({"thread_scope":1})"}));
  }
  for (Tensor& tensor : graph.tensors) {
    if (!dice.Percent(20)) continue;
    tensor.attrs =
        std::string(dice.Pick({R"({"summary":true})", R"({"no_reuse":true})", R"({"pinned":true})",
                               R"({"atomic":true})", R"({"raw_size":1})"}));
  }
  graph.attrs =
      std::string(dice.Pick({R"({"stream_groups":[[0],[1]]})", R"({"stream_groups":[[2,1,0]]})"}));
}

// Whether it found a kernel that can be one.
bool MakeFills(Dice& dice, Graph& graph) {
  if (std::ranges::any_of(graph.tensors, [](const Tensor& t) { return static_cast<bool>(t.live); }))
    return false;
  bool any = false;
  // The pool must hold all the inputs of one kernel, each a 512-byte grain between two guards.
  Bytes size = dice.Pick({4096, 6144, 16384});
  for (const Kernel& kernel : graph.kernels) size = std::max(size, kernel.inputs.size() * 3 * 512);
  for (Kernel& kernel : graph.kernels) {
    if (kernel.inputs.size() != 1 || kernel.outputs.size() != 1) continue;
    const Tensor& output = graph.tensors[kernel.outputs.front()];
    if (!output.IsStorage() || output.size == 0 || output.arena || !dice.Percent(80)) continue;
    kernel.attrs = fmt::format(R"({{"buffer_pool":{{"id":0,"size":{}}}}})", size);
    any = true;
  }
  return any;
}

Document WithoutCapacities(Document document) {
  for (Arena& arena : document.plan.arenas) arena.capacity.reset();
  return document;
}

// The simulator sees the plan first, so that it judges even one that the checker would turn down.
void ExpectSafeForBothJudges(const Planner& planner, const Document& input) {
  const PlanResult unchecked = planner.plan(input, {});
  ASSERT_EQ(unchecked.status, PlanStatus::kPlanned) << unchecked.reason << '\n' << TextOf(input);
  const Document planned = unchecked.document.value_or(Document());
  ASSERT_EQ(simulator::Names(simulator::Simulate(planned).broken), "") << TextOf(planned);
  const PlanResult checked = RunPlanner(planner, input);
  ASSERT_EQ(checked.status, PlanStatus::kPlanned) << checked.reason << '\n' << TextOf(planned);
}

void ExpectEveryReferencePlannerSafe(std::uint64_t seeds, const simulator::Features& features) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Document document = WithoutCapacities(simulator::RandomGraph(seed, features));
    Dice dice(seed);
    if (dice.Percent(40)) ScatterHints(dice, document.graph);
    for (const Planner& planner : Planners()) {
      if (planner.searches) continue;
      SCOPED_TRACE(fmt::format("{}, seed {}", planner.name, seed));
      ASSERT_NO_FATAL_FAILURE(ExpectSafeForBothJudges(planner, document));
    }
  }
}

TEST(EveryReferencePlanner, IsSafeOnRandomGraphsInTheSimulator) {
  ExpectEveryReferencePlannerSafe(Seeds(150), {});
}

TEST(EveryReferencePlanner, IsSafeOnLargeRandomGraphsInTheSimulator) {
  ExpectEveryReferencePlannerSafe(Seeds(4), simulator::kLargeGraphs);
}

TEST(BufferPool, IsSafeOnRandomGraphsWithFills) {
  std::uint64_t graphs = 0;
  for (std::uint64_t seed = 0; graphs < Seeds(100); ++seed) {
    SCOPED_TRACE(seed);
    Document document = WithoutCapacities(simulator::RandomGraph(seed, {.declared = false}));
    Dice dice(seed);
    if (!MakeFills(dice, document.graph)) continue;
    ++graphs;
    ASSERT_NO_FATAL_FAILURE(ExpectSafeForBothJudges(*FindPlanner("buffer-pool"), document));
  }
}

// Whether the simulator passes a plan that shares no bytes and runs one kernel at a time.
bool IsSafeInSequence(Document document) {
  document = simulator::WithoutReuse(std::move(document));
  const Graph& graph = document.graph;
  for (KernelId to = 1; to < graph.kernels.size(); ++to) {
    if (simulator::InDifferentArms(graph, to - 1, to)) continue;
    document.plan.syncs.push_back({.from = to - 1, .to = to});
  }
  return simulator::Simulate(document).safe();
}

TEST(EveryReferencePlanner, MendsWhatSyncsCanAndBlamesTheGraphForTheRest) {
  for (std::uint64_t seed = 0; seed < Seeds(100); ++seed) {
    Dice dice(seed);
    const Document document = WithoutCapacities(simulator::DraftGraph(dice, {}, true));
    // That plan ignores the alignment and arena that an alias asks for, so bump may do better.
    const bool has_safe_plan =
        IsSafeInSequence(document) || RunNamed("bump", document).status == PlanStatus::kPlanned;
    for (const Planner& planner : Planners()) {
      if (planner.searches) continue;
      SCOPED_TRACE(fmt::format("{}, seed {}", planner.name, seed));
      if (has_safe_plan) {
        ASSERT_NO_FATAL_FAILURE(ExpectSafeForBothJudges(planner, document));
      } else {
        EXPECT_EQ(RunPlanner(planner, document).status, PlanStatus::kGraphFault)
            << TextOf(document);
      }
    }
  }
}

// Large enough for size classes, nesting, rings and buckets of time.
Document LongStreamedGraph(Dice& dice) {
  Sketch sketch;
  sketch.AddTensor("w", 64, TensorKind::kConstant);
  const std::uint64_t streams = dice.Pick({1, 2, 4});
  Ids made = {"w"};
  for (int i = 0; i < 120; ++i) {
    const std::string id = fmt::format("t{}", i);
    const bool fill = dice.Percent(25);
    sketch.AddTensor(id, 1 + dice.Below(fill ? 1000 : dice.Pick({300, 3000, 30000}))).alignment =
        dice.Pick({1, 1, 16});
    Ids inputs = {"w"};
    for (std::uint64_t n = fill ? 0 : dice.Below(3); n > 0; --n) {
      inputs.push_back(made[made.size() - 1 -
                            dice.Below(std::min<std::size_t>(made.size(), dice.Pick({2, 2, 20})))]);
    }
    Kernel& kernel = sketch.AddKernel("k" + id, inputs, {id}, dice.Below(streams));
    if (fill)
      kernel.attrs = fmt::format(R"({{"buffer_pool":{{"id":{},"size":7000}}}})", dice.Below(2));
    made.push_back(id);
  }
  sketch.document.graph.ordered_by =
      dice.Pick<OrderedBy>({{true, true}, {true, false}, {false, true}});
  return sketch.document;
}

TEST(EveryReferencePlanner, PassesTheCheckOnLongGraphsAndOnItsOwnPlans) {
  for (std::uint64_t seed = 0; seed < Seeds(6); ++seed) {
    Dice dice(seed);
    const Document document = LongStreamedGraph(dice);
    for (const Planner& planner : Planners()) {
      if (planner.searches) continue;
      SCOPED_TRACE(fmt::format("{}, seed {}", planner.name, seed));
      const Document planned = PlanNamed(planner.name, document);
      EXPECT_TRUE(Check(planned).passed);
      EXPECT_EQ(PlanNamed(planner.name, planned).graph.kernels.size(),
                planned.graph.kernels.size());
    }
  }
}

// Each tensor, in this order, at the lowest offset that those before it leave open.
Offsets PlacePlainly(const std::vector<Tensor>& tensors) {
  Offsets offsets;
  std::multimap<Bytes, const Tensor*> placed;
  for (const Tensor& tensor : tensors) {
    const StepRange life = tensor.live->front();
    Bytes offset = 0;
    for (const auto& [begin, other] : placed) {
      if (other->live->front().end <= life.first || life.end <= other->live->front().first)
        continue;
      if (offset + tensor.size <= begin) break;
      offset = std::max(offset, begin + other->size);
    }
    placed.emplace(offset, &tensor);
    offsets[tensor.id] = offset;
  }
  return offsets;
}

TEST(FirstFitAndWic, AgreeWithTheQuadraticMethod) {
  for (std::uint64_t seed = 0; seed < Seeds(4); ++seed) {
    Dice dice(seed);
    Sketch sketch;
    for (int i = 0; i < 400; ++i) {
      const Step first = dice.Between(-50, 200);
      sketch.AddTensor(fmt::format("t{}", i), 1 + dice.Below(40)).live =
          std::vector<StepRange>{{first, first + dice.Between(1, dice.Pick({3, 30, 200}))}};
    }
    std::vector<Tensor> tensors = sketch.document.graph.tensors;
    std::ranges::stable_sort(tensors, {}, [](const Tensor& t) { return t.live->front().first; });
    EXPECT_EQ(OffsetsOf(PlanNamed("first-fit", sketch.document)), PlacePlainly(tensors));
    std::ranges::stable_sort(tensors, std::greater<>(), &Tensor::size);
    EXPECT_EQ(OffsetsOf(PlanNamed("wic", sketch.document)), PlacePlainly(tensors));
  }
}

}  // namespace
}  // namespace memreuse
