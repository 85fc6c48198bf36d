// What a value's shape and role ask of its place, and the alignment that a dump's offsets show.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "checker/diff/diff.h"
#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/formats/xla/alignment.h"
#include "checker/formats/xla/shape.h"
#include "checker/rules/check.h"
#include "tests/checker/formats/xla/dumps.h"

namespace memreuse::xla {
namespace {

std::string Converted(const std::string& dump) {
  std::ostringstream document;
  WriteDocument(ReadInput(dump), document);
  return document.str();
}

TEST(XlaPlacement, AShapeGivesTheLeastSizeAndAlignment) {
  const std::tuple<std::string, Bytes, Bytes> cases[] = {
      {"f32[8,32]{1,0}", 1024, 4},
      {"pred[]", 1, 1},
      {"bf16[<=7]{0}", 14, 2},
      {"f8e4m3fn[3]{0}", 3, 1},
      {"s4[7]{0}", 7, 1},
      {"s4[7]{0:E(4)}", 4, 1},
      {"c128[2]{0}", 32, 8},
      {"f64[0,3]{1,0}", 0, 1},
      {"token[]", 0, 1},
      {"f32[?]{0}", 0, 1},
      {"(s32[], /*index=1*/(f32[2]{0}))", 8, 4},
      {"f64[99999999999,99999999999]{1,0}", (Bytes{1} << 53) - 1, 8},
  };
  for (const auto& [shape, size, alignment] : cases) {
    const Need own = OwnNeed(shape);
    EXPECT_EQ(own.size, size) << shape;
    EXPECT_EQ(own.alignment, alignment) << shape;
  }
}

TEST(XlaPlacement, AValueThatCannotLieThereFailsAlsoOnceConverted) {
  struct Case {
    std::string from, to;
    Rule rule;
    std::string tensor;
  };
  const Case cases[] = {
      {"(size=8,offset=4096)", "(size=7,offset=4096)", Rule::kTooSmall,
       "bitcast_concatenate_fusion"},
      {"(size=8,offset=4096): s32[2]", "(size=4,offset=4096): s32[1]", Rule::kTooSmall,
       "bitcast_concatenate_fusion"},
      {"offset=4160", "offset=4162", Rule::kMisaligned, "copy.8"},
      {"0: size 4096, maybe-live-out", "0: size 4096, preallocated-temp", Rule::kWrongArena,
       "while.1{1}"},
      {"0: size 4096, maybe-live-out", "0: size 4096", Rule::kWrongArena, "while.1{1}"},
      {"4096, parameter 1,", "4096, parameter 0,", Rule::kWrongArena, "a_1_.1"},
      {"9: size 8, constant", "9: size 8", Rule::kWrongArena, "constant.39"},
      {"4096, parameter 1,", "4096, color 1, parameter 1,", Rule::kWrongArena, "a_1_.1"},
      {"(size=16,offset=4544)", "(size=8,offset=4544)", Rule::kTooSmall, "cond.16"},
  };
  const std::string dump = Fixture("three_files").Whole();
  for (const auto& [from, to, rule, tensor] : cases) {
    const std::string text = Replaced(dump, from, to);
    EXPECT_TRUE(Names(CheckText(text), rule, {tensor})) << to;
    EXPECT_TRUE(Names(CheckText(Converted(text)), rule, {tensor})) << to;
  }
  EXPECT_TRUE(CheckText(Moved(dump, "copy.8", 4164)).passed);
  EXPECT_TRUE(CheckText(Moved(dump, "and_reduce_fusion", 4417)).passed);
}

TEST(XlaPlacement, AResultStartsItsAllocation) {
  const std::string text = Replaced(Fixture("one_file").Whole(), "2: size 2048", "2: size 4096");
  EXPECT_TRUE(CheckText(text).passed);
  EXPECT_TRUE(Names(CheckText(Converted(Moved(text, "custom-call", 2048))), Rule::kAliasAddress,
                    {"custom-call"}));
}

TEST(XlaAlignment, IsBelievedOnlyWhereGapsShowIt) {
  const auto infer = [](Bytes size, const std::vector<Bytes>& offsets) {
    Assignment assignment;
    Allocation allocation{.size = offsets.back() + size};
    for (const Bytes offset : offsets) {
      allocation.values.push_back(static_cast<TensorId>(assignment.values.size()));
      assignment.values.push_back({.size = size, .offset = offset});
    }
    return InferAlignment(assignment, allocation);
  };
  EXPECT_EQ(infer(4, {0, 64}), 64);
  EXPECT_EQ(infer(4, {0, 16384, 32768}), 16384);
  EXPECT_EQ(infer(4, {0}), 1);
  EXPECT_EQ(infer(4, {0, 16384}), 1);
  EXPECT_EQ(infer(4096, {0, 4096, 8192, 12288}), 1);
}

// Three values of 64 bytes that are live together, `stride` apart.
std::string Strided(Bytes stride, Bytes last) {
  return StraightLine({{"a", "iota()", 2, 0},
                       {"b", "iota()", 2, stride},
                       {"c", "add(%a, %b)", 3, last * stride},
                       {"d", "negate(%c)", 4, 0}},
                      "", last * stride + 64)
      .Whole();
}

TEST(XlaAlignment, WasteIsWhatAPlanWithThatAlignmentCouldSave) {
  constexpr Bytes kPage = 16384;
  for (const Bytes holes : {0, 1}) {
    const std::string dump = Strided(kPage, 2 + holes);
    for (const std::string& text : {dump, Converted(dump)}) {
      const ArenaReport arena = CheckText(text).arenas.at(0);
      EXPECT_EQ(arena.lower_bound, 3 * 64);
      EXPECT_EQ(arena.unavoidable_padding, 2 * (kPage - 64));
      EXPECT_EQ(arena.waste(), holes * kPage);
    }
  }
}

TEST(XlaAlignment, ADiffDoesNotBlameThePlannerForPadding) {
  const ArenaDiff arena =
      DiffPlans(CheckedPlan(ReadInput(Strided(64, 2))), CheckedPlan(ReadInput(Strided(16384, 2))))
          .arenas.at(0);
  EXPECT_EQ(arena.delta_bytes, 2 * (16384 - 64));
  EXPECT_EQ(arena.unavoidable_padding_delta_bytes, arena.delta_bytes);
  EXPECT_EQ(arena.waste_delta_bytes(), 0);
}

}  // namespace
}  // namespace memreuse::xla
