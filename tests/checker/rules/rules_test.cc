#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "checker/rules/rule_table.h"
#include "tests/checker/documents.h"
#include "tests/support/files.h"

namespace memreuse::rules_test {

using testing::ElementsAre;
using testing::HasSubstr;

Document Case(const std::string& name) {
  return ReadInput(Slurp(SourcePath("tests/data/cases/" + name + ".json")));
}

Finding OnlyFinding(const std::string& name) {
  const Report report = Check(Case(name + ".bad"));
  EXPECT_EQ(report.findings.size(), 1);
  return report.findings.at(0);
}

TEST(Rules, EachFaultyCaseBreaksExactlyItsRulesAndItsTwinIsQuiet) {
  const std::filesystem::path folder = SourcePath("tests/data/cases");
  const auto expected = nlohmann::json::parse(Slurp(folder / "expected.json"));
  ASSERT_FALSE(expected.empty());
  for (const auto& [name, entry] : expected.items()) {
    const Report bad = Check(ReadInput(Slurp(folder / (name + ".bad.json"))));
    std::set<std::string> broken;
    for (const RuleCount& count : bad.counts) broken.emplace(RuleName(count.rule));
    EXPECT_EQ(broken, entry["rules"].get<std::set<std::string>>()) << name;
    EXPECT_FALSE(bad.passed) << name;
    EXPECT_TRUE(Check(ReadInput(Slurp(folder / (name + ".good.json"))), {.strict = true}).passed)
        << name;
  }
}

TEST(Rules, EachRuleHasAReferenceWhoseExampleBreaksItAlone) {
  EXPECT_TRUE(std::ranges::is_partitioned(Rules(), IsError, &RuleDefinition::rule));
  for (const RuleDefinition& reference : Rules()) {
    CheckOptions options;
    if (!reference.budget.empty()) options.budgets = {ParseBudget(reference.budget)};
    const Report report = Check(ReadInput(std::string(reference.example)), options);
    EXPECT_EQ(CountsOf(report), std::string(RuleName(reference.rule)) + "=1");
    EXPECT_EQ(report.passed, !IsError(reference.rule));
    options.strict = true;
    EXPECT_FALSE(Check(ReadInput(std::string(reference.example)), options).passed);
  }
}

TEST(Rules, EachErrorRuleHasACaseWithASafeTwin) {
  const std::string expected = Slurp(SourcePath("tests/data/cases/expected.json"));
  for (const RuleDefinition& reference : Rules()) {
    if (!IsError(reference.rule) || !reference.budget.empty()) continue;
    EXPECT_THAT(expected, HasSubstr('"' + std::string(RuleName(reference.rule)) + '"'));
  }
}

TEST(Rules, WarningsStayQuietJustBelowTheirThresholds) {
  const auto example = [](Rule rule) { return std::string(Rules()[RuleIndex(rule)].example); };
  EXPECT_EQ(CountsOf(Checked(With(example(Rule::kIdleAtPeak), Json("{'id': 'k8'}, "), ""))), "");
  EXPECT_EQ(CountsOf(Checked(With(example(Rule::kMissedInPlace), "4096,", "1023,"))), "");
  EXPECT_EQ(CountsOf(Checked(With(example(Rule::kUnusedTensor), "4096", "1023, 'kind': 'input'"))),
            "");
  EXPECT_EQ(CountsOf(Checked(With(example(Rule::kUnverified), "16", "64"))), "");
}

TEST(Rules, ABudgetIsMetToTheByte) {
  const Document document = Case("fast-memory-overfilled.good");
  const auto counts = [&](const std::vector<Budget>& budgets) {
    return CountsOf(Check(document, {.budgets = budgets}));
  };
  EXPECT_EQ(counts({ParseBudget("64")}), "");
  EXPECT_EQ(counts({ParseBudget("63")}), "over-budget=2");
  EXPECT_EQ(counts({ParseBudget("63"), ParseBudget("slow=1KiB")}), "over-budget=1");
  EXPECT_THROW(counts({ParseBudget("sram=64")}), InputError);
}

TEST(Findings, AnOverlapNamesBothTensorsTheBytesAndBothKernels) {
  const Finding finding = OnlyFinding("view-outlives-base");
  EXPECT_THAT(finding.tensors, ElementsAre("c", "a"));
  EXPECT_THAT(finding.kernels, ElementsAre("k3", "k4"));
  EXPECT_EQ(finding.via, "v");
  EXPECT_EQ(finding.bytes, (ByteRange{64, 128}));
  EXPECT_EQ(finding.free_offset, 0);
  EXPECT_THAT(OnlyFinding("in-place-other-reader").kernels, ElementsAre("k2", "k3"));
}

TEST(Findings, AnOverlapInALoopSaysOnWhichTripItBites) {
  EXPECT_EQ(OnlyFinding("loop-lost-copy").trip, 1);
  EXPECT_EQ(OnlyFinding("loop-invariant").trip, 2);
  EXPECT_THAT(OnlyFinding("loop-carry-rests").kernels, ElementsAre("k6", "k2"));
  EXPECT_EQ(OnlyFinding("skip-connection").trip, std::nullopt);
}

TEST(Findings, BothRepairsOfARaceWork) {
  const Finding finding = OnlyFinding("reuse-ignores-side-stream");
  ASSERT_TRUE(finding.witness && finding.free_offset);
  const Witness& witness = *finding.witness;
  EXPECT_EQ(std::tuple(witness.running, witness.running_stream, witness.starting,
                       witness.starting_stream),
            std::tuple("k2", 1, "k4", 0));
  Document synced = Case("reuse-ignores-side-stream.bad");
  Document moved = synced;
  synced.plan.syncs.push_back({1, 3});
  moved.plan.placements->back().offset = *finding.free_offset;
  EXPECT_TRUE(Check(synced).passed);
  EXPECT_TRUE(Check(moved).passed);
}

TEST(Findings, EveryPairIsNamedEvenBehindAnotherClash) {
  // "r" overlaps "q", and races with "p", which "q" had safely displaced.
  const Report report = Checked(R"({'graph': {
    'tensors': [{'id': 'p', 'size': 8}, {'id': 'q', 'size': 8}, {'id': 'r', 'size': 8}, {'id': 's', 'size': 8}],
    'kernels': [{'id': 'k1', 'outputs': ['p']}, {'id': 'k2', 'outputs': ['q']},
                {'id': 'k3', 'stream': 1, 'outputs': ['r']}, {'id': 'k4', 'outputs': ['s']}, {'id': 'k5', 'inputs': ['q']}]},
    'plan': {'placements': [{'tensor': 'p', 'offset': 0}, {'tensor': 'q', 'offset': 0},
                            {'tensor': 'r', 'offset': 0}, {'tensor': 's', 'offset': 0}]}})");
  EXPECT_EQ(CountsOf(report), "overlap=2 race=2");
}

Document AllAtZero(TensorId count) {
  Document document;
  document.plan.placements.emplace();
  for (TensorId id = 0; id < count; ++id) {
    document.graph.tensors.push_back({.id = std::to_string(id), .size = 8});
    document.graph.kernels.push_back({.id = std::to_string(id), .outputs = {id}});
    document.graph.outputs.push_back(id);
    document.plan.placements->push_back({.tensor = id});
  }
  return document;
}

TEST(Findings, ACutListStillShowsEachBrokenRule) {
  Document document = AllAtZero(20);
  document.plan.arenas[0].capacity = 7;
  const Report report = Check(document, {.max_findings = 3});
  EXPECT_EQ(CountsOf(report), "overlap=190 over-capacity=1");
  ASSERT_EQ(report.findings.size(), 3);
  EXPECT_EQ(report.findings.back().rule, Rule::kOverCapacity);
  EXPECT_FALSE(Check(document, {.max_findings = 0}).passed);
}

TEST(Findings, ACountThatWasCutShortSaysSo) {
  const Report report = Check(AllAtZero(700), {.max_findings = 1});
  EXPECT_TRUE(report.counts.at(0).at_least);
  EXPECT_LT(report.counts.at(0).count, 700 * 699 / 2);
}

TEST(DeclaredSteps, AreHalfOpenAndMayHaveGaps) {
  const std::string text =
      R"({'graph': {'tensors': [{'id': 'a', 'size': 8, 'live': [[-3, 1], [5, 9]]},
    {'id': 'b', 'size': 8, 'live': [[1, 5]]}, {'id': 'never', 'size': 8, 'live': []}]},
    'plan': {'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'b', 'offset': 0}, {'tensor': 'never', 'offset': 0}]}})";
  EXPECT_TRUE(Checked(text).passed);
  const Report report = Checked(With(text, "[1, 5]", "[1, 6]"));
  EXPECT_EQ(CountsOf(report), "overlap=1");
  EXPECT_EQ(report.findings[0].steps, (StepRange{5, 6}));
}

TEST(DeclaredSteps, ThatLeaveOutAUseAreUnverified) {
  Document document = Case("skip-connection.bad");
  document.graph.tensors[1].live = std::vector<StepRange>{{0, 2}};
  EXPECT_EQ(CountsOf(Check(document)), "unverified=1");
}

TEST(DeclaredSteps, DoNotHideWhatAnUndeclaredChoiceNeeds) {
  const Report report = Checked(
      R"({'version': 1, 'graph': {'tensors': [{'id': 'x', 'kind': 'input', 'size': 8}, {'id': 'v',
      'size': 4, 'view': {'of': 'x'}, 'live': []}, {'id': 'w', 'size': 8}, {'id': 'c', 'size':
      4, 'choice': [{'kernel': 'k0', 'of': 'v'}, {'kernel': 'k1', 'of': 'v'}]}], 'kernels':
      [{'id': 'k0', 'outputs': ['w', 'c']}, {'id': 'k1', 'outputs': ['c']}, {'id': 'k2',
      'inputs': ['c']}], 'regions': [{'branch': [{'first': 'k0', 'last': 'k0'}, {'first': 'k1',
      'last': 'k1'}]}]}, 'plan': {'placements': [{'tensor': 'x', 'offset': 0}, {'tensor': 'w',
      'offset': 0}]}})");
  EXPECT_EQ(report.Count(Rule::kOverlap), 1);
}

TEST(DeclaredSteps, DoNotHideARaceWithTheWriteBeforeAGap) {
  const Report report = Checked(
      R"({'version': 1, 'graph': {'tensors': [{'id': 'a', 'size': 16, 'live': [[0, 1], [2, 3]]},
      {'id': 'w', 'size': 4}], 'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1',
      'stream': 1, 'workspaces': ['w']}, {'id': 'k2', 'inputs': ['a']}], 'syncs': [{'from':
      'k1', 'to': 'k2'}]}, 'plan': {'placements': [{'tensor': 'a', 'offset': 20}, {'tensor':
      'w', 'offset': 20}]}})");
  EXPECT_EQ(report.Count(Rule::kRace), 1);
}

TEST(DeclaredSteps, DoNotHideARaceWithARefUpdate) {
  const Report report = Checked(
      R"({'version': 1, 'graph': {'kernels': [{'id': 'k0'}, {'id': 'k1'}, {'id': 'k2', 'inputs':
      ['t3'], 'stream': 1}, {'id': 'k3', 'outputs': ['t8']}], 'tensors': [{'id': 't1', 'kind':
      'input', 'size': 16}, {'id': 't2', 'live': [], 'size': 1}, {'id': 't3', 'live': [[1, 3]],
      'ref': {'of': 't1'}, 'size': 8}, {'id': 't4', 'size': 1, 'view': {'of': 't2'}}, {'id':
      't8', 'live': [[3, 4]], 'ref': {'of': 't4'}, 'size': 1}]}, 'plan': {'placements':
      [{'offset': 21, 'tensor': 't1'}, {'offset': 24, 'tensor': 't2'}]}})");
  EXPECT_EQ(report.Count(Rule::kRace), 1);
}

TEST(DeclaredSteps, AllowInPlaceOnlyWhereTheOutputBegins) {
  const std::string text = R"({'graph': {'tensors': [{'id': 'a', 'size': 8, 'live': [[2, 4]]},
    {'id': 'b', 'size': 8, 'may_overwrite': ['a'], 'live': [[3, 6]]}]},
    'plan': {'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'b', 'offset': 0}]}})";
  EXPECT_EQ(CountsOf(Checked(text)), "");
  EXPECT_EQ(CountsOf(Checked(With(text, "[3, 6]", "[0, 1], [3, 6]"))), "overlap=1");
}

TEST(Rules, AnEmptyCarriedValueStillHasToBeProduced) {
  const Report report =
      Checked(R"({'version': 1, 'graph': {'kernels': [{'id': 'k1', 'inputs': ['t1']}, {'id': 'k2',
      'outputs': ['t8']}, {'id': 'k3'}], 'regions': [{'carries': [{'from': 't8', 'to': 't1'}],
      'loop': {'first': 'k1', 'last': 'k3'}}, {'branch': [{'first': 'k2', 'last': 'k2'},
      {'first': 'k3', 'last': 'k3'}]}], 'tensors': [{'id': 't1', 'kind': 'input', 'size': 0},
      {'id': 't8', 'size': 0}]}, 'plan': {'placements': []}})");
  EXPECT_EQ(CountsOf(report), "undefined-read=1");
}

TEST(DeclaredSteps, ThatStartAnInputLateAreUnverified) {
  Document document = Case("preserved-input.good");
  document.graph.tensors[0].live = std::vector<StepRange>{{3, 4}};
  document.graph.kernels[0].inputs.clear();
  document.plan.placements->front().offset = 512;
  EXPECT_EQ(CountsOf(Check(document)), "unverified=1");
}

TEST(Rules, AWorkspaceCannotRunInPlace) {
  Document document = Case("output-on-workspace.good");
  document.graph.tensors[3].may_overwrite = {1};
  (*document.plan.placements)[1].offset = 0;
  EXPECT_EQ(CountsOf(Check(document)), "overlap=1");
}

TEST(DeclaredSteps, ThatEndInsideALoopAreUnverified) {
  Document document = Case("loop-invariant.bad");
  document.graph.tensors[1].live = std::vector<StepRange>{{0, 2}};
  EXPECT_EQ(CountsOf(Check(document)), "unverified=1");
  document.graph.tensors[1].live = std::vector<StepRange>{{0, 2}, {2, 3}};
  EXPECT_EQ(CountsOf(Check(document)), "overlap=1");
}

TEST(DeclaredSteps, OnOneSideOfACarryDoNotHideTheNextTrip) {
  Document document = Case("loop-carry-rests.bad");
  document.graph.tensors[5].live = std::vector<StepRange>{{4, 5}};
  EXPECT_EQ(CountsOf(Check(document)), "overlap=1");
}

TEST(Rules, AKernelMayMakeATensorAndAViewOfIt) {
  Document document = Case("view-outlives-base.good");
  document.graph.kernels[0].outputs.push_back(4);
  EXPECT_EQ(CountsOf(Check(document)), "");
}

TEST(Summary, CountsInPlacePairsOnceAndLeavesOutPadding) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'x', 'size': 7, 'kind': 'input'}, {'id': 'w', 'size': 5, 'kind': 'constant'},
                {'id': 'a', 'size': 100}, {'id': 't', 'size': 10}, {'id': 'b', 'size': 100, 'may_overwrite': ['a']}],
    'kernels': [{'id': 'net/conv', 'op': 'Conv', 'inputs': ['x', 'w'], 'outputs': ['a'], 'workspaces': ['t']},
                {'id': 'net/relu', 'op': 'Relu', 'inputs': ['a'], 'outputs': ['b']}], 'outputs': ['b']},
    'plan': {'arenas': [{'id': 'm', 'size': 512, 'alignment': 16}], 'placements': [
      {'tensor': 'a', 'offset': 0}, {'tensor': 't', 'offset': 128}, {'tensor': 'b', 'offset': 0}]}})";
  const Report report = Checked(text);
  const ArenaReport& arena = report.arenas.at(0);
  EXPECT_EQ(std::tuple(arena.peak_live, arena.lower_bound, arena.peak_kernel),
            std::tuple(110, 110, "net/conv"));
  EXPECT_EQ(std::tuple(arena.used_bytes, arena.padding_bytes, arena.hole_bytes),
            std::tuple(110, 18, 384));
  EXPECT_EQ(
      std::tuple(arena.by_scope.at(0).name, arena.by_kind.at(1).name, arena.peak_tensors.at(0).id),
      std::tuple("net", "workspace", "a"));
  EXPECT_EQ(std::tuple(report.totals.static_bytes(), report.totals.dynamic_bytes,
                       report.totals.workspace_bytes),
            std::tuple(12, 200, 10));
  EXPECT_EQ(report.assumptions.size(), 1);

  const Report apart = Checked(With(text, "'b', 'offset': 0", "'b', 'offset': 256"));
  EXPECT_EQ(std::tuple(apart.arenas[0].peak_live, apart.arenas[0].lower_bound),
            std::tuple(200, 110));
  EXPECT_TRUE(apart.assumptions.empty());
}

TEST(Summary, CountsOnlyTheBytesThatAViewKeepsAndTheWorstArm) {
  const std::vector<LivePoint> points = Check(Case("view-outlives-base.good")).arenas[0].live_bytes;
  std::vector<Bytes> bytes;
  bytes.reserve(points.size());
  for (const LivePoint& point : points) bytes.push_back(point.bytes);
  EXPECT_THAT(bytes, ElementsAre(128, 192, 128, 0));
  EXPECT_EQ(Check(Case("branch-arms-share.good")).arenas[0].lower_bound, 128);
  EXPECT_THAT(Check(Case("workspace-maximum.good")).slot_maxima, ElementsAre(400, 300));
  EXPECT_EQ(Check(Case("workspace-maximum.good")).workspace_kernel_peak, 450);
}

TEST(Limits, AreNamedWhenPassed) {
  Document nested = AllAtZero(1);
  nested.graph.regions.assign(kMaxRegionDepth, {.arms = {{0, 1}}});
  EXPECT_TRUE(Check(nested).passed);
  nested.graph.regions.push_back(nested.graph.regions.back());
  EXPECT_THAT([&] { Check(nested); },
              testing::ThrowsMessage<InputError>(HasSubstr("limit of 256")));

  Document huge = AllAtZero(513);
  for (Tensor& tensor : huge.graph.tensors) tensor.size = kMaxNumber;
  EXPECT_THAT([&] { Check(huge); }, testing::ThrowsMessage<InputError>(HasSubstr("limit of 2^62")));

  Document streams = AllAtZero(0);
  for (StreamId id = 0; id <= kMaxStreams; ++id) streams.graph.kernels.push_back({.stream = id});
  EXPECT_THAT([&] { Check(streams); },
              testing::ThrowsMessage<InputError>(HasSubstr("limit of 65,536 streams")));
}

}  // namespace memreuse::rules_test
