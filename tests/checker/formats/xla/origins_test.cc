// Source lines, scopes and arena names.
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>

#include "checker/analysis/provenance.h"
#include "checker/formats/input.h"
#include "checker/formats/xla/op_name.h"
#include "tests/checker/formats/xla/dumps.h"
#include "tests/support/files.h"

namespace memreuse::xla {
namespace {

// Each tensor's "model.py:41, in encoder/attn".
std::map<std::string, std::string> Provenances(const std::string& text) {
  const Document document = ReadInput(text);
  const Analysis analysis(document);
  std::map<std::string, std::string> texts;
  for (TensorId id = 0; id < document.graph.tensors.size(); ++id) {
    texts[document.graph.tensors[id].id] = ProvenanceText(
        ProvenanceOf(analysis, id), [](std::string_view name) { return std::string(name); });
  }
  return texts;
}

std::map<std::string, std::string> ArenaNames(const std::string& text) {
  std::map<std::string, std::string> names;
  for (const Arena& arena : ReadInput(text).plan.arenas) names[arena.id] = arena.name;
  return names;
}

TEST(XlaOrigins, AScopeIsTheModelsOwnPartOfTheOpName) {
  const std::pair<std::string, std::string> scopes[] = {
      {"jit(f)/jit(main)/mul", ""},
      {"jit(f)/transpose(jvp(encoder))/attn/...hqk,...khd->...qhd/dot_general", "encoder/attn"},
      {"jit(f)/vmap(jvp(a/b))/jit(_take)/gather", "a/b"},
      {"jit(f)/transpose(jvp(jit(log_softmax)))/div", ""},
      {"jit(f)/rnn/jvp(while)/body/closed_call/cell/cond/branch_1_fun/tanh", "rnn/cell"},
      {"jit(f)/body/cond/add", "body/cond"},
      {"jit(f)/transpose(jvp(net))/l0/jvp(net)/l0/checkpoint/rematted_computation/up/mul",
       "net/l0/up"},
      {"jit(f)/net/net/mul", "net/net"},
      {"jit(f)/head/slice[names=(a/b)]", "head"},
      {"jit(f)/a/mul;jit(f)/b/mul", "a"},
      {"model/dense_1/MatMul", "model/dense_1"},
      {R"(jit(f)/t\303\252te/mul)", "tête"},
      {"", ""},
  };
  for (const auto& [op_name, scope] : scopes) EXPECT_EQ(SplitOpName(op_name).scope, scope);
}

TEST(XlaOrigins, TheUsersFrameIsPreferredToALibrarys) {
  const std::string text = Fixture("scoped").Whole();
  EXPECT_EQ(Provenances(text)["ynn_fusion"], "layers.py:5, in encoder/dense");
  for (const std::string library : {"/venv/lib/python3.12/site-packages/a.py", "flax/linen/a.py",
                                    R"(C:\\venv\\Lib\\site-packages\\a.py)"}) {
    const std::string installed = Replaced(text, "\"layers.py\"", '"' + library + '"');
    EXPECT_EQ(Provenances(installed)["ynn_fusion"], "model.py:10, in encoder/dense");
  }
  const std::string all_installed = Replaced(Replaced(text, "\"layers.py", "\"site-packages/a.py"),
                                             "\"model.py", "\"site-packages/b.py");
  EXPECT_EQ(Provenances(all_installed)["ynn_fusion"], "site-packages/a.py:5, in encoder/dense");
}

TEST(XlaOrigins, DamagedTablesCostOnlyTheLine) {
  const std::string text = Replaced(Fixture("scoped").Whole(), "\nFileLocations", "\nOthers");
  EXPECT_EQ(Provenances(text)["ynn_fusion"], "in encoder/dense");
  EXPECT_TRUE(CheckText(text).passed);
}

TEST(XlaOrigins, WhatHasNoMetadataBorrowsALine) {
  const DumpText dump = Fixture("scoped");
  auto texts = Provenances(dump.Whole());
  for (const char* id : {"copy.13", "while.5{1}", "arg_tuple.1{1}", "arg_tuple.3{1}"})
    EXPECT_EQ(texts[id], "model.py:6, in repeat") << id;
  EXPECT_EQ(texts["copy.16"], "model.py:11, in step");
  EXPECT_EQ(texts["state.1"], "");

  const std::string bare = Replaced(
      dump.module_text,
      R"(computation, metadata={op_name="jit(step)/encoder/dense/dot_general" stack_frame_id=9})",
      "computation");
  EXPECT_EQ(Provenances(dump.WithoutModuleText() + bare)["ynn_fusion"],
            "layers.py:5, in encoder/dense");
}

TEST(XlaOrigins, OlderDumpsHaveTheLineInline) {
  const DumpText dump = Fixture("one_file");
  for (const std::string& text : {dump.Whole(), dump.WithoutModuleText()})
    EXPECT_EQ(Provenances(text)["dot.11"], "<stdin>:48");
}

TEST(XlaOrigins, ArenasHaveStableNames) {
  using Texts = std::map<std::string, std::string>;
  const std::string text = Fixture("scoped").Whole();
  EXPECT_EQ(ArenaNames(text), (Texts{{"temp", ""},
                                     {"output", ""},
                                     {"output/0", "output:params['b']"},
                                     {"output/1", "output:step/reduce_sum"},
                                     {"parameter/2", "state"}}));
}

TEST(XlaOrigins, AParametersNameIsNeverAnIdOrAnothersName) {
  const auto renamed = [](const std::string& name) {
    const DumpText dump = Fixture("scoped");
    return ArenaNames(dump.WithoutModuleText() +
                      Replaced(dump.module_text, "op_name=\"state\"", "op_name=\"" + name + '"'));
  };
  EXPECT_EQ(renamed("temp")["parameter/2"], "parameter:temp");
  EXPECT_EQ(renamed("output/1")["parameter/2"], "parameter:output/1");
  EXPECT_EQ(renamed(R"(params[\'w\'])")["parameter/2"], "");
}

TEST(XlaOriginsCorpus, LinesAreTheExpectedOnes) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/locations");
  const auto samples = nlohmann::json::parse(Slurp(folder / "expected.json"));
  for (const auto& [sample, entries] : samples.items()) {
    auto texts = Provenances(ReadDumpFolder(folder / sample).Whole());
    for (const auto& entry : entries) {
      const std::string text = texts[entry["tensor"]];
      EXPECT_EQ(text.substr(0, text.find(',')),
                entry["file"].get<std::string>() + ':' + entry["line"].dump());
    }
  }
}

}  // namespace
}  // namespace memreuse::xla
