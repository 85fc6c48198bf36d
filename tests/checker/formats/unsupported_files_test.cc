#include <gmock/gmock.h>
#include <zstd.h>

#include <random>

#include "checker/formats/native/plan_file.h"
#include "tests/checker/documents.h"

namespace memreuse::unsupported_files_test {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string kCsv = "# lifetimes\nid,lower,upper,size,offset\na,0,2,8,0\n";
const std::string kCircle = "\x18\0\0\0CIR0\0\0\x0e\0\x14\0\0\0"s;
const std::string kLfsPointer =
    "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 9\n";
// The root at byte 16 has one field, and its vtable is at byte 10.
const std::string kBareFlatbuffer = "\x10\0\0\0\0\0\0\0\0\0\6\0\x08\0\4\0\6\0\0\0\3\0\0\0"s;

std::string Zip(const std::string& name, const std::string& data, const std::string& extra = "") {
  std::string header = "PK\3\4"s + std::string(26, '\0');
  header[26] = static_cast<char>(name.size());
  header[28] = static_cast<char>(extra.size());
  return header + name + extra + data + "PK\5\6" + std::string(18, '\0');
}

std::string Tar(std::string name, const std::string& data, const std::string& magic = "ustar") {
  name.resize(257);
  name += magic;
  name.resize(512);
  return name + data + std::string(1024, '\0');
}

std::string Zstded(const std::string& bytes) {
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
  return out;
}

std::string AsCArray(const std::string& bytes) {
  std::string text = "const unsigned char model[] = {";
  for (const unsigned char byte : bytes) text += std::to_string(byte) + ", ";
  return text + "};\n";
}

std::string PlanRefusalOf(const std::string& bytes) {
  try {
    ReadPlanFile(bytes, Document());
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

const std::vector<std::pair<std::string, std::string>> kFiles = {
    {"", "empty"},
    {" \r\n", "empty"},
    {kLfsPointer, "a Git LFS pointer"},
    {Zip("plan.csv", kCsv), "a zip archive"},
    {Zip("metadata.json", "{}"), "a zip archive"},
    {"PK\5\6" + std::string(18, '\0'), "a zip archive"},
    {Zip("model/data.pkl", "\x80\2"), "a PyTorch zip archive"},
    {Zip("model/data/weights/weight_0", "", "FB\2\0ZZ"s), "a PyTorch zip archive"},
    {Zip("metadata.json", R"({"keras_version": "3.3.0"})"), "a Keras zip archive"},
    {Zip("arr_0.npy", ""), "NumPy data"},
    {"\x93NUMPY\1\0"s, "NumPy data"},
    {Tar("plan.csv", kCsv), "a tar archive"},
    {Tar("{plan}.json", "{}", "ustar  "), "a tar archive"},
    {Tar("HloModule m", "BufferAssignment:\n"), "a tar archive"},
    {"7z\xbc\xaf\x27\x1c\0\4"s, "a 7z archive"},
    {"\3757zXZ\0\0\4"s, "compressed with xz"},
    {"BZh91AY&SY", "compressed with bzip2"},
    {"\x04\x22\x4d\x18\x64\x40", "compressed with LZ4"},
    {kCircle, "a Circle model (CIR0)"},
    {AsCArray(kCircle), "a Circle model (CIR0)"},
    {"\x44\0\0\0FT01FH01\x28\0\0\0"s, "an ExecuTorch data file (.ptd)"},
    {"\x89HDF\r\n\x1a\n\0\0"s, "an HDF5 file"},
    {"GGUF\3\0\0\0"s, "a GGUF file"},
    {"\177ELF\1\1\1\0"s, "an ELF file"},
    {"\x40\0\0\0\0\0\0\0{\"w\":{"s, "a safetensors file"},
    {"{\0\0\0\0\0\0\0{\"w\":{"s, "a safetensors file"},  // Its header has 123 bytes.
    {"\x08\x07\x12\7pytorch\x1a\0032.1\x28\0\x3a\2\x0a\0"s, "an ONNX model"},
    {"\x08\x0a\x3a\2\x0a\0"s, "an ONNX model"},
};

TEST(UnsupportedFiles, AreNamedWhateverTheFormatAskedFor) {
  for (const auto& [bytes, what] : kFiles) {
    const auto names_it = StartsWith("the input is " + what);
    EXPECT_THAT(RefusalOf(bytes), names_it);
    EXPECT_THAT(RefusalOf(Zstded(bytes)), names_it);
    EXPECT_THAT(PlanRefusalOf(bytes), names_it);
    for (const Format& format : Formats()) {
      EXPECT_THAT(RefusalOf(bytes, {.input_format = std::string(format.name)}), names_it)
          << format.name;
    }
  }
}

TEST(UnsupportedFiles, ComeWithAdviceThatSuitsTheirUse) {
  EXPECT_EQ(RefusalOf(kLfsPointer),
            "the input is a Git LFS pointer, not the file that it stands for. Run `git lfs pull`, "
            "or turn on LFS in the CI job's checkout.");
  EXPECT_EQ(PlanRefusalOf(kLfsPointer), RefusalOf(kLfsPointer));
  EXPECT_THAT(RefusalOf(kBareFlatbuffer), HasSubstr("give --input-format tflite"));
  EXPECT_THAT(PlanRefusalOf(kBareFlatbuffer),
              AllOf(HasSubstr("A plan file is JSON"), Not(HasSubstr("--input-format"))));
  EXPECT_THAT(RefusalOf("\x18\0\0\0TFL3"s, {.input_format = "json"}),
              StartsWith("the input is a TFLite model. Leave out --input-format"));
}

TEST(UnsupportedFiles, OtherBinaryFilesAreCalledSo) {
  std::vector<std::string> files = {
      std::string(100, '\0'),
      std::string(100, '\xff'),   // Erased flash.
      "\1\0\2\0\3\0\4\0\5\0"s,    // 16-bit numbers, which look like UTF-16.
      "\1\0\2\0\3\0\4\0\0\xdc"s,  // The same, and no valid UTF-16.
      "\x08\1\x12\2\x0a\0"s,      // A protobuf with no graph in field 7.
      kBareFlatbuffer.substr(0, 4) + "ABCD" + kBareFlatbuffer.substr(8),
  };
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    std::string& noise = files.emplace_back(1024, '\0');
    for (char& byte : noise) byte = static_cast<char>(random());
  }
  for (const std::string& bytes : files) {
    EXPECT_THAT(RefusalOf(bytes), StartsWith("the input is a binary file of no known format"));
  }
}

TEST(UnsupportedFiles, AFileCutAtAnyByteIsStillRefused) {
  for (const auto& [bytes, what] : kFiles) {
    for (std::size_t size = 0; size < std::min<std::size_t>(bytes.size(), 60); ++size) {
      EXPECT_NE(RefusalOf(bytes.substr(0, size)), "") << what << size;
    }
  }
}

TEST(UnsupportedFiles, ADamagedFileKeepsItsReadersRefusal) {
  const auto unnamed = AllOf(Not(StartsWith("the input is")), Not(""));
  EXPECT_THAT(RefusalOf("\x18\0\0\0TFL3"s), unnamed);
  EXPECT_THAT(RefusalOf("\x18\0\0\0ET12"s), unnamed);
  EXPECT_THAT(RefusalOf(kBareFlatbuffer, {.input_format = "tflite"}), unnamed);
  EXPECT_THAT(RefusalOf(kCsv + "b,0,2,\0,8\n"s), StartsWith("line 4"));
  EXPECT_THAT(RefusalOf(kCsv + "gr\xf6\xdf,0,2,x,8\n"), StartsWith("line 4"));
  EXPECT_THAT(RefusalOf("GGUF is a format\n"), HasSubstr("no known format starts with \"GGUF is"));
}

TEST(UnsupportedFiles, ASignatureNeverRefusesAFileThatCanBeRead) {
  EXPECT_EQ(RefusalOf("BZh91AY&SY\n" + kCsv), "");
  EXPECT_EQ(RefusalOf("\0\1\2\n"s + kCsv), "");
}

}  // namespace memreuse::unsupported_files_test
