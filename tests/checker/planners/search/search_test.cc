#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/planners/planner.h"
#include "checker/planners/problem.h"
#include "checker/planners/search/reference_plans.h"
#include "checker/planners/search/separations.h"
#include "tests/checker/planners/search/instances.h"
#include "tests/simulator/random_graph.h"
#include "tests/simulator/random_plan.h"
#include "tests/simulator/simulator.h"
#include "tests/support/files.h"

namespace memreuse::search {
namespace {

// Bounded by work, so that no result depends on the machine's speed.
PlanResult PlanTightly(const Document& document, double seconds = 10,
                       std::optional<Bytes> capacity = {}) {
  PlanOptions options{.time_limit_seconds = seconds, .reproducible = true};
  if (capacity) options.capacities = {{.size = *capacity}};
  return RunPlanner(*FindPlanner("tight"), document, options);
}

Bytes SizeOf(const PlanResult& result) { return result.report.arenas.at(0).size; }

std::string TextOf(const Document& document) {
  std::ostringstream out;
  WriteDocument(document, out);
  return out.str();
}

bool Says(const PlanResult& result, const std::string& words) {
  return std::ranges::any_of(
      result.notes, [&](const std::string& note) { return note.find(words) != std::string::npos; });
}

// Tries every offset of every group of one arena. The checker alone says which pairs go together.
class BruteForce {
 public:
  BruteForce(const Problem& problem, ArenaId arena) : problem_(problem) {
    for (GroupId id = 0; id < problem.groups().size(); ++id) {
      if (problem.groups()[id].arena == arena) ids_.push_back(id);
    }
  }

  bool Fits(Bytes capacity) {
    if (offsets_.size() == ids_.size()) return true;
    const GroupId id = ids_[offsets_.size()];
    const Group& group = problem_.groups()[id];
    for (Bytes at = group.phase; at + group.size <= capacity; at += group.alignment) {
      bool safe = true;
      for (std::size_t i = 0; i < offsets_.size() && safe; ++i)
        safe = Safe(id, at, ids_[i], offsets_[i]);
      if (!safe) continue;
      offsets_.push_back(at);
      const bool fits = Fits(capacity);
      offsets_.pop_back();
      if (fits) return true;
    }
    return false;
  }

  // With every other group far away, and without unproven permissions unless they are allowed.
  bool Safe(GroupId a, Bytes at_a, GroupId b, Bytes at_b) {
    if (at_a >= at_b + problem_.groups()[b].size || at_b >= at_a + problem_.groups()[a].size)
      return true;
    const auto [known, fresh] = safe_.try_emplace({a, b, at_a - at_b});
    if (!fresh) return known->second;
    std::vector<Bytes> offsets;
    for (const Group& group : problem_.groups())
      offsets.push_back(group.Align(1000 * (offsets.size() + 1)));
    offsets[a] = at_a;
    offsets[b] = at_b;
    const Report report = Check(problem_.Apply(offsets), {.max_findings = 1});
    return known->second = report.Count(Rule::kOverlap) + report.Count(Rule::kRace) == 0;
  }

 private:
  const Problem& problem_;
  std::vector<GroupId> ids_;
  std::vector<Bytes> offsets_;
  std::map<std::tuple<GroupId, GroupId, Bytes>, bool> safe_;
};

TEST(Separations, AgreeWithTheChecker) {
  for (int seed = 0; seed < Seeds(60); ++seed) {
    const Problem problem(simulator::RandomGraph(seed, {.max_kernels = 6, .imported = false}));
    if (RunPlanner(*FindPlanner("bump"), problem.document()).status != PlanStatus::kPlanned)
      continue;
    const Separations separations(problem);
    BruteForce checker(problem, 0);
    Random random(seed);
    WorkBudget budget;
    std::vector<OpenInterval> ranges;
    for (int pair = 0; pair < 40 && !problem.groups().empty(); ++pair) {
      const auto a = static_cast<GroupId>(random.Below(problem.groups().size()));
      const auto b = static_cast<GroupId>(random.Below(problem.groups().size()));
      const Group& of_a = problem.groups()[a];
      const Group& of_b = problem.groups()[b];
      if (a == b || of_a.arena != of_b.arena) continue;
      const Height distance = random.OneIn(2) ? 0 : static_cast<Height>(random.Below(17)) - 8;
      separations.OfGroups(of_a, of_b, ranges, budget);
      const bool clash =
          std::ranges::any_of(ranges, [&](OpenInterval range) { return range.Holds(distance); });
      ASSERT_EQ(!clash, checker.Safe(a, 100 + distance, b, 100))
          << "seed " << seed << ", tensors " << of_a.members[0].storage << " and "
          << of_b.members[0].storage << " at " << distance << '\n'
          << TextOf(problem.document());
    }
  }
}

TEST(Tight, ProofsAgreeWithBruteForce) {
  int proofs = 0;
  for (int seed = 0; seed < Seeds(25); ++seed) {
    const Document document = simulator::RandomGraph(seed, {.max_kernels = 4});
    const Problem problem(document);
    if (problem.groups().size() > 6) continue;
    const PlanResult result = PlanTightly(document, 0.1);
    if (result.status == PlanStatus::kGraphFault) continue;
    ASSERT_EQ(result.status, PlanStatus::kPlanned) << seed << result.reason << TextOf(document);
    // Every one of these is small enough to finish. Only what the planner may not use is left.
    ASSERT_FALSE(Says(result, "not proven optimal")) << seed << TextOf(document);
    if (!result.proven_optimal && (Says(result, "not proven safe") || Says(result, "containers")))
      continue;
    for (ArenaId arena = 0; arena < problem.arenas().size(); ++arena) {
      const Bytes size = result.report.arenas[arena].size;
      if (size <= problem.FloorOf(arena)) continue;
      ++proofs;
      ASSERT_FALSE(BruteForce(problem, arena).Fits(size - 1)) << seed << TextOf(*result.document);
    }
  }
  EXPECT_GT(proofs, 10);
}

TEST(Tight, PlansAreSafeInTheSimulatorAndBeatEveryReference) {
  for (int seed = 0; seed < Seeds(60); ++seed) {
    const Document document =
        simulator::RandomGraph(seed, {.in_place = seed % 3 != 0, .declared = seed % 3 == 0});
    const PlanResult result = PlanTightly(document, 0.002);
    // An input with declared steps is always planned, which can bring a fault of the graph to
    // light.
    if (result.status == PlanStatus::kGraphFault) continue;
    ASSERT_EQ(result.status, PlanStatus::kPlanned) << seed << result.reason << TextOf(document);
    ASSERT_EQ(simulator::Names(simulator::Simulate(*result.document).broken), "")
        << seed << TextOf(*result.document);
    for (const Planner* reference : ReferencePlans::Planners()) {
      const Document other = *reference->plan(document, {}).document;
      for (ArenaId arena = 0; arena < other.plan.arenas.size(); ++arena) {
        ASSERT_LE(result.report.arenas[arena].size, *other.plan.arenas[arena].size)
            << seed << reference->name;
      }
    }
  }
}

// The submitted plans have slots, padding, unproven permissions and syncs of their own.
TEST(Tight, IsNeverWorseThanASafeSubmittedPlan) {
  for (int seed = 0; seed < Seeds(15); ++seed) {
    for (const simulator::Trial& trial : simulator::RandomTrials(seed)) {
      if (!trial.expected.safe()) continue;
      const PlanResult result = PlanTightly(trial.document, 0);
      ASSERT_EQ(result.status, PlanStatus::kPlanned)
          << seed << result.reason << TextOf(trial.document);
      ASSERT_TRUE(simulator::Simulate(*result.document).safe()) << seed;
      const Report before = Check(trial.document);
      for (ArenaId arena = 0; arena < before.arenas.size(); ++arena) {
        ASSERT_LE(result.report.arenas[arena].size, before.arenas[arena].size) << seed;
      }
    }
  }
}

Document AwkwardLifetimes() {
  std::vector<Box> boxes = AwkwardBoxes();
  boxes.insert(boxes.end(), {{2, 3, 1}, {8, 9, 3}});
  return AsDocument(boxes);
}

TEST(Tight, ProvesAnOptimumAboveThePeakOfLiveBytes) {
  const PlanResult result = PlanTightly(AwkwardLifetimes());
  EXPECT_EQ(result.report.arenas[0].lower_bound, 4);
  EXPECT_EQ(SizeOf(result), 5);
  EXPECT_TRUE(result.proven_optimal);
  EXPECT_FALSE(BruteForce(Problem(AwkwardLifetimes()), 0).Fits(4));
}

TEST(Tight, NamesTensorsThatByThemselvesDoNotFit) {
  for (const Bytes capacity : {2, 3, 4}) {
    const PlanResult result = PlanTightly(AwkwardLifetimes(), 10, capacity);
    ASSERT_EQ(result.status, PlanStatus::kCannotFit);
    Document culprits = AwkwardLifetimes();
    std::erase_if(culprits.graph.tensors, [&](const Tensor& tensor) {
      return std::ranges::count(result.tensors, tensor.id) == 0;
    });
    EXPECT_LT(culprits.graph.tensors.size(), 8);
    EXPECT_FALSE(BruteForce(Problem(culprits), 0).Fits(capacity)) << result.reason;
  }
  EXPECT_EQ(PlanTightly(AwkwardLifetimes(), 10, 5).status, PlanStatus::kPlanned);
}

TEST(Tight, DoesNotCallItImpossibleWhenASyncWouldHelp) {
  const Document document = ReadInput(R"({"version": 1, "graph": {
    "tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
    "kernels": [{"id": "p", "workspaces": ["a"]}, {"id": "q", "stream": 1, "workspaces": ["b"]}]}})");
  const PlanResult result = PlanTightly(document);
  EXPECT_EQ(SizeOf(result), 128);
  EXPECT_FALSE(result.proven_optimal);
  EXPECT_TRUE(Says(result, "the least possible without more syncs"));
  const PlanResult capped = PlanTightly(document, 10, 64);
  EXPECT_EQ(capped.status, PlanStatus::kTooLarge);
  EXPECT_EQ(capped.tensors, (std::vector<std::string>{"a", "b"}));
}

TEST(Tight, UsesInPlacePermissionsAndTheWindowsOfViews) {
  const PlanResult result = PlanTightly(ReadInput(R"({"version": 1, "graph": {
    "tensors": [{"id": "a", "size": 96}, {"id": "b", "size": 96, "may_overwrite": ["a"]},
                {"id": "middle", "size": 32, "view": {"of": "b", "offset": 32}},
                {"id": "c", "size": 32}, {"id": "d", "size": 32}],
    "kernels": [{"id": "p", "outputs": ["a"]}, {"id": "q", "inputs": ["a"], "outputs": ["b"]},
                {"id": "r", "inputs": ["middle"], "outputs": ["c", "d"]}],
    "outputs": ["c", "d"]}})"));
  EXPECT_EQ(SizeOf(result), 96);
  EXPECT_TRUE(result.proven_optimal);
}

Document HardWall() {
  Random random(1);
  return AsDocument(BuiltWall(200, random));
}

TEST(Tight, SaysWhenTimeRanOutAndKeepsItsBestPlan) {
  const PlanResult result = PlanTightly(HardWall(), 0, kPerfectHeight);
  EXPECT_EQ(result.status, PlanStatus::kTimedOut);
  EXPECT_NE(result.reason.find("Time ran out"), std::string::npos);
  EXPECT_GT(SizeOf(result), kPerfectHeight);
}

TEST(Tight, CancellingFromAnyThreadKeepsTheBestPlan) {
  std::atomic<bool> cancel = false;
  Bytes last_shown = 0;
  const auto progress = [&](const PlanProgress& now) {
    last_shown = now.best_bytes;
    cancel = true;
  };
  const PlanResult result = RunPlanner(
      DefaultPlanner(), HardWall(),
      {.time_limit_seconds = 1e6, .threads = 3, .cancel = &cancel, .progress = progress});
  EXPECT_EQ(result.status, PlanStatus::kPlanned);
  EXPECT_EQ(SizeOf(result), last_shown);
}

TEST(Tight, ThreadsStopAtTheBound) {
  Random random(2);
  const PlanResult result = RunPlanner(DefaultPlanner(), AsDocument(SlicedRectangle(150, random)),
                                       {.time_limit_seconds = 1e6, .threads = 3});
  EXPECT_EQ(SizeOf(result), kPerfectHeight);
  EXPECT_TRUE(result.proven_optimal);
}

TEST(Tight, ReachesTheBoundOfLargePerfectPackings) {
  Random random(3);
  EXPECT_EQ(SizeOf(PlanTightly(AsDocument(SlicedRectangle(1000, random)))), kPerfectHeight);
  random = Random(6);
  EXPECT_EQ(SizeOf(PlanTightly(AsDocument(BuiltWall(120, random)))), kPerfectHeight);
}

TEST(Tight, ReproducibleModeIgnoresTheNumberOfThreads) {
  const auto plan = [](unsigned threads) {
    return TextOf(
        *RunPlanner(DefaultPlanner(), HardWall(),
                    {.time_limit_seconds = 0.01, .reproducible = true, .threads = threads})
             .document);
  };
  EXPECT_EQ(plan(1), plan(4));
}

TEST(Tight, HandlesTheLargestNumbersAndNoTensorsAtAll) {
  const auto half = static_cast<Height>(kMaxNumber / 2);
  const auto far = static_cast<Height>(kMaxNumber);
  EXPECT_EQ(SizeOf(PlanTightly(AsDocument({{-far, far, half}, {0, 1, half}, {0, far, 1}}))),
            kMaxNumber);
  EXPECT_TRUE(PlanTightly(Document()).proven_optimal);
}

TEST(TightCorpus, FitsMobileBertInItsLowerBound) {
  MEMREUSE_CORPUS_OR_SKIP(path, "data/lifetimes/iree/iree_mobilebert.csv");
  const Document document = ReadInput(Slurp(path), {.inclusive_ends = true});
  EXPECT_EQ(Check(document).arenas[0].size, 2'408'448);
  const PlanResult result = PlanTightly(document);
  EXPECT_EQ(SizeOf(result), 2'164'224);
  EXPECT_TRUE(result.proven_optimal);
}

TEST(TightCorpus, SolvesMiniMallocsInstancesAlsoInDisguise) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/lifetimes/minimalloc");
  Random random(3);
  for (const std::string name : {"A", "C", "E", "G", "H", "K"}) {
    const Document document = ReadInput(Slurp(folder / (name + ".1048576.csv")));
    EXPECT_EQ(PlanTightly(document).report.arenas[0].waste(), 0) << name;
    EXPECT_EQ(PlanTightly(Disguised(document, random)).report.arenas[0].waste(), 0) << name;
  }
}

}  // namespace
}  // namespace memreuse::search
