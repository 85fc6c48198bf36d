#include "checker/reports/diff/diff_report.h"
#include "checker/reports/diff/wording.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <sstream>

#include "tests/checker/diff/networks.h"

namespace memreuse::diff {
namespace {

using Lines = std::vector<std::string>;

PlanDiff Between(const Document& before, const Document& after, const CheckOptions& options = {}) {
  return DiffPlans(CheckedPlan(before, options), CheckedPlan(after, options));
}

// "added t.3 +64", for each cause that is the graph's.
Lines GraphCauses(const PlanDiff& diff, std::size_t arena = 0) {
  Lines lines;
  for (const Cause& cause : diff.arenas.at(arena).causes) {
    if (cause.change == Change::kMoved) continue;
    lines.push_back(std::string(diff::ChangeName(cause.change)) + " " + cause.tensor().id +
                    (cause.peak_delta_bytes < 0 ? " " : " +") +
                    std::to_string(cause.peak_delta_bytes));
  }
  return lines;
}

// Added, removed and reordered kernels; added, removed, resized and otherwise-lived tensors.
using Tally = std::array<std::uint64_t, 7>;
Tally TallyOf(const PlanDiff& d) {
  return {d.kernels.added_count,
          d.kernels.removed_count,
          d.kernels.reordered_count,
          d.tensors.added,
          d.tensors.removed,
          d.tensors.resized,
          d.tensors.longer_lived + d.tensors.shorter_lived};
}

const std::vector<Layer> kPlainLayers = {{"conv", 128}, {"relu", 128}, {"pool", 32}, {"dense", 16}};

TEST(Diff, OfOnePlanIsOneLine) {
  const PlanDiff diff = Between(Network(kPlainLayers), Network(kPlainLayers));
  EXPECT_TRUE(diff.Unchanged());
  std::ostringstream out;
  WriteDiffText(diff, {}, out);
  EXPECT_EQ(out.str(), "The graph and the plan are unchanged.\n");
}

TEST(Diff, NewNamesAreNoChange) {
  Document renamed = Network(ResidualBlocks(4));
  for (Tensor& tensor : renamed.graph.tensors) tensor.id += "0";
  for (Kernel& kernel : renamed.graph.kernels) kernel.id = "v2/" + kernel.id;
  const PlanDiff diff = Between(Network(ResidualBlocks(4)), renamed);
  EXPECT_TRUE(diff.Unchanged());
  EXPECT_EQ(diff.kernels.renamed_count, 12U);
  EXPECT_EQ(diff.tensors.renamed, 13U);
}

TEST(Diff, SplitsGrowthIntoTheGraphsNeedAndThePlannersWaste) {
  std::vector<Layer> layers = kPlainLayers;
  layers[1].size += 100;
  layers[3].size += 7;
  const PlanDiff diff = Between(Network(kPlainLayers), Network(layers));
  EXPECT_TRUE(diff.graph_changed && diff.plan_changed);
  EXPECT_EQ(diff.arenas[0].delta_bytes, 107);
  EXPECT_EQ(diff.arenas[0].lower_bound_delta_bytes, 100);
  EXPECT_EQ(diff.arenas[0].waste_delta_bytes(), 7);
  EXPECT_EQ(GraphCauses(diff), (Lines{"resized t.1 +100", "resized t.3 +0"}));

  std::ostringstream out;
  WriteDiffText(diff, {}, out);
  EXPECT_EQ(out.str(), R"(The graph and the plan both changed.
Tensors: 2 resized, 2 moved.

Arena "main": 304 to 411 bytes, +107 bytes (+35.2%)
            +100  needed by the graph (lower bound 256 to 356)
              +7  wasted by the planner
     at the peak  change         tensor
            +100  resized        "t.1" (relu): 128 to 228 bytes
               0  resized        "t.3" (dense): 16 to 23 bytes
               0  moved          "t.2" (pool): 32 bytes, offset 256 to 356, past the arena's old size
)");
}

TEST(Diff, BlamesThePlannerAloneForAWorsePlan) {
  Document worse = Network(kPlainLayers);
  worse.plan.placements->at(1).offset = 1000;
  const PlanDiff diff = Between(Network(kPlainLayers), worse);
  EXPECT_TRUE(diff.plan_changed && !diff.graph_changed);
  EXPECT_EQ(diff.arenas[0].lower_bound_delta_bytes, 0);
  ASSERT_EQ(diff.arenas[0].causes.size(), 1U);
  EXPECT_EQ(diff.arenas[0].causes[0].change, Change::kMoved);
  EXPECT_EQ(diff.arenas[0].causes[0].tensor().id, "t.1");
}

TEST(Diff, TellsTheGraphsChangesFromThePlans) {
  struct Case {
    const char* what;
    bool of_graph;
    std::function<void(Document&)> change;
  };
  const std::vector<Case> cases = {
      {"last size", true, [](Document& d) { d.graph.tensors[4].size = 99; }},
      {"stream", true, [](Document& d) { d.graph.kernels[2].stream = 1; }},
      {"operator", true, [](Document& d) { d.graph.kernels[1].op = "gelu"; }},
      {"permission", true, [](Document& d) { d.graph.tensors[2].may_overwrite = {1}; }},
      {"output", true, [](Document& d) { d.graph.outputs.push_back(1); }},
      {"graph sync", true,
       [](Document& d) {
         d.graph.syncs.push_back({0, 2});
       }},
      {"plan sync", false,
       [](Document& d) {
         d.plan.syncs.push_back({0, 2});
       }},
      {"arena size", false, [](Document& d) { d.plan.arenas[0].size = 4096; }},
      {"capacity", false, [](Document& d) { d.plan.arenas[0].capacity = 4096; }},
      {"reservation", false, [](Document& d) { d.plan.placements->at(0).size = 130; }}};
  for (const Case& test : cases) {
    Document changed = Network(kPlainLayers);
    test.change(changed);
    const PlanDiff diff = Between(Network(kPlainLayers), changed);
    EXPECT_EQ(diff.graph_changed, test.of_graph) << test.what;
    EXPECT_EQ(diff.plan_changed, !test.of_graph) << test.what;
  }
}

TEST(Diff, ANewReaderMakesATensorLongerLived) {
  const std::vector<Layer> before = {{"a", 100}, {"b", 10}, {"c", 200}, {"d", 200}};
  std::vector<Layer> after = before;
  after[3].skip = 2;
  const PlanDiff diff = Between(Network(before), Network(after));
  EXPECT_EQ(GraphCauses(diff), Lines{"longer-lived t.0 +100"});
  EXPECT_EQ(diff.arenas[0].causes[0].tensor().last_kernel, "d.3");
  EXPECT_EQ(GraphCauses(Between(Network(after), Network(before))), Lines{"shorter-lived t.0 -100"});
}

TEST(Diff, RemovingADowncastMakesItsInputLongerLived) {
  const PlanDiff diff =
      Between(Network({{"a", 100}, {"cast", 25}, {"b", 400}}), Network({{"a", 100}, {"b", 400}}));
  EXPECT_EQ(GraphCauses(diff), (Lines{"removed t.1 -25", "longer-lived t.0 +100"}));
}

TEST(Diff, SeesAReorderedSchedule) {
  Document before = Network({{"a", 100}, {"b", 10}, {"c", 100}, {"d", 10, 1}});
  before.graph.kernels[2].inputs = {0};
  Document after = before;
  std::swap(after.graph.kernels[1], after.graph.kernels[2]);
  const PlanDiff diff = Between(before, after);
  EXPECT_TRUE(diff.graph_changed);
  EXPECT_EQ(diff.kernels.reordered_count, 1U);
  EXPECT_EQ(diff.arenas[0].lower_bound_delta_bytes, 90);
  EXPECT_EQ(diff.arenas[0].causes.at(0).change, Change::kLongerLived);
  EXPECT_EQ(diff.arenas[0].causes[0].peak_delta_bytes, 100);
}

TEST(Diff, OneInsertedLayerIsOneInsertedLayerAnywhere) {
  const std::vector<Layer> before = ResidualBlocks(6);
  for (std::size_t place = 0; place <= before.size(); place += 3) {
    std::vector<Layer> after = before;
    after.insert(after.begin() + place, {"norm", 64});
    const PlanDiff diff = Between(Network(before), Network(after));
    EXPECT_EQ(TallyOf(diff), (Tally{1, 0, 0, 1, 0, 0, 0})) << place;
    EXPECT_EQ(diff.kernels.added.at(0).id, "norm." + std::to_string(place));
    EXPECT_EQ(TallyOf(Between(Network(after), Network(before))), (Tally{0, 1, 0, 0, 1, 0, 0}));
  }
}

TEST(Diff, StableScopesSayWhichOfIdenticalLayersIsNew) {
  const auto scoped = [](const Lines& scopes) {
    std::vector<Layer> layers;
    for (const std::string& scope : scopes) layers.push_back({.op = "Conv2D", .scope = scope});
    return Network(layers);
  };
  const PlanDiff diff = Between(scoped({"a/", "b/", "c/"}), scoped({"a/", "new/", "b/", "c/"}));
  EXPECT_EQ(TallyOf(diff), (Tally{1, 0, 0, 1, 0, 0, 0}));
  EXPECT_EQ(diff.kernels.added.at(0).id, "new/Conv2D.1");
}

TEST(Diff, ALargerBatchResizesAllAndAnInsertionStillShows) {
  std::vector<Layer> after = ResidualBlocks(5);
  after.insert(after.begin() + 6, {"norm", 64});
  for (Layer& layer : after) layer.size *= 3;
  EXPECT_EQ(TallyOf(Between(Network(ResidualBlocks(5)), Network(after))),
            (Tally{1, 0, 0, 1, 0, 15, 0}));
}

TEST(Diff, FindsNoMoreEditsThanWereMade) {
  std::mt19937 random(3);
  const Lines ops = {"fusion", "fusion", "dot"};
  for (int round = 0; round < 150; ++round) {
    std::vector<Layer> before(30);
    for (Layer& layer : before) layer = {ops[random() % 3], Bytes{64} << random() % 2};
    std::vector<Layer> after = before;
    const std::size_t inserted = random() % 4;
    const std::size_t resized = random() % 3;
    for (std::size_t i = 0; i < resized; ++i) after[i * 15 + random() % 15].size = 1000 + i;
    for (std::size_t i = 0; i < inserted; ++i) {
      after.insert(after.begin() + random() % after.size(), {ops[random() % 3], 2000 + i});
    }
    const PlanDiff diff = Between(Network(before), Network(after));
    EXPECT_EQ(diff.kernels.added_count, inserted) << "round " << round;
    EXPECT_EQ(diff.kernels.removed_count, 0U) << "round " << round;
    EXPECT_LE(diff.tensors.resized, resized) << "round " << round;
  }
}

// A forward pass over `depth` identical layers, then a backward pass that reads each activation.
Document TrainingStep(std::size_t depth) {
  std::vector<Layer> layers(depth, {"fusion", 64});
  layers.push_back({"loss", 4});
  for (std::size_t i = 0; i < depth; ++i) layers.push_back({"fusion", 64, 2 * i + 1});
  return Network(layers);
}

TEST(Diff, TheForwardAndBackwardPassesAgreeOnTheNewLayer) {
  const PlanDiff diff = Between(TrainingStep(8), TrainingStep(9));
  EXPECT_EQ(TallyOf(diff), (Tally{2, 0, 0, 2, 0, 0, 0})) << DiffJson(diff);
}

// The same network as a lifetime table would give it, with rows numbered from 0.
Document BareLifetimes(const std::vector<Layer>& layers) {
  const Document network = Network(layers);
  Document document;
  for (Step i = 0; i < std::ssize(layers); ++i) {
    document.graph.tensors.push_back({.id = std::to_string(i),
                                      .size = layers[i].size,
                                      .live = std::vector{StepRange{i, i + 1}}});
    for (const TensorId input : network.graph.kernels[i].inputs) {
      if (input > 0) document.graph.tensors[input - 1].live->front().end = i + 1;
    }
  }
  PlaceEndToEnd(document);
  return document;
}

TEST(Diff, MatchesBareLifetimesWhoseRowsAndStepsShifted) {
  const std::vector<Layer> before = {{"", 10}, {"", 20}, {"", 30}, {"", 20}, {"", 10, 3}};
  std::vector<Layer> after = before;
  after.insert(after.begin() + 2, {"", 500});
  after.back().skip = 4;
  EXPECT_EQ(GraphCauses(Between(BareLifetimes(before), BareLifetimes(after))),
            Lines{"added 2 +500"});

  Document longer = BareLifetimes(before);
  longer.graph.tensors[1].live->front().end += 1;
  EXPECT_EQ(GraphCauses(Between(BareLifetimes(before), longer)), Lines{"longer-lived 1 +20"});
}

TEST(Diff, FollowsATensorIntoAnotherArena) {
  Document after = Network(kPlainLayers);
  after.plan.arenas.insert(after.plan.arenas.begin(), {.id = "dram"});
  for (Placement& placement : *after.plan.placements) placement.arena = 1;
  after.plan.placements->back() = {.tensor = 4, .arena = 0, .offset = 0};
  const PlanDiff diff = Between(Network(kPlainLayers), after);
  EXPECT_EQ(diff.tensors.moved, 1U);
  EXPECT_FALSE(diff.arenas.at(0).old_arena);
  EXPECT_EQ(diff.arenas[0].delta_bytes, 16);
  EXPECT_EQ(GraphCauses(diff, 0), Lines{"entered-arena t.3 +16"});
  EXPECT_EQ(GraphCauses(diff, 1), Lines{"left-arena t.3 +0"});
  EXPECT_FALSE(Between(after, Network(kPlainLayers)).arenas.at(1).new_arena);
}

// Puts each of these layers' outputs on its own input.
Document Clashing(const std::vector<Layer>& layers, const std::vector<std::size_t>& clashes) {
  Document document = Network(layers);
  std::vector<Placement>& placements = *document.plan.placements;
  for (const std::size_t layer : clashes) placements[layer].offset = placements[layer - 1].offset;
  return document;
}

TEST(Diff, KnowsAFindingUnderItsNewNumbers) {
  const std::vector<Layer> before = {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}, {"f"}, {"g"}};
  std::vector<Layer> after = before;
  after.insert(after.begin(), Layer{"first"});
  const PlanDiff diff = Between(Clashing(before, {1, 3}), Clashing(after, {2, 7}));
  ASSERT_EQ(diff.new_findings.size(), 1U);
  EXPECT_EQ(diff.new_findings[0].tensors, (Lines{"t.7", "t.6"}));
  ASSERT_EQ(diff.fixed_findings.size(), 1U);
  EXPECT_EQ(diff.fixed_findings[0].tensors, (Lines{"t.3", "t.2"}));
  EXPECT_TRUE(diff.findings_complete);
}

TEST(Diff, DoesNotCallAnUnlistedFindingFixed) {
  const std::vector<Layer> layers(7, {"a"});
  const PlanDiff diff =
      Between(Clashing(layers, {3}), Clashing(layers, {1, 3, 5}), {.max_findings = 1});
  EXPECT_TRUE(diff.fixed_findings.empty());
  EXPECT_FALSE(diff.findings_complete);
}

TEST(Diff, DoesNotCallAWarningFixedThatAFailingPlanOnlyOmits) {
  const auto with_unused_tensor = [](Document document) {
    const auto stale = static_cast<TensorId>(document.graph.tensors.size());
    document.graph.tensors.push_back({.id = "stale", .size = 64});
    document.plan.placements->push_back({.tensor = stale, .offset = 4096});
    return document;
  };
  const Document warned = with_unused_tensor(Network(kPlainLayers));
  const Document failing = with_unused_tensor(Clashing(kPlainLayers, {1}));
  EXPECT_TRUE(Between(warned, failing).fixed_findings.empty());
  EXPECT_TRUE(Between(failing, warned).new_findings.empty());
  const PlanDiff mended = Between(warned, Network(kPlainLayers));
  ASSERT_EQ(mended.fixed_findings.size(), 1U);
  EXPECT_EQ(mended.fixed_findings[0].rule, Rule::kUnusedTensor);
}

TEST(Diff, CountsPastTheEndOfItsLists) {
  const PlanDiff diff = Between(Network({}), Network(ResidualBlocks(100)));
  EXPECT_EQ(diff.kernels.added_count, 300U);
  EXPECT_EQ(diff.kernels.added.size(), kMaxDiffEntries);
  EXPECT_EQ(diff.arenas[0].cause_count, 300U);
  EXPECT_EQ(diff.arenas[0].causes.size(), kMaxDiffEntries);
}

TEST(Diff, WritesJsonAndMarkdown) {
  const PlanDiff diff = Between(Network({{"a", 8}}), Network({{"a", 8}, {"b", 4}}));
  EXPECT_EQ(
      DiffJson(diff),
      R"({"version":1,"changed":"graph","old_verdict":"pass","new_verdict":"pass","arenas":[{"id":"main",)"
      R"("sentence":"main grew by 4 B: t.1 added","old":{"id":"main","size":8,"lower_bound":8,"peak_live":8},)"
      R"("new":{"id":"main","size":12,"lower_bound":12,"peak_live":12},)"
      R"("delta_bytes":4,"lower_bound_delta_bytes":4,"waste_delta_bytes":0,"cause_count":1,"causes":[)"
      R"({"change":"added","tensor":"t.1","op":"b","peak_delta_bytes":4,"detail":"4 bytes","old":null,)"
      R"("new":{"id":"t.1","size":4,"arena":"main","offset":8,"live":[1,3],"last_kernel":null}}]}],)"
      R"("kernels":{"added_count":1,"removed_count":0,"reordered_count":0,"renamed_count":0,)"
      R"("added":[{"id":"b.1","op":"b","step":1}],"removed":[]},"tensors":{"added":1,"removed":0,)"
      R"("resized":0,"longer_lived":0,"shorter_lived":0,"moved":0,"renamed":0},)"
      R"("findings":{"new":[],"fixed":[],"complete":true}})");
  std::ostringstream out;
  WriteDiffMarkdown(diff, out);
  EXPECT_EQ(out.str(), R"(The graph changed; the plan kept its addresses.

| Arena | Before | After | Change | Graph needs | Planner wastes |
|---|--:|--:|--:|--:|--:|
| `main` | 8 | 12 | **+4 bytes (+50.0%)** | +4 | 0 |

Why `main` changed:

- `t.1` added: 4 bytes; +4 at the peak

Kernels: 1 added (`b.1`).
Tensors: 1 added.
)");
}

}  // namespace
}  // namespace memreuse::diff
