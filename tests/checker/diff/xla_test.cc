#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "checker/formats/input.h"
#include "checker/reports/diff/diff_report.h"
#include "tests/support/files.h"

namespace memreuse::diff {
namespace {

// The dump of a chain of operators, numbered through as XLA numbers them. Results take turns in two
// places of the scratch arena; the last is the output. Each reads the one before, and a dot also
// the weights.
std::string ChainDump(const std::vector<std::string>& ops) {
  const std::string shape = "f32[16,16]{1,0}";
  std::vector<std::string> names = {"w.1", "x.2"};
  for (const std::string& op : ops) names.push_back(fmt::format("{}.{}", op, names.size() + 1));
  const std::size_t last = names.size() - 1;
  const auto value = [&](std::size_t i, std::size_t offset) {
    return fmt::format(" value: <{} {} @0> (size=1024,offset={}): {}\n", i, names[i], offset,
                       shape);
  };
  std::string plan = "BufferAssignment:\n";
  for (const std::size_t i : {0, 1}) {
    plan += fmt::format(
        "allocation {0}: size 1024, parameter {0}, shape |f32[16,16]| at ShapeIndex {{}}:\n", i);
    plan += value(i, 0);
  }
  plan +=
      "allocation 2: size 1024, output shape is |f32[16,16]|, maybe-live-out:\n" + value(last, 0);
  plan += "allocation 3: size 2048, preallocated-temp:\n";
  for (std::size_t i = 2; i < last; ++i) plan += value(i, i % 2 * 1024);
  plan += "\nTotal bytes used: 5120 (5.0KiB)\n\nUsed values:\n";

  std::string sequence;
  std::string ranges;
  std::string module = "HloModule jit_chain, is_scheduled=true\n\nENTRY %main {\n";
  for (std::size_t i = 0; i <= last; ++i) {
    const std::string call = i < 2 ? fmt::format("parameter({})", i)
                                   : fmt::format("{}(%{}{})", ops[i - 2], names[i - 1],
                                                 ops[i - 2] == "dot" ? ", %w.1" : "");
    const std::string instruction = fmt::format("%{} = {} {}\n", names[i], shape, call);
    plan += fmt::format("<{0} {1} @0>\n positions:\n  {1}\n uses:\n", i, names[i]);
    if (i > 0 && i < last) plan += fmt::format("  {}, operand 0\n", names[i + 1]);
    for (std::size_t user = 2; i == 0 && user <= last; ++user) {
      if (ops[user - 2] == "dot") plan += fmt::format("  {}, operand 1\n", names[user]);
    }
    plan += " from instruction: " + instruction;
    sequence += fmt::format("    {}:{}\n", i, names[i]);
    ranges += fmt::format("    {}{{}}:{}-{}\n", names[i], i < 2 ? 0 : i, i < 2 ? last + 1 : i + 1);
    module += (i == last ? "  ROOT " : "  ") + instruction;
  }
  return fmt::format(
      "{}\n\nHloLiveRange (max {}):\n  InstructionSequence:\n{}  BufferLiveRange:\n{}"
      "  Live ranges at 3 (peak):\n{}}}\n",
      plan, last + 1, sequence, ranges, module);
}

PlanDiff BetweenDumps(const std::string& before, const std::string& after) {
  return DiffPlans(CheckedPlan(ReadInput(before)), CheckedPlan(ReadInput(after)));
}

TEST(XlaDiff, OneInsertedInstructionShowsAsOne) {
  const std::vector<std::string> before = {"dot", "tanh", "dot", "tanh", "dot", "tanh", "dot"};
  for (std::size_t place = 0; place < before.size(); ++place) {
    for (const char* op : {"negate", "dot"}) {
      std::vector<std::string> after = before;
      after.insert(after.begin() + place, op);
      const PlanDiff diff = BetweenDumps(ChainDump(before), ChainDump(after));
      SCOPED_TRACE(DiffJson(diff));
      ASSERT_EQ(diff.kernels.added_count, 1U);
      EXPECT_EQ(diff.kernels.added[0].op, op);
      EXPECT_EQ(diff.tensors.added, 1U);
      EXPECT_EQ(diff.kernels.removed_count + diff.kernels.reordered_count + diff.tensors.removed +
                    diff.tensors.resized + diff.tensors.longer_lived + diff.tensors.shorter_lived,
                0U);
    }
  }
}

std::string WholeDump(const std::filesystem::path& folder) {
  std::string bytes;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    bytes += Unwrap(Slurp(entry.path())) + "\n";
  }
  return bytes;
}

// "fusion.12" becomes "fusion.13", which was another instruction's name.
std::string Renumbered(const std::string& dump) {
  std::string out;
  for (std::size_t i = 0; i < dump.size(); ++i) {
    out += dump[i];
    if (dump[i] != '.' || i == 0 || std::islower(static_cast<unsigned char>(dump[i - 1])) == 0)
      continue;
    const std::size_t end = dump.find_first_not_of("0123456789", i + 1);
    if (end == i + 1 || end == std::string::npos) continue;
    out += std::to_string(std::stoull(dump.substr(i + 1, end - i - 1)) + 1);
    i = end - 1;
  }
  return out;
}

TEST(XlaDiffCorpus, ADeeperTransformerOnlyAdds) {
  MEMREUSE_CORPUS_OR_SKIP(corpus, "data/xla/cpu-0.10.2");
  const PlanDiff diff =
      BetweenDumps(WholeDump(corpus / "transformer2"), WholeDump(corpus / "transformer24"));
  EXPECT_GT(diff.kernels.added_count, 1500U);
  EXPECT_EQ(diff.kernels.removed_count + diff.tensors.removed, 0U);
  EXPECT_LE(diff.tensors.resized, 1U);  // The tuple of results.
}

TEST(XlaDiffCorpus, RenumberingARealDumpChangesNothing) {
  MEMREUSE_CORPUS_OR_SKIP(corpus, "data/xla");
  for (const char* sample : {"cpu-0.4.31/convnet", "cpu-0.6.2/scan_rnn", "cpu-0.10.2/cond_in_while",
                             "cpu-0.10.2/transformer2", "gpu-0.10.2/transformer2"}) {
    const std::string dump = WholeDump(corpus / sample);
    const PlanDiff diff = BetweenDumps(dump, Renumbered(dump));
    EXPECT_TRUE(diff.Unchanged()) << sample << DiffJson(diff);
    EXPECT_GT(diff.kernels.renamed_count, 10U) << sample;
  }
}

}  // namespace
}  // namespace memreuse::diff
