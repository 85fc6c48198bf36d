#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "checker/reports/mindspore/kernel_range.h"
#include "checker/support/input_error.h"
#include "tests/checker/planners/sketch.h"

namespace memreuse {
namespace {

Document SubmittedPlan() {
  return ParseGraph(R"(
    "tensors": [{"id": "x", "size": 4, "kind": "input"}, {"id": "a", "size": 16}, {"id": "w", "size": 8},
                {"id": "half", "size": 8, "view": {"of": "a", "offset": 8}}, {"id": "b", "size": 8},
                {"id": "c", "size": 8}],
    "kernels": [{"id": "net/one", "inputs": ["x"], "outputs": ["a"], "workspaces": ["w"]},
                {"id": "net/two", "inputs": ["a"], "outputs": ["b"]},
                {"id": "net/th\tree", "stream": 1, "inputs": ["half", "b"], "outputs": ["c"]}],
    "outputs": ["c"], "syncs": [{"from": "net/two", "to": "net/th\tree", "event": 3}])",
                    R"(
    "placements": [{"tensor": "a", "offset": 0}, {"tensor": "w", "offset": 16},
                   {"tensor": "b", "offset": 24}, {"tensor": "c", "offset": 0}])");
}

TEST(TensorIr, ReadsAViewAsItsBaseAndKeepsNamesOnTheirLine) {
  EXPECT_EQ(Export("tensor-ir", SubmittedPlan()),
            "all_tensor_refs:\nindex:\tsize:\trefcount:\ttype:\n"
            "%0T\t#16S\t2C\t0t\n%1T\t#8S\t1C\t0t\n%2T\t#8S\t0C\t0t\n"
            "kernel_def exc_order:\n"
            "$0\tone\t0\tinputs[]\toutpus[%0T,]\tstreamID[@0]\n"
            "$1\ttwo\t0\tinputs[%0T,]\toutpus[%1T,]\tstreamID[@0]\n"
            "$2\tth\\u0009ree\t0\tinputs[%0T,%1T,]\toutpus[%2T,]\tstreamID[@1]\n");
}

TEST(Membuf, ShowsASubmittedPlanAsLiveBytesAndGaps) {
  EXPECT_EQ(Export("membuf", SubmittedPlan(), {.kernels = StepRange{0, 2}}),
            "Total static size:\t4\nGraph inputs size:\t4\nValue nodes size:\t0\n"
            "Total dynamic size:\t32\nTotal workspace size:\t8\nAfter reuse size:\t32\n\n"
            "one\n"
            "mem_num\tstream_id\tstatus\ttensor_idex\tmem_size\tmem_head\tmem_tail\tmem_type\tused_"
            "kernel\n"
            "&0\tstreamID[@0]\t#1\t%0T\t16\t0\t\t16\t\t0\tone\n"
            "&1\tstreamID[@0]\t#1\t%-1000T\t8\t16\t\t24\t\t0\tone\n"
            "curr real used size: \t24\ncurr allocated size: \t24\n\n\n"
            "two\n"
            "mem_num\tstream_id\tstatus\ttensor_idex\tmem_size\tmem_head\tmem_tail\tmem_type\tused_"
            "kernel\n"
            "&0\tstreamID[@0]\t#0\t%-2T\t8\t0\t\t8\t\t1\ttwo\n"
            "&1\tstreamID[@0]\t#1\t%0T\t8\t8\t\t16\t\t0\tone\n"
            "&2\tstreamID[@0]\t#0\t%-2T\t8\t16\t\t24\t\t1\ttwo\n"
            "&3\tstreamID[@0]\t#1\t%1T\t8\t24\t\t32\t\t0\ttwo\n"
            "curr real used size: \t16\ncurr allocated size: \t32\n\n\n"
            "theoretical optimal size: 24\neach node used size: \n24\t16\t\n\n"
            "each node allocated size: \n24\t32\t\n\n");
}

TEST(NewMembuf, HasASectionForEachKernelWhoseOutputRaisesTheTop) {
  EXPECT_EQ(Export("new-membuf", SubmittedPlan(), {.kernels = StepRange{1, 3}}),
            "op_idx:$1\ttwo\tstreamID[@0]\n"
            "mem_num\tstatus\ttensor_idex\tmem_size\tmem_head\tmem_tail\tFromOp\tToOp\n"
            "&0\t\t#1\t%0T\t16\t0\t16\tone,\ttwo,th\\u0009ree,\n"
            "&1\t\t#0\t%-2T\t8\t16\t24\t"
            "&2\t\t#1\t%1T\t8\t24\t32\ttwo,\tth\\u0009ree,\n\n");
}

TEST(Dependence, ListsTheDataAncestorsOfTheShownKernels) {
  EXPECT_EQ(Export("dependence", SubmittedPlan(), {.kernels = StepRange{1, 2}}),
            "[1] net/two\nnet/one\nnet/two\n\n\n");
}

TEST(JsonExports, NameTensorsAndShowThePlannersOwnBlocks) {
  const auto ir = nlohmann::json::parse(Export("tensor-ir-json", SubmittedPlan()));
  EXPECT_EQ(ir["tensors"][1]["id"], "b");
  EXPECT_EQ(ir["kernels"][2]["inputs"], nlohmann::json({0, 1}));
  const auto membuf =
      nlohmann::json::parse(Export("membuf-json", SubmittedPlan(), {.planner = "best-fit"}));
  EXPECT_EQ(membuf["arenas"][0]["size"], 1536);
  EXPECT_EQ(membuf["kernels"][0]["blocks"][1], nlohmann::json::parse(R"(
      {"arena": "main", "offset": 512, "size": 512, "busy": true, "tag": -1000, "tensor": "w",
       "owner": "net/one", "reuse_type": 0})"));
}

TEST(Trace, HasKernelsTensorsSyncsAndLiveBytes) {
  const auto trace = nlohmann::json::parse(Export("trace", SubmittedPlan()));
  std::map<std::string, nlohmann::json> slices;
  std::map<std::string, int> phases;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    EXPECT_GE(event["ts"], 0);
    ++phases[event["ph"]];
    if (event["ph"] == "X") slices[event["name"]] = event;
  }
  EXPECT_EQ(slices.size(), 7U);
  EXPECT_EQ(slices["a"]["ts"], slices["net/one"]["ts"]);
  EXPECT_EQ(slices["a"]["dur"], 3);
  EXPECT_NE(slices["a"]["tid"], slices["c"]["tid"]);  // One offset, and one step in common.
  EXPECT_NE(slices["net/two"]["tid"], slices["net/th\tree"]["tid"]);
  EXPECT_EQ(phases["s"], 1);
  EXPECT_EQ(phases["f"], 1);
  EXPECT_GE(phases["C"], 2);
}

TEST(Compare, HasARowForEveryPlannerBesideTheSubmittedPlan) {
  const auto table = nlohmann::json::parse(Export("compare", SubmittedPlan()));
  EXPECT_EQ(table["lower_bound"], 24);
  EXPECT_EQ(table["submitted"]["excess"], 8);
  ASSERT_EQ(table["planners"].size(), Planners().size());
  EXPECT_EQ(table["planners"][0]["size"], 40);
  EXPECT_EQ(table["planners"][0]["includes_padding"], false);
  EXPECT_EQ(table["planners"][3]["includes_padding"], true);
}

TEST(Exports, RefuseBadOptionsBeforeWriting) {
  EXPECT_EQ(ParseKernelRange("3:5"), (StepRange{3, 5}));
  EXPECT_EQ(ParseKernelRange(":5").first, 0);
  EXPECT_GT(ParseKernelRange("3:").end, 1'000'000'000);
  for (const char* text : {"", "3", "5:5", "-1:4", "1:x", "1:2:3", "0:99999999999999999999"}) {
    EXPECT_THROW(ParseKernelRange(text), InputError) << text;
  }
  const CheckedPlan plan(SubmittedPlan());
  for (const ReportFormat& format : ReportFormats()) {
    if (format.use != ReportUse::kExport) continue;
    std::ostringstream out;
    EXPECT_THROW(format.write(plan, {.kernels = StepRange{3, 9}}, out), InputError) << format.name;
    EXPECT_THROW(format.write(plan, {.planner = "worst-fit"}, out), InputError) << format.name;
    EXPECT_EQ(out.str(), "");
  }
}

}  // namespace
}  // namespace memreuse
