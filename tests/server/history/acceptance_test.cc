// An acceptance approves an amount, and nothing else.
#include <algorithm>

#include "server/history/commit.h"
#include "tests/server/history/scratch_store.h"

namespace memreuse::store {
namespace {

class Acceptances : public ScratchStore {
 protected:
  RunId Accept(RunId id, const std::string& note = "",
               const std::optional<std::string>& arena = {}) {
    store_.AcceptRun(id, {.approval = {.time = history::Now(), .note = note}, .arena = arena});
    return id;
  }

  // Each as "COMMIT STATE NOTE...", newest first.
  std::vector<std::string> States() {
    constexpr std::array kStates = {"open", "accepted", "mended"};
    std::vector<std::string> lines;
    for (const RegressionEntry& entry : Regressions()) {
      std::string line = entry.commit + " " + kStates.at(static_cast<std::size_t>(entry.state()));
      for (const history::Acceptance& one : entry.acceptances) {
        line += " " + one.approval.note + (one.withdrawn ? "(withdrawn)" : "");
      }
      lines.push_back(line);
    }
    return lines;
  }
};

TEST_F(Acceptances, CarryThroughARequeueAndASquash) {
  Add({"a"});
  Accept(Add({"pr", {"a"}, 200, true, "feature"}), "wider");
  Add({"b", {"a"}});
  EXPECT_TRUE(PassesGate(Add({"queued", {"a"}, 200, true, "queue/1"})));
  EXPECT_TRUE(PassesGate(Add({"requeued", {"b", "a"}, 200, true, "queue/2"})));
  EXPECT_TRUE(PassesGate(Add({"requeued", {"b", "a"}, 200})));
  EXPECT_EQ(store_.GetProject(project_).open_regressions, 0U);
  EXPECT_THAT(States(),
              ElementsAre("requeued accepted wider", "queued accepted wider", "pr accepted wider"));
}

TEST_F(Acceptances, HoldForNoLargerSizeOtherBaselineOrOtherSeries) {
  Add({"a"});
  Add({.commit = "a", .series = "other"});
  Accept(Add({"pr", {"a"}, 200, true, "feature"}));
  EXPECT_TRUE(PassesGate(Add({"less", {"a"}, 199, true, "x"})));
  EXPECT_FALSE(PassesGate(Add({"more", {"a"}, 201, true, "y"})));
  EXPECT_FALSE(
      PassesGate(Add({.commit = "pr", .ancestors = {"a"}, .size = 200, .series = "other"})));
  Add({"b", {"a"}, 99});
  EXPECT_FALSE(PassesGate(Add({"rebased", {"b"}, 200, true, "feature"})));
}

TEST_F(Acceptances, HoldForARerunThatOnlySpellsThePlanDifferently) {
  Add({"a"});
  const RunId first = Accept(Add({"b", {"a"}, 200}), "wider");
  const RunId again = Add({.commit = "b", .ancestors = {"a"}, .size = 200, .spelling = "attrs"});
  EXPECT_NE(again, first);
  EXPECT_TRUE(PassesGate(again));
  EXPECT_THAT(States(), ElementsAre("b accepted wider"));
  EXPECT_FALSE(PassesGate(Add({"b", {"a"}, 201})));
}

TEST_F(Acceptances, FollowTheBlameToALateAncestor) {
  Add({"a"});
  Accept(Add({"c", {"b", "a"}, 200}), "wider");
  Add({"b", {"a"}, 200});
  EXPECT_THAT(States(), ElementsAre("b accepted wider"));
}

TEST_F(Acceptances, CoverGrowthThatALateAncestorSplits) {
  Add({"a"});
  Accept(Add({"c", {"b", "a"}, 200}), "wider");
  Add({"b", {"a"}, 150});
  EXPECT_THAT(States(), ElementsAre("c accepted wider", "b accepted wider"));
}

TEST_F(Acceptances, DoNotCoverTheSameGrowthAfterItWasMendedInAnyOrderOfUploads) {
  std::vector<Upload> later = {{"c", {"b", "a"}}, {"d", {"c", "b", "a"}, 200}, {"e", {"d"}, 200}};
  const auto by_commit = [](const Upload& a, const Upload& b) { return a.commit < b.commit; };
  do {
    project_ += "x";
    Add({"a"});
    Accept(Add({"b", {"a"}, 200}), "wider");
    for (const Upload& upload : later) Add(upload);
    EXPECT_THAT(States(), ElementsAre("d open", "b mended wider"));
  } while (std::next_permutation(later.begin(), later.end(), by_commit));
}

TEST_F(Acceptances, DoNotCoverARepeatAfterALateAncestorChangedTheBaseline) {
  for (const Bytes late : {90, 150, 200, 250}) {
    project_ += "x";
    Add({"a"});
    const RunId accepted = Accept(Add({"c", {"b", "a"}, 200}));
    Add({"b", {"a"}, late});
    Add({"d", {"c"}});
    EXPECT_TRUE(PassesGate(accepted)) << late;
    EXPECT_FALSE(PassesGate(Add({"e", {"d"}, 200}))) << late;
  }
}

TEST_F(Acceptances, HoldForTheNextPushToAPullRequest) {
  Add({"a"});
  Upload push{.commit = "b", .ancestors = {"a"}, .size = 200, .branch = "pr", .base = "a"};
  Accept(Add(push));
  push.commit = "c";
  push.ancestors = {"b", "a"};
  EXPECT_TRUE(PassesGate(Add(push)));
}

TEST_F(Acceptances, GivenOnABranchEndWhenTheSquashIsReverted) {
  Add({"a"});
  Accept(Add({"pr", {"a"}, 200, true, "feature"}));
  Add({"squash", {"a"}, 200});
  Add({"revert", {"squash"}});
  EXPECT_FALSE(PassesGate(Add({"rebased", {"revert"}, 200, true, "feature"})));
  EXPECT_FALSE(PassesGate(Add({"again", {"revert"}, 200})));
}

TEST_F(Acceptances, DoNotReviveWhenTheMendedGrowthIsPruned) {
  Add({"a"});
  const RunId accepted = Accept(Add({"b", {"a"}, 200}));
  Add({"c", {"b"}});
  store_.DeleteRun(accepted);
  EXPECT_FALSE(PassesGate(Add({"d", {"c"}, 200})));
}

TEST_F(Acceptances, OfALaterGrowthDoNotCoverAnEarlierOne) {
  Add({"a"});
  const RunId earlier = Add({"b", {"a"}, 200});
  Add({"c", {"b"}});
  EXPECT_TRUE(PassesGate(Accept(Add({"d", {"c"}, 200}))));
  EXPECT_FALSE(PassesGate(earlier));
}

TEST_F(Acceptances, OfOneArenaLeaveTheOthersOpen) {
  Add({.commit = "a", .arenas = {{"0", "w", 10}, {"1", "", 10}}});
  const RunId id =
      Add({.commit = "b", .ancestors = {"a"}, .arenas = {{"0", "w", 20}, {"1", "", 20}}});
  EXPECT_THROW(Accept(id, "", "2"), history::Conflict);
  EXPECT_FALSE(PassesGate(Accept(id, "by-name", "w")));
  EXPECT_THAT(States(), ElementsAre("b open", "b accepted by-name"));
  EXPECT_TRUE(PassesGate(Accept(id, "by-id", "1")));
}

TEST_F(Acceptances, DoNotCoverABudgetThatIsSetOrLoweredLater) {
  Add({"a"});
  const RunId id = Accept(Add({"b", {"a"}, 200}));
  const RunId next = Add({"c", {"b"}, 200});
  Set({.budgets = {{"main", 150}}});
  EXPECT_FALSE(PassesGate(id));
  EXPECT_FALSE(PassesGate(next));
  EXPECT_TRUE(PassesGate(Accept(id)));
  EXPECT_TRUE(PassesGate(next));
  Set({.budgets = {{"main", 149}}});
  EXPECT_FALSE(PassesGate(id));
}

TEST_F(Acceptances, KeepEveryNoteEvenWhenWithdrawn) {
  Add({"a"});
  const RunId id = Accept(Accept(Add({"b", {"a"}, 200}), "first"), "second");
  EXPECT_THAT(States(), ElementsAre("b accepted first second"));
  EXPECT_FALSE(store_.WithdrawAcceptances(id, history::Now()).PassesGate());
  Accept(id, "third");
  EXPECT_THAT(States(), ElementsAre("b accepted first(withdrawn) second(withdrawn) third"));
}

TEST_F(Acceptances, WithdrawnAtAnotherCommitStillHoldWhereTheyWereGiven) {
  Add({"a"});
  const RunId given = Accept(Add({"b", {"a"}, 200, true, "x"}));
  const RunId other = Add({"c", {"a"}, 200, true, "y"});
  const RunId third = Add({"d", {"a"}, 200, true, "z"});
  EXPECT_FALSE(store_.WithdrawAcceptances(other, history::Now()).PassesGate());
  EXPECT_TRUE(PassesGate(given));
  EXPECT_TRUE(PassesGate(third));
  store_.WithdrawAcceptances(given, history::Now());
  EXPECT_FALSE(PassesGate(third));
}

}  // namespace
}  // namespace memreuse::store
