// The traces of Samsung ONE and the graphs of MindSpore, with what upstream makes of them.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/checker/planners/sketch.h"
#include "tests/support/files.h"

namespace memreuse {
namespace {

// A claim is a kernel that writes the tensor, and a release one that reads it.
Document GraphOfTrace(const nlohmann::json& trace) {
  Sketch sketch;
  std::set<std::string> live;
  for (const nlohmann::json& call : trace) {
    const std::string kernel = "k" + std::to_string(sketch.document.graph.kernels.size());
    const std::string tensor = call[1];
    if (call[0] == "claim") {
      sketch.AddTensor(tensor, call[2]);
      sketch.AddKernel(kernel, {}, {tensor});
      live.insert(tensor);
    } else if (live.erase(tensor) > 0) {
      sketch.AddKernel(kernel, {tensor}, {});
    }
  }
  for (const std::string& tensor : live)
    sketch.document.graph.outputs.push_back(sketch.TensorNamed(tensor));
  return sketch.document;
}

TEST(OnertCorpus, GiveUpstreamsOffsetsUnlessThoseOverlap) {
  MEMREUSE_CORPUS_OR_SKIP(path, "cases/planners/onert.json");
  const nlohmann::json cases = nlohmann::json::parse(Slurp(path))["cases"];
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json& item : cases) {
    const Document document = GraphOfTrace(item["trace"]);
    for (const auto& [name, expected] : item["expect"].items()) {
      SCOPED_TRACE(item["id"].get<std::string>() + " " + name);
      const Document planned = PlanNamed(name == "first_fit" ? "first-fit" : name, document);
      const auto upstream = expected["offsets"].get<Offsets>();
      if (item.contains("unsafe_pair")) {
        EXPECT_TRUE(
            Clash(WithOffsets(document, upstream), item["unsafe_pair"][0], item["unsafe_pair"][1]));
        EXPECT_EQ(OffsetsOf(planned), (Offsets{{"a", 0}, {"b", 10}}));
        continue;
      }
      EXPECT_EQ(OffsetsOf(planned), upstream);
      EXPECT_EQ(SizeOf(planned), expected.value("capacity", SizeOf(planned)));
    }
  }
}

Document GraphOfMindsporeCase(const nlohmann::json& graph) {
  Sketch sketch;
  sketch.AddTensor("parameter", graph["input_bytes"], TensorKind::kInput);
  sketch.AddTensor("value", graph["value_bytes"], TensorKind::kConstant);
  sketch.document.graph.attrs = nlohmann::json{{"stream_groups", graph["groups"]}}.dump();
  const auto name = [](int number) {
    return number < 0 ? "parameter" : "T" + std::to_string(number);
  };
  int tensors = 0;
  int scratches = 0;
  for (const nlohmann::json& kernel : graph["kernels"]) {
    Ids inputs;
    Ids outputs;
    Ids workspaces;
    for (const int input : kernel["inputs"]) inputs.push_back(name(input));
    for (const nlohmann::json& output : kernel["outputs"]) {
      Tensor& tensor = sketch.AddTensor(outputs.emplace_back(name(tensors++)), output["size"]);
      if (output.contains("ref"))
        tensor.alias = Alias{AliasKind::kRef, sketch.TensorNamed(name(output["ref"]))};
      if (output.value("summary", false)) tensor.attrs = std::string(R"({"summary": true})");
    }
    for (const Bytes size : kernel["workspaces"]) {
      sketch.AddTensor(workspaces.emplace_back("W" + std::to_string(scratches++)), size);
    }
    sketch.AddKernel(kernel["name"], inputs, outputs, kernel["stream"], workspaces).op =
        kernel["op"];
  }
  return sketch.document;
}

// Without the refs, whose offset upstream leaves at 0.
Offsets UpstreamOffsets(const nlohmann::json& expected) {
  Offsets offsets;
  for (std::size_t i = 0; i < expected["offsets"].size(); ++i) {
    if (expected["kinds"][i] != 2) offsets["T" + std::to_string(i)] = expected["offsets"][i];
  }
  for (std::size_t i = 0; i < expected["workspace_offsets"].size(); ++i) {
    offsets["W" + std::to_string(i)] = expected["workspace_offsets"][i];
  }
  return offsets;
}

TEST(MindsporeCorpus, GiveUpstreamsPlanAndReportsUnlessThatPlanIsUnsafe) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/mindspore");
  const std::map<std::string, Ids> unsafe = {{"streams_no_groups", {"T0", "T2"}},
                                             {"streams_producer_only", {"T0", "T2"}},
                                             {"ref_origin_unpinned", {"T0", "T3"}},
                                             {"comm_output_overrun", {"T1", "T2"}}};
  std::size_t rejected = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    SCOPED_TRACE(name);
    const nlohmann::json item = nlohmann::json::parse(Slurp(entry.path() / "case.json"));
    const Document document = GraphOfMindsporeCase(item["graph"]);
    const Document planned = PlanNamed("best-fit", document);
    const Offsets upstream = UpstreamOffsets(item["expected"]);
    Ids reports = {"tensor-ir", "normal-ir", "dependence"};
    if (unsafe.contains(name)) {
      EXPECT_TRUE(Clash(WithOffsets(document, upstream), unsafe.at(name)[0], unsafe.at(name)[1]));
      ++rejected;
    } else {
      EXPECT_EQ(OffsetsOf(planned), upstream);
      EXPECT_EQ(SizeOf(planned), item["expected"]["total"].get<Bytes>());
      reports.insert(reports.end(), {"membuf", "new-membuf"});
    }
    for (const std::string& report : reports) {
      EXPECT_EQ(Export(report, planned, {.planner = "best-fit"}),
                Slurp(entry.path() / FindReportFormat(report)->file_name))
          << report;
    }
  }
  EXPECT_EQ(rejected, unsafe.size());
}

}  // namespace
}  // namespace memreuse
