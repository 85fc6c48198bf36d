#include "checker/formats/folder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace memreuse::folder_test {
namespace {

using testing::ElementsAre;

// "a+b" for a module's files; then "?" if it may be other data, and "!" if it is unreadable.
std::vector<std::string> Inputs(const std::vector<std::string>& paths) {
  std::vector<std::string> shown;
  for (const FolderInput& input : InputsOfFolder(paths)) {
    std::string text;
    for (const std::string& file : input.files) text += (text.empty() ? "" : "+") + file;
    shown.push_back(text + (input.may_be_other_data ? "?" : "") + (input.fault.empty() ? "" : "!"));
  }
  return shown;
}

TEST(AFolder, StandsForItsModelsAndPlansAtAnyDepth) {
  EXPECT_THAT(Inputs({"m7/net.tflite", "README.md", "b.PTE.gz", "a/b/plan.json.zst", "t.csv",
                      "model.cc", "weights.onnx", "notes.txt", "._b.pte", ".git/x.json",
                      "node_modules/x/y.json", "__MACOSX/z.pte"}),
              ElementsAre("a/b/plan.json.zst?", "b.PTE.gz", "m7/net.tflite", "t.csv?"));
}

TEST(AFolder, JoinsAModulesFilesWithinOneSubFolder) {
  EXPECT_THAT(
      Inputs({"a/module_1.f.txt", "a/module_1.f-buffer-assignment.txt.gz",
              "a/module_1.f.before.txt", "a/module_1.f.json", "b/module_1.f-live-range.txt",
              ".cache/module_2.g-buffer-assignment.txt", "a/._module_1.f-buffer-assignment.txt"}),
      ElementsAre(".cache/module_2.g-buffer-assignment.txt",
                  "a/module_1.f-buffer-assignment.txt.gz+a/module_1.f.txt",
                  "b/module_1.f-live-range.txt!"));
}

TEST(AFolder, PassesOverOtherDataButNeverADamagedPlan) {
  for (const char* other : {R"({"name": "zoo", "x": {"graph": 1}})", "[1]", "model,ms\na,3\n"}) {
    EXPECT_TRUE(IsOtherData(other)) << other;
  }
  for (const char* plan :
       {"", "{", R"({"version": 1, "gra)", R"({"graph": {}})", R"({"grpah": {}, "plan": {}})",
        "id,lower,upper,size\n", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"}) {
    EXPECT_FALSE(IsOtherData(plan)) << plan;
  }
}

}  // namespace
}  // namespace memreuse::folder_test
