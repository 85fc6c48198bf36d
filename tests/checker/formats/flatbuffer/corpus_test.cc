// Public .pte and .tflite files, against the figures in their manifests.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "checker/formats/pte/method_translation.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/planners/planner.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"
#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/support/files.h"

namespace memreuse::flat_corpus_test {
namespace {

using IdPair = std::set<std::string>;

struct CorpusFile {
  nlohmann::json facts;
  std::string name;
  std::string bytes;
};

std::vector<CorpusFile> FilesOf(const std::filesystem::path& folder, const std::string& verdict) {
  std::vector<CorpusFile> files;
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "manifest.json"))) {
    const std::string name = entry.at("sample");
    if (entry.at("verdict") == verdict) files.push_back({entry, name, Slurp(folder / name)});
  }
  EXPECT_FALSE(files.empty());
  return files;
}

std::set<IdPair> OverlapsOf(const Report& report) {
  std::set<IdPair> pairs;
  for (const Finding& finding : report.findings) {
    if (finding.rule == Rule::kOverlap)
      pairs.emplace(finding.tensors.begin(), finding.tensors.end());
  }
  return pairs;
}

// Storages of one arena that are needed at the same step, whatever their kernels may overwrite.
std::vector<std::pair<TensorId, TensorId>> LiveNeighbours(const CheckedPlan& plan) {
  const Graph& graph = plan.document().graph;
  const auto may_cover = [&](const LiveRange& output, const LiveRange& input) {
    const Step step = output.steps.first;
    return step >= 0 && step + 1 == input.steps.end && step < std::ssize(graph.kernels) &&
           (graph.kernels[step].opaque || !graph.tensors[output.storage].may_overwrite.empty());
  };
  std::vector<std::pair<TensorId, TensorId>> pairs;
  for (const LiveRange& a : plan.analysis().liveness().live_ranges) {
    for (const LiveRange& b : plan.analysis().liveness().live_ranges) {
      const auto at = plan.layout().AddressOf(a.storage);
      const auto bt = plan.layout().AddressOf(b.storage);
      if (graph.tensors[a.storage].unchecked || graph.tensors[b.storage].unchecked) continue;
      if (a.storage == b.storage || !at || !bt || at->arena != bt->arena) continue;
      if (a.steps.first >= b.steps.end || b.steps.first >= a.steps.end) continue;
      if (!may_cover(a, b) && !may_cover(b, a)) pairs.emplace_back(a.storage, b.storage);
    }
  }
  std::shuffle(pairs.begin(), pairs.end(), std::mt19937(7));
  pairs.resize(std::min<std::size_t>(pairs.size(), 40));
  return pairs;
}

TEST(PteCorpus, ValidFilesPassWithTheirFigures) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/pte");
  for (const CorpusFile& file : FilesOf(folder, "valid")) {
    SCOPED_TRACE(file.name);
    EXPECT_EQ(VerdictOf(file.bytes), "pass");
    const Report report = CheckFile(file.bytes);
    std::size_t arenas = 0;
    std::uint64_t kernels = 0;
    for (const nlohmann::json& method : file.facts.at("methods")) {
      kernels += method.at("kernels").get<std::uint64_t>();
      for (std::size_t i = 0; i < method.at("arena_bytes").size(); ++i) {
        const ArenaReport& arena = report.arenas.at(arenas++);
        EXPECT_EQ(arena.id, method.at("name").get<std::string>() + "/" + std::to_string(i + 1));
        EXPECT_EQ(arena.size, method.at("arena_bytes")[i].get<Bytes>());
        EXPECT_EQ(arena.peak_live, method.at("max_live")[i].get<Bytes>());
      }
    }
    EXPECT_EQ(report.arenas.size(), arenas);
    EXPECT_EQ(report.totals.kernels, kernels);
  }
}

TEST(PteCorpus, CorruptedFilesFailNamingTheValues) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/pte");
  for (const CorpusFile& file : FilesOf(folder, "invalid")) {
    std::set<IdPair> expected;
    for (const nlohmann::json& pair : file.facts.at("methods")[0].at("conflicting_values")) {
      expected.insert(
          {"forward/values[" + pair[0].dump() + "]", "forward/values[" + pair[1].dump() + "]"});
    }
    const Report report = CheckFile(file.bytes);
    EXPECT_EQ(OverlapsOf(report), expected) << file.name;
    EXPECT_EQ(report.ErrorCount(), expected.size()) << file.name;
  }
}

Document TranslatePte(const pte::Method& method) {
  Document document{.plan = {.arenas = {}, .placements = std::vector<Placement>()}};
  GraphAssembler assembler(document.graph, 0);
  pte::TranslateMethod(method, {}, assembler, document.plan);
  return document;
}

// The move is made before translation, since what a value is taken for depends on its address.
TEST(PteCorpus, ABufferMovedOntoALiveNeighbourIsCaught) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/pte");
  int moves = 0;
  for (const CorpusFile& file : FilesOf(folder, "valid")) {
    for (const pte::Method& method : pte::DecodeProgram(file.bytes)) {
      if (method.memory_sizes.empty()) continue;
      const CheckedPlan plan(TranslatePte(method));
      const std::vector<Tensor>& tensors = plan.document().graph.tensors;
      for (const auto& [mover, neighbour] : LiveNeighbours(plan)) {
        std::set<std::string> ids;
        for (TensorId id = 0; id < tensors.size(); ++id) {
          if (plan.layout().AnchorOf(id) == mover) ids.insert(tensors[id].id);
        }
        pte::Method moved = method;
        for (pte::ValueId id = 0; id < moved.values.size(); ++id) {
          Rare<pte::TensorValue>& value = moved.values[id].tensor;
          if (!value || ids.count(method.ValueName(id)) +
                                ids.count(method.name + "/" + std::string(value->name)) ==
                            0)
            continue;
          value->allocation = {1, plan.layout().AddressOf(neighbour).value_or(Address()).offset};
        }
        const IdPair pair = {tensors[mover].id, tensors[neighbour].id};
        EXPECT_EQ(OverlapsOf(Check(TranslatePte(moved))).count(pair), 1U)
            << file.name << ": " << tensors[mover].id << " onto " << tensors[neighbour].id;
        ++moves;
      }
    }
  }
  EXPECT_GT(moves, 150);
}

TEST(TfliteCorpus, ValidFilesPassWithTheirFigures) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflite");
  for (const CorpusFile& file : FilesOf(folder, "valid")) {
    SCOPED_TRACE(file.name);
    const Report report = CheckFile(file.bytes);
    EXPECT_TRUE(report.passed);
    EXPECT_EQ(std::ranges::max(report.arenas, {}, &ArenaReport::size).size,
              RoundUp(file.facts.at("arena_bytes").get<Bytes>(), 16));
    EXPECT_EQ(report.WarningCount(), 0U);
  }
}

TEST(TfliteCorpus, CorruptedFilesFailNamingTheTensors) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflite");
  for (const CorpusFile& file : FilesOf(folder, "invalid")) {
    const tflite::Model model = tflite::DecodeModel(file.bytes);
    const auto name = [&](std::size_t index) {
      return std::string(model.subgraphs[0].tensors.at(index).name);
    };
    std::set<IdPair> expected;
    for (const nlohmann::json& pair : file.facts.at("conflicting_tensors")) {
      expected.insert({name(pair[0]), name(pair[1])});
    }
    EXPECT_EQ(OverlapsOf(CheckFile(file.bytes)), expected) << file.name;
  }
}

// Returns the number of moves tried.
int ExpectTfliteMovesCaught(const std::string& file) {
  const tflite::Model model = tflite::DecodeModel(file);
  const tflite::Translation translation = RuntimeModel(file, {}).Translate();
  const CheckedPlan plan(translation.document);
  const std::vector<Tensor>& tensors = plan.document().graph.tensors;
  int moves = 0;
  for (const auto& [mover, neighbour] : LiveNeighbours(plan)) {
    const auto index_of = [&](TensorId id) {
      return std::ranges::find(translation.tensors, std::vector{id}) - translation.tensors.begin();
    };
    // Scratch and an NPU's buffers are no tensors of the file.
    if (std::max(index_of(mover), index_of(neighbour)) == std::ssize(translation.tensors)) continue;
    // Moving it would also part it from the reshape that lies on it.
    const auto views_mover = [&, base = mover](const Tensor& t) {
      return t.alias && t.alias->of == base;
    };
    if (std::ranges::any_of(tensors, views_mover)) continue;
    const auto index = index_of(mover);
    const auto offset =
        static_cast<std::int32_t>(plan.layout().AddressOf(neighbour).value_or(Address()).offset);
    std::string moved = file;
    std::memcpy(&moved.at(model.plan_position.value_or(0) + index * sizeof offset), &offset,
                sizeof offset);
    EXPECT_EQ(OverlapsOf(Check(ReadInput(moved))).count({tensors[mover].id, tensors[neighbour].id}),
              1U)
        << tensors[mover].id << " onto " << tensors[neighbour].id;
    ++moves;
  }
  return moves;
}

TEST(TfliteCorpus, ABufferMovedOntoALiveNeighbourIsCaught) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflite");
  for (const CorpusFile& file : FilesOf(folder, "valid")) {
    SCOPED_TRACE(file.name);
    EXPECT_EQ(ExpectTfliteMovesCaught(file.bytes) > 0, file.facts.at("buffers") > 2);
  }
}

TEST(TfliteCorpus, PlainModelsArePlannedAndWrittenBack) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/tflite");
  for (const CorpusFile& file : FilesOf(folder, "no plan in file")) {
    SCOPED_TRACE(file.name);
    const PlanResult planned = RunPlanner(*FindPlanner("bump"), ReadInput(file.bytes));
    const std::string written = planned.document.value_or(Document()).runtime_model->Write();
    EXPECT_TRUE(written.ends_with(file.bytes));
    EXPECT_TRUE(CheckFile(written).passed);
    EXPECT_EQ(CheckFile(written).arenas.at(0).size, planned.report.arenas.at(0).size);
    EXPECT_EQ(CheckFile(file.bytes).arenas.at(0).peak_live, file.facts.at("max_live").get<Bytes>());
    // A custom operator's output on its input is only unverified.
    if (planned.report.runtime.value_or(RuntimeArena()).complete) {
      EXPECT_GT(ExpectTfliteMovesCaught(written), 0);
    }
  }
}

TEST(FlatCorpus, CutFilesAreRefused) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data");
  for (const auto& [format, verdict] :
       {std::pair{"pte", "valid"}, {"tflite", "valid"}, {"tflite", "no plan in file"}}) {
    for (const CorpusFile& file : FilesOf(folder / format, verdict)) {
      const std::size_t size = file.bytes.size();
      for (std::size_t lost = 1; lost < size; lost += lost < 20 ? 1 : lost / 3) {
        EXPECT_THROW(ReadInput(file.bytes.substr(0, size - lost)), InputError)
            << file.name << " without its last " << lost;
      }
    }
  }
}

}  // namespace
}  // namespace memreuse::flat_corpus_test
