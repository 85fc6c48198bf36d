#include <fmt/core.h>
#include <gmock/gmock.h>

#include "server/history/explanation.h"
#include "tests/server/history/scratch_store.h"

namespace memreuse::store {
namespace {

using History = ScratchStore;

TEST_F(History, BaselineIsTheNearestPassingAncestorOnAnyBranch) {
  EXPECT_EQ(Compared(Add({"a"})), "no-baseline");
  Add({"b", {"a"}, 90, true, "feature"});
  Add({"newer", {"a"}, 500});
  EXPECT_EQ(Compared(Add({"c", {"b", "a"}, 900, false})), "failed b ancestor 1");
  EXPECT_EQ(Compared(Add({"e", {"d", "c", "b", "a"}, 90})), "unchanged b ancestor 3");
}

TEST_F(History, UnknownAncestorsGiveNoBaselineRatherThanAGuess) {
  Add({"a"});
  EXPECT_EQ(Compared(Add({"z", {"y"}, 200})), "no-baseline");
  EXPECT_EQ(Compared(Add({.commit = "other", .ancestors = {"a"}, .series = "second"})),
            "no-baseline");
}

TEST_F(History, BaseWinsOverAncestorsAndIsTakenLiterally) {
  Add({"a", {}, 100});
  Add({"b", {"a"}, 200});
  EXPECT_EQ(Compared(Add({.commit = "c", .ancestors = {"b", "a"}, .size = 150, .base = "a"})),
            "regressed a base 2");
  const RunId waiting = Add({.commit = "d", .ancestors = {"b", "a"}, .base = "late"});
  EXPECT_EQ(Compared(waiting), "no-baseline");
  Add({"late", {}, 101});
  EXPECT_EQ(Compared(waiting), "improved late base");
}

TEST_F(History, WithoutAncestorsTheBranchThenTheDefaultBranchIsUsed) {
  Add({.commit = "a", .time = 10});
  Add({.commit = "later", .size = 700, .time = 90});
  const RunId first = Add({.commit = "f1", .size = 120, .branch = "feature", .time = 30});
  EXPECT_EQ(Compared(first), "regressed a default-branch");
  EXPECT_EQ(Compared(Add({.commit = "f2", .size = 120, .branch = "feature", .time = 40})),
            "unchanged f1 branch");
  Add({.commit = "b", .size = 120, .time = 20});
  EXPECT_EQ(Compared(first), "unchanged b default-branch");
  store_.UpdateSettings("p",
                        [](history::Settings& settings) { settings.default_branch = "trunk"; });
  EXPECT_EQ(Compared(first), "no-baseline");
}

TEST_F(History, ASecondPlanForACommitIsKeptFlaggedAndNotComparedWithTheFirst) {
  Add({"a"});
  const RunId first = Add({"b", {}, 200});
  EXPECT_EQ(Add({"b", {}, 200}), first);
  Add({"b", {}, 200, true, "release"});
  EXPECT_FALSE(store_.GetSummary(first).nondeterministic);
  const RunId second = Add({"b", {}, 199});
  EXPECT_EQ(Compared(second), "regressed a branch");
  EXPECT_TRUE(store_.GetSummary(first).nondeterministic);
  EXPECT_TRUE(store_.GetSummary(second).nondeterministic);
}

TEST_F(History, ALateCommitTakesOverTheBlameAndGivesItBackWhenRemoved) {
  Add({"a"});
  const RunId child = Add({"c", {"b", "a"}, 200});
  Add({"d", {"c", "b", "a"}, 100});
  EXPECT_THAT(Blamed(), ElementsAre("c grew from a mended by d"));
  const RunId late = Add({"b", {"a"}, 200});
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a mended by d"));
  EXPECT_EQ(Compared(child), "unchanged b ancestor 1");
  store_.DeleteRun(late);
  EXPECT_THAT(Blamed(), ElementsAre("c grew from a mended by d"));
}

TEST_F(History, OnlyTheFirstFailureIsABreakAndOnlyItsOwnBranchMendsIt) {
  Add({"a"});
  Add({"b", {"a"}, 900, false});
  Add({"c", {"b"}, 900, false});
  Add({"fix", {"c"}, 100, true, "feature"});
  EXPECT_THAT(Blamed(), ElementsAre("b broke from a"));
  Add({"merge", {"c"}, 110});
  EXPECT_THAT(Blamed(), ElementsAre("merge grew from a", "b broke from a mended by merge"));
}

TEST_F(History, TheShortLinesOfShallowClonesJoinUp) {
  Add({"a"});
  const RunId tip = Add({"c", {"b"}, 200});
  EXPECT_EQ(Compared(tip), "no-baseline");
  Add({.commit = "b", .ancestors = {"a"}, .series = "second"});
  EXPECT_EQ(Compared(tip), "regressed a ancestor 2");
}

TEST_F(History, ARepeatedUploadSuppliesTheAncestorsThatTheFirstLacked) {
  Add({"a"});
  Add({"unrelated", {"a"}, 300});
  const RunId run = Add({"b", {}, 100});
  EXPECT_THAT(Blamed(), ElementsAre("unrelated grew from a mended by b"));
  EXPECT_EQ(Add({"b", {"a"}, 100}), run);
  EXPECT_EQ(Compared(run), "unchanged a ancestor 1");
  EXPECT_THAT(Blamed(), ElementsAre("unrelated grew from a"));
}

TEST_F(History, ARepeatedUploadCorrectsTheBaseAndTheAncestors) {
  Add({"a"});
  Add({"b", {"a"}, 200});
  const RunId run = Add({"c", {"a"}, 200});
  EXPECT_EQ(Add({"c", {"b", "a"}, 200}), run);
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a"));
  EXPECT_EQ(Add({.commit = "c", .size = 200, .base = "a"}), run);
  EXPECT_EQ(Compared(run), "regressed a base 2");
  EXPECT_EQ(Add({"c", {}, 200}), run);
  EXPECT_EQ(Compared(run), "regressed a base 2");
  EXPECT_EQ(Add({"c", {"b", "a"}, 200}), run);
  EXPECT_EQ(Compared(run), "unchanged b ancestor 1");
}

TEST_F(History, WithoutACommitOnlyAnImmediateRepeatIsTheSameRun) {
  const RunId first = Add({.size = 200});
  EXPECT_EQ(Add({.size = 200}), first);
  Add({.size = 100});
  const RunId again = Add({.size = 200});
  EXPECT_NE(again, first);
  EXPECT_FALSE(store_.GetSummary(again).PassesGate());
  EXPECT_EQ(Add({.size = 200}), again);
  const RunId dated = Add({.size = 200, .time = 5});
  EXPECT_NE(dated, again);
  EXPECT_EQ(Add({.size = 200, .time = 5}), dated);
}

TEST_F(History, ALateCommitWithoutAncestorsIsNotComparedWithItsDescendants) {
  const RunId older = Add({"x", {}, 100});
  Add({"b", {"a"}, 200});
  Add({"c", {"b", "a"}, 200});
  const RunId root = Add({"a", {}, 100});
  EXPECT_EQ(Compared(root), "unchanged x branch");
  store_.DeleteRun(older);
  EXPECT_EQ(Compared(root), "no-baseline");
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a"));
}

TEST_F(History, ABaseWithoutARunDoesNotHideABreak) {
  const RunId passing = Add({"a"});
  Add({.commit = "b", .ancestors = {"a"}, .passed = false, .base = "none"});
  Add({.commit = "f", .passed = false, .branch = "feature", .base = "none"});
  Add({.commit = "g", .passed = false, .branch = "feature", .base = "none"});
  EXPECT_THAT(Blamed(), ElementsAre("b broke from a"));
  store_.DeleteRun(passing);
  EXPECT_THAT(Blamed(), ElementsAre("b broke from "));
}

TEST_F(History, APinnedCommitUploadedLateStillCatchesCreep) {
  Set({.tolerance_bytes = 10, .pinned_commit = "a"});
  Add({"b", {"a"}, 108});
  Add({"c", {"b", "a"}, 116});
  Add({"a", {}, 100});
  EXPECT_THAT(Blamed(), ElementsAre("c grew from a"));
}

TEST_F(History, TheGateFailsWhileAnArenaIsOverItsBudgetUnlessThatWasAccepted) {
  Set({.budgets = {{"*", 150}}});
  const auto passes = [&](RunId id) { return store_.GetSummary(id).PassesGate(); };
  Add({"a"});
  const RunId first = Add({"b", {"a"}, 200});
  Add({"c", {"b"}, 200});
  const RunId smaller = Add({"d", {"c"}, 190});
  EXPECT_THAT(Blamed(), ElementsAre("b over-budget from a", "b grew from a"));
  EXPECT_FALSE(passes(smaller));
  EXPECT_TRUE(passes(Add({"fits", {"d"}, 150, true, "feature"})));
  store_.AcceptRun(first, {});
  EXPECT_TRUE(passes(smaller));
  Add({"e", {"d"}, 195});
  EXPECT_FALSE(passes(Add({"f", {"e"}, 195})));
}

TEST_F(History, RetentionDoesNotPassTheBlameSinceAPinToAnInnocentCommit) {
  Set({.pinned_commit = "a"});
  Add({"a"});
  const RunId before = Add({"b", {"a"}});
  store_.AcceptRun(Add({"c", {"b"}, 150}), {});
  const RunId after = Add({"d", {"c"}, 150});
  const RunId kept = Add({"e", {"d"}, 150});
  const std::vector<RunId> expired = store_.ExpiredRuns({.keep_last = 1});
  EXPECT_THAT(expired, ElementsAre(after, before));
  store_.Prune(expired);
  EXPECT_THAT(Blamed(), ElementsAre("c grew from a"));
  EXPECT_TRUE(store_.GetSummary(kept).PassesGate());
}

TEST_F(History, ContradictingLinesDoNotRewriteEachOther) {
  Add({"x", {}, 100});
  Add({"y", {}, 100});
  const RunId one = Add({"c", {"b", "x"}});
  const RunId other = Add({"d", {"b", "y"}});
  EXPECT_EQ(Compared(one), "unchanged x ancestor 2");
  EXPECT_EQ(Compared(other), "unchanged y ancestor 2");
}

TEST_F(History, LinesThatCloseACircleEnd) {
  const RunId first = Add({"a", {"b"}, 100, false});
  Add({"b", {"a"}, 100, false});
  EXPECT_EQ(Compared(Add({"c", {"a"}})), "no-baseline");
  EXPECT_EQ(Compared(first), "failed");
}

TEST_F(History, EitherToleranceIsEnoughAndSettingsApplyToThePast) {
  Add({"a", {}, 1000});
  const RunId run = Add({"b", {"a"}, 1023});
  Set({.tolerance_bytes = 22, .tolerance_percent = 2.2});
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a"));
  Set({.tolerance_bytes = 23, .tolerance_percent = 2.2});
  EXPECT_THAT(Blamed(), IsEmpty());
  Set({.tolerance_bytes = 22, .tolerance_percent = 2.3});
  EXPECT_THAT(Blamed(), IsEmpty());
  EXPECT_EQ(Compared(run), "unchanged a ancestor 1");
  store_.UpdateSettings("p",
                        [](history::Settings& all) { all.series["net"].tolerance_percent = 0; });
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a"));
}

TEST_F(History, APinnedCommitCatchesCreepAtTheFirstCommitPastTheTolerance) {
  Set({.tolerance_bytes = 10, .pinned_commit = "v1"});
  Add({.commit = "b", .ancestors = {"v1"}, .size = 106, .time = 2});
  Add({.commit = "c", .ancestors = {"b"}, .size = 112, .time = 3});
  Add({.commit = "d", .ancestors = {"c"}, .size = 118, .time = 4});
  EXPECT_THAT(Blamed(), IsEmpty());
  const RunId pinned = Add({.commit = "v1", .time = 1});
  EXPECT_THAT(Blamed(), ElementsAre("c grew from v1"));
  EXPECT_EQ(Describe(Regressions().front().regression),
            "arena \"main\" crept up by 12 bytes (12.00%) since the pinned commit, to 112");
  store_.DeleteRun(pinned);
  EXPECT_THAT(Blamed(), IsEmpty());
}

TEST_F(History, ABudgetBlamesWhatPassesItOrGrowsAboveIt) {
  Set({.tolerance_bytes = 1000, .budgets = {{"*", 1}, {"main", 100}}});
  Add({"a", {}, 100});
  Add({"b", {"a"}, 101});
  Add({"c", {"b"}, 101});
  Add({"d", {"c"}, 102});
  Add({"e", {"d"}, 100});
  EXPECT_THAT(Blamed(),
              ElementsAre("d over-budget from c mended by e", "b over-budget from a mended by e"));
}

TEST_F(History, PagesOfRunsWithOneTimeNeitherSkipNorRepeat) {
  std::vector<RunId> expected;
  for (Bytes i = 0; i < 7; ++i) {
    expected.insert(expected.begin(),
                    Add({.commit = std::to_string(i), .size = 100 + i, .time = 5}));
  }
  std::vector<RunId> runs;
  std::vector<RunId> blamed;
  HistoryFilter filter{.project = "p", .limit = 2};
  do {
    const auto page = store_.ListRuns({.history = filter});
    for (const RunSummary& summary : page.items) runs.push_back(summary.run.id);
    filter.after = page.next;
  } while (filter.after);
  do {
    const auto page = store_.ListRegressions({.history = filter});
    for (const RegressionEntry& entry : page.items) blamed.push_back(entry.run);
    filter.after = page.next;
  } while (filter.after);
  EXPECT_EQ(runs, expected);
  expected.pop_back();
  EXPECT_EQ(blamed, expected);
}

TEST_F(History, RetentionSparesRecentRunsPinnedOnesAndTheNextBaseline) {
  Set({.pinned_commit = "a"});
  Add({.commit = "a", .time = 1});
  const RunId old = Add({.commit = "b", .time = 2});
  Add({.commit = "c", .time = 3});
  const RunId failing = Add({.commit = "d", .passed = false, .time = 4});
  const RunId feature = Add({.commit = "f", .branch = "feature", .time = 5});
  EXPECT_THAT(store_.ExpiredRuns({.before = 100}), ElementsAre(failing, old, feature));
  EXPECT_THAT(store_.ExpiredRuns({.before = 4}), ElementsAre(old));
  EXPECT_THAT(store_.ExpiredRuns({.keep_last = 1}), ElementsAre(old));
  EXPECT_THAT(store_.ExpiredRuns({.before = 2, .keep_last = 1}), IsEmpty());
}

TEST_F(History, AnUnchangedPlanAddsUnder2KBWhateverItsAncestors) {
  constexpr int kRuns = 150;
  std::vector<std::string> ancestors;
  const auto size_after = [&](int runs) {
    std::future<RunId> last;
    for (int i = 0; i < runs; ++i) {
      const std::string commit = Hex(Sha256(std::to_string(ancestors.size()))).substr(0, 40);
      last = AddLater({commit, ancestors});
      ancestors.insert(ancestors.begin(), commit);
    }
    last.get();
    store_.Prune({});
    return store_.SizeOnDisk();
  };
  // The first runs also bring each table and index its first pages.
  const std::uint64_t before = size_after(5);
  EXPECT_LT((size_after(kRuns) - before) / kRuns, 2000U);
}

TEST(Timestamps, AreReadInEveryRfc3339FormAndWrittenInUtc) {
  for (const auto& [text, utc] : std::vector<std::pair<std::string, std::string>>{
           {"2026-03-01T12:00:00Z", "2026-03-01T12:00:00Z"},
           {"2026-03-01t01:00:00+02:30", "2026-02-28T22:30:00Z"},
           {"2026-03-01 01:00:00 02:30", "2026-02-28T22:30:00Z"},
           {"2024-02-28T23:00:00-0100", "2024-02-29T00:00:00Z"},
           {"1969-12-31T23:59:59.123456789z", "1969-12-31T23:59:59.123456Z"},
           {"2026-03-01 14:00:00 02:00", "2026-03-01T12:00:00Z"},
           {"2026-03-01t1200:00.5Z", "2026-03-01T12:00:00.500000Z"},
           {"2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"},
           {"0000-01-01T00:00:00Z", "0000-01-01T00:00:00Z"},
           {"2026-03-01", "2026-03-01T00:00:00Z"}}) {
    EXPECT_EQ(history::FormatTimestamp(history::ParseTimestamp(text).value_or(0)), utc) << text;
  }
  for (const char* text :
       {"", "yesterday", "infinite-future", "26-03-01T12:00:00Z", "2026-02-29", "2026-13-01",
        "2026-03-01T24:00:00Z", "2026-03-01T12:00:00", "2026-03-01T12:00:00.Z",
        "2026-03-01T12:00:00Zx", "9999-12-31T23:59:59-05:00", "0000-01-01T00:00:00+01:00"}) {
    EXPECT_FALSE(history::ParseTimestamp(text)) << text;
  }
}

}  // namespace
}  // namespace memreuse::store
