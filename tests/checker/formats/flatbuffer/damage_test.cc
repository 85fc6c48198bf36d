// Files that are cut off or damaged, and the C array form.
#include <gmock/gmock.h>

#include <random>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/tflite/model.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/samples/flat_samples.h"

namespace memreuse::samples {
namespace {

std::vector<std::string> WholeFiles() {
  LiteModel outside = IfModel();
  outside.subgraphs[0].tensors.push_back({.name = "w", .data = "weights", .data_outside = true});
  return {PteFile({TwoConds()}), PteFile({MapOverRows()}, {"weights"}), TfliteFile(WhileModel()),
          TfliteFile(NpuModel()), TfliteFile(outside)};
}

TEST(Damage, AFileCutAtAnyByteIsRefused) {
  for (const std::string& file : WholeFiles()) {
    ASSERT_THAT(VerdictOf(file), testing::StartsWith("pass"));
    for (std::size_t size = 0; size < file.size(); ++size) {
      EXPECT_THROW(ReadInput(file.substr(0, size)), InputError) << size << " of " << file.size();
    }
    EXPECT_THAT(VerdictOf(file.substr(0, file.size() - 5)),
                testing::HasSubstr("cut off or damaged"));
  }
}

TEST(Damage, ChangedBytesGiveAReportOrARefusal) {
  std::mt19937 random(1);
  for (const std::string& file : WholeFiles()) {
    int refused = 0;
    for (int trial = 0; trial < 150; ++trial) {
      std::string damaged = file;
      const std::size_t at = 8 + random() % (file.size() - 8);
      damaged[at] = static_cast<char>(random());
      try {
        Check(ReadInput(damaged));
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 50);
  }
}

TEST(Damage, AFileNeedNotBeAlignedInMemory) {
  const std::string shifted = " " + TfliteFile(IfModel());
  EXPECT_EQ(tflite::DecodeModel(std::string_view(shifted).substr(1)).subgraphs.size(), 3U);
}

TEST(CArray, BothFormatsAreReadFromOne) {
  EXPECT_EQ(VerdictOf(AsCArray(TfliteFile(IfModel()))), "pass");
  EXPECT_EQ(VerdictOf(AsCArray(PteFile({TwoConds()}))), "pass");
  EXPECT_EQ(VerdictOf(AsCArray(TfliteFile(IfModel())), {.input_format = "tflite"}), "pass");
}

TEST(CArray, AnySpellingGivesTheSameBytes) {
  const std::string expected("\x1c\0\0\0TFL3\xff", 9);
  for (const char* text : {
           "char m[] = {0x1c, 0x00, 0x00, 0x00, 0x54, 0x46, 0x4c, 0x33, 0xff};",
           "char m[9]={0X1C,0x0,0,0,0x54u,0x46U,0x4C,0x33,0xFF,};",
           "alignas(16) const int8_t m[] =\r\n{\r\n28, 0, 0, 0, 84, 70, 76, 51, -1\r\n};\r\n",
           "char m[] {034, 0, 0, 0, 'T', 'F', 'L', '3', 255};",
           ("// It's {1, 2}\n#include \"m.h\"\nnamespace a { int b[] = {1, 2}; char* c = \"/*{\";\n"
            "char m[] __attribute__((section(\"x\"))) = { /* 0x01, */ 28, 0, 0, 0, // }\n"
            "84, 70, 76, 51, \\\n255 }; }"),
           "  0x1c, 0x00, 0x00, 0x00, 0x54, 0x46, 0x4c, 0x33,\n  0xff\n",
       }) {
    std::string storage;
    EXPECT_TRUE(HoldsFlatbuffer(text, "TFL3")) << text;
    EXPECT_EQ(FlatbufferIn(text, "TFL3", storage), expected) << text;
  }
}

TEST(CArray, OtherTextIsNotTakenForOne) {
  for (const char* text : {"", "int a[] = {1, 2, 3};", "id, TFL3", "/* {28,0,0,0,84,70,76,51,0} */",
                           R"({"name": "{28,0,0,0,84,70,76,51,0}"})"}) {
    EXPECT_FALSE(HoldsFlatbuffer(text, "TFL3")) << text;
  }
}

TEST(CArray, ABrokenOneIsRefusedWithItsLine) {
  using testing::HasSubstr;
  const std::string head = "char m[] = {28, 0, 0, 0, 84, 70, 76, 51,\n";
  EXPECT_THAT(VerdictOf(head + "0x1"), HasSubstr("line 2: the C array has no closing brace"));
  EXPECT_THAT(VerdictOf(head + "256};"), HasSubstr("line 2: expected a byte"));
  EXPECT_THAT(VerdictOf(head + "1 2};"), HasSubstr("line 2: expected a comma"));
  EXPECT_THAT(VerdictOf(head + "#if A\n1};"), HasSubstr("line 2: expected a byte"));
  EXPECT_THAT(VerdictOf(head + "};\n" + head + "};"), HasSubstr("line 3: a second model"));
}

}  // namespace
}  // namespace memreuse::samples
