// What `plan`, `fix` and `convert` write for a TFLite model, and what they will not write over.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/samples/flat_samples.h"
#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::samples {
namespace {

using testing::HasSubstr;

class Firmware : public testing::Test {
 protected:
  int Plan(const std::string& input, const std::string& output) const {
    return RunMemreuse({"plan", input, "--reproducible", "-o", folder_.Path(output)}).status;
  }

  // Builds and runs a program that prints the arena's size and then the model.
  std::string RunFirmware(const std::string& language,
                          const std::vector<std::string>& sources) const {
    std::vector<std::string> command = {MEMREUSE_COMPILER, "-Wall", "-Werror", "-x", language};
    command.push_back(folder_.Write("main.c", R"(#include <stdio.h>
#include "kws-v2.h"
int main(void) {
  printf("%d ", KWS_V2_ARENA_BYTES);
  fwrite(g_kws_v2, 1, g_kws_v2_len, stdout);
  return (int)((uintptr_t)g_kws_v2 % 16) + (g_kws_v2_offsets[0] < 0);
})"));
    for (const std::string& source : sources) command.push_back(folder_.Path(source));
    command.insert(command.end(), {"-o", folder_.Path("firmware")});
    const Outcome built = RunCommand(command);
    EXPECT_EQ(built.status, 0) << built.err;
    const Outcome ran = RunCommand({folder_.Path("firmware")});
    EXPECT_EQ(ran.status, 0);
    return ran.out;
  }

  std::string ExpectedOutput() const {
    EXPECT_EQ(Plan(model_, "planned.tflite"), 0);
    const Outcome check =
        RunMemreuse({"check", folder_.Path("planned.tflite"), "--format", "json"});
    return nlohmann::json::parse(check.out).at("runtime").at("arena_bytes").dump() + " " +
           Slurp(folder_.Path("planned.tflite"));
  }

  const ScratchFolder folder_;
  const std::string bytes_ = TfliteFile(Named(ScratchModel()));
  const std::string model_ = folder_.Write("model.tflite", bytes_);

 private:
  static LiteModel Named(LiteModel model) {
    model.tensor("a").name = "*/ \n#error ?\?/ \\";
    return model;
  }
};

TEST_F(Firmware, ASourceAndItsHeaderBuildAsCAndCpp) {
  ASSERT_EQ(Plan(model_, "kws-v2.cc"), 0);
  for (const char* language : {"c", "c++"})
    EXPECT_EQ(RunFirmware(language, {"kws-v2.cc"}), ExpectedOutput());
  EXPECT_EQ(RunMemreuse({"check", folder_.Path("kws-v2.cc"), "--strict"}).status, 0);
}

TEST_F(Firmware, AHeaderAloneHoldsTheModelToo) {
  ASSERT_EQ(Plan(model_, "kws-v2.h"), 0);
  ASSERT_EQ(Plan(folder_.Path("kws-v2.h"), "kws-v2.h"), 0);
  for (const char* language : {"c", "c++"}) EXPECT_EQ(RunFirmware(language, {}), ExpectedOutput());
}

TEST_F(Firmware, TheUsersOwnSourceKeepsAllButItsArrayAndLength) {
  const std::string length = std::to_string(bytes_.size());
  const std::string around = "// Ours.\n#include \"own.h\"\nconst int kRate = " + length + ";\n";
  const std::string source = folder_.Write("own.cc", around + AsCArray(bytes_));
  const std::string header = folder_.Write("own.h", "extern unsigned char model_tflite[];\n");
  ASSERT_EQ(Plan(source, "own.cc"), 0);
  ASSERT_EQ(Plan(model_, "planned.tflite"), 0);
  const std::string planned = Slurp(folder_.Path("planned.tflite"));
  EXPECT_THAT(Slurp(source), testing::StartsWith(around + "unsigned char model_tflite[] = {"));
  EXPECT_THAT(Slurp(source), testing::EndsWith("_len = " + std::to_string(planned.size()) + ";\n"));
  EXPECT_EQ(Slurp(header), "extern unsigned char model_tflite[];\n");
  EXPECT_THAT(Slurp(folder_.Path("own_arena.h")), HasSubstr("#define OWN_ARENA_BYTES "));
  ASSERT_EQ(RunMemreuse({"convert", source, "-o", folder_.Path("back.tflite")}).status, 0);
  EXPECT_EQ(Slurp(folder_.Path("back.tflite")), planned);
}

TEST_F(Firmware, FixWritesAModel) {
  const std::string faulty =
      folder_.Write("faulty.tflite", TfliteFile(Moved(LiteChain(), "y", 16)));
  ASSERT_EQ(RunMemreuse({"fix", faulty, "-o", faulty}).status, 0);
  EXPECT_EQ(Slurp(faulty), TfliteFile(LiteChain()));
}

TEST_F(Firmware, NoInputIsReplacedByAnotherFormat) {
  const std::pair<std::string, std::string> files[] = {
      {"model", bytes_},
      {"model.json", bytes_},
      {"model.csv", bytes_},
      {"array.txt", AsCArray(bytes_)},
      {"table.txt", "id,lower,upper,size\na,0,1,4\n"}};
  for (const auto& [name, bytes] : files) {
    const std::string path = folder_.Write(name, bytes);
    for (const char* command : {"plan", "fix", "convert"}) {
      const Outcome outcome = RunMemreuse({command, path, "-o", path});
      EXPECT_EQ(outcome.status, 2) << command << ' ' << name;
      EXPECT_THAT(outcome.err, HasSubstr("is the input"));
      EXPECT_EQ(Slurp(path), bytes);
    }
  }
}

TEST_F(Firmware, JsonIsNotWrittenUnderAnotherFormatsName) {
  const std::string document = SourcePath("examples/attention.json").string();
  const std::vector<std::string> commands[] = {{"plan", document},
                                               {"fix", document},
                                               {"convert", document},
                                               {"plan", model_, "--compare", "--format", "json"},
                                               {"check", model_, "--format", "json"},
                                               {"diff", model_, model_, "--format", "json"}};
  for (const char* name : {"out.cc", "out.H", "out.tflite", "out.pte", "out.onnx", "out.html"}) {
    for (std::vector<std::string> command : commands) {
      command.insert(command.end(), {"-o", folder_.Path(name)});
      EXPECT_EQ(RunMemreuse(command).status, 2) << command[0] << ' ' << name;
      EXPECT_FALSE(std::filesystem::exists(folder_.Path(name)));
    }
  }
}

}  // namespace
}  // namespace memreuse::samples
