// What each planner does on graphs small enough to work out by hand.
#include <gtest/gtest.h>

#include <algorithm>

#include "checker/formats/input.h"
#include "checker/support/input_error.h"
#include "tests/checker/planners/sketch.h"
#include "tests/support/files.h"

namespace memreuse {
namespace {

// Each kernel reads what the one before it wrote.
Sketch ChainOf(const std::vector<Bytes>& sizes) {
  Sketch sketch;
  Ids previous;
  for (const Bytes size : sizes) {
    const std::string id(1, static_cast<char>('a' + sketch.document.graph.tensors.size()));
    sketch.AddTensor(id, size);
    sketch.AddKernel("k" + id, previous, {id});
    previous = {id};
  }
  return sketch;
}

bool Mentions(const std::vector<std::string>& notes, std::string_view text) {
  return std::ranges::any_of(
      notes, [&](const std::string& n) { return n.find(text) != std::string::npos; });
}

TEST(Onert, EachPlannerHasItsOwnOrder) {
  const Document chain = ChainOf({10, 20, 30, 5}).document;
  EXPECT_EQ(OffsetsOf(PlanNamed("bump", chain)),
            (Offsets{{"a", 0}, {"b", 10}, {"c", 30}, {"d", 60}}));
  EXPECT_EQ(OffsetsOf(PlanNamed("first-fit", chain)),
            (Offsets{{"a", 0}, {"b", 10}, {"c", 30}, {"d", 0}}));
  EXPECT_EQ(OffsetsOf(PlanNamed("wic", chain)),
            (Offsets{{"a", 0}, {"b", 30}, {"c", 0}, {"d", 30}}));
}

TEST(Onert, AnUnreadOutputLivesToTheEnd) {
  Sketch sketch;
  sketch.AddTensor("unread", 8);
  sketch.AddTensor("later", 8);
  sketch.AddKernel("first", {}, {"unread"});
  sketch.AddKernel("second", {}, {"later"});
  EXPECT_EQ(SizeOf(PlanNamed("wic", sketch.document)), 16U);
}

TEST(Onert, SaysWhenUpstreamsOffsetsWouldWrap) {
  EXPECT_TRUE(Mentions(RunNamed("bump", ChainOf({Bytes{1} << 32}).document).notes, "32-bit"));
  EXPECT_TRUE(RunNamed("bump", ChainOf({(Bytes{1} << 32) - 1}).document).notes.empty());
}

TEST(BestFit, PadsAndDoesNotExtendAFreeTail) {
  const Document planned = PlanNamed("best-fit", ChainOf({1024, 1024, 32, 2048}).document);
  EXPECT_EQ(OffsetsOf(planned), (Offsets{{"a", 0}, {"b", 1536}, {"c", 0}, {"d", 512}}));
  EXPECT_EQ(SizeOf(planned), 3072U);
  EXPECT_EQ(SizeOf(PlanNamed("best-fit", ChainOf({100, 100, 100, 1000}).document)), 2560U);
}

TEST(BestFit, GuardsWhatACommunicationKernelTouches) {
  Document document = ChainOf({1000, 1000, 100}).document;
  document.graph.kernels[1].op = "AllReduce";
  EXPECT_EQ(OffsetsOf(PlanNamed("best-fit", document)),
            (Offsets{{"a", 512}, {"b", 3072}, {"c", 0}}));
}

TEST(BestFit, UsesTheRestOfAMergedBlockWhoseStartWouldRace) {
  const Document planned = PlanNamed("best-fit", ParseGraph(R"(
    "tensors": [{"id": "theirs", "size": 400}, {"id": "ours", "size": 400}, {"id": "next", "size": 400}],
    "kernels": [{"id": "k0", "outputs": ["theirs"]}, {"id": "k1", "stream": 1, "outputs": ["ours"]},
                {"id": "k2", "inputs": ["theirs"]}, {"id": "k3", "stream": 1, "outputs": ["next"]}])"));
  EXPECT_EQ(OffsetsOf(planned), (Offsets{{"theirs", 0}, {"ours", 512}, {"next", 512}}));
}

TEST(BestFit, PinsSummaries) {
  Document document = ChainOf({400, 400, 400}).document;
  EXPECT_EQ(OffsetsOf(PlanNamed("best-fit", document)).at("c"), 0U);
  document.graph.tensors[0].attrs = std::string(R"({"summary": true})");
  EXPECT_EQ(OffsetsOf(PlanNamed("best-fit", document)).at("c"), 1024U);
}

TEST(EveryPlanner, KeepsApartWhatStreamsLeaveUnorderedAndSharesOnceASyncOrdersIt) {
  Sketch sketch = ChainOf({512, 512});
  sketch.AddTensor("other", 512);
  sketch.AddKernel("side", {}, {"other"}, 1);
  Document synced = sketch.document;
  synced.graph.syncs.push_back({1, 2});
  for (const std::string_view planner : {"first-fit", "wic", "best-fit"}) {
    EXPECT_NE(OffsetsOf(PlanNamed(planner, sketch.document)).at("other"), 0U) << planner;
    EXPECT_EQ(OffsetsOf(PlanNamed(planner, synced)).at("other"), 0U) << planner;
  }
}

TEST(Hybrid, ReportsBothTotalsAndItsChoice) {
  Sketch sketch = ChainOf({512, 8192, 8192, 512, 512});
  sketch.document.graph.outputs = {sketch.TensorNamed("e")};
  const Bytes binary = SizeOf(PlanNamed("binary-block", sketch.document));
  EXPECT_EQ(SizeOf(PlanNamed("max-block", sketch.document)), 16896U);
  EXPECT_EQ(binary, 17408U);
  EXPECT_EQ(RunNamed("hybrid", sketch.document).notes,
            Ids{"The blocks take 17,408 bytes with binary-block and 16,896 with max-block; chose "
                "max-block."});
}

TEST(Hybrid, LaysAKernelsContiguousInputsBetweenGuards) {
  const Document planned = PlanNamed("hybrid", ParseGraph(R"(
    "tensors": [{"id": "a", "size": 100}, {"id": "b", "size": 600}],
    "kernels": [{"id": "kb", "outputs": ["b"]}, {"id": "ka", "outputs": ["a"]},
                {"id": "sum", "op": "AllReduce", "inputs": ["a", "b"]}],
    "contiguous": [["a", "b"]])"));
  EXPECT_EQ(OffsetsOf(planned), (Offsets{{"a", 512}, {"b", 1024}}));
  EXPECT_EQ(SizeOf(planned), 2560U);
}

TEST(Hybrid, GivesAtomicTensorsBytesOfTheirOwn) {
  const Document planned = PlanNamed("hybrid", ParseGraph(R"(
    "tensors": [{"id": "sum", "size": 100, "attrs": {"atomic": true}},
                {"id": "scratch", "size": 100, "attrs": {"atomic": true}}, {"id": "later", "size": 100}],
    "kernels": [{"id": "clean", "attrs": {"atomic_clean": true}},
                {"id": "add", "outputs": ["sum"], "workspaces": ["scratch"], "attrs": {"atomic": true}},
                {"id": "next", "inputs": ["sum"], "outputs": ["later"]}, {"id": "use", "inputs": ["later"]}])"));
  EXPECT_EQ(OffsetsOf(planned), (Offsets{{"later", 0}, {"sum", 512}, {"scratch", 1024}}));
  EXPECT_EQ(SizeOf(planned), 1536U);
}

TEST(MaxBlock, LaysTheArmsOfABranchOverEachOther) {
  const Document planned = PlanNamed("max-block", ParseGraph(R"(
    "tensors": [{"id": "a", "size": 2048}, {"id": "b", "size": 1024}, {"id": "result", "size": 512}],
    "kernels": [{"id": "a1", "outputs": ["a"]}, {"id": "a2", "inputs": ["a"], "outputs": ["result"]},
                {"id": "b1", "outputs": ["b"]}, {"id": "b2", "inputs": ["b"], "outputs": ["result"]},
                {"id": "use", "inputs": ["result"]}],
    "regions": [{"branch": [{"first": "a1", "last": "a2"}, {"first": "b1", "last": "b2"}]}])"));
  EXPECT_EQ(OffsetsOf(planned), (Offsets{{"result", 0}, {"a", 512}, {"b", 512}}));
}

Document PrefetchExample() { return ReadInput(Slurp(SourcePath("examples/prefetch.json"))); }

Ids KernelIds(const Document& document) {
  Ids ids;
  for (const Kernel& kernel : document.graph.kernels) ids.push_back(kernel.id);
  return ids;
}

TEST(BufferPool, RunsTheExampleThroughARingOfTwoSlots) {
  const Document planned = PlanNamed("buffer-pool", PrefetchExample());
  EXPECT_EQ(KernelIds(planned), (Ids{"fetch1", "fetch2", "dense1", "fetch3", "dense2", "fetch4",
                                     "dense3", "fetch5", "dense4", "dense5"}));
  const Offsets offsets = OffsetsOf(planned);
  const Bytes base = 3072 + 512;  // Three blocks for the activations, and a guard.
  EXPECT_EQ(offsets.at("w1_near"), base);
  EXPECT_EQ(offsets.at("w2_near"), base + 5120);
  EXPECT_EQ(offsets.at("w3_near"), base);
  EXPECT_EQ(SizeOf(planned), base + 10240 + 512);
  const auto has_event = [](const Sync& sync) { return sync.event.has_value(); };
  EXPECT_EQ(std::ranges::count_if(planned.plan.syncs, has_event), 8);
  for (const Sync& sync : planned.plan.syncs) EXPECT_LT(sync.event.value_or(0), 4U);
}

TEST(BufferPool, CopiesWhatHasSeveralReaders) {
  Document document = PrefetchExample();
  document.graph.kernels.back().inputs.push_back(document.graph.kernels.front().outputs.front());
  const PlanResult result = RunNamed("buffer-pool", document);
  EXPECT_TRUE(Mentions(result.notes, "added 1 copy kernel"));
  const Document planned = result.document.value_or(Document());
  EXPECT_EQ(KernelIds(planned).at(1), "fetch1_memcpy_async");
  EXPECT_LT(OffsetsOf(planned).at("w1_near"), OffsetsOf(planned).at("w1_near_pooled"));
}

TEST(BufferPool, LeavesAnotherArmItsInPlacePermission) {
  const Document document = ParseGraph(R"(
    "tensors": [{"id": "h", "size": 8, "kind": "input"}, {"id": "next", "size": 8, "may_overwrite": ["h"]}],
    "kernels": [{"id": "fill", "inputs": ["h"], "outputs": ["next"], "attrs": {"buffer_pool": {"id": 0, "size": 2048}}},
                {"id": "step", "inputs": ["h"], "outputs": ["next"]}],
    "regions": [{"loop": {"first": "fill", "last": "step"}, "carries": [{"from": "next", "to": "h"}]},
                {"branch": [{"first": "fill", "last": "fill"}, {"first": "step", "last": "step"}]}])",
                                       R"("placements": [{"tensor": "h", "offset": 0}])");
  EXPECT_EQ(KernelIds(PlanNamed("buffer-pool", document)),
            (Ids{"fill", "fill_memcpy_async", "step"}));
}

TEST(BufferPool, NamesTheSizeThatASmallPoolNeeds) {
  Document document = PrefetchExample();
  const auto resize = [&](const std::string& size) {
    for (Kernel& kernel : document.graph.kernels) {
      if (kernel.attrs) kernel.attrs = R"({"buffer_pool": {"id": 0, "size": )" + size + "}}";
    }
    return RunNamed("buffer-pool", document);
  };
  EXPECT_EQ(resize("5120").status, PlanStatus::kPlanned);
  const PlanResult result = resize("5119");
  EXPECT_EQ(result.status, PlanStatus::kTooLarge);
  EXPECT_TRUE(Mentions({result.reason}, "has 5,119 bytes, but needs 5,120"));
  EXPECT_THROW(resize("-1"), InputError);
}

TEST(Problem, PlacesWhatMustBeAndKeepsTheSubmittedArenas) {
  const Document planned = PlanNamed("wic", ParseGraph(R"(
    "tensors": [{"id": "outside", "size": 8, "kind": "input"}, {"id": "placed", "size": 8, "kind": "input"},
                {"id": "tied", "size": 8, "kind": "constant"}, {"id": "out", "size": 8},
                {"id": "theirs", "size": 8, "external": true}, {"id": "empty", "size": 0},
                {"id": "unused", "size": 8, "arena": "new"}, {"id": "all", "size": 500, "container": true}],
    "kernels": [{"id": "k", "inputs": ["outside", "placed", "tied"], "outputs": ["out", "theirs", "empty"]}],
    "contiguous": [["tied", "out"]])",
                                                       R"(
    "arenas": [{"id": "fast", "capacity": 999, "alignment": 16}, {"id": "slow"}],
    "placements": [{"tensor": "placed", "arena": "slow", "offset": 64}, {"tensor": "all", "offset": 32}])"));
  EXPECT_EQ(OffsetsOf(planned),
            (Offsets{{"placed", 0}, {"tied", 0}, {"out", 16}, {"unused", 0}, {"all", 32}}));
  ASSERT_EQ(planned.plan.arenas.size(), 3U);
  EXPECT_EQ(planned.plan.arenas[0].capacity, 999U);
  EXPECT_EQ(SizeOf(planned, 0), 532U);
  EXPECT_EQ(SizeOf(planned, 1), 8U);
  EXPECT_EQ(planned.plan.arenas[2].id, "new");
}

TEST(Problem, AlignsViewsAndTheMembersOfAList) {
  const Document planned = PlanNamed("bump", ParseGraph(R"(
    "tensors": [{"id": "base", "size": 16, "alignment": 3},
                {"id": "view", "size": 4, "alignment": 8, "view": {"of": "base", "offset": 4}},
                {"id": "a", "size": 4, "alignment": 64}, {"id": "b", "size": 4, "alignment": 64}],
    "kernels": [{"id": "k", "outputs": ["base", "a", "b"]}], "contiguous": [["a", "b"]])"));
  EXPECT_EQ(OffsetsOf(planned), (Offsets{{"base", 12}, {"a", 64}, {"b", 128}}));
}

TEST(Problem, AddsOnlyTheSyncsThatAreMissing) {
  const Document planned = PlanNamed("wic", ParseGraph(R"(
    "ordered_by": ["streams"],
    "tensors": [{"id": "a", "size": 8}, {"id": "b", "size": 8}, {"id": "r", "size": 8, "ref": {"of": "a"}}],
    "kernels": [{"id": "ka", "outputs": ["a"]}, {"id": "kb", "outputs": ["b"]},
                {"id": "read", "stream": 1, "inputs": ["a", "b"]}, {"id": "update", "outputs": ["r"]}])"));
  std::vector<std::pair<KernelId, KernelId>> syncs;
  for (const Sync& sync : planned.plan.syncs) syncs.emplace_back(sync.from, sync.to);
  EXPECT_EQ(syncs, (std::vector<std::pair<KernelId, KernelId>>{{1, 2}, {2, 3}}));
}

TEST(RunPlanner, ExplainsFaultsOfTheGraphAsSuch) {
  const std::map<std::string, std::string> faults = {
      {"undefined-read",
       R"("tensors": [{"id": "a", "size": 8}], "kernels": [{"id": "k", "inputs": ["a"]}])"},
      {"addresses are tied",
       R"("tensors": [{"id": "a", "size": 8, "arena": "x"}, {"id": "b", "size": 8, "arena": "y"}],
          "kernels": [{"id": "k", "outputs": ["a", "b"]}], "contiguous": [["a", "b"]])"},
      {"other ties", R"("tensors": [{"id": "a", "size": 8}, {"id": "b", "size": 8}],
          "kernels": [{"id": "k", "outputs": ["a", "b"]}], "contiguous": [["a", "b"], ["b", "a"]])"},
      {"No address aligns", R"("tensors": [{"id": "a", "size": 8, "alignment": 8},
          {"id": "v", "size": 1, "alignment": 2, "view": {"of": "a", "offset": 1}}],
          "kernels": [{"id": "k", "outputs": ["a"]}])"}};
  for (const auto& [reason, graph] : faults) {
    const PlanResult result = RunNamed("hybrid", ParseGraph(graph));
    EXPECT_EQ(result.status, PlanStatus::kGraphFault) << reason;
    EXPECT_TRUE(Mentions({result.reason}, reason)) << result.reason;
    EXPECT_EQ(std::ranges::count(result.tensors, "a"), 1) << reason;
  }
}

TEST(RunPlanner, TellsATooLargePlanFromAHopelessCapacity) {
  const Document chain = ChainOf({10, 10, 10}).document;
  const auto status = [&](Bytes capacity) {
    return RunPlanner(*FindPlanner("bump"), chain, {.capacities = {{std::nullopt, capacity}}})
        .status;
  };
  EXPECT_EQ(status(30), PlanStatus::kPlanned);
  EXPECT_EQ(status(20), PlanStatus::kTooLarge);
  EXPECT_EQ(status(19), PlanStatus::kCannotFit);
  EXPECT_THROW(RunPlanner(*FindPlanner("bump"), chain, {.capacities = {{"mian", 1}}}), InputError);
}

TEST(RunPlanner, GivesNoHalfMadePlanOnceCancelled) {
  const std::atomic<bool> cancel = true;
  for (const std::string_view name : {"wic", "hybrid"}) {
    const PlanResult result =
        RunPlanner(*FindPlanner(name), ChainOf({8, 8}).document, {.cancel = &cancel});
    EXPECT_EQ(result.status, PlanStatus::kTimedOut);
    EXPECT_FALSE(result.document);
  }
}

TEST(RunPlanner, NeverReturnsAnUnsafePlan) {
  const Planner reckless = {
      .name = "reckless", .plan = [](const Document& document, const PlanOptions&) {
        return PlanResult{.document = WithOffsets(document, {{"a", 0}, {"b", 0}})};
      }};
  EXPECT_THROW(RunPlanner(reckless, ChainOf({8, 8}).document), std::logic_error);
}

TEST(EveryPlanner, RefusesAnArenaBeyondTheLargestNumber) {
  const Document huge = ChainOf({kMaxNumber, kMaxNumber}).document;
  for (const Planner& planner : Planners()) {
    if (planner.searches) continue;
    EXPECT_THROW(RunPlanner(planner, huge), InputError) << planner.name;
  }
}

}  // namespace
}  // namespace memreuse
