#include <gmock/gmock.h>

#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/checker/formats/pte/methods.h"
#include "tests/samples/flat_samples.h"

namespace memreuse::samples {
namespace {

TEST(Pte, AKernelMayNotWriteOverItsInput) {
  EXPECT_EQ(PteVerdict(ReluChain()), "pass");
  EXPECT_EQ(PteVerdict(Moved(ReluChain(), 2, 16)), "overlap(1, 2)");
  EXPECT_EQ(PteVerdict(Moved(ReluChain(), 2, 28)), "overlap(1, 2)");
}

TEST(Pte, EveryMethodAndMemoryIsAnArena) {
  PteMethod first = ReluChain();
  first.memory_sizes = {0, 16, 32};
  first.tensor(1) = {.offset = 0, .memory = 2};
  PteMethod second = Moved(ReluChain(), 2, 16);
  second.name = "decode";
  const std::string file = PteFile({first, second});
  EXPECT_EQ(VerdictOf(file), "overlap(decode/values[1], decode/values[2])");
  std::string arenas;
  for (const ArenaReport& arena : CheckFile(file).arenas) {
    arenas += arena.id + "=" + std::to_string(arena.size) + " ";
  }
  EXPECT_EQ(arenas, "forward/1=16 forward/2=32 decode/1=256 ");
}

TEST(Pte, OffsetsHaveSixtyFourBits) {
  PteMethod method = Moved(ReluChain(), 1, 1ULL << 32);
  EXPECT_EQ(PteVerdict(method), "out-of-bounds(1)");
  method.memory_sizes[1] = (1LL << 32) + 16;
  EXPECT_EQ(PteVerdict(method), "pass");
}

TEST(Pte, AnAllocationThatNothingUsesMustStillFit) {
  PteMethod method = ReluChain();
  method.values.emplace_back(PteTensor{16});
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 3, 256)), "out-of-bounds(3)");
}

TEST(Pte, ListsAreReadAndWritten) {
  const PteMethod method = {.values = {PteTensor{0}, PteTensor{16}, PteTensor{32}, PteList{{1, 2}},
                                       PteList{{1, 2}}, PteList{{-1, 1, 2}, true}, PteTensor{0}},
                            .outputs = {6},
                            .instructions = {Call("aten::split_copy.out", {0, 3, 4}),
                                             Call("aten::index.out", {5, 6, 6})}};
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 2, 16)), "overlap(1, 2)");
  EXPECT_EQ(PteVerdict(Moved(method, 6, 32)), "overlap(2, 6)");
}

TEST(Pte, TheCallerSuppliesOnlyInputsAndOutputs) {
  PteMethod method = ReluChain();
  method.tensor(0).offset = method.tensor(2).offset = std::nullopt;
  EXPECT_EQ(PteVerdict(method), "pass");
  method.tensor(1).offset = std::nullopt;
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
}

TEST(Pte, AnOutputThatNothingWritesIsUndefined) {
  PteMethod method = ReluChain();
  method.values.emplace_back(PteTensor{64});
  method.outputs = {2, 3};
  EXPECT_EQ(PteVerdict(method), "undefined-read(3)");
}

TEST(Pte, AReshapeWithNoInstructionKeepsItsBaseAlive) {
  EXPECT_EQ(PteVerdict(WithReshape()), "pass");
  EXPECT_EQ(PteVerdict(Moved(WithReshape(), 3, 16)), "overlap(1, 3)");
}

TEST(Pte, AViewInstructionKeepsItsBaseAlive) {
  PteMethod method = WithReshape();
  method.tensor(2) = {.sizes = {8, 8}, .dynamism = 1};  // Its bound may exceed its base's.
  method.values.emplace_back(PteInt{});
  method.instructions.insert(method.instructions.begin() + 1,
                             Call("executorch_prim::et_view.default", {1, 5, 2}));
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 3, 16)), "overlap(1, 3)");
}

TEST(Pte, AReshapeThatFitsTwoBasesIsUnverified) {
  PteMethod method = WithReshape();
  method.instructions = {Relu(0, 1), Relu(0, 2), Call("aten::add.out", {2, 3, 4, 4})};
  EXPECT_EQ(PteVerdict(Moved(method, 3, 16)), "pass +1 unverified");
}

TEST(Pte, StateMustSurviveTheRun) {
  PteMethod method = WithState();
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 4, 0)), "overlap(0, 4)");
  method.tensor(0).name = method.tensor(3).name = "cache";
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 4, 0)), "overlap(forward/cache, 4)");
}

TEST(Pte, ABufferThatOnlyACustomKernelUpdatesIsState) {
  PteMethod method = WithState();
  method.instructions = {Call("llama::update_cache.out", {1, 0, 2, 2}), Relu(2, 4)};
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 4, 0)), "overlap(0, 4)");
}

TEST(Pte, AReshapeOfInitialisedStateIsNoSecondState) {
  PteMethod method = WithState();
  method.tensor(0).data_index = method.tensor(3).data_index = 1;
  method.instructions = {Call("aten::add.out", {3, 1, 2, 2}), Relu(2, 4)};
  EXPECT_EQ(PteVerdict(method, {}, {std::string(16, 'w'), {0}, {0, 0}}), "pass");
}

TEST(Pte, TwoBuffersAtOneAddressOverlap) {
  const PteMethod method = {.values = {PteTensor{0}, PteTensor{0}, PteTensor{16}, PteTensor{32}},
                            .inputs = {2},
                            .outputs = {3},
                            .instructions = {Call("my::step.out", {2, 0, 1, 3, 3})}};
  EXPECT_EQ(PteVerdict(method), "overlap(0, 1)");
}

TEST(Pte, AnInPlaceResultIsItsArgumentWhereverItIsPlanned) {
  PteMethod method = {
      .values = {PteTensor{0}, PteTensor{16}, PteTensor{16}, PteTensor{32}, PteTensor{0}},
      .outputs = {4},
      .instructions = {Relu(0, 1), Call("aten::relu_", {1, 2}), Relu(0, 3),
                       Call("aten::add.out", {2, 3, 4, 4})}};
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 3, 16)), "overlap(1, 3)");
  method.tensor(2).offset = 64;
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
  EXPECT_EQ(PteVerdict(Moved(method, 3, 16)), "overlap(1, 3) +1 unverified");
}

TEST(Pte, ACopyCanFillANewTensor) {
  PteMethod method = ReluChain();
  method.instructions[0] = Call("aten::copy_", {1, 0, 1});
  method.values.emplace_back(PteTensor{16});
  method.instructions.push_back(Relu(2, 3));
  EXPECT_EQ(PteVerdict(method), "pass");
}

TEST(Pte, AWorkspaceLivesForItsKernel) {
  const auto with = [](const std::string& op) {
    return PteMethod{.values = {PteTensor{0}, PteTensor{32, {16}, 0}, PteTensor{16}, PteTensor{32},
                                PteTensor{48, {16}, 0}, PteTensor{0}},
                     .outputs = {5},
                     .instructions = {Call(op, {0, 1, 2, 2}), Relu(2, 3), Call(op, {3, 4, 5, 5})}};
  };
  EXPECT_EQ(PteVerdict(with("cortex_m::pool.out")), "pass");
  EXPECT_EQ(PteVerdict(Moved(with("cortex_m::pool.out"), 1, 16)), "overlap(1, 2)");
  EXPECT_EQ(PteVerdict(with("my::pool.out")), "pass +2 unverified");
  // The second is no reshape of the first, whose bytes value 2 has taken since.
  PteMethod reused = Moved(Moved(Moved(with("my::pool.out"), 1, 48), 3, 48), 4, 48);
  reused.tensor(5).offset = 32;
  reused.instructions[2].args[0] = 2;
  EXPECT_EQ(PteVerdict(reused), "pass +2 unverified");
}

TEST(Pte, ADelegateWritesItsNewTrailingArguments) {
  const PteMethod method = {
      .values = {PteTensor{0}, PteTensor{16}, PteTensor{0}, PteTensor{32}, PteTensor{16}},
      .outputs = {4},
      .instructions = {Relu(0, 1), Delegate({1, 2, 3}), Call("aten::add.out", {2, 3, 4, 4})}};
  EXPECT_EQ(PteVerdict(method), "pass");  // Though value 2 has the range of the dead input.
  EXPECT_EQ(PteVerdict(Moved(method, 3, 16)), "overlap(1, 3) overlap(3, 4)");
  EXPECT_EQ(PteVerdict(Moved(method, 3, 0)), "overlap(2, 3)");
  EXPECT_EQ(PteVerdict(Moved(method, 2, 16)), "overlap(1, 4) +1 unverified");
}

TEST(Pte, ADelegatesResultMayBeUpdatedLater) {
  const PteMethod method = {
      .values = {PteTensor{0}, PteTensor{16}, PteTensor{32}, PteTensor{16}, PteTensor{0},
                 PteTensor{16}},
      .outputs = {5},
      .instructions = {Delegate({0, 1, 2}), Call("aten::add_", {1, 2, 3}), Relu(3, 4), Relu(4, 5)}};
  EXPECT_EQ(PteVerdict(method), "pass");
}

TEST(Pte, AStrayDelegateArgumentIsNoResult) {
  PteMethod method = WithReshape();
  method.instructions.back() = Delegate({3, 2, 4});
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 2, 64)), "pass +1 unverified");
}

TEST(Pte, ADelegateReadsAReshape) {
  const PteMethod method = {
      .values = {PteTensor{0}, PteTensor{16}, PteTensor{32, {2}}, PteTensor{16, {2, 2}},
                 PteTensor{0}},
      .outputs = {4},
      .instructions = {Relu(0, 1), Call("my::half.out", {0, 2, 2}), Delegate({2, 3, 4})}};
  EXPECT_EQ(PteVerdict(method), "pass");
  PteMethod early = Moved(method, 2, 16);
  early.instructions[2].args = {3, 4};
  EXPECT_EQ(PteVerdict(early), "overlap(1, 2)");
}

TEST(Pte, TheUserCanDeclareAnOperatorInPlace) {
  const PteMethod method = Moved(ReluChain(), 2, 16);
  for (const char* op : {"aten::relu", "aten::relu.out"}) {
    const ReadOptions options{.in_place_ops = {op}};
    EXPECT_EQ(PteVerdict(method, options), "pass") << op;
    EXPECT_EQ(PteVerdict(Moved(method, 2, 20), options), "overlap(1, 2)") << op;
    PteMethod needed = method;
    needed.outputs = {1, 2};
    EXPECT_EQ(PteVerdict(needed, options), "overlap(1, 2)") << op;
  }
  EXPECT_EQ(PteVerdict(method, {.in_place_ops = {"aten::add"}}), "overlap(1, 2)");
}

TEST(Pte, ADeclaredOperatorMayPutOneTensorInsideAnother) {
  const ReadOptions options{.in_place_ops = {"my::resize.out"}};
  PteMethod slice = ReluChain();
  slice.instructions[1].name = "my::resize.out";
  slice.tensor(2) = {24, {2}};
  EXPECT_EQ(PteVerdict(slice), "overlap(1, 2)");
  EXPECT_EQ(PteVerdict(slice, options), "pass +1 unverified");
  PteMethod cat = slice;
  cat.tensor(2) = {0, {8}};
  EXPECT_EQ(PteVerdict(cat), "overlap(1, 2)");
  EXPECT_EQ(PteVerdict(cat, options), "pass +1 unverified");
}

TEST(PteCond, ArmsShareBytes) { EXPECT_EQ(PteVerdict(TwoConds()), "pass"); }

TEST(PteCond, AMovedResultKeepsItsSourceAlive) {
  EXPECT_EQ(PteVerdict(Moved(TwoConds(), 7, 64)), "overlap(3, 7) overlap(5, 7)");
  EXPECT_EQ(PteVerdict(Moved(Moved(TwoConds(), 5, 80), 7, 80)), "overlap(5, 7)");
  EXPECT_EQ(PteVerdict(Moved(TwoConds(), 9, 0)), "overlap(0, 9)");
}

TEST(PteCond, ArmsMayReturnDifferentSizes) {
  PteMethod method = TwoConds();
  method.tensor(5).sizes = {8};
  method.instructions[4].name = "my::twice.out";
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 7, 80)), "overlap(5, 7)");
}

TEST(PteCond, TheResultsOwnBytesAreFree) {
  EXPECT_EQ(PteVerdict(Moved(TwoConds(), 7, 32)), "pass");
}

TEST(PteCond, AReshapeAtTheResultsOwnBytesReadsNothing) {
  PteMethod method = TwoConds();
  method.values.emplace_back(PteTensor{32, {2, 2}});
  method.instructions.back().args[0] = 10;
  EXPECT_EQ(PteVerdict(method), "undefined-read(10)");
  EXPECT_EQ(PteVerdict(Moved(Moved(method, 2, 64), 10, 64)), "pass");
}

TEST(PteCond, AViewInstructionFollowsTheChoice) {
  PteMethod method = TwoConds();
  method.values.emplace_back(PteTensor{.sizes = {2, 2}});
  method.instructions.back() = Call("executorch_prim::et_view.default", {2, 10});
  method.instructions.push_back(Relu(10, 9));
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(Moved(method, 5, 80), 9, 80)), "overlap(5, 9)");
}

TEST(PteCond, ChoicesNest) {
  const PteMethod method = {.values = {PteTensor{0}, PteBool{}, PteBool{}, PteTensor{16},
                                       PteTensor{32}, PteTensor{48}, PteTensor{64}, PteTensor{80}},
                            .inputs = {0, 1},
                            .outputs = {7},
                            .instructions = {JumpFalse(1, 9), JumpFalse(1, 5), Relu(0, 5),
                                             Move(5, 4), JumpFalse(2, 7), Relu(0, 6), Move(6, 4),
                                             Move(4, 3), JumpFalse(2, 10), Move(0, 3), Relu(3, 7)}};
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 7, 48)), "overlap(5, 7)");
  EXPECT_EQ(PteVerdict(Moved(method, 7, 64)), "overlap(6, 7)");
  EXPECT_EQ(PteVerdict(Moved(method, 7, 0)), "overlap(0, 7)");
}

TEST(PteCond, AnArmMayBeMissingOrWriteTheResultItself) {
  PteMethod method = {.values = {PteTensor{0}, PteBool{}, PteBool{}, PteTensor{16}},
                      .inputs = {0, 1},
                      .outputs = {3},
                      .instructions = {JumpFalse(1, 3), Relu(0, 3), JumpFalse(2, 4), Relu(0, 3)}};
  EXPECT_EQ(PteVerdict(method), "pass");
  method.instructions = {JumpFalse(1, 2), Relu(0, 3)};
  EXPECT_EQ(PteVerdict(method), "undefined-read(3)");
}

TEST(PteMap, LaterTripsNeedTheInputsAndTheRowsSoFar) {
  EXPECT_EQ(PteVerdict(MapOverRows()), "pass");
  EXPECT_EQ(PteVerdict(Moved(MapOverRows(), 7, 32)), "overlap(1, 7)");
  EXPECT_EQ(PteVerdict(Moved(MapOverRows(), 6, 0)), "overlap(0, 6)");
  EXPECT_EQ(PteVerdict(Moved(MapOverRows(), 5, 48)), "overlap(2, 5)");
}

TEST(PteMap, ABodyMayHoldACond) {
  PteMethod method = MapOverRows();
  method.values.insert(method.values.end(), {PteBool{true}, PteBool{}, PteTensor{112}});
  method.tensor(7).offset = 128;
  method.instructions = {Call("aten::select_copy.int_out", {0, 3, 5, 5}),
                         JumpFalse(9, 5),
                         Relu(5, 6),
                         Move(6, 11),
                         JumpFalse(10, 6),
                         Move(1, 11),
                         Relu(11, 7),
                         Call("executorch_prim::et_copy_index.tensor", {2, 7, 3}),
                         Call("executorch_prim::eq.Scalar", {3, 4, 8}),
                         JumpFalse(8, 0)};
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 7, 96)), "overlap(6, 7)");
  EXPECT_EQ(PteVerdict(Moved(method, 6, 32)), "overlap(1, 6)");
}

TEST(PteWhile, LaterTripsNeedWhatTheTestAndTheBodyRead) {
  EXPECT_EQ(PteVerdict(WhileLoop()), "pass");
  EXPECT_EQ(PteVerdict(Moved(WhileLoop(), 3, 16)), "overlap(1, 3)");
  EXPECT_EQ(PteVerdict(Moved(WhileLoop(), 3, 32)), "overlap(2, 3)");
  PteMethod method = WhileLoop();
  method.outputs = {4};
  EXPECT_EQ(PteVerdict(Moved(method, 4, 64)), "undefined-read(4)");  // The body may never run.
  method.instructions[2] = Relu(2, 6);
  EXPECT_THAT(PteVerdict(method), testing::HasSubstr("neither a cond nor a loop"));
}

TEST(Pte, WhatIsNotUnderstoodIsRefusedByName) {
  const struct {
    void (*spoil)(PteMethod&);
    const char* words;
  } cases[] = {
      {[](PteMethod& m) { m.tensor(1).type = 99; }, "ScalarType 99"},
      {[](PteMethod& m) { m.tensor(1).dynamism = 2; }, "DYNAMIC_UNBOUND"},
      {[](PteMethod& m) { m.tensor(1).sizes = {-1}; }, "negative"},
      {[](PteMethod& m) {
         m.tensor(1).sizes = {1 << 30, 1 << 30};
       },
       "too large"},
      {[](PteMethod& m) { m.tensor(1).offset = 1ULL << 53; }, "offset is too large"},
      {[](PteMethod& m) { m.tensor(1).memory = 0; }, "memory_id is 0"},
      {[](PteMethod& m) { m.tensor(1).memory = 2; }, "memory_id is 2"},
      {[](PteMethod& m) { m.memory_sizes[1] = -1; }, "forward/1"},
      {[](PteMethod& m) { m.outputs = {3}; }, "value 3, out of 3 values"},
      {[](PteMethod& m) { m.instructions[1].tag = 6; }, "instructions[1]: instruction type 6"},
      {[](PteMethod& m) { m.instructions[1].name = "executorch_prim::et_new"; }, "et_new"},
      {[](PteMethod& m) { m.instructions.push_back(Move(1, 2)); }, "binding 2 to other storage"},
      {[](PteMethod& m) { m.instructions.push_back(JumpFalse(0, 4)); }, "out of its chain"},
      {[](PteMethod& m) {
         m.tensor(0).type = 11;
         m.instructions = {JumpFalse(0, 2), JumpFalse(0, 3), Relu(0, 2)};
       },
       "neither a cond nor a loop"},
      {[](PteMethod& m) {
         m.tensor(0).type = 11;
         m.instructions = {JumpFalse(0, 2), Relu(0, 2), JumpFalse(0, 1)};
       },
       "neither a cond nor a loop"},
      {[](PteMethod& m) {
         m.tensor(0).type = 11;
         m.instructions.assign(300, JumpFalse(0, 300));
       },
       "nests more than 256"},
      {[](PteMethod& m) { m.instructions.push_back(JumpFalse(0, 3)); }, "neither a Bool nor"},
      {[](PteMethod& m) { m.tensor(0) = {.type = 99}; }, "ScalarType 99"},
      {[](PteMethod& m) { m.tensor(0) = {.sizes = {-1}}; }, "negative"},
      {[](PteMethod& m) { m.tensor(1).sizes = Ints(17, 1); }, "16 dimensions"},
      {[](PteMethod& m) { m.tensor(1).dim_order = "\1"; }, "dim_order"},
      {[](PteMethod& m) { m.values.emplace_back(PteInts{{4}}); }, "value 4, out of 4"},
      {[](PteMethod& m) { m.values.emplace_back(PteList{{3}}); }, "not an earlier tensor"},
      {[](PteMethod& m) {
         m.values.emplace_back(PteTensor{257, {0}});
       },
       "past its arena's end"},
  };
  for (const auto& each : cases) {
    PteMethod method = ReluChain();
    each.spoil(method);
    EXPECT_THAT(PteVerdict(method),
                testing::AllOf(testing::StartsWith("refused"), testing::HasSubstr(each.words)));
  }
  EXPECT_THAT(VerdictOf(PteFile({ReluChain()}).replace(4, 4, "ET13")), testing::HasSubstr("ET13"));
}

TEST(Pte, NamesMayRepeatAndHoldAnyBytes) {
  PteMethod method = WithState();
  method.name = "a\xff\n";
  method.tensor(0).name = "values[1]";
  EXPECT_EQ(VerdictOf(PteFile({method, method})), "pass");
}

}  // namespace
}  // namespace memreuse::samples
