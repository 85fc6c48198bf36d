// Sharing that no placement spells out, or that the rules cannot follow, never passes quietly.
#include <gmock/gmock.h>

#include "tests/checker/documents.h"

namespace memreuse::blind_spots_test {

using testing::HasSubstr;

const std::string kTiedOutside = R"({'graph': {
  'tensors': [{'id': 'x', 'size': 64, 'kind': 'input'}, {'id': 'y', 'size': 64, 'external': true}],
  'kernels': [{'id': 'make', 'outputs': ['y']}, {'id': 'use', 'inputs': ['x']}],
  'same_address': [['x', 'y']]}, 'plan': {'placements': []}})";

TEST(OutsideThePlan, ASameAddressGroupStillShares) {
  const Report report = Checked(kTiedOutside);
  EXPECT_EQ(CountsOf(report), "overlap=1");
  EXPECT_THAT(report.findings.at(0).fix.text(),
              HasSubstr("\"same_address\" gives the two one address"));
  const std::string safe =
      With(kTiedOutside, "{'id': 'make', 'outputs': ['y']}, {'id': 'use', 'inputs': ['x']}",
           "{'id': 'use', 'inputs': ['x']}, {'id': 'make', 'outputs': ['y']}");
  EXPECT_TRUE(Checked(safe).passed);
  EXPECT_EQ(CountsOf(Checked(With(safe, "'make',", "'make', 'stream': 1,"))), "race=1");
  EXPECT_THAT(Checked(With(safe, "'input'", "'constant'")).findings.at(0).fix.text(),
              HasSubstr("must outlast the run"));
}

TEST(OutsideThePlan, ATieThroughAViewKeepsItsOffset) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'y', 'size': 32, 'external': true}, {'id': 'x', 'size': 64, 'kind': 'input'},
                {'id': 'low', 'size': 32, 'view': {'of': 'x'}},
                {'id': 'tied', 'size': 32, 'view': {'of': 'x', 'offset': 32}}],
    'kernels': [{'id': 'make', 'outputs': ['y']}, {'id': 'use', 'inputs': ['low']}],
    'same_address': [['tied', 'y']]}, 'plan': {'placements': []}})";
  EXPECT_TRUE(Checked(text).passed);
  EXPECT_EQ(CountsOf(Checked(With(text, "'offset': 32", "'offset': 31"))), "overlap=1");
  for (const char* groups : {"['low', 'tied']", "['low', 'y'], ['tied', 'y']"}) {
    EXPECT_EQ(Checked(With(text, "['tied', 'y']", groups)).Count(Rule::kAliasAddress), 1) << groups;
  }
}

TEST(OutsideThePlan, OneAddressMustSuitEveryAlignment) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'x', 'size': 64, 'kind': 'input', 'alignment': 16},
                {'id': 'v', 'size': 8, 'view': {'of': 'x', 'offset': 16}, 'alignment': 32}],
    'kernels': [{'id': 'use', 'inputs': ['v']}]}, 'plan': {'placements': []}})";
  EXPECT_EQ(CountsOf(Checked(text)), "");
  EXPECT_EQ(CountsOf(Checked(With(text, "'offset': 16", "'offset': 8"))), "misaligned=1");
}

TEST(OutsideThePlan, WindowsOnOneStorageMustBeContiguousThemselves) {
  const std::string text = R"({'graph': {'contiguous': [['u', 'v', 'y']],
    'tensors': [{'id': 'x', 'size': 24, 'kind': 'input'}, {'id': 'y', 'size': 8, 'kind': 'input'},
                {'id': 'u', 'size': 8, 'view': {'of': 'x', 'offset': 8}},
                {'id': 'v', 'size': 8, 'view': {'of': 'x', 'offset': 16}}],
    'kernels': [{'id': 'use', 'inputs': ['u', 'v', 'y']}]}, 'plan': {'placements': []}})";
  EXPECT_EQ(CountsOf(Checked(text)), "");
  EXPECT_EQ(CountsOf(Checked(With(text, "'offset': 8", "'offset': 7"))), "not-contiguous=1");
}

TEST(OutsideThePlan, ATiedContainerThatIsReadIsUnverified) {
  EXPECT_EQ(CountsOf(Checked(With(kTiedOutside, "'input'", "'input', 'container': true"))),
            "unverified=1");
}

TEST(OutsideThePlan, DeclaredStepsThatHideAUseAreUnverified) {
  EXPECT_EQ(CountsOf(Checked(With(kTiedOutside, "'input'", "'input', 'live': [[-1, 0]]"))),
            "unverified=1");
}

TEST(ReadOnly, CoversAPreservedViewOfAnInput) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'x', 'size': 64, 'kind': 'input'},
                {'id': 'kept', 'size': 32, 'preserve': true, 'view': {'of': 'x'}},
                {'id': 'r', 'size': 32, 'ref': {'of': 'x', 'offset': 31}}],
    'kernels': [{'id': 'k', 'outputs': ['r']}]}, 'plan': {'placements': []}})";
  EXPECT_EQ(CountsOf(Checked(text)), "ref-read-only=1");
  EXPECT_TRUE(Checked(With(text, "31", "32")).passed);
  EXPECT_TRUE(Checked(With(text, "{'of': 'x'}", "{'of': 'r'}")).passed);
}

const std::string kChain = R"({'graph': {
  'tensors': [{'id': 'a', 'size': 64}, {'id': 'b', 'size': 64}],
  'kernels': [{'id': 'k', 'outputs': ['a']}, {'id': 'l', 'inputs': ['a'], 'outputs': ['b']}], 'outputs': ['b']},
  'plan': {'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'b', 'offset': 0}]}})";

TEST(InPlaceOption, AnEmptyNameAllowsNothing) {
  EXPECT_EQ(CountsOf(Check(ReadInput(Json(kChain), {.in_place_ops = {""}}))), "overlap=1");
}

TEST(Container, ThatCarriesAValueIsUnverified) {
  const std::string text = With(kChain, "'a', 'size'", "'a', 'container': true, 'size'");
  EXPECT_EQ(CountsOf(Checked(text)), "unverified=1");
  EXPECT_EQ(CountsOf(Checked(With(text, "'inputs': ['a'], ", ""))), "");
}

TEST(NoKernels, ReusingAnInputWithoutStepsIsUnverified) {
  const std::string text = R"({'graph': {
    'tensors': [{'id': 'x', 'size': 64, 'kind': 'input'}, {'id': 'b', 'size': 64, 'live': [[0, 2]]}]},
    'plan': {'placements': [{'tensor': 'x', 'offset': 0}, {'tensor': 'b', 'offset': 63}]}})";
  EXPECT_EQ(CountsOf(Checked(text)), "unverified=1");
  EXPECT_EQ(CountsOf(Checked(With(text, "63", "64"))), "");
  const auto viewed = [&](const std::string& size) {
    return With(
        text, "{'id': 'b'",
        "{'id': 'v', 'size': " + size + ", 'view': {'of': 'x'}, 'live': [[-1, 0]]}, {'id': 'b'");
  };
  EXPECT_EQ(CountsOf(Checked(viewed("64"))), "");
  EXPECT_EQ(CountsOf(Checked(viewed("32"))), "unverified=1");
}

TEST(Producers, AnOutputListedTwiceIsNamedAsSuch) {
  EXPECT_THAT(RefusalOf(Json(With(kChain, "['a']}", "['a', 'a']}"))),
              HasSubstr("lists \"a\" twice"));
}

}  // namespace memreuse::blind_spots_test
