// From a finding or a change to the line of the user's program.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::locations_test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Three tensors made on lines 2 and 3 of `file`, `gap` bytes apart and all needed at the end.
std::string Attention(const std::string& file, int scores_size, int gap) {
  return fmt::format(R"({{"graph": {{
    "tensors": [{{"id": "q", "size": 64}}, {{"id": "k", "size": 64}}, {{"id": "scores", "size": {1}}}],
    "kernels": [{{"id": "split", "outputs": ["q", "k"], "location": {{"file": "{0}", "line": 2}}}},
                {{"id": "dot", "inputs": ["q", "k"], "outputs": ["scores"], "scope": "encoder/attn",
                  "location": {{"file": "{0}", "line": 3, "column": 5}}}}],
    "outputs": ["scores"]}},
   "plan": {{"arenas": [{{"id": "temp"}}], "placements": [{{"tensor": "q", "offset": 0}},
     {{"tensor": "k", "offset": {2}}}, {{"tensor": "scores", "offset": {3}}}]}}}})",
                     file, scores_size, gap, 2 * gap);
}

// A checkout with src/model.py. Commands run in its folder `build`.
class Locations : public testing::Test {
 protected:
  Locations() {
    for (const char* name : {".git", "src", "build"})
      std::filesystem::create_directory(folder_.Path(name));
    folder_.Write("src/model.py", "def f(x):\n    q, k = split(x)\n    scores = q @ k.T\n");
  }

  void Write(const std::string& name, const std::string& text) const {
    folder_.Write("build/" + name, text);
  }
  std::string Run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"env", "-C", folder_.Path("build"), ProgramPath()});
    return RunCommand(arguments).out;
  }

  ScratchFolder folder_;
};

// The string values of `key` in indented or plain JSON.
std::vector<std::string> ValuesOf(const std::string& json, const std::string& key) {
  std::vector<std::string> values;
  for (std::size_t at = json.find('"' + key); at != std::string::npos;
       at = json.find('"' + key, at + 1)) {
    const std::size_t open = json.find('"', json.find(':', at)) + 1;
    values.push_back(json.substr(open, json.find('"', open) - open));
  }
  return values;
}

TEST_F(Locations, AFindingQuotesItsLineHoweverTheFileIsNamed) {
  for (const std::string& file :
       {std::string("src/model.py"), std::string("../src/model.py"), folder_.Path("src/model.py"),
        std::string("/elsewhere/work/src/model.py")}) {
    Write("plan.json", Attention(file, 64, 0));
    const std::string shown = file.starts_with('/') ? "src/model.py" : file;
    EXPECT_THAT(
        Run({"check", "plan.json"}),
        HasSubstr("  at:   " + shown + ":3, in encoder/attn\n        3 | scores = q @ k.T\n"));
    EXPECT_THAT(ValuesOf(Run({"check", "plan.json", "--format", "sarif"}), "uri"),
                testing::ElementsAre("src/model.py", "src/model.py", "src/model.py"));
  }
  Write("plan.json", Attention("/usr/lib/python3/dist-packages/src/model.py", 64, 0));
  EXPECT_THAT(Run({"check", "plan.json"}), Not(HasSubstr("q @ k.T")));
}

TEST_F(Locations, APathStaysWholeIfTheShortOneWouldLeadToAnotherFile) {
  const std::string file = folder_.Write("model.py", "a\nb\nthe one\n");
  Write("model.py", "a\nb\nanother\n");
  Write("plan.json", Attention(file, 64, 0));
  EXPECT_THAT(Run({"check", "plan.json"}),
              HasSubstr(file + ":3, in encoder/attn\n        3 | the one\n"));
}

TEST_F(Locations, EachSarifResultKeepsAnIdentityOfItsOwn) {
  const auto identities = [&] {
    return ValuesOf(Run({"check", "plan.json", "--format", "sarif"}), "primaryLocationLineHash");
  };
  for (const char* file : {"src/model.py", "not_at_hand.py"}) {
    Write("plan.json", Attention(file, 64, 0));
    const std::vector<std::string> before = identities();
    EXPECT_EQ(std::set(before.begin(), before.end()).size(), 3U);
    Write("plan.json", Attention(file, 128, 8));
    EXPECT_EQ(identities(), before);
  }
}

TEST_F(Locations, AResultWithNoLinePointsAtTheInputFromTheRoot) {
  Write("plan.json", Attention("src/model.py", 64, 64));
  EXPECT_THAT(ValuesOf(Run({"check", "plan.json", "--budget", "1", "--format", "sarif"}), "uri"),
              testing::ElementsAre("build/plan.json"));
}

TEST_F(Locations, GrowthLeadsToItsLine) {
  Write("old.json", Attention("src/model.py", 4 << 20, 64));
  Write("new.json", Attention("src/model.py", 8 << 20, 64));
  const std::string sentence = "temp grew by 4 MiB: src/model.py:3, in encoder/attn";
  EXPECT_THAT(Run({"diff", "old.json", "new.json"}),
              HasSubstr(sentence + "\n    3 | scores = q @ k.T\n"));
  EXPECT_THAT(ValuesOf(Run({"diff", "old.json", "new.json", "--format", "json"}), "sentence"),
              testing::ElementsAre(sentence));
  EXPECT_THAT(Run({"check", "new.json", "--baseline", "old.json", "--format", "markdown"}),
              HasSubstr("`temp` grew by 4 MiB: `src/model.py:3`, in `encoder/attn`."));
  EXPECT_THAT(Run({"check", "new.json"}),
              HasSubstr("by location  src/model.py:3 100.0%, src/model.py:2 0.0%"));
  EXPECT_THAT(Run({"export", "new.json", "--report", "trace", "-o", "-"}),
              HasSubstr("src/model.py:3"));
}

TEST_F(Locations, MakeNoDifferenceAndSurviveConversion) {
  Write("old.json", Attention("a.py", 64, 64));
  Write("new.json", Attention("b.py", 64, 64));
  EXPECT_EQ(Run({"diff", "old.json", "new.json"}), "The graph and the plan are unchanged.\n");
  Run({"convert", "new.json", "-o", "copy.json"});
  EXPECT_EQ(Run({"check", "copy.json", "--format", "json"}),
            Run({"check", "new.json", "--format", "json"}));
}

}  // namespace
}  // namespace memreuse::locations_test
