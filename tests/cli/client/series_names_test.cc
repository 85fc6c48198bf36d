#include "cli/client/series_names.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

namespace memreuse::client::series_names_test {
namespace {

using testing::ElementsAre;

// Its name, if it needs one, ends in "#00000" and the digit `shapes`.
NamedInput Module(const std::string& folder, std::uint64_t shapes, Bytes size) {
  return {.graph_name = "jit_f",
          .short_place = folder + "jit_f",
          .is_module = true,
          .signature = {.place = "dump/" + folder + "jit_f", .shapes = shapes << 40, .size = size}};
}

NamedInput File(const std::string& path, const std::string& graph, const std::string& prefix = "") {
  return {.prefix = prefix, .graph_name = graph, .short_place = path, .signature = {.place = path}};
}

std::vector<std::string> Names(const std::vector<NamedInput>& inputs,
                               std::vector<EarlierSeries> earlier = {}) {
  const Pairing pairing = PairSeries(inputs, earlier);
  return SeriesNames(inputs, earlier, pairing);
}

std::vector<EarlierSeries> Stored(const std::vector<NamedInput>& inputs) {
  const std::vector<std::string> names = Names(inputs);
  std::vector<EarlierSeries> series;
  series.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) series.push_back({names[i], inputs[i].signature});
  return series;
}

TEST(SeriesNames, GoByTheGraphThenThePathThenTheShapes) {
  EXPECT_THAT(Names({File("a.json", "encoder", "arm/"), File("m4/net.tflite", "main", "arm/"),
                     File("m7/net.tflite", "main", "arm/"), File("b.csv", "", "arm/")}),
              ElementsAre("arm/encoder", "arm/m4/net.tflite", "arm/m7/net.tflite", "arm/b.csv"));
  EXPECT_THAT(Names({Module("a/", 1, 10), Module("b/", 2, 30), Module("b/", 2, 20)}),
              ElementsAre("a/jit_f", "b/jit_f#000002-2", "b/jit_f#000002"));
}

TEST(SeriesNames, DoNotDependOnTheOrderOfTheInputs) {
  const auto earlier = Stored({Module("", 1, 100), Module("", 2, 800)});
  const std::vector<NamedInput> inputs = {Module("", 1, 100), Module("", 3, 900), Module("", 4, 5)};
  const std::vector<std::string> expected = {"jit_f#000001", "jit_f#000002", "jit_f#000004"};
  std::vector<std::size_t> order = {0, 1, 2};
  do {
    EXPECT_THAT(Names({inputs[order[0]], inputs[order[1]], inputs[order[2]]}, earlier),
                ElementsAre(expected[order[0]], expected[order[1]], expected[order[2]]));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(SeriesNames, LastWhileNamesakesComeAndGo) {
  EXPECT_THAT(Names({Module("", 2, 100), Module("", 1, 500)}, Stored({Module("", 1, 100)})),
              ElementsAre("jit_f#000002", "jit_f"));
  EXPECT_THAT(Names({Module("b/", 1, 10)}, Stored({Module("a/", 1, 10), Module("b/", 2, 20)})),
              ElementsAre("b/jit_f"));
  EXPECT_THAT(Names({Module("a/", 1, 10), Module("b/", 2, 20)}, Stored({Module("b/", 1, 10)})),
              ElementsAre("a/jit_f", "jit_f"));
}

TEST(SeriesNames, AreNotTakenFromAnotherFolderOrPrefix) {
  EXPECT_THAT(Names({Module("a/", 1, 10), Module("c/", 2, 20)},
                    Stored({Module("a/", 1, 10), Module("b/", 2, 20)})),
              ElementsAre("a/jit_f", "c/jit_f"));
  EXPECT_THAT(Names({File("a.json", "net", "arm/")}, Stored({File("a.json", "net", "x86/")})),
              ElementsAre("arm/net"));
}

TEST(SeriesNames, PreferASeriesOfTheNearestCommitUnlessTheShapesAreAnothers) {
  std::vector<EarlierSeries> earlier = Stored({Module("", 1, 100), Module("", 2, 800)});
  earlier[1].absent = true;
  EXPECT_THAT(Names({Module("", 3, 700)}, earlier), ElementsAre("jit_f#000001"));
  EXPECT_THAT(Names({Module("", 2, 900)}, earlier), ElementsAre("jit_f#000002"));
}

TEST(Signatures, AreReadBackAndOtherTextIsNot) {
  const Signature signature = {" a b/jit_f", 0xfedcba9876543210, 2, 3, 4096};
  EXPECT_EQ(SignatureText(signature), "1 fedcba9876543210 2 3 4096  a b/jit_f");
  EXPECT_EQ(ParseSignature(SignatureText(signature)), signature);
  for (const char* text : {"", "mine", "1 2 3", "2 1 1 1 1 a"}) EXPECT_FALSE(ParseSignature(text));
}

}  // namespace
}  // namespace memreuse::client::series_names_test
