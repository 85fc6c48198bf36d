#include <gmock/gmock.h>
#include <zlib.h>
#include <zstd.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "checker/formats/document_writer.h"
#include "checker/formats/native/plan_file.h"
#include "checker/reports/report_json.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "tests/checker/documents.h"
#include "tests/support/files.h"

namespace memreuse::reader_test {

using testing::HasSubstr;

const std::string kPlain = Json(R"({"version": 1,
 "graph": {"name": "é😀",
  "tensors": [{"id": "a", "size": 1000}, {"id": "b", "size": 64}],
  "kernels": [{"id": "k1", "outputs": ["a"]}, {"id": "k2", "inputs": ["a"], "outputs": ["b"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 999}]}}
)");

std::string ReportOf(const std::string& bytes) { return ReportJson(Check(ReadInput(bytes))); }

std::string Written(const Document& document) {
  std::ostringstream out;
  WriteDocument(document, out);
  return out.str();
}

std::string Gzipped(std::string text) {
  z_stream stream = {};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::string Zstded(const std::string& text) {
  std::string out(ZSTD_compressBound(text.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), text.data(), text.size(), 1));
  return out;
}

std::string PlainAsUtf16(bool big_endian, bool mark) {
  const std::size_t name = kPlain.find("é");
  std::u16string units(kPlain.begin(), kPlain.begin() + name);
  units += u"é😀";
  units.append(kPlain.begin() + name + std::string("é😀").size(), kPlain.end());
  std::string bytes;
  for (const char16_t unit : (mark ? u"\ufeff" : u"") + units) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Reader, OrdinarySpellingsGiveTheCleanResult) {
  const std::string clean = ReportOf(kPlain);
  EXPECT_THAT(clean, HasSubstr(R"("bytes":[999,1000])"));
  for (const std::string& variant :
       {"\xef\xbb\xbf" + kPlain, With(kPlain, "\n", "\r\n"), PlainAsUtf16(false, true),
        PlainAsUtf16(true, true), PlainAsUtf16(false, false), Gzipped(kPlain), Zstded(kPlain),
        Gzipped(PlainAsUtf16(false, true)),
        Gzipped(kPlain.substr(0, 50)) + Gzipped(kPlain.substr(50)), With(kPlain, "1000", "1e3"),
        With(kPlain, "1000", "1000.0"), With(kPlain, "1000", "0.1E+4"),
        With(kPlain, "1000", "100000e-2"), With(kPlain, ": 0}", ": -0.0}"),
        With(kPlain, "\"size\"", R"("s\u0069ze")"), With(kPlain, "[\"a\"]", R"(["\u0061"])"),
        With(kPlain, "\"size\": 1000", Json("'shape': [250], 'dtype': 'float32'")),
        With(kPlain, "\"size\": 1000", Json("'shape': [1999], 'dtype': 'i4'")),
        nlohmann::json::parse(kPlain).dump(1, '\t', true)}) {
    EXPECT_EQ(ReportOf(variant), clean) << Printable(variant);
  }
}

TEST(Reader, DecodesUtf16AndUtf32AndNamesABrokenCharacter) {
  using namespace std::string_literals;
  EXPECT_EQ(Unwrap("\xff\xfe\0\0a\0\0\0\0\xf6\1\0"s), "a😀");
  EXPECT_EQ(Unwrap("\0\0\xfe\xff\0\0\0a\0\1\xf6\0"s), "a😀");
  for (const std::string& text :
       {"id,a"s, std::string(20, '\t') + "\r\nid\tsize", std::string(200'000, 'x')}) {
    std::string little;
    for (const char letter : text) little.append({letter, '\0'});
    EXPECT_EQ(Unwrap(little), text);
    EXPECT_EQ(Unwrap('\0' + little.substr(0, little.size() - 1)), text);
  }
  EXPECT_THAT([] { Unwrap("\xff\xfe{\0}"s); },
              testing::ThrowsMessage<InputError>(HasSubstr("UTF-16LE text is cut off")));
  EXPECT_THAT([] { Unwrap("\xff\xfe{\0\0\xdc}\0"s); },
              testing::ThrowsMessage<InputError>(HasSubstr("byte 6: the UTF-16LE text has a")));
}

TEST(Reader, NeverTakesAModelOrLegacyTextForUtf16) {
  using namespace std::string_literals;
  for (const std::string& bytes :
       {"\x20\0\0\0TFL3\x18\0\x30\0\x2c\0\x28\0\x24\0\x20\0"s, "caf\xe9,0,1,2\n"s}) {
    EXPECT_EQ(Unwrap(bytes), bytes);
  }
}

TEST(Reader, RefusalsNameThePlaceAndTheCause) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"1000", "-1", "line 3, column 35 (/graph/tensors/0/size): -1 is negative"},
      {"1000", "1.5", "(/graph/tensors/0/size): 1.5 is fractional"},
      {"1000", "1000.0000000000000000001", "is fractional"},
      {"1000", "1e-400", "is fractional"},
      {"1000", "9007199254740992", "too large; the limit is 2^53 - 1"},
      {"1000", "18446744073709551616", "too large"},
      {"1000", "1e999999999999999999999", "too large"},
      {"1000", "'1000'", "expected a whole number, but found the string \"1000\""},
      {"1000", "null", "expected a whole number, but found null"},
      {"1000", "01", "line 3, column 36"},
      {"1000", "NaN", "not valid JSON"},
      {"1000", "1000,", "not valid JSON"},
      {"1000", "1000 1", "not valid JSON"},
      {"1000", "1000, 'size': 1",
       "line 3, column 41 (/graph/tensors/0/size): duplicate key \"size\""},
      {"1000", "1000, 'preserv': true",
       R"(unknown key "preserv" in a tensor; the nearest known one is "preserve")"},
      {"1000", "1000, 'external': tru", "not valid JSON"},
      {"1000", "1000, 'kind': 'weight'", "unknown kind \"weight\""},
      {"1000", "1000, 'kind': 'input'",
       "/graph/kernels/0/outputs/0: kernel \"k1\" writes \"a\", which is of kind input"},
      {"1000", "1000, 'alignment': 0", "(/graph/tensors/0/alignment): 0 is not allowed"},
      {"1000", "1000, 'shape': [2], 'dtype': 'f32'",
       "has size 1000, but its shape and dtype need 8 bytes"},
      {"1000", "1000, 'shape': [2], 'dtype': 'fp32'",
       R"(unknown dtype "fp32"; the nearest known one is "f32")"},
      {"'size': 1000", "'shape': [4294967296, 4294967296], 'dtype': 'u8'",
       "shape that is too large"},
      {", 'size': 1000", "", "(/graph/tensors/0): tensor \"a\" needs \"size\""},
      {"1000", "1000, 'live': [[3, 2]]", "ends before it starts"},
      {"1000", "1000, 'live': [[3]]", "two steps"},
      {"1000", "1000, 'view': {'of': 'a'}", R"(alias cycle: "a" -> "a")"},
      {"1000", "1000, 'view': {'of': 'b'}, 'ref': {'of': 'b'}", "a view or a ref, not both"},
      {"1000", "1000, 'attrs': {'x': [1, tru]}", "not valid JSON"},
      {"1000", "1000, 'attrs': {'x': 1, 'x': 2}", "(/graph/tensors/0/attrs/x): duplicate key"},
      {"1000", "1000, 'attrs': {'x':" + std::string(600, '[') + std::string(600, ']') + "}",
       "limit of 512 levels"},
      {"'id': 'b'", "'id': 'a'", "(/graph/tensors/1/id): duplicate tensor id \"a\""},
      {"'id': 'b'", "'id': 'b\xff'", "line 3, column 51"},
      {"'k2'", "'k1'", "duplicate kernel id"},
      {"'inputs': ['a']", "'inputs': ['aa']",
       R"((/graph/kernels/1/inputs/0): unknown tensor id "aa")"},
      {"'outputs': ['b']", "'outputs': ['a']", "has two producers"},
      {"'tensor': 'b'", "'tensor': 'a'", "/plan/placements/1: duplicate placement"},
      {", 'offset': 999", "", "(/plan/placements/1): missing key: a placement needs \"offset\""},
      {"999", "999, 'arena': 'sram'", "unknown arena id \"sram\""},
      {"'placements'", "'syncs': [{'from': 'k2', 'to': 'k1'}], 'placements'",
       "/plan/syncs/0: the sync points backwards"},
      {"'name'", "'ordered_by': [], 'name'", "\"ordered_by\" is empty"},
      {"'name'", "'regions': [{'loop': {'first': 'k2', 'last': 'k1'}}], 'name'",
       "/graph/regions/0: its last kernel"},
      {"'name'", "'regions': [{'branch': []}], 'name'", "at least one arm"},
      {"'name'",
       "'regions': [{'loop': {'first': 'k2', 'last': 'k2'}, 'carries': [{'from': 'b', 'to': "
       "'a'}]}], 'name'",
       "their sizes differ"},
      {"'version': 1", "'version': 2", "unsupported version 2"},
      {"]}}", "]}} {}", "line 5, column 90"},
      {"]}}", "]}}}", "not valid JSON"},
  };
  for (const auto& [from, to, expected] : cases) {
    EXPECT_THAT(RefusalOf(With(kPlain, Json(from), Json(to))), HasSubstr(expected)) << to;
  }
  EXPECT_THAT(RefusalOf(" \n"), HasSubstr("the input is empty"));
  EXPECT_THAT(RefusalOf("[]"), HasSubstr("a document is a JSON object"));
  EXPECT_THAT(RefusalOf(Json("{'graph': {}}")), HasSubstr("no plan to check"));
  EXPECT_THAT(RefusalOf(Json("{'graph': {'tensors': [{'id': 'a', 'size': 1}]}}")),
              HasSubstr("needs \"live\""));
  EXPECT_EQ(RefusalOf(With(kPlain, "1000", "9007199254740991")), "");
}

TEST(Reader, RefusesAFileCutAtAnyByte) {
  for (const std::string& whole :
       {kPlain.substr(0, kPlain.size() - 1), Gzipped(kPlain), Zstded(kPlain)}) {
    for (std::size_t size = 0; size < whole.size(); ++size)
      EXPECT_NE(RefusalOf(whole.substr(0, size)), "") << size;
  }
  EXPECT_THAT(RefusalOf(kPlain.substr(0, kPlain.find("},") + 1)),
              HasSubstr("line 3, column 40 (/graph/tensors/0): the JSON is cut off"));
}

TEST(Reader, NeverAcceptsWhatAnotherParserRejects) {
  const std::string seed = With(
      kPlain, "1000", Json(R"(1000, 'external': false, 'attrs': {'x': [1.5, null, 'y\n', {}]})"));
  const std::string alphabet = std::string("{}[]\":,\\ 0e.-tn\x01\xc3") + '\0';
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    std::string text = seed;
    text.replace(random() % text.size(), random() % 2, random() % 2,
                 alphabet[random() % alphabet.size()]);
    if (nlohmann::json::accept(text) && text.find('\0') == std::string::npos) continue;
    EXPECT_NE(RefusalOf(text), "") << Printable(text);
  }
}

TEST(Reader, StopsDecompressingAtTheLimit) {
  const std::string padded = kPlain + std::string(1 << 20, ' ');
  for (const std::string& bytes : {Gzipped(padded), Zstded(padded), padded}) {
    EXPECT_EQ(RefusalOf(bytes, {.max_bytes = padded.size()}), "");
    EXPECT_THROW(ReadInput(bytes, {.max_bytes = padded.size() - 1}), TooLargeError);
  }
}

TEST(Reader, WritesBackEveryKeyInAnyOrder) {
  const std::string text = Slurp(SourcePath("tests/data/document_v1.json"));
  const auto original = nlohmann::json::parse(text);
  EXPECT_EQ(nlohmann::json::parse(Written(ReadInput(text))), original);
  // Sorted keys put kernels before tensors, so every id is used before it is defined.
  EXPECT_EQ(nlohmann::json::parse(Written(ReadInput(original.dump()))), original);
  EXPECT_EQ(CountsOf(Check(ReadInput(text))), "unverified=1");
}

TEST(Reader, TakesAPlanFromItsOwnFile) {
  const Document document = ReadInput(kPlain);
  const std::string plan = Json(
      "{'placements': [{'tensor': 'b', 'offset': 7, 'arena': 'y'}], 'arenas': [{'id': 'x'}, {'id': "
      "'y'}]}");
  for (const std::string& file : {plan, Json("{'version': 1, 'plan': ") + plan + "}"}) {
    const Placement placement = ReadPlanFile(file, document).placements->at(0);
    EXPECT_EQ(std::tuple(placement.tensor, placement.arena, placement.offset), std::tuple(1, 1, 7));
  }
  EXPECT_EQ(ReadPlanFile(kPlain, document).placements->size(), 2);
  EXPECT_THROW(ReadPlanFile(With(plan, "\"b\"", "\"c\""), document), InputError);
}

TEST(PlanFile, KeepsTheLimitsThatItLeavesOut) {
  Document document = ReadInput(kPlain);
  document.plan.arenas = {{.id = "sram", .size = 64, .capacity = 1000, .alignment = 16}};
  const auto arena = [&](const std::string& keys) {
    const Arena read =
        ReadPlanFile(Json("{'placements': [], 'arenas': [{" + keys + "}]}"), document).arenas.at(0);
    return std::vector{read.size.value_or(0), read.capacity.value_or(0), read.alignment};
  };
  EXPECT_THAT(arena("'id': 'sram'"), testing::ElementsAre(0, 1000, 16));
  EXPECT_THAT(arena("'alignment': 1, 'capacity': 5, 'id': 'sram'"), testing::ElementsAre(0, 5, 1));
  EXPECT_THAT(arena("'id': 'dram'"), testing::ElementsAre(0, 0, 1));
  ReplacePlan({.arenas = {{.id = "sram", .capacity = 5}}}, document);
  EXPECT_TRUE(document.graph.unverified.empty());
  ReplacePlan({.arenas = {{.id = "dram"}}}, document);
  EXPECT_THAT(document.graph.unverified.at(0).reason,
              testing::HasSubstr("\"sram\" a capacity of 5 bytes"));
}

TEST(Text, ReadsSizesWithUnits) {
  EXPECT_EQ(ParseSize("512KiB"), 524'288);
  EXPECT_EQ(ParseSize("2MB"), 2'000'000);
  EXPECT_EQ(ParseSize("1,000,000"), 1'000'000);
  EXPECT_EQ(ParseSize("1,024.5 KiB"), 1'049'088);
  EXPECT_EQ(ParseSize("1.5 gib"), 3 << 29);
  EXPECT_EQ(ParseSize("9007199254740991"), kMaxNumber);
  for (const char* bad : {"", "KiB", "-1", "1.5", "1..2MB", "12K", "1,5MB", "0,500MB", "1,00,000",
                          "1000,000", "1.0,000", "9007199254740992", "99999999999999999999PiB"}) {
    EXPECT_THROW(ParseSize(bad), InputError) << bad;
  }
}

TEST(Text, KeepsNamesFromSteeringATerminal) {
  EXPECT_EQ(Quote("a\x1b[2J\n\xc2\x9b\xff é"), R"("a\u001b[2J\u000a\u009b\xff é")");
  EXPECT_LT(Quote(std::string(10'000, 'x')).size(), 300);
}

}  // namespace memreuse::reader_test
