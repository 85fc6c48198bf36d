// Documents on which the checker and the simulator have disagreed. Random runs seldom meet them,
// so they are spelt out here, each beside a near miss.
#include <gtest/gtest.h>

#include <string>

#include "checker/formats/input.h"
#include "tests/checker/simulation/comparison.h"

namespace memreuse::simulator {
namespace {

std::string NamesWithWarning(const Simulation& answer) {
  return answer.safe() && answer.unverified ? "unverified" : Names(answer.broken);
}

void ExpectBothFind(const std::string& rules, const std::string& graph,
                    const std::string& placements = "") {
  const Document document =
      ReadInput(R"({"graph": {)" + graph + R"(}, "plan": {"placements": [)" + placements + "]}}");
  EXPECT_EQ(NamesWithWarning(AskChecker(document)), rules);
  for (const Schedules schedules : {Schedules::kEvery, Schedules::kOneDelayed}) {
    EXPECT_EQ(NamesWithWarning(Simulate(document, std::nullopt, schedules)), rules);
  }
}

TEST(CornerCase, ATensorDeclaredNeverLiveIsStillWrittenForAChoiceThatReadsIt) {
  const std::string graph = R"(
    "tensors": [{"id": "state", "size": 4, "kind": "state"}, {"id": "a", "size": 4, "live": []},
                {"id": "result", "size": 4,
                 "choice": [{"kernel": "then", "of": "state"}, {"kernel": "else", "of": "a"}]}],
    "kernels": [{"id": "make", "outputs": ["a"]}, {"id": "then", "outputs": ["result"]},
                {"id": "else", "outputs": ["result"]}, {"id": "use", "inputs": ["result"]}],
    "regions": [{"branch": [{"first": "then", "last": "then"},
                            {"first": "else", "last": "else"}]}])";
  ExpectBothFind("overlap", graph,
                 R"({"tensor": "state", "offset": 0}, {"tensor": "a", "offset": 3})");
  ExpectBothFind("unverified", graph,
                 R"({"tensor": "state", "offset": 0}, {"tensor": "a", "offset": 4})");
}

// A loop in which "write" makes the next value of "x", and "update" changes "x" through a ref.
std::string LoopWithUpdate(const std::string& origin, const std::string& inner_regions) {
  return R"(
    "tensors": [{"id": "x", "size": 8, "kind": "input"}, {"id": "next", "size": 8},
                {"id": "half", "size": 4, "view": {"of": "x"}},
                {"id": "updated", "size": 4, "ref": {"of": ")" +
         origin + R"("}}],
    "kernels": [{"id": "write", "outputs": ["next"]}, {"id": "update", "outputs": ["updated"]}],
    "regions": [{"loop": {"first": "write", "last": "update"},
                 "carries": [{"from": "next", "to": "x"}]})" +
         inner_regions + "]";
}

// A trip through "update" alone has nothing to carry. That is the only fault: the value that it
// updates was handed to "x" by the trip before.
TEST(CornerCase, UpdatingACarriedValueDoesNotHarmTheTensorThatItCameFrom) {
  const std::string branch = R"(, {"branch": [{"first": "write", "last": "write"},
                                              {"first": "update", "last": "update"}]})";
  ExpectBothFind("undefined-read", LoopWithUpdate("x", branch));
  ExpectBothFind("undefined-read", LoopWithUpdate("half", branch));
}

TEST(CornerCase, UpdatingThisTripsValueAfterTheNextIsWrittenIsAnOverlap) {
  ExpectBothFind("overlap", LoopWithUpdate("x", ""));
}

// A branch chooses "x". Then a loop reads `input` on `stream`, and writes the next value of "x".
std::string LoopAfterChoice(const std::string& input, const std::string& stream) {
  return R"(
    "tensors": [{"id": "x", "size": 8, "kind": "input"}, {"id": "next", "size": 8},
                {"id": "window", "size": 8, "view": {"of": "x"}},
                {"id": "result", "size": 8,
                 "choice": [{"kernel": "then", "of": "x"}, {"kernel": "else", "of": "x"}]}],
    "kernels": [{"id": "then", "outputs": ["result"]}, {"id": "else", "outputs": ["result"]},
                {"id": "read", "inputs": [")" +
         input + R"("], "stream": )" + stream + R"(},
                {"id": "write", "outputs": ["next"]}],
    "regions": [{"branch": [{"first": "then", "last": "then"}, {"first": "else", "last": "else"}]},
                {"loop": {"first": "read", "last": "write"},
                 "carries": [{"from": "next", "to": "x"}]}])";
}

TEST(CornerCase, AChoiceKeepsTheValueThatItChoseWhenALoopCarriesANewOne) {
  ExpectBothFind("overlap", LoopAfterChoice("result", "0"));
  ExpectBothFind("overlap", LoopAfterChoice("result", "1"));
}

TEST(CornerCase, AViewFollowsACarry) {
  ExpectBothFind("", LoopAfterChoice("window", "0"));
  ExpectBothFind("race", LoopAfterChoice("window", "1"));
}

// "x" is read by the first trip of the inner loop, on every trip of the outer one.
std::string NestedLoopsReading(const std::string& live) {
  return R"(
    "tensors": [{"id": "x", "size": 8, "kind": "input", "live": )" +
         live + R"(},
                {"id": "next", "size": 8, "may_overwrite": ["x"]}],
    "kernels": [{"id": "step", "inputs": ["x"], "outputs": ["next"]}, {"id": "after"}],
    "regions": [{"loop": {"first": "step", "last": "step"},
                 "carries": [{"from": "next", "to": "x"}]},
                {"loop": {"first": "step", "last": "after"}}])";
}

TEST(CornerCase, AnInnerLoopsCarryDoesNotHideThatAnOuterLoopReadsPastDeclaredSteps) {
  ExpectBothFind("unverified", NestedLoopsReading("[[0, 1]]"));
  ExpectBothFind("overlap", NestedLoopsReading("[[0, 2]]"));
}

// "relu" writes "b" in place, and "use" reads it through a view that has no declared steps.
std::string InPlaceOutputDeclared(const std::string& live) {
  return R"(
    "tensors": [{"id": "a", "size": 8, "live": [[0, 1]]},
                {"id": "b", "size": 8, "may_overwrite": ["a"], "live": )" +
         live + R"(},
                {"id": "window", "size": 8, "view": {"of": "b"}}],
    "kernels": [{"id": "relu", "inputs": ["a"], "outputs": ["b"]},
                {"id": "use", "inputs": ["window"]}])";
}

TEST(CornerCase, DeclaredStepsThatEndBeforeAKernelDoNotStopItRunningInPlace) {
  const std::string placements = R"({"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 0})";
  ExpectBothFind("unverified", InPlaceOutputDeclared("[[-1, 0]]"), placements);
  ExpectBothFind("overlap", InPlaceOutputDeclared("[[-1, 1]]"), placements);
}

}  // namespace
}  // namespace memreuse::simulator
