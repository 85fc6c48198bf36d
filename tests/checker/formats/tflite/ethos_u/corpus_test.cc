// Public Vela models, against the figures of an independent decoder.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "checker/formats/input.h"
#include "checker/formats/tflite/ethos_u/commands.h"
#include "checker/formats/tflite/model.h"
#include "checker/rules/check.h"
#include "tests/checker/formats/tflite/ethos_u/streams.h"
#include "tests/support/files.h"

namespace memreuse::npu_samples {
namespace {

std::vector<tflite::Operator> NpuOperatorsOf(const tflite::Model& model) {
  std::vector<tflite::Operator> operators = model.subgraphs[0].operators;
  std::erase_if(operators, [](const auto& op) { return op.kind != tflite::OperatorKind::kNpu; });
  return operators;
}

void ExpectDecodedFigures(const std::string& file, const nlohmann::json& facts) {
  namespace npu = tflite::ethos_u;
  const tflite::Model model = tflite::DecodeModel(file);
  npu::WorkBudget budget(file.size());
  std::size_t operations = 0;
  std::vector<Bytes> ends(npu::kRegionCount);
  for (const tflite::Operator& op : NpuOperatorsOf(model)) {
    const npu::Payload payload = npu::DecodePayload(model.subgraphs[0].tensors[op.inputs[0]].data);
    for (npu::Operation& operation : npu::DecodeCommands(payload, budget)) {
      ++operations;
      if (operation.write) operation.reads.push_back(*operation.write);
      for (const npu::Operand& operand : operation.reads) {
        ends[operand.region] = std::max(ends[operand.region], operand.footprint.span().end);
      }
    }
  }
  EXPECT_EQ(operations, facts.at("operations").get<std::size_t>());
  EXPECT_EQ(ends, facts.at("highest_end").get<std::vector<Bytes>>());
}

TEST(VelaCorpus, ModelsPassWithTheirFigures) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflite/vela");
  for (const nlohmann::json& facts : nlohmann::json::parse(Slurp(folder / "decoded.json"))) {
    SCOPED_TRACE(facts.at("sample").get<std::string>());
    const std::string file = Slurp(folder / facts.at("sample").get<std::string>());
    ExpectDecodedFigures(file, facts);
    const Report report = Check(ReadInput(file));
    EXPECT_EQ(Findings(report), "pass");
    ASSERT_EQ(report.arenas.size(), facts.at("highest_end")[2] == 0 ? 1U : 2U);
    for (std::size_t i = 0; i < report.arenas.size(); ++i) {
      EXPECT_EQ(report.arenas[i].size, facts.at("region_bytes")[i + 1].get<Bytes>());
      EXPECT_EQ(report.arenas[i].peak_live, facts.at("peak_live")[i].get<Bytes>());
      EXPECT_EQ(report.arenas[i].used_bytes, report.arenas[i].peak_live);
    }
  }
}

TEST(VelaCorpus, DamagedModelsHaveOneFinding) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/misread/tflite");
  EXPECT_EQ(Findings(Check(ReadInput(Slurp(folder / "vela_input_moved.tflite")))),
            "undefined-read(input)");
  EXPECT_EQ(Findings(Check(ReadInput(Slurp(folder / "vela_scratch_shrunk.tflite")))),
            "out-of-bounds(_split_1_scratch)");
}

TEST(VelaCorpus, EveryMovedInputAndOutputIsCaught) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflite/vela");
  for (const char* name : {"iris.tflite", "kws_u65.tflite", "person_detect.tflite"}) {
    const std::string file = Slurp(folder / name);
    const tflite::Model model = tflite::DecodeModel(file);
    for (const tflite::Operator& op : NpuOperatorsOf(model)) {
      std::vector<tflite::Index> tensors = op.outputs;
      tensors.insert(tensors.end(), op.inputs.begin() + 2, op.inputs.end());
      for (const tflite::Index index : tensors) {
        for (const std::int32_t distance : {16, 32, 4096}) {
          const std::int32_t offset = model.subgraphs[0].tensors[index].offset + distance;
          std::string moved = file;
          std::memcpy(&moved.at(model.plan_position.value_or(0) + index * sizeof offset), &offset,
                      sizeof offset);
          EXPECT_FALSE(Check(ReadInput(moved)).passed) << name << ": " << index << " to " << offset;
        }
      }
    }
  }
}

}  // namespace
}  // namespace memreuse::npu_samples
