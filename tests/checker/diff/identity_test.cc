// What stays the same from build to build: arenas under their names, and graphs under any names.
#include <gtest/gtest.h>

#include <random>

#include "checker/diff/diff.h"
#include "checker/reports/diff/wording.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::identity_test {
namespace {

// One input in an arena of its own for each name, numbered by position.
Document Parameters(const std::vector<std::pair<std::string, Bytes>>& parameters) {
  Document document;
  document.plan.arenas.clear();
  document.plan.placements.emplace();
  Kernel& kernel = document.graph.kernels.emplace_back(Kernel{.id = "f"});
  for (const auto& [name, size] : parameters) {
    const auto id = static_cast<TensorId>(kernel.inputs.size());
    document.graph.tensors.push_back({.id = name, .size = size, .kind = TensorKind::kInput});
    document.plan.arenas.push_back({.id = "parameter/" + std::to_string(id), .name = name});
    document.plan.placements->push_back({.tensor = id, .arena = id});
    kernel.inputs.push_back(id);
  }
  return document;
}

std::vector<std::string> Sentences(const Document& before, const Document& after) {
  const PlanDiff diff = DiffPlans(CheckedPlan(before), CheckedPlan(after));
  std::vector<std::string> sentences;
  for (const ArenaDiff* arena : diff::ChangedArenas(diff))
    sentences.push_back(diff::ArenaSentence(*arena, Printable));
  return sentences;
}

TEST(ArenaIdentity, ANewParameterIsTheOnlyChange) {
  const Document two = Parameters({{"w", 16384}, {"x", 64}});
  const Document three = Parameters({{"b", 16}, {"w", 16384}, {"x", 64}});
  EXPECT_EQ(Sentences(two, three), std::vector<std::string>{"b is new, with 16 B: b added"});
  EXPECT_EQ(Sentences(three, two), std::vector<std::string>{"b is gone, with 16 B: b removed"});
}

TEST(ArenaIdentity, IdsPairWhatNamesDoNot) {
  const Document named = Parameters({{"w", 16384}, {"x", 64}});
  Document unnamed = named;
  for (Arena& arena : unnamed.plan.arenas) arena.name.clear();
  EXPECT_TRUE(DiffPlans(CheckedPlan(unnamed), CheckedPlan(named)).Unchanged());
  EXPECT_TRUE(DiffPlans(CheckedPlan(named), CheckedPlan(Parameters({{"weight", 16384}, {"x", 64}})))
                  .Unchanged());
}

TEST(ArenaIdentity, ABudgetFollowsTheName) {
  const CheckOptions options = {.budgets = {ParseBudget("w=16383")}};
  const CheckedPlan before(Parameters({{"w", 16384}}), options);
  const CheckedPlan after(Parameters({{"b", 16}, {"w", 16384}}), options);
  ASSERT_EQ(after.report().findings.size(), 1U);
  EXPECT_EQ(after.report().findings[0].arena, "parameter/1");
  EXPECT_TRUE(DiffPlans(before, after).new_findings.empty());
  EXPECT_TRUE(Check(after.document(), {.budgets = {ParseBudget("w=16384")}}).passed);
  EXPECT_THROW(Check(after.document(), {.budgets = {ParseBudget("v=1")}}), InputError);
}

TEST(ArenaIdentity, TwoArenasMayNotShareAName) {
  Document document = Parameters({{"w", 16}, {"x", 16}});
  document.plan.arenas[1].name = "w";
  EXPECT_THROW(Check(document), InputError);
}

TEST(TotalBudget, BoundsTheSumOfTheArenas) {
  const Document document = Parameters({{"w", 100}, {"x", 28}});
  EXPECT_TRUE(Check(document, {.total_budget = 128}).passed);
  const Report report = Check(document, {.total_budget = 127});
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_FALSE(report.passed);
  EXPECT_EQ(report.findings[0].rule, Rule::kOverBudget);
  EXPECT_EQ(report.findings[0].message.text(),
            "the arenas take 128 bytes together, which is 1 more than the total budget of 127");
}

// Few operators and sizes, so that many tensors look alike. Some are unread, some are views, and
// each has bytes of its own.
Document Lookalikes(std::mt19937& random) {
  Document document;
  Graph& graph = document.graph;
  document.plan.placements.emplace();
  const auto any = [&] { return static_cast<TensorId>(random() % graph.tensors.size()); };
  for (TensorId id = 0; id < 14; ++id) {
    Tensor tensor = {.id = "t" + std::to_string(id), .size = 64};
    if (id < 4) {
      tensor.kind = TensorKind::kInput;
    } else if (random() % 5 == 0) {
      tensor.alias = Alias{.of = any()};
    } else {
      graph.kernels.push_back(
          {.id = "k" + std::to_string(id), .op = "add", .inputs = {any(), any()}, .outputs = {id}});
    }
    if (!tensor.alias)
      document.plan.placements->push_back({.tensor = id, .offset = Bytes{64} * id});
    if (random() % 4 == 0) graph.outputs.push_back(id);
    graph.tensors.push_back(tensor);
  }
  return document;
}

TEST(Renaming, IsNoChangeEvenWhereNamesAreSwapped) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Document before = Lookalikes(random);
    Document after = before;
    const auto shuffle_names = [&](auto& items) {
      for (std::size_t i = 1; i < items.size(); ++i) items[i].id.swap(items[random() % (i + 1)].id);
    };
    shuffle_names(after.graph.tensors);
    if (seed % 2 == 0) shuffle_names(after.graph.kernels);
    EXPECT_TRUE(DiffPlans(CheckedPlan(before), CheckedPlan(after)).Unchanged()) << seed;

    after.graph.kernels.back().op = "multiply";
    EXPECT_TRUE(DiffPlans(CheckedPlan(before), CheckedPlan(after)).graph_changed) << seed;
  }
}

}  // namespace
}  // namespace memreuse::identity_test
