// Documents with the keys for what kernels really do, on which the checker and the simulator have
// disagreed. Each stands beside a near miss.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "checker/formats/input.h"
#include "checker/support/input_error.h"
#include "tests/checker/simulation/comparison.h"

namespace memreuse::simulator::kernel_key_cases {

// `text` is a document with ' for ", and with $ for `part`.
void ExpectRules(const std::string& rules, std::string text, const std::string& part) {
  text.replace(text.find('$'), 1, part);
  std::ranges::replace(text, '\'', '"');
  const Document document = ReadInput(text);
  EXPECT_EQ(Names(AskChecker(document).broken), rules) << part;
  for (const Schedules schedules : {Schedules::kEvery, Schedules::kOneDelayed})
    EXPECT_EQ(Names(Simulate(document, std::nullopt, schedules).broken), rules) << part;
}

TEST(KernelKeyCase, AReadOfTheBytesBelowZeroedOnesCanRace) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'a', 'size': 8, 'zeroed': [[2, 6]]}, {'id': 'scratch', 'size': 2}],
    'kernels': [{'id': 'make', 'outputs': ['a']}, {'id': 'use', 'inputs': ['a']},
                {'id': 'side', 'stream': 1, 'workspaces': ['scratch']}],
    'syncs': [{'from': '$', 'to': 'side'}]},
   'plan': {'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'scratch', 'offset': 0}]}})";
  ExpectRules("race", text, "make");
  ExpectRules("", text, "use");
}

TEST(KernelKeyCase, AnOverReadOfAChoiceIsRefusedRatherThanOverlooked) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'a', 'size': 8, 'kind': 'input'}, {'id': 'b', 'size': 8, 'kind': 'input', 'over_read': 4},
                {'id': 'either', 'size': 8, 'over_read': $,
                 'choice': [{'kernel': 'then', 'of': 'a'}, {'kernel': 'else', 'of': 'b'}]}],
    'kernels': [{'id': 'then', 'outputs': ['either']}, {'id': 'else', 'outputs': ['either']},
                {'id': 'use', 'inputs': ['either']}],
    'regions': [{'branch': [{'first': 'then', 'last': 'then'}, {'first': 'else', 'last': 'else'}]}]},
   'plan': {'arenas': [{'id': 'main', 'size': 19}],
            'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'b', 'offset': 8}]}})";
  EXPECT_THROW(ExpectRules("", text, "4"), InputError);
  ExpectRules("out-of-bounds", text, "0");
}

TEST(KernelKeyCase, ATensorThatIsNeverThereDirtiesNoZeros) {
  const std::string text = R"({'graph': {'kernels': [{'id': 'k'}],
    'tensors': [{'id': 'a', 'size': 8, 'live': [$]},
                {'id': 'v', 'size': 8, 'view': {'of': 'a'}, 'zeroed': [[0, 8]]}]},
   'plan': {'placements': [{'tensor': 'a', 'offset': 0}]}})";
  ExpectRules("", text, "");
  ExpectRules("zero-dirtied", text, "[0, 1]");
}

TEST(KernelKeyCase, TheFirstTripOfAnInnerLoopWaitsForNoEvent) {
  const std::string text = R"({'graph': {
    'tensors': [], 'kernels': [{'id': 'step'}, {'id': 'post'}, {'id': 'after'}],
    'regions': [{'loop': {'first': 'step', 'last': 'post'}} $],
    'syncs': [{'from': 'step', 'to': 'step', 'next_trip': true, 'event': 0},
              {'from': 'post', 'to': 'after', 'event': 0}]},
   'plan': {'placements': []}})";
  ExpectRules("", text, ", {'loop': {'first': 'step', 'last': 'step'}}");
  ExpectRules("event-reused", text, "");
}

// Only the last trip's "done" is awaited, but an earlier one can replace the next "ready".
TEST(KernelKeyCase, ASignalThatNobodyAwaitsCanComeLate) {
  const std::string text = R"({'graph': {
    'tensors': [], 'kernels': [{'id': 'ready', 'stream': 1}, {'id': 'done'}, {'id': 'after'}],
    'regions': [{'loop': {'first': 'ready', 'last': 'done'}, 'barrier': false}],
    'syncs': [{'from': 'ready', 'to': 'done', 'event': 0},
              {'from': 'done', 'to': 'after', 'event': 0} $]},
   'plan': {'placements': []}})";
  ExpectRules("event-reused", text, "");
  ExpectRules("", text, ", {'from': 'done', 'to': 'ready', 'next_trip': true}");
}

TEST(KernelKeyCase, DeclaredStepsInsideAFusedGroupDoNotMakeATensorStored) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'inner', 'size': 8, 'live': [[0, $]]}, {'id': 'y', 'size': 8}],
    'kernels': [{'id': 'f', 'outputs': ['inner']}, {'id': 'g', 'inputs': ['inner'], 'outputs': ['y']},
                {'id': 'after'}]},
   'plan': {'fused': [['f', 'g']], 'placements': [{'tensor': 'y', 'offset': 0}]}})";
  ExpectRules("", text, "2");
  ExpectRules("unassigned", text, "3");
}

TEST(KernelKeyCase, AFusedGroupsReadCanRaceThoughDeclaredStepsHideItsWrite) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'scratch', 'size': 8}, {'id': 'a', 'size': 8, 'live': [[2, 4]]}],
    'kernels': [{'id': 'side', 'stream': $, 'workspaces': ['scratch']},
                {'id': 'f', 'outputs': ['a']}, {'id': 'g', 'inputs': ['a']}]},
   'plan': {'fused': [['f', 'g']],
            'placements': [{'tensor': 'scratch', 'offset': 0}, {'tensor': 'a', 'offset': 0}]}})";
  ExpectRules("race", text, "1");
  ExpectRules("", text, "0");
}

}  // namespace memreuse::simulator::kernel_key_cases
