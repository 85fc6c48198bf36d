#include "checker/analysis/liveness.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "checker/analysis/analysis.h"
#include "tests/checker/documents.h"

namespace memreuse::liveness_test {
namespace {

using Lines = std::vector<std::string>;

Document GraphOf(const std::string& graph) {
  return ReadInput(Json("{'version': 1, 'graph': {" + graph + "}}"));
}

// "storage/via bytes steps flags", sorted. The name after the slash is left out if it is the same.
Lines LiveRanges(const std::string& graph) {
  const Document document = GraphOf(graph);
  const std::vector<Tensor>& tensors = document.graph.tensors;
  const Analysis analysis(document);
  Lines lines;
  for (const LiveRange& range : analysis.liveness().live_ranges) {
    lines.push_back(fmt::format("{}{} {}..{} [{}, {}){}{}{}{}", tensors[range.storage].id,
                                range.via == range.storage ? "" : "/" + tensors[range.via].id,
                                range.bytes.begin, range.bytes.end, range.steps.first,
                                range.steps.end, range.written ? " written" : "",
                                range.dies ? " dies" : "", range.declared ? " declared" : "",
                                range.counted ? "" : " uncounted"));
  }
  std::ranges::sort(lines);
  return lines;
}

// "kernel kind storage bytes", in their order.
Lines Accesses(const std::string& graph) {
  const Document document = GraphOf(graph);
  const Analysis analysis(document);
  Lines lines;
  for (const Access& access : analysis.liveness().accesses) {
    const char* kind = access.kind == AccessKind::kRead     ? "reads"
                       : access.kind == AccessKind::kUpdate ? "updates"
                                                            : "writes";
    lines.push_back(fmt::format("{} {} {} {}..{}", access.kernel, kind,
                                document.graph.tensors[access.storage].id, access.bytes.begin,
                                access.bytes.end));
  }
  return lines;
}

TEST(Liveness, StraightCodeLivesFromTheWriteThroughTheLastRead) {
  const std::string graph = R"(
      'tensors': [{'id': 'x', 'size': 8, 'kind': 'input'}, {'id': 'a', 'size': 8},
                  {'id': 'w', 'size': 4}, {'id': 'unread', 'size': 8}, {'id': 'y', 'size': 8}],
      'kernels': [{'id': 'k0', 'inputs': ['x'], 'outputs': ['a']},
                  {'id': 'k1', 'inputs': ['a'], 'outputs': ['unread'], 'workspaces': ['w']},
                  {'id': 'k2', 'inputs': ['a'], 'outputs': ['y']}],
      'outputs': ['y'])";
  EXPECT_EQ(LiveRanges(graph),
            (Lines{"a 0..8 [0, 3) written dies", "unread 0..8 [1, 2) written dies",
                   "w 0..4 [1, 2) written dies", "x 0..8 [-1, 1) written dies",
                   "y 0..8 [2, 4) written dies"}));
  EXPECT_EQ(Accesses(graph),
            (Lines{"0 reads x 0..8", "0 writes a 0..8", "1 reads a 0..8", "1 writes w 0..4",
                   "1 writes unread 0..8", "2 reads a 0..8", "2 writes y 0..8"}));
}

TEST(Liveness, StateLastsTheWholeRunAndEmptyTensorsNeverLive) {
  EXPECT_EQ(LiveRanges(R"(
      'tensors': [{'id': 's', 'size': 8, 'kind': 'state'}, {'id': 'empty', 'size': 0}],
      'kernels': [{'id': 'k0', 'inputs': ['s'], 'outputs': ['empty']}, {'id': 'k1'}])"),
            Lines{"s 0..8 [-1, 3) written dies"});
}

TEST(Liveness, AViewKeepsOnlyItsWindowAlive) {
  EXPECT_EQ(
      LiveRanges(R"(
      'tensors': [{'id': 'a', 'size': 64},
                  {'id': 'v', 'size': 32, 'view': {'of': 'a', 'offset': 16}},
                  {'id': 'vv', 'size': 8, 'view': {'of': 'v', 'offset': 8}}],
      'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'inputs': ['v']},
                  {'id': 'k2', 'inputs': ['vv']}])"),
      (Lines{"a 0..64 [0, 1) written dies", "a/v 16..48 [0, 2) dies", "a/vv 24..32 [0, 3) dies"}));
}

TEST(Liveness, ARefUpdatesItsStorageAndLengthensItsLiveRange) {
  const std::string graph = R"(
      'tensors': [{'id': 'a', 'size': 8}, {'id': 'r', 'size': 8, 'ref': {'of': 'a'}}],
      'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'inputs': ['a'], 'outputs': ['r']},
                  {'id': 'k2', 'inputs': ['r']}])";
  EXPECT_EQ(LiveRanges(graph), (Lines{"a 0..8 [0, 2) written dies", "a/r 0..8 [0, 3) dies"}));
  EXPECT_EQ(Accesses(graph),
            (Lines{"0 writes a 0..8", "1 reads a 0..8", "1 updates a 0..8", "2 reads a 0..8"}));
}

// The worked example in liveness.cc.
TEST(Liveness, WhatALoopReadsFromOutsideLastsThroughItsBody) {
  EXPECT_EQ(LiveRanges(R"(
      'tensors': [{'id': 'a', 'size': 64}, {'id': 'v', 'size': 16, 'view': {'of': 'a'}},
                  {'id': 'b', 'size': 8}, {'id': 'c', 'size': 8}],
      'kernels': [{'id': 'f', 'outputs': ['a']}, {'id': 'g', 'inputs': ['a'], 'outputs': ['b']},
                  {'id': 'h', 'inputs': ['v'], 'outputs': ['c']}, {'id': 'k', 'inputs': ['c']}],
      'regions': [{'loop': {'first': 'h', 'last': 'k'}}])"),
            (Lines{"a 0..64 [0, 2) written dies", "a/v 0..16 [0, 4)", "b 0..8 [1, 2) written dies",
                   "c 0..8 [2, 4) written dies"}));
}

TEST(Liveness, ACarriedValueLastsToTheEndOfTheTripInPlaceOfItsTarget) {
  EXPECT_EQ(
      LiveRanges(R"(
      'tensors': [{'id': 'h', 'size': 8}, {'id': 'next', 'size': 8}],
      'kernels': [{'id': 'k0', 'outputs': ['h']}, {'id': 'k1', 'inputs': ['h']},
                  {'id': 'k2', 'outputs': ['next']}, {'id': 'k3'}, {'id': 'k4'}],
      'regions': [{'loop': {'first': 'k1', 'last': 'k3'},
                   'carries': [{'from': 'next', 'to': 'h'}]}])"),
      (Lines{"h 0..8 [0, 2) written dies", "next 0..8 [2, 3) written dies", "next/h 0..8 [2, 4)"}));
}

TEST(Liveness, AnArmThatDoesNotNeedAValueCutsAHoleInIt) {
  EXPECT_EQ(LiveRanges(R"(
      'tensors': [{'id': 'a', 'size': 8}],
      'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1'}, {'id': 'k2', 'inputs': ['a']},
                  {'id': 'k3'}],
      'regions': [{'branch': [{'first': 'k1', 'last': 'k1'}, {'first': 'k2', 'last': 'k3'}]}])"),
            (Lines{"a 0..8 [0, 1) written", "a 0..8 [2, 3) dies"}));
}

TEST(Liveness, AChoiceKeepsEveryArmsStorageButCountsOnlyOne) {
  EXPECT_EQ(
      LiveRanges(R"(
      'tensors': [{'id': 'a', 'size': 8}, {'id': 'b', 'size': 8},
                  {'id': 'c', 'size': 8,
                   'choice': [{'kernel': 'k1', 'of': 'a'}, {'kernel': 'k3', 'of': 'b'}]}],
      'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'outputs': ['c']},
                  {'id': 'k2', 'outputs': ['b']}, {'id': 'k3', 'outputs': ['c']},
                  {'id': 'k4', 'inputs': ['c']}],
      'regions': [{'branch': [{'first': 'k0', 'last': 'k1'}, {'first': 'k2', 'last': 'k3'}]}])"),
      (Lines{"a 0..8 [0, 1) written dies", "a/c 0..8 [0, 2)", "a/c 0..8 [4, 5) dies",
             "b 0..8 [2, 3) written dies", "b/c 0..8 [2, 4)", "b/c 0..8 [4, 5) dies uncounted"}));
}

TEST(Liveness, DeclaredStepsAreMergedAndReplaceTheDerivedOnes) {
  const std::string graph = R"(
      'tensors': [{'id': 'a', 'size': 8, 'live': [[5, 7], [0, 1], [4, 5], [9, 9]]}],
      'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1', 'inputs': ['a']}])";
  EXPECT_EQ(LiveRanges(graph),
            (Lines{"a 0..8 [0, 1) written dies declared", "a 0..8 [4, 7) written dies declared"}));
  EXPECT_EQ(Accesses(graph), Lines{"0 writes a 0..8"});
  const Document document = GraphOf(graph);
  EXPECT_EQ(Analysis(document).liveness().run, (StepRange{-1, 8}));
}

TEST(Liveness, AValueFromOneArmIsUndefinedOnSomePathsOnly) {
  const Document document = GraphOf(R"(
      'tensors': [{'id': 'a', 'size': 8}],
      'kernels': [{'id': 'k0', 'outputs': ['a']}, {'id': 'k1'}, {'id': 'k2', 'inputs': ['a']}],
      'regions': [{'branch': [{'first': 'k0', 'last': 'k0'}, {'first': 'k1', 'last': 'k1'}]}])");
  const std::vector<UndefinedRead> reads = Analysis(document).liveness().undefined_reads;
  ASSERT_EQ(reads.size(), 1U);
  EXPECT_EQ(reads[0].step, 2);
  EXPECT_FALSE(reads[0].always);
}

}  // namespace
}  // namespace memreuse::liveness_test
