// No real SOMAS file may be redistributed, so these are written out in its layouts.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "checker/support/input_error.h"

namespace memreuse::somas_test {
namespace {

struct SomasRow {
  Bytes offset = 0;
  Bytes aligned_size = 512;
  std::string type = "Common";
  int lifelong = 0;
  Bytes size = 400;
};

struct SomasNode {
  std::string op;
  std::string inputs;  // "%0T, %1T, "
  std::string outputs;
  int stream = 0;
  std::string workspaces;
};

struct SomasCase {
  std::vector<SomasRow> rows;
  std::vector<SomasNode> nodes;
  std::string refs;        // "%0T %1T "
  std::string contiguous;  // Printed by the second generation only.
  std::string group;       // "stm0 stm1 "
  std::string control;     // "1\t2": its two nodes.

  std::string Text(int generation) const {
    return Tables(generation) + (generation == 1 ? FirstEnding() : SecondEnding());
  }

 private:
  std::string Tables(int generation) const {
    const bool first = generation == 1;
    const char* const lifelongs[] = {"None", "GraphAll", "GraphStart", "GraphEnd"};
    std::string text = fmt::format(
        "All Parameters:\n\nindex:\tsize:{}\tsource node name:\tnode out index:\n"
        "%0P\t#3072S{}\tconv.weight\t0\n\n\nAll Tensors:\n\nindex:\t{}\ttype:\tlifelong:\t"
        "life_start:\tlife_end:\tsource node name:\n",
        first ? "\tstart_addr:" : "", first ? "\t&0" : "",
        first ? "size:\treal_size:\toffset:\taddr:" : "aligned_size:\toriginal_size:\toffset:");
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const SomasRow& row = rows[i];
      text += fmt::format(
          "%{}T\t#{}S\t#{}S\t&{}{}\t{}\t{}\t0\t0\tAny-op0\n", i, row.aligned_size, row.size,
          row.offset, first ? "\t&0" : "", row.type,
          first ? std::to_string(row.lifelong) : std::string("LifeLong") + lifelongs[row.lifelong]);
    }
    if (!control.empty()) text += "%0CT\t#0S\t#0S\t&0\tControl\tLifeLongNone\t" + control + "\tA\n";
    text += "\n\nAll Nodes:\n\n";
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const SomasNode& node = nodes[i];
      text += fmt::format(
          "${0}\t{1}-op{0}\t{2:d}\tinputs[{3}]\toutputs[{4}]\tworkspace[{5}]{6}\tstreamID[@{7}]\n",
          i, node.op, node.op == "AllReduce", node.inputs, node.outputs, node.workspaces,
          first ? "" : "\tctrl_inputs[]\tctrl_outputs[]", node.stream);
    }
    return text;
  }

  std::string FirstEnding() const {
    return "\n\nAll Stream Groups:\n\n" + group + "\n" +
           (refs.empty() ? "" : "\n\nAll Ref Node Info:\n\nrefnode input-output:" + refs + "\n");
  }

  std::string SecondEnding() const {
    return fmt::format(
        "\n\nAll Union Tensors Info:\n\nunion tensors: [{}]\n\n\nAll Original Contiguous Tensors "
        "Info:\n\ncontiguous tensors: [{}]\n\n\nAll Processed Contiguous Tensors Info:\n\n\n\n"
        "All Stream Groups:\n\n{}\n\n\nAll Merged Blocks:\n\nstart_offset:\tsize:\n0\t8192\n\n"
        "Total Memory Size after reused:8192",
        refs, contiguous, group);
  }
};

// The error rules that are broken, which the converted document must break too.
std::string BrokenRules(const std::string& text) {
  const Document document = ReadInput(text);
  std::ostringstream converted;
  WriteDocument(document, converted);
  const Report report = Check(document);
  EXPECT_EQ(Check(ReadInput(converted.str())).ErrorCount(), report.ErrorCount());
  std::string rules;
  for (const RuleCount& count : report.counts) {
    if (IsError(count.rule) || count.rule == Rule::kUnverified) rules += RuleName(count.rule);
  }
  return rules;
}

void ExpectInBothGenerations(const SomasCase& dump, const std::string& rules) {
  EXPECT_EQ(BrokenRules(dump.Text(1)), rules) << dump.Text(1);
  EXPECT_EQ(BrokenRules(dump.Text(2)), rules) << dump.Text(2);
}

// A chain of four kernels whose outputs take two places in turn.
SomasCase PingPong() {
  return {.rows = {{0}, {512}, {0}, {512}},
          .nodes = {{"Conv2D", "%0P, ", "%0T, "},
                    {"ReLU", "%0T, ", "%1T, "},
                    {"Neg", "%1T, ", "%2T, "},
                    {"Abs", "%2T, ", "%3T, "}}};
}

TEST(Somas, ReadsKernelsSizesAndOffsets) {
  ExpectInBothGenerations(PingPong(), "");
  const Document document = ReadInput(PingPong().Text(1));
  EXPECT_EQ(document.graph.kernels[1].id, "ReLU-op1");
  EXPECT_EQ(document.graph.kernels[1].op, "ReLU");
  EXPECT_EQ(Check(document).arenas[0].size, 1024);
  EXPECT_EQ(Check(document).totals.input_bytes, 3072);
  EXPECT_EQ(Check(ReadInput(PingPong().Text(2))).arenas[0].size, 8192);
}

TEST(Somas, LivesComeFromTheReaders) {
  SomasCase dump = PingPong();
  dump.nodes[3].inputs += "%0T, ";
  ExpectInBothGenerations(dump, "overlap");
  EXPECT_THAT(Check(ReadInput(dump.Text(2))).findings[0].tensors,
              testing::ElementsAre("%2T", "%0T"));
  dump.rows[0].aligned_size = 0;
  ExpectInBothGenerations(dump, "");
}

TEST(Somas, AWorkspaceClashesWithItsKernelsTensors) {
  SomasCase dump = PingPong();
  dump.rows.push_back({0, 512, "Workspace"});
  dump.nodes[1].workspaces = "%4T, ";
  ExpectInBothGenerations(dump, "overlap");
}

TEST(Somas, LifelongTensorsReachTheGraphsEnds) {
  const std::tuple<int, int, std::string> cases[] = {{0, 1, "overlap"}, {2, 1, "overlap"},
                                                     {0, 2, ""},        {2, 2, "overlap"},
                                                     {0, 3, "overlap"}, {2, 3, ""}};
  for (const auto& [row, lifelong, rules] : cases) {
    SomasCase dump = PingPong();
    dump.rows[row].lifelong = lifelong;
    ExpectInBothGenerations(dump, rules);
  }
  SomasCase dump = PingPong();
  dump.rows[0].type = "GraphOutput";
  ExpectInBothGenerations(dump, "overlap");
}

TEST(Somas, StreamsRaceUnlessAGroupOrAControlTensorOrdersThem) {
  SomasCase dump = PingPong();
  dump.nodes[2] = {"Fill", "", "%2T, ", 1};
  dump.nodes[3].stream = 1;
  ExpectInBothGenerations(dump, "race");
  dump.control = "1\t2";
  EXPECT_EQ(BrokenRules(dump.Text(2)), "");
  dump.control = "";
  dump.group = "stm0 stm1 ";
  ExpectInBothGenerations(dump, "");
}

TEST(Somas, WithAStreamForEachNodeOnlyDataOrdersThem) {
  SomasCase dump = PingPong();
  for (int node = 0; node < 4; ++node) dump.nodes[node].stream = node;
  EXPECT_EQ(BrokenRules(dump.Text(2)), "");
  dump.nodes[2].inputs = "";
  EXPECT_EQ(BrokenRules(dump.Text(2)), "race");
}

TEST(Somas, ARefKeepsItsOriginsOffsetAndBytes) {
  SomasCase dump = PingPong();
  dump.rows = {{0, 512, "RefNodeInput"}, {0, 0, "RefNodeOutput"}, {512}, {0}};
  dump.refs = "%0T %1T ";
  ExpectInBothGenerations(dump, "");
  dump.nodes[3].inputs += "%1T, ";
  ExpectInBothGenerations(dump, "overlap");
  dump.rows[3].offset = 1024;
  dump.rows[1].size = 500;
  ExpectInBothGenerations(dump, "");
  dump.rows[1].size = 600;
  ExpectInBothGenerations(dump, "alias-bounds");
  dump.rows[1] = {2048, 512};
  ExpectInBothGenerations(dump, "alias-address");
}

TEST(Somas, CommunicationInputsLieBackToBackBehindAGuard) {
  SomasCase dump{.rows = {{512, 1024}, {1024, 1024}, {2560, 1536}},
                 .nodes = {{"Split", "%0P, ", "%0T, %1T, "}, {"AllReduce", "%0T, %1T, ", "%2T, "}},
                 .contiguous = "%0T %1T "};
  ExpectInBothGenerations(dump, "");
  EXPECT_EQ(Check(ReadInput(dump.Text(1))).arenas[0].size, 3584);
  dump.rows[1].offset = 4096;
  ExpectInBothGenerations(dump, "not-contiguous");
}

TEST(Somas, AClearedTensorIsLiveFromItsClearing) {
  SomasCase dump = PingPong();
  dump.nodes.insert(dump.nodes.begin() + 2, {"AtomicAddrClean", "%2T, "});
  ExpectInBothGenerations(dump, "");
  std::swap(dump.nodes[1], dump.nodes[2]);
  ExpectInBothGenerations(dump, "overlap");
}

TEST(Somas, ASubgraphThatRunsTwiceKeepsItsTensors) {
  SomasCase dump = PingPong();
  dump.nodes.push_back(dump.nodes[0]);
  dump.rows[2].offset = 1024;
  ExpectInBothGenerations(dump, "");
  dump.rows[2].offset = 0;
  ExpectInBothGenerations(dump, "overlap");
}

TEST(Somas, AFileFromBeforeSolvingIsAGraphToPlan) {
  SomasCase dump = PingPong();
  for (SomasRow& row : dump.rows) row.offset = 0;
  EXPECT_FALSE(ReadInput(dump.Text(1)).plan.placements);
  const std::string solved = dump.Text(2);
  EXPECT_EQ(BrokenRules(solved), "overlap");
  EXPECT_FALSE(ReadInput(solved.substr(0, solved.size() - 4) + "0").plan.placements);
}

TEST(Somas, AFileCutAnywhereIsRefused) {
  SomasCase dump = PingPong();
  dump.rows[0].type = "RefNodeInput";
  dump.rows[1] = {0, 0, "RefNodeOutput"};
  dump.rows[2].offset = 1024;
  dump.refs = "%0T %1T ";
  for (const std::string& text : {dump.Text(1), dump.Text(2)}) {
    for (std::size_t size = 0; size < text.size() - 3; ++size) {
      EXPECT_THROW(ReadInput(text.substr(0, size)), InputError) << text.substr(0, size);
    }
  }
}

TEST(Somas, WhatIsNotUnderstoodIsRefusedByName) {
  const std::pair<std::string, std::string> cases[] = {
      {PingPong().Text(1) + "All Slices:\n", "\"All Slices:\" is not understood"},
      {PingPong().Text(1) + PingPong().Text(1), "a second time"},
      {"Somas EDGE src=n0, srcstm=0\n", "give somas_allocate_info"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT([&text = text] { ReadInput(text); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }
}

std::string MemInfoRow(int id, Bytes aligned_size, const std::string& type, int first, int last,
                       int stream = 0) {
  return fmt::format("#0\t0\t{0}\t%{1}T\t400\t{0}\t&0\t&0\t{2}\tA-op0\tstm{5}\t{3}\t{4}\n",
                     aligned_size, id, type, first, last, stream);
}

TEST(Somas, MemInfoIsCheckedByItsLifetimes) {
  const std::string start = "mem_id:\tstart_offset:\n" + MemInfoRow(0, 512, "RefNodeInput", 0, 1);
  EXPECT_EQ(BrokenRules(start + MemInfoRow(1, 512, "Common", 2, 3)), "");
  EXPECT_EQ(BrokenRules(start + MemInfoRow(1, 512, "Common", 1, 3)), "overlap");
  EXPECT_EQ(BrokenRules(start + MemInfoRow(1, 512, "Common", 2, 3, 1)), "unverified");
  EXPECT_EQ(BrokenRules(start + MemInfoRow(1, 0, "RefNodeOutput", 1, 2) +
                        MemInfoRow(2, 512, "Common", 2, 3)),
            "overlap");
  EXPECT_THROW(ReadInput(start + MemInfoRow(2, 512, "Common", 2, 3)), InputError);
}

std::string Cache(int second_start, int refs) {
  const auto tensor = [](int id, int first, int last) {
    return fmt::format(R"({{"life_end":{},"life_start":{},"lifelong_value":0,"offset":0,)"
                       R"("ori_size":400,"size":512,"tensor_id":{}}})",
                       last, first, id);
  };
  return fmt::format(R"({{"contiguous_size":0,"graph_id":0,"hash_id":"7","node_size":4,)"
                     R"("ref_node_size":{},"reused_memory_size":512,"stream_size":1,)"
                     R"("tensor_size":2,"tensors":[{},{}]}})",
                     refs, tensor(0, 0, 1), tensor(1, second_start, 3));
}

TEST(Somas, TheCacheIsCheckedByItsLifetimes) {
  EXPECT_EQ(BrokenRules(Cache(2, 0)), "");
  EXPECT_EQ(BrokenRules(Cache(1, 0)), "overlap");
  EXPECT_EQ(BrokenRules(Cache(1, 1)), "unverified");
  EXPECT_THROW(ReadInput(Cache(2, 0).substr(0, 200)), InputError);
}

}  // namespace
}  // namespace memreuse::somas_test
