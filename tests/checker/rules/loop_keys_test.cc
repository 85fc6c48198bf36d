// Loops that may not run or have no barrier, and syncs across trips.
#include <gmock/gmock.h>

#include "tests/checker/documents.h"

namespace memreuse::loop_keys_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> AssumptionsOf(const std::string& text) {
  return CheckedPlan(ReadInput(Json(text))).report().assumptions;
}

const std::string kPipeline = R"({'graph': {'ordered_by': ['streams'],
  'tensors': [{'id': 'tile', 'size': 64}],
  'kernels': [{'id': 'load', 'outputs': ['tile'], 'stream': 1}, {'id': 'use', 'inputs': ['tile']}],
  'regions': [{'loop': {'first': 'load', 'last': 'use'}, 'barrier': false}],
  'syncs': [{'from': 'load', 'to': 'use'}]},
 'plan': {'syncs': [], 'placements': [{'tensor': 'tile', 'offset': 0}]}})";
const std::string kWaits =
    With(kPipeline, "'syncs': []", "'syncs': [{'from': 'use', 'to': 'load', 'next_trip': true}]");

TEST(LoopWithoutABarrier, TheNextTripMayOvertakeAUse) {
  const Report report = Checked(kPipeline);
  EXPECT_EQ(CountsOf(report), "race=1");
  EXPECT_EQ(report.findings.at(0).fix.text(),
            R"(add a sync from "use" to "load" with "next_trip")");
  EXPECT_EQ(CountsOf(Checked(kWaits)), "");
}

TEST(LoopWithoutABarrier, APassThatNeedsTheBarrierSaysSo) {
  EXPECT_THAT(AssumptionsOf(With(kPipeline, "false", "true")),
              ElementsAre(HasSubstr("waits for all streams")));
  EXPECT_THAT(AssumptionsOf(With(kWaits, "false", "true")), IsEmpty());
}

TEST(SyncAcrossTrips, NeedsALoopAroundBothKernels) {
  EXPECT_THAT(RefusalOf(Json(With(kWaits, "'last': 'use'", "'last': 'load'"))),
              HasSubstr("no loop holds both"));
}

const std::string kOptional = R"({'graph': {
  'tensors': [{'id': 'h', 'size': 64}, {'id': 'next', 'size': 64, 'may_overwrite': ['h']}],
  'kernels': [{'id': 'init', 'outputs': ['h']}, {'id': 'step', 'inputs': ['h'], 'outputs': ['next']}],
  'regions': [{'loop': {'first': 'step', 'last': 'step'}, 'optional': true,
               'carries': [{'from': 'next', 'to': 'h'}]}], 'outputs': ['next']},
 'plan': {'placements': [{'tensor': 'h', 'offset': 0}]}})";

TEST(OptionalLoop, OnlyWhatItCarriesIsThereAfterNoTrip) {
  EXPECT_EQ(CountsOf(Checked(kOptional)), "");
  const std::string uncarried =
      With(With(kOptional, "{'from': 'next', 'to': 'h'}", ""), "'offset': 0}",
           "'offset': 0}, {'tensor': 'next', 'offset': 64}");
  EXPECT_EQ(CountsOf(Checked(uncarried)), "undefined-read=1");
  EXPECT_THAT(AssumptionsOf(With(uncarried, "true", "false")),
              ElementsAre(HasSubstr("runs at least once")));
}

TEST(OptionalLoop, AWaitInItsBodyOrdersNothingAfterIt) {
  const std::string text = R"({'graph': {'ordered_by': ['streams'],
    'tensors': [{'id': 'a', 'size': 64}],
    'kernels': [{'id': 'fetch', 'outputs': ['a'], 'stream': 1}, {'id': 'body'},
                {'id': 'after', 'inputs': ['a']}],
    'regions': [{'loop': {'first': 'body', 'last': 'body'}, 'barrier': false, 'optional': true}],
    'syncs': [{'from': 'fetch', 'to': 'body'}]},
   'plan': {'placements': [{'tensor': 'a', 'offset': 0}]}})";
  EXPECT_EQ(CountsOf(Checked(text)), "unsynchronized=1");
  EXPECT_EQ(CountsOf(Checked(With(text, "'optional': true", "'optional': false"))), "");
  EXPECT_EQ(CountsOf(Checked(With(text, "'barrier': false", "'barrier': true"))), "");
}

}  // namespace memreuse::loop_keys_test
