// Arenas are compared with themselves, and figures with those of the same version of the readers.
#include "server/history/explanation.h"
#include "tests/server/history/scratch_store.h"

namespace memreuse::store {
namespace {

using NamedArenas = ScratchStore;

TEST_F(NamedArenas, AreBlamedBudgetedAndMendedByNameWhenIdsShift) {
  Set({.budgets = {{"w", 1000}}});
  Add({.commit = "a", .arenas = {{"0", "w", 1000}, {"1", "x", 10}}});
  Add({.commit = "b",
       .ancestors = {"a"},
       .arenas = {{"0", "bias", 16}, {"1", "w", 1000}, {"2", "x", 10}}});
  ASSERT_THAT(Blamed(), ElementsAre("b grew from a"));
  EXPECT_EQ(Describe(Regressions()[0].regression), "arena \"bias\" grew from nothing to 16 bytes");
  Add({.commit = "c", .ancestors = {"b"}, .arenas = {{"0", "w", 1000}, {"1", "x", 10}}});
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a mended by c"));
  Add({.commit = "d", .ancestors = {"c"}, .arenas = {{"0", "x", 10}, {"1", "w", 1001}}});
  EXPECT_EQ(Describe(Regressions()[0].regression),
            "arena \"w\" is 1 byte over its budget of 1,000");
}

// Version 1 counts 50 bytes that version 0 did not, fails a plan of 130 and refuses one of 140.
std::optional<Reading> CountMore(const InputFacts&, const std::string& bytes) {
  const Bytes size = std::stoull(bytes);
  if (size == 140) return std::nullopt;
  return Reading{size != 130, {{.id = "main", .size = size + 50}}};
}

class Upgraded : public ScratchStore {
 protected:
  Upgraded() : ScratchStore({1, CountMore}) {}

  RunId AddNew(Upload upload) {
    upload.reader = 1;
    return Add(upload);
  }
};

TEST_F(Upgraded, OnlyGrowthBeyondWhatTheReaderAddsIsBlamed) {
  Set({.pinned_commit = "a"});
  Add({"a"});
  EXPECT_EQ(Compared(AddNew({"b", {"a"}, 150})), "unchanged a ancestor 1");
  EXPECT_EQ(Compared(AddNew({"c", {"b"}, 150})), "unchanged b ancestor 1");
  EXPECT_THAT(Blamed(), IsEmpty());
  AddNew({"d", {"a"}, 151, true, "feature"});
  ASSERT_THAT(Blamed(), ElementsAre("d grew from a"));
  EXPECT_EQ(Regressions()[0].regression.delta_bytes, 1);
}

TEST_F(Upgraded, AnOldRunIsComparedFairlyWithAnAncestorThatIsUploadedLater) {
  const RunId old = Add({"b", {"a"}, 110});
  AddNew({"a", {}, 150});
  EXPECT_EQ(store_.GetSummary(old).comparison.arenas.at(0).delta_bytes, 10);
}

TEST_F(Upgraded, AnOldRegressionIsMendedOnlyByWhatUndoesIt) {
  Add({"a"});
  Add({"b", {"a"}, 120});
  AddNew({"c", {"b"}, 151});
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a"));
  AddNew({"d", {"c"}, 150});
  EXPECT_THAT(Blamed(), ElementsAre("b grew from a mended by d"));
}

TEST_F(Upgraded, AFaultThatOnlyTheNewVersionSeesFailsTheGateAndBlamesNoCommit) {
  Add({"a", {}, 130});
  EXPECT_FALSE(PassesGate(AddNew({"b", {"a"}, 180, false})));
  EXPECT_THAT(Blamed(), IsEmpty());
  EXPECT_TRUE(store_.ListSeries({.project = project_}).items.at(0).trouble.failed);
}

TEST_F(Upgraded, ABudgetThatTheNewCountPassesFailsTheGateUntilAccepted) {
  Set({.budgets = {{"main", 120}}});
  Add({"a"});
  const RunId id = AddNew({"b", {"a"}, 150});
  EXPECT_THAT(Blamed(), IsEmpty());
  EXPECT_FALSE(PassesGate(id));
  EXPECT_TRUE(store_.AcceptRun(id, {}).PassesGate());
  EXPECT_TRUE(PassesGate(AddNew({"c", {"b"}, 150})));
  EXPECT_FALSE(PassesGate(AddNew({"d", {"c"}, 151})));
}

TEST_F(Upgraded, ABaselineThatIsNowRefusedIsNoBaselineAndTheAnswerSaysSo) {
  Add({"a", {}, 140});
  const RunId id = AddNew({"b", {"a"}, 190});
  EXPECT_EQ(Compared(id), "no-baseline");
  EXPECT_THAT(Explain(store_.GetSummary(id)), testing::HasSubstr("cannot read that input"));
}

}  // namespace
}  // namespace memreuse::store
