// The planners on graphs with the keys for what kernels really do. The simulator is the judge.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <tuple>

#include "checker/formats/document_writer.h"
#include "checker/planners/fix/fix.h"
#include "checker/support/input_error.h"
#include "tests/checker/planners/search/instances.h"
#include "tests/checker/planners/sketch.h"
#include "tests/simulator/places.h"
#include "tests/simulator/random_graph.h"
#include "tests/simulator/random_keys.h"
#include "tests/simulator/random_plan.h"

namespace memreuse::planned_keys_test {

using search::Seeds;
using simulator::Simulate;

std::string TextOf(const Document& document) {
  std::ostringstream out;
  WriteDocument(document, out);
  return out.str();
}

PlanResult RunBriefly(const Planner& planner, const Document& document, double seconds = 0.002,
                      std::vector<Budget> capacities = {}) {
  return RunPlanner(
      planner, document,
      {.time_limit_seconds = seconds, .capacities = std::move(capacities), .reproducible = true});
}

bool NamesAKeyOf(const std::string& refusal, const Document& document) {
  return std::ranges::any_of(simulator::kKernelKeys, [&](const simulator::Key& key) {
    Document copy = document;
    return key.remove(copy) && refusal.find(key.name) != std::string::npos;
  });
}

void ExpectSafeOrRefused(const Planner& planner, const Document& document) {
  try {
    const PlanResult result = RunBriefly(planner, document);
    ASSERT_EQ(result.status, PlanStatus::kPlanned) << result.reason;
    ASSERT_EQ(simulator::Names(Simulate(*result.document).broken), "") << TextOf(*result.document);
    ASSERT_EQ(result.document->plan.fused, document.plan.fused);
    for (const ArenaReport& arena : result.report.arenas) ASSERT_LE(arena.lower_bound, arena.size);
  } catch (const InputError& error) {
    ASSERT_FALSE(planner.searches) << error.what();
    ASSERT_TRUE(NamesAKeyOf(error.what(), document)) << error.what();
  } catch (const std::logic_error& error) {
    FAIL() << error.what();
  }
}

void ExpectEveryPlannerSafeOrRefusing(int seeds, const simulator::Features& features) {
  for (int seed = 0; seed < seeds; ++seed) {
    const Document document = simulator::RandomGraph(seed, features);
    for (const Planner& planner : Planners()) {
      ASSERT_NO_FATAL_FAILURE(ExpectSafeOrRefused(planner, document))
          << planner.name << ", seed " << seed << '\n'
          << TextOf(document);
    }
  }
}

TEST(KernelKeys, EveryPlannerIsSafeOrRefusesByName) {
  ExpectEveryPlannerSafeOrRefusing(Seeds(80), simulator::kGraphsWithKeys);
}

TEST(KernelKeys, EveryPlannerIsSafeOrRefusesByNameOnLargeGraphs) {
  ExpectEveryPlannerSafeOrRefusing(Seeds(2), simulator::kLargeGraphsWithKeys);
}

// With a plan that shares no bytes, and whose syncs let one kernel run at a time.
Document InSequence(Document document) {
  document = simulator::WithoutReuse(std::move(document));
  const Graph& graph = document.graph;
  for (KernelId to = 1; to < graph.kernels.size(); ++to) {
    for (KernelId from = 0; from < to; ++from) {
      if (!simulator::InDifferentArms(graph, from, to)) document.plan.syncs.push_back({from, to});
    }
  }
  for (const Region& loop : graph.regions) {
    if (loop.barrier) continue;
    document.plan.syncs.push_back({.from = loop.end() - 1, .to = loop.first(), .next_trip = true});
  }
  return document;
}

TEST(KernelKeys, PlannersAndFixMendWhatSyncsCan) {
  for (int seed = 0; seed < Seeds(60); ++seed) {
    simulator::Dice dice(seed);
    Document document = simulator::DraftGraph(dice, simulator::kGraphsWithKeys, false);
    std::erase_if(document.graph.syncs, [&](const Sync&) { return dice.Percent(70); });
    if (!Simulate(InSequence(document)).safe()) continue;
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, TextOf(document)));
    for (const Planner& planner : Planners())
      ASSERT_NO_FATAL_FAILURE(ExpectSafeOrRefused(planner, document)) << planner.name;
    const FixResult fixed = Fix(simulator::WithoutReuse(document), {.time_limit_seconds = 0.01});
    ASSERT_TRUE(fixed.document) << fixed.reason;
    ASSERT_TRUE(Simulate(*fixed.document).safe()) << TextOf(*fixed.document);
  }
}

// The most order that syncs could give.
Document InOneQueue(Document document) {
  for (Kernel& kernel : document.graph.kernels) kernel.stream = 0;
  document.graph.ordered_by = {};
  document.graph.syncs.clear();
  document.plan.syncs.clear();
  return document;
}

// Tries every offset of every storage that a plan of one arena places.
class EveryPlan {
 public:
  explicit EveryPlan(Document planned) : document_(std::move(planned)) {
    document_.plan.arenas = Plan().arenas;
    std::erase_if(*document_.plan.placements, [&](const Placement& placement) {
      return !simulator::Places(document_).IsFree(placement.tensor);
    });
    std::ranges::stable_sort(*document_.plan.placements, std::greater<>(), [&](const auto& entry) {
      return document_.graph.tensors[entry.tensor].size;
    });
    for (Placement& placement : *document_.plan.placements) {
      placement = {.tensor = placement.tensor};
      Document alone = document_;
      alone.plan.placements = {placement};
      alone.plan.fused.clear();
      reaches_.push_back(simulator::Places(alone).HighestEnd(0));
    }
  }

  bool HasOneWithin(Bytes capacity) {
    const std::size_t next = offsets_.size();
    if (next == reaches_.size()) return IsSafe(offsets_);
    for (Bytes offset = 0; offset + reaches_[next] <= capacity; ++offset) {
      bool safe = true;
      for (std::size_t other = 0; other < next && safe; ++other)
        safe = GoTogether(next, other, offset - offsets_[other]);
      offsets_.push_back(offset);
      const bool found = safe && HasOneWithin(capacity);
      offsets_.pop_back();
      if (found) return true;
    }
    return false;
  }

 private:
  bool IsSafe(const std::vector<Bytes>& offsets) {
    for (std::size_t i = 0; i < offsets.size(); ++i)
      (*document_.plan.placements)[i].offset = offsets[i];
    return Simulate(document_).safe();
  }

  // With all others far away. A negative distance wraps round.
  bool GoTogether(std::size_t a, std::size_t b, Bytes distance) {
    const auto [known, fresh] = pairs_.try_emplace({a, b, distance});
    if (!fresh) return known->second;
    std::vector<Bytes> offsets(reaches_.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = 1000 * (i + 1);
    offsets[a] = offsets[b] + distance;
    return known->second = IsSafe(offsets);
  }

  Document document_;
  std::vector<Bytes> reaches_;  // By placement: its size, with any over-read.
  std::vector<Bytes> offsets_;
  std::map<std::tuple<std::size_t, std::size_t, Bytes>, bool> pairs_;
};

TEST(KernelKeys, TightsClaimsAndTheLowerBoundHoldAgainstEveryPlan) {
  int optimal = 0;
  int cannot_fit = 0;
  for (int seed = 0; seed < Seeds(60); ++seed) {
    const Document document = simulator::RandomGraph(
        seed, {.max_kernels = 4, .constraints = false, .imported = false, .kernel_keys = true});
    const PlanResult result = RunBriefly(DefaultPlanner(), document, 0.05);
    ASSERT_EQ(result.status, PlanStatus::kPlanned) << result.reason << TextOf(document);
    const ArenaReport& arena = result.report.arenas.at(0);
    if (result.document->plan.placements->size() > 4 || arena.size == 0) continue;
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, TextOf(*result.document)));
    EveryPlan plans(InOneQueue(*result.document));
    ASSERT_TRUE(plans.HasOneWithin(arena.size));
    Bytes least = arena.size;
    while (least > 0 && plans.HasOneWithin(least - 1)) --least;
    ASSERT_LE(arena.lower_bound, least);
    if (result.proven_optimal) {
      ++optimal;
      ASSERT_EQ(arena.size, least);
    }
    const auto status_within = [&](Bytes capacity) {
      return RunBriefly(DefaultPlanner(), document, 0.05, {{.size = capacity}}).status;
    };
    ASSERT_NE(status_within(least), PlanStatus::kCannotFit);
    if (status_within(least - 1) == PlanStatus::kCannotFit) ++cannot_fit;
  }
  EXPECT_GT(optimal, 10);
  EXPECT_GT(cannot_fit, 10);
}

// Each layer's output may trail its input by 16 of their 1,024 bytes.
Document ChainOfLayers(int layers) {
  Sketch sketch;
  sketch.AddTensor("t0", 1024);
  sketch.AddKernel("k0", {}, {"t0"});
  for (int layer = 1; layer <= layers; ++layer) {
    const std::string input = fmt::format("t{}", layer - 1);
    const std::string output = fmt::format("t{}", layer);
    sketch.AddTensor(output, 1024).shifted_overwrite =
        std::vector<ShiftedOverwrite>{{.of = sketch.TensorNamed(input), .lead = 16}};
    sketch.AddKernel(fmt::format("k{}", layer), {input}, {output});
  }
  return sketch.document;
}

// A tensor lies at least 16 bytes below its input, or wholly above it. So the chain either slides
// down all the way, or needs room for two tensors side by side.
TEST(KernelKeys, TightSlidesAChainOfLayersDownTheArena) {
  for (const int layers : {1, 2, 5, 20, 50, 63, 64, 300}) {
    const PlanResult result = RunBriefly(DefaultPlanner(), ChainOfLayers(layers), 0.05);
    EXPECT_EQ(SizeOf(*result.document), std::min(1024 + 16 * layers, 2048)) << layers;
    EXPECT_TRUE(Simulate(*result.document).safe()) << layers;
  }
}

}  // namespace memreuse::planned_keys_test
