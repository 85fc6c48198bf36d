#include <gtest/gtest.h>

#include "checker/analysis/analysis.h"
#include "checker/formats/input.h"
#include "checker/support/input_error.h"
#include "tests/support/files.h"

namespace memreuse::tensor_ir_test {
namespace {

constexpr const char* kRefChain =
    "all_tensor_refs:\nindex:\tsize:\trefcount:\ttype:\n"
    "%0T\t#400S\t9999C\t1t\n%1T\t#400S\t9999C\t1t\n%2T\t#400S\t1C\t2t\n%3T\t#16S\t1C\t2t\n"
    "%4T\t#8S\t9999C\t5t\n"
    "kernel_def exc_order:\n"
    "$0\tConv2D-op0\t0\tinputs[]\toutpus[%0T,]\tstreamID[@0]\n"
    "$1\tAssign-op1\t0\tinputs[%0T,]\toutpus[%1T,]\tstreamID[@0]\n"
    "$2\tAssign-op1\t0\tinputs[%1T,]\toutpus[%2T,]\tstreamID[@0]\n"
    "$3\tAdam-op3\t0\tinputs[]\toutpus[%3T,%4T,]\tstreamID[@0]\n"
    "$4\tSend-op4\t1\tinputs[%2T,%3T,]\toutpus[]\tstreamID[@7]\n";

TEST(TensorIr, IsAGraphWithRefsAndNoPlan) {
  const Document document = ReadInput(kRefChain);
  const Graph& graph = document.graph;
  EXPECT_FALSE(document.plan.placements);
  const Analysis analysis(document);
  EXPECT_EQ(analysis.aliases().WindowOf(2).root, 0);
  EXPECT_TRUE(graph.tensors[analysis.aliases().WindowOf(3).root].InPlaceAtStart());
  EXPECT_EQ(graph.outputs, std::vector<TensorId>{4});
  EXPECT_EQ(graph.kernels[2].op, "Assign");
  EXPECT_NE(graph.kernels[2].id, graph.kernels[1].id);
  EXPECT_EQ(graph.kernels[4].stream, 7);
  EXPECT_EQ(*graph.kernels[4].attrs, R"({"communication":true})");
}

TEST(TensorIr, NormalMemShowsARefUnderItsOriginsNumber) {
  const Graph graph = ReadInput(
                          "all_tensor_refs:\nindex:\tsize:\trefcount:\n%0T\t#4S\t2C\n%1T\t#4S\t2C\n"
                          "kernel_def exc_order:\n$0\tA-op0\tinputs[]\toutpus[%0T,]\tstreamID[@0]\n"
                          "$1\tAssign-op1\tinputs[]\toutpus[%0T,]\tstreamID[@0]\n")
                          .graph;
  EXPECT_EQ(graph.kernels[1].outputs, std::vector<TensorId>{1});
  EXPECT_TRUE(graph.tensors[1].IsRef());
}

TEST(TensorIr, ATensorThatEachArmWritesLivesThroughBoth) {
  const Graph graph = ReadInput(
                          "all_tensor_refs:\nindex:\n%0T\t#4S\t0C\n%1T\t#4S\t0C\n"
                          "kernel_def exc_order:\n$0\tA\tinputs[]\toutpus[%0T,]\tstreamID[@0]\n"
                          "$1\tB\tinputs[]\toutpus[%0T,%1T,]\tstreamID[@0]\n")
                          .graph;
  EXPECT_EQ(graph.kernels[1].inputs, std::vector<TensorId>{0});
  EXPECT_TRUE(graph.tensors[1].IsStorage());
}

TEST(TensorIr, AFileCutAnywhereIsRefused) {
  const std::string text = kRefChain;
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_THROW(ReadInput(text.substr(0, size)), InputError) << size;
  }
}

TEST(TensorIrCorpus, ReadsWhatMindSporeWrote) {
  MEMREUSE_CORPUS_OR_SKIP(cases, "cases/mindspore");
  for (const auto& entry : std::filesystem::directory_iterator(cases)) {
    if (!entry.is_directory()) continue;
    SCOPED_TRACE(entry.path().string());
    const Document planned = ReadInput(Slurp(entry.path() / "memreuse_0.ir"));
    const Document normal = ReadInput(Slurp(entry.path() / "normal_mem.ir"));
    EXPECT_EQ(planned.graph.kernels.size(), normal.graph.kernels.size());
    EXPECT_TRUE(Analysis(planned).liveness().undefined_reads.empty());
    EXPECT_TRUE(Analysis(normal).liveness().undefined_reads.empty());
  }
}

}  // namespace
}  // namespace memreuse::tensor_ir_test
