// Over-reads, zeroed bytes, shifted permissions, strides and fused kernels: each fault beside the
// plan that only just passes.
#include <gmock/gmock.h>

#include "tests/checker/documents.h"

namespace memreuse::kernel_keys_test {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Counts(const std::string& text) { return CountsOf(Checked(text)); }
std::string Refusal(const std::string& text) { return RefusalOf(Json(text)); }

const std::string kOverRead = R"({'graph': {
  'tensors': [{'id': 'a', 'size': 32, 'over_read': 8}, {'id': 'b', 'size': 32},
              {'id': 'tail', 'size': 8, 'view': {'of': 'b', 'offset': 24}, 'over_read': 3}],
  'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'inputs': ['a'], 'outputs': ['b']}],
  'outputs': ['b', 'tail']},
 'plan': {'arenas': [{'id': 'm', 'size': 67}],
          'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'b', 'offset': 32}]}})";

TEST(OverRead, MayLieOnANeighbourButNotPastTheArena) {
  EXPECT_EQ(Counts(kOverRead), "");
  const Report report = Checked(With(kOverRead, "67", "66"));
  EXPECT_EQ(CountsOf(report), "out-of-bounds=1");
  EXPECT_THAT(report.findings.at(0).tensors, ElementsAre("tail"));
  EXPECT_EQ(Checked(With(kOverRead, ", 'size': 67", "")).arenas.at(0).size, 67);
}

const std::string kZeroed = R"({'graph': {
  'tensors': [{'id': 'a', 'size': 32}, {'id': 'pad', 'size': 64, 'zeroed': [[32, 64]]},
              {'id': 'b', 'size': 8, 'external': true}],
  'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'outputs': ['pad']},
              {'id': 'k2', 'inputs': ['pad'], 'outputs': ['b']}], 'outputs': ['b']},
 'plan': {'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'pad', 'offset': 0}]}})";

TEST(Zeroed, NoWriteMayLandOnThemAtAnyTime) {
  EXPECT_EQ(Counts(kZeroed), "");
  const Report report = Checked(With(kZeroed, "'offset': 0", "'offset': 1"));
  EXPECT_EQ(CountsOf(report), "zero-dirtied=1");
  EXPECT_THAT(report.findings.at(0).tensors, ElementsAre("a", "pad"));
  EXPECT_EQ(report.findings.at(0).bytes, (ByteRange{32, 33}));
}

TEST(Zeroed, AWriteOnThemIsNotAlsoAnOverlap) {
  const std::string both_live = With(kZeroed, "['pad'], 'outputs'", "['pad', 'a'], 'outputs'");
  EXPECT_EQ(Counts(With(both_live, "'offset': 0", "'offset': 32")), "zero-dirtied=1");
  EXPECT_EQ(Counts(With(both_live, "'offset': 0", "'offset': 31")), "overlap=1 zero-dirtied=1");
}

TEST(Zeroed, TwoTensorsMayShareThemAndTheBoundCountsThemOnce) {
  const std::string text =
      With(With(With(kZeroed, "'size': 32}", "'size': 64, 'zeroed': [[0, 32]]}"), "'offset': 0",
                "'offset': 32"),
           "['pad'], 'outputs'", "['pad', 'a'], 'outputs'");
  const Report report = Checked(text);
  EXPECT_EQ(CountsOf(report), "");
  EXPECT_EQ(report.arenas.at(0).peak_live, 96);
  EXPECT_EQ(Checked(With(text, "'offset': 32", "'offset': 64")).arenas.at(0).lower_bound, 96);
}

TEST(Zeroed, ARefOfTheTensorItselfDirtiesThem) {
  const std::string text = With(kZeroed, "'external': true", "'ref': {'of': 'pad', 'offset': 24}");
  EXPECT_EQ(Counts(text), "");
  EXPECT_EQ(Counts(With(text, "'offset': 24", "'offset': 25")), "zero-dirtied=1");
  EXPECT_EQ(Counts(With(text, "'offset': 24}", "'offset': 25}, 'zeroed': [[7, 8]]")), "");
}

TEST(Zeroed, MustLieWithinTheTensor) {
  EXPECT_THAT(Refusal(With(kZeroed, "[32, 64]", "[32, 65]")), HasSubstr("ends past its size"));
}

const std::string kShifted = R"({'graph': {
  'tensors': [{'id': 'a', 'size': 64}, {'id': 'b', 'size': 64, 'may_overwrite': [{'of': 'a', 'lead': 8}]}],
  'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'inputs': ['a'], 'outputs': ['b']}],
  'outputs': ['b']},
 'plan': {'placements': [{'tensor': 'a', 'offset': 16}, {'tensor': 'b', 'offset': 8}]}})";

TEST(ShiftedPermission, HoldsFromItsLeadDownwards) {
  const Report report = Checked(kShifted);
  EXPECT_EQ(CountsOf(report), "");
  EXPECT_EQ(report.arenas.at(0).peak_live, 72);
  const Report lower = Checked(With(kShifted, "'offset': 8", "'offset': 0"));
  EXPECT_EQ(CountsOf(lower), "");
  EXPECT_EQ(lower.arenas.at(0).peak_live, 80);
  EXPECT_EQ(lower.arenas.at(0).lower_bound, 72);
  for (const char* offset : {"'offset': 9", "'offset': 16", "'offset': 24"})
    EXPECT_EQ(Counts(With(kShifted, "'offset': 8", offset)), "overlap=1") << offset;
  EXPECT_THAT(Checked(With(kShifted, "'offset': 8", "'offset': 9")).findings.at(0).fix.text(),
              HasSubstr("at least 8 bytes below \"a\""));
  EXPECT_EQ(Counts(With(kShifted, "'outputs': ['b']},\n", "'outputs': ['a', 'b']},")), "overlap=1");
}

const std::string kStrided = R"({'graph': {
  'tensors': [{'id': 'a', 'size': 64}, {'id': 'gap', 'size': 8},
              {'id': 'v', 'size': 32, 'view': {'of': 'a', 'offset': 8, 'rows': 4, 'stride': 16}}],
  'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'outputs': ['gap']},
              {'id': 'k2', 'inputs': ['v', 'gap']}]},
 'plan': {'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'gap', 'offset': 32}]}})";

TEST(Strided, OnlyItsRowsStayAlive) {
  EXPECT_EQ(Counts(kStrided), "");
  EXPECT_EQ(Counts(With(kStrided, "'offset': 32", "'offset': 31")), "overlap=1");
  EXPECT_EQ(Counts(With(kStrided, "'offset': 32", "'offset': 33")), "overlap=1");
  EXPECT_EQ(Counts(With(kStrided, "'offset': 8", "'offset': 9")), "overlap=1 alias-bounds=1");
}

TEST(Strided, IsRefusedWhereItMakesNoSenseOrIsTooLarge) {
  EXPECT_THAT(Refusal(With(kStrided, "'rows': 4", "'rows': 3")), HasSubstr("does not divide"));
  EXPECT_THAT(Refusal(With(kStrided, ", 'stride': 16", "")), HasSubstr("needs a \"stride\""));
  EXPECT_THAT(Refusal(With(kStrided, "'size': 8}", "'size': 8, 'view': {'of': 'v'}}")),
              HasSubstr("an alias of a strided tensor"));
  EXPECT_THAT(
      Refusal(With(With(kStrided, "'size': 32", "'size': 1e12"), "'rows': 4", "'rows': 1e12")),
      HasSubstr("limit of 16,000,000"));
}

const std::string kFused = R"({'graph': {
  'tensors': [{'id': 'a', 'size': 32}, {'id': 'inner', 'size': 32, 'may_overwrite': ['a']},
              {'id': 'b', 'size': 32}],
  'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'inputs': ['a'], 'outputs': ['inner']},
              {'id': 'k2', 'inputs': ['inner'], 'outputs': ['b']}], 'outputs': ['b']},
 'plan': {'fused': [['k1', 'k2']],
          'placements': [{'tensor': 'a', 'offset': 0}, {'tensor': 'b', 'offset': 32},
                         {'tensor': 'inner', 'offset': 1000}]}})";

TEST(Fused, ReadsAndWritesAtOnceAndStoresNothingOfItsOwn) {
  const Report report = Checked(kFused);
  EXPECT_EQ(CountsOf(report), "");
  EXPECT_EQ(report.arenas.at(0).size, 64);
  const Report clash = Checked(With(kFused, "'offset': 32", "'offset': 31"));
  EXPECT_EQ(CountsOf(clash), "overlap=1");
  EXPECT_THAT(clash.findings.at(0).kernels, ElementsAre("k2", "k1"));
  EXPECT_THAT(clash.findings.at(0).message.text(), HasSubstr("\"k1\", fused with it,"));
}

TEST(Fused, PermissionsLapse) {
  const std::string text =
      With(With(kFused, "'outputs': ['b']},\n", "'outputs': ['b', 'inner']},"), "1000", "0");
  EXPECT_EQ(Counts(text), "overlap=1");
  EXPECT_EQ(Counts(With(text, "['k1', 'k2']", "")), "");
}

TEST(Fused, ASyncAttachesToTheWholeGroup) {
  const std::string text = With(With(kFused, "'id': 'k0',", "'id': 'k0', 'stream': 1,"),
                                "'graph': {", "'graph': {'ordered_by': ['streams'], 'syncs': [],");
  EXPECT_EQ(Counts(text), "unsynchronized=1");
  EXPECT_EQ(Counts(With(text, "[],", "[{'from': 'k0', 'to': 'k2'}],")), "");
}

TEST(Fused, OnlyNeighboursOfOneStreamAndRegion) {
  EXPECT_THAT(Refusal(With(kFused, "['k1', 'k2']", "['k0', 'k2']")), HasSubstr("directly after"));
  EXPECT_THAT(Refusal(With(kFused, "['k1', 'k2']", "['k0', 'k1'], ['k1']")), HasSubstr("twice"));
  EXPECT_THAT(Refusal(With(kFused, "'id': 'k2',", "'id': 'k2', 'stream': 1,")),
              HasSubstr("different streams"));
  EXPECT_THAT(Refusal(With(kFused, "'graph': {",
                           "'graph': {'regions': [{'loop': {'first': 'k2', 'last': 'k2'}}],")),
              HasSubstr("different regions"));
}

}  // namespace memreuse::kernel_keys_test
