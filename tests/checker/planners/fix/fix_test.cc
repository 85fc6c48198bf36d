#include "checker/planners/fix/fix.h"

#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/planners/planner.h"
#include "tests/checker/planners/search/instances.h"
#include "tests/simulator/random_plan.h"
#include "tests/simulator/simulator.h"
#include "tests/support/files.h"

namespace memreuse::fix_test {
namespace {

using Lines = std::vector<std::string>;

std::string Written(const Document& document) {
  std::ostringstream out;
  WriteDocument(document, out);
  return out.str();
}

std::string GraphText(const Document& document) { return Written({.graph = document.graph}); }

Document Parse(const std::string& graph, const std::string& plan) {
  return ReadInput(R"({"version": 1, "graph": {)" + graph + R"(}, "plan": {)" + plan + "}}");
}

Document Rows(const std::string& rows) { return ReadInput("id,lower,upper,size,offset\n" + rows); }

// Two streams whose workspaces share their bytes.
Document RacingWorkspaces(Bytes arena_size) {
  return Parse(R"("tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
                  "kernels": [{"id": "p", "workspaces": ["a"]},
                              {"id": "q", "stream": 1, "workspaces": ["b"]}])",
               R"("placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 0}],
                  "arenas": [{"id": "main", "size": )" +
                   std::to_string(arena_size) + "}]");
}

TEST(Fix, LeavesASafePlanAlone) {
  const Document document = Rows("a,0,2,8,0\nb,1,3,8,64\n");
  const FixResult result = Fix(document);
  EXPECT_EQ(result.status, FixStatus::kAlreadySafe);
  EXPECT_EQ(Written(*result.document), Written(document));
}

TEST(Fix, MovesTheOneTensorThatClashesWithMany) {
  const FixResult result =
      Fix(Rows("long,0,3,8,0\na,0,1,4,0\nb,1,2,4,0\nc,2,3,4,0\nlater,3,4,16,0\n"));
  EXPECT_EQ(result.changes, Lines{R"(moved "long" from 0 to 4)"});
  EXPECT_EQ(SummarizeFix(result), "Fixed: moved 1 tensor (8 B). No arena grew.");
}

TEST(Fix, MovesOthersAsideBeforeItGrowsAnArena) {
  const FixResult result = Fix(Rows("a,0,1,4,2\nb,0,1,4,4\nc,0,1,4,8\n"));
  EXPECT_EQ(result.changes, Lines{R"(moved "a" from 2 to 0)"});
  const FixResult crowded = Fix(Rows("a,0,1,2,2\nb,0,1,4,6\nc,0,1,4,6\n"));
  EXPECT_EQ(crowded.tensors_moved, 2);
  EXPECT_TRUE(crowded.resized.empty());
}

TEST(Fix, GrowsAnArenaWhenItMust) {
  const FixResult result = Fix(Rows("a,0,2,64,0\nb,1,3,32,0\n"));
  EXPECT_EQ(result.changes,
            (Lines{R"(moved "b" from 0 to 64)", R"(grew arena "main" from 64 to 96 bytes)"}));
  EXPECT_EQ(SummarizeFix(result),
            R"(Fixed: moved 1 tensor (32 B). Arena "main" grew by 32 bytes (50.0%).)");
}

TEST(Fix, PlansAnewWhereOnlyThatKeepsTheSize) {
  search::Random random(4);
  Document document = search::AsDocument(search::SlicedRectangle(80, random));
  document.plan.arenas[0].size = search::kPerfectHeight;
  document.plan.placements.emplace();
  for (TensorId id = 0; id < document.graph.tensors.size(); ++id)
    document.plan.placements->push_back({.tensor = id});
  const FixResult result = Fix(document);
  EXPECT_EQ(result.status, FixStatus::kFixed);
  EXPECT_TRUE(result.resized.empty());
}

TEST(Fix, ChoosesItsMeansForARace) {
  const Lines moved = {R"(moved "b" from 0 to 64)"};
  const Lines synced = {R"(added a sync from "p" to "q")"};
  EXPECT_EQ(Fix(RacingWorkspaces(128)).changes, moved);
  EXPECT_EQ(Fix(RacingWorkspaces(64)).changes, synced);
  EXPECT_EQ(Fix(RacingWorkspaces(128), {.moves = false}).changes, synced);
  EXPECT_EQ(Fix(RacingWorkspaces(64), {.syncs = false}).changes,
            (Lines{moved[0], R"(grew arena "main" from 64 to 128 bytes)"}));
  const FixResult neither = Fix(RacingWorkspaces(128), {.syncs = false, .moves = false});
  EXPECT_EQ(neither.status, FixStatus::kNotFixed);
  EXPECT_NE(neither.reason.find("race: "), std::string::npos) << neither.reason;
}

TEST(Fix, RenumbersOnlyTheEventThatComesTooEarly) {
  const FixResult result = Fix(Parse(
      R"("tensors": [], "kernels": [{"id": "p"}, {"id": "q"}, {"id": "r", "stream": 1}, {"id": "s", "stream": 1}])",
      R"("placements": [], "syncs": [{"from": "p", "to": "r", "event": 0}, {"from": "q", "to": "s", "event": 0}])"));
  EXPECT_EQ(result.changes, Lines{R"(gave the sync from "q" to "s" event 1 in place of 0)"});
}

TEST(Fix, NumbersEventsAsThePlannersDo) {
  const Document document = Parse(
      R"("ordered_by": ["streams"], "tensors": [{"id": "a", "size": 8}],
         "kernels": [{"id": "p"}, {"id": "q"}, {"id": "r", "stream": 1},
                     {"id": "s", "stream": 1, "outputs": ["a"]}, {"id": "t", "inputs": ["a"]}])",
      R"("placements": [{"tensor": "a", "offset": 0}],
         "syncs": [{"from": "p", "to": "r", "event": 5}, {"from": "q", "to": "s", "event": 5}])");
  for (const std::optional<Document>& result :
       {Fix(document).document, RunPlanner(*FindPlanner("bump"), document).document}) {
    std::vector<std::optional<std::uint64_t>> events;
    for (const Sync& sync : result.value().plan.syncs) events.push_back(sync.event);
    EXPECT_EQ(events, (std::vector<std::optional<std::uint64_t>>{5, 0, 0}));
  }
}

TEST(Fix, MeetsABudgetOrNamesWhatStandsInTheWay) {
  const Document document = Rows("a,0,2,8,0\nb,1,3,8,64\nc,5,6,4,0\n");
  EXPECT_EQ(Fix(document, {.budgets = {{.size = 16}}}).changes,
            (Lines{R"(moved "b" from 64 to 8)", R"(shrank arena "main" from 72 to 16 bytes)"}));
  const FixResult result = Fix(document, {.budgets = {{.size = 15}}});
  EXPECT_EQ(result.status, FixStatus::kNotFixed);
  EXPECT_EQ(result.tensors, (Lines{"a", "b"}));
}

TEST(Fix, ExplainsAFaultOfTheGraph) {
  const FixResult result = Fix(Parse(
      R"("tensors": [{"id": "a", "size": 8}], "kernels": [{"id": "p", "inputs": ["a"]}, {"id": "q", "outputs": ["a"]}])",
      R"("placements": [{"tensor": "a", "offset": 0}])"));
  EXPECT_EQ(result.status, FixStatus::kGraphFault);
  EXPECT_NE(result.reason.find("undefined-read"), std::string::npos);
  EXPECT_EQ(result.tensors, Lines{"a"});
  EXPECT_FALSE(result.document);
}

TEST(Fix, StopsWhenCancelled) {
  const std::atomic<bool> cancel = true;
  EXPECT_EQ(Fix(RacingWorkspaces(64), {.cancel = &cancel}).status, FixStatus::kCancelled);
}

TEST(Fix, MendsEveryRecordedFaultOfAPlanWithFewChanges) {
  const std::filesystem::path folder = SourcePath("tests/data/cases");
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.path().string().ends_with(".bad.json")) continue;
    SCOPED_TRACE(entry.path().filename());
    const Document document = ReadInput(Slurp(entry.path()));
    const FixResult result = Fix(document);
    if (!result.document) {
      EXPECT_NE(RunPlanner(DefaultPlanner(), document).status, PlanStatus::kPlanned);
      continue;
    }
    EXPECT_TRUE(simulator::Simulate(*result.document).safe());
    EXPECT_LE(result.tensors_moved + result.syncs_added + result.events_renumbered, 2);
  }
}

void ExpectSoundRepair(const simulator::Trial& trial, const FixOptions& options,
                       const FixResult& result) {
  if (!result.document) {
    ASSERT_FALSE(trial.expected.safe());
    ASSERT_FALSE(result.reason.empty());
    if (!options.moves || !options.syncs) return;
    // With all means allowed it fails only where planning afresh does.
    const PlanResult afresh = RunPlanner(DefaultPlanner(), trial.document,
                                         {.time_limit_seconds = 0, .reproducible = true});
    const bool planned = afresh.status == PlanStatus::kPlanned &&
                         Check(*afresh.document, {.budgets = options.budgets}).passed;
    ASSERT_FALSE(planned) << result.reason;
    return;
  }
  ASSERT_EQ(simulator::Names(simulator::Simulate(*result.document, trial.budget).broken), "");
  ASSERT_EQ(GraphText(*result.document), GraphText(trial.document));
  ASSERT_EQ(result.changes.empty(), trial.expected.safe());
  ASSERT_TRUE(options.moves || result.tensors_moved == 0);
  ASSERT_TRUE(options.syncs ||
              result.document->plan.syncs.size() == trial.document.plan.syncs.size());
}

// Eight chains of 250 kernels, each on a stream of its own, that take turns on `slots` offsets.
Document CrowdedChains(TensorId slots) {
  Document document;
  document.plan.placements.emplace();
  for (TensorId id = 0; id < 2000; ++id) {
    document.graph.tensors.push_back({.id = std::to_string(id), .size = 64});
    Kernel kernel = {.id = std::to_string(id), .stream = id / 250, .outputs = {id}};
    if (id % 250 > 0) kernel.inputs = {id - 1};
    document.graph.kernels.push_back(kernel);
    document.plan.placements->push_back({.tensor = id, .offset = Bytes{64} * (id % slots)});
  }
  return document;
}

TEST(Fix, WithNoTimeItStillEndsRacesWithFewSyncs) {
  const FixResult result = Fix(CrowdedChains(2), {.moves = false, .time_limit_seconds = 0});
  EXPECT_EQ(SummarizeFix(result), "Fixed: added 7 syncs. No arena grew.");
}

TEST(Fix, WithNoTimeItFallsBackOnANewLayout) {
  const FixResult result = Fix(CrowdedChains(1), {.syncs = false, .time_limit_seconds = 0});
  ASSERT_EQ(result.status, FixStatus::kFixed);
  EXPECT_EQ(result.report.arenas.front().size, 8 * 2 * 64);
}

void ExpectSoundRepairs(const simulator::Features& features) {
  int repairs = 0;
  for (int seed = 0; seed < search::Seeds(40); ++seed) {
    for (const simulator::Trial& trial : simulator::RandomTrials(seed, features)) {
      FixOptions options{
          .syncs = seed % 4 != 1, .moves = seed % 4 != 2, .time_limit_seconds = 0.01};
      if (trial.budget) options.budgets = {{.size = *trial.budget}};
      const FixResult result = Fix(trial.document, options);
      ASSERT_NO_FATAL_FAILURE(ExpectSoundRepair(trial, options, result)) << "seed " << seed << '\n'
                                                                         << Written(trial.document);
      if (result.status == FixStatus::kFixed) ++repairs;
    }
  }
  EXPECT_GT(repairs, 50);
}

TEST(Fix, RepairsAreSafeInTheSimulator) { ExpectSoundRepairs({}); }

TEST(Fix, RepairsHonourTheKernelKeys) { ExpectSoundRepairs(simulator::kGraphsWithKeys); }

TEST(FixCorpus, MovesAMisalignedContainer) {
  MEMREUSE_CORPUS_OR_SKIP(path, "cases/misread/json/misaligned_container.json");
  const FixResult result = Fix(ReadInput(Slurp(path)));
  ASSERT_EQ(result.status, FixStatus::kFixed) << result.reason;
  EXPECT_TRUE(simulator::Simulate(*result.document).safe());
}

}  // namespace
}  // namespace memreuse::fix_test
