// Faults of a program other than two live tensors on the same bytes.
#include <gmock/gmock.h>

#include "tests/checker/formats/pte/methods.h"

namespace memreuse::samples::pte_faults_test {
namespace {

using testing::HasSubstr;

TEST(PteAlignment, AnAddressMustSuitTheElementType) {
  const auto verdict = [](std::uint8_t type, std::uint64_t offset) {
    PteMethod method = Moved(ReluChain(), 1, offset);
    method.tensor(1).type = type;
    return PteVerdict(method);
  };
  EXPECT_EQ(verdict(6, 17), "misaligned(1)");
  EXPECT_EQ(verdict(6, 20), "pass");
  EXPECT_EQ(verdict(1, 17), "pass");
  EXPECT_EQ(verdict(7, 20), "misaligned(1)");
  EXPECT_EQ(verdict(9, 20), "pass");  // A complex number of two floats.
}

// `call` makes value 2, of `sizes`, from the inputs 0 and 1.
std::string SizeVerdict(PteInstruction call, Ints first, Ints second, Ints sizes) {
  call.args.insert(call.args.end(), {2, 2});
  return PteVerdict({.values = {PteTensor{0, std::move(first)}, PteTensor{1024, std::move(second)},
                                PteTensor{2048, std::move(sizes)}, PteInt{0}, PteInt{1}, PteInt{2},
                                PteInts{{4}}, PteInts{{5, 5}}, PteList{{0, 1}}, PteBool{}},
                     .inputs = {0, 1},
                     .outputs = {2},
                     .instructions = {std::move(call)},
                     .memory_sizes = {0, 4096}});
}

TEST(PteSizes, AResultMustHoldWhatItsKernelMakes) {
  const struct {
    PteInstruction call;
    Ints first;
    Ints second;
    std::int32_t elements;
  } cases[] = {
      {Call("aten::relu.out", {0}), {3, 4}, {}, 12},
      {Call("aten::add.out", {0, 1}), {3, 1}, {4}, 12},
      {Call("aten::_softmax.out", {0}), {3, 4}, {}, 12},
      {Call("aten::mm.out", {0, 1}), {3, 4}, {4, 5}, 15},
      {Call("aten::cat.out", {8, 3}), {3}, {4}, 7},
      {Call("aten::sum.IntList_out", {0, 6}), {3, 4}, {}, 3},
      {Call("aten::gather.out", {0, 3, 1}), {3, 4}, {2, 4}, 8},
      {Call("aten::embedding.out", {0, 1}), {3, 4}, {5}, 20},
      {Call("aten::slice_copy.Tensor_out", {0, 4, 3, 5, 4}), {3, 4}, {}, 6},
      {Call("aten::constant_pad_nd.out", {0, 7}), {3, 4}, {}, 24},
      {Call("aten::expand_copy.out", {0, 7}), {1}, {}, 4},
      {Call("aten::full.out", {7, 3}), {}, {}, 4},
      {Call("aten::convolution.out", {0, 1, 3, 7, 6, 6, 9}), {1, 2, 5, 5}, {3, 2, 3, 3}, 27},
  };
  for (const auto& [call, first, second, elements] : cases) {
    EXPECT_EQ(SizeVerdict(call, first, second, {elements}), "pass") << call.name;
    EXPECT_EQ(SizeVerdict(call, first, second, {elements - 1}), "too-small(2)") << call.name;
    EXPECT_EQ(SizeVerdict(call, first, second, {elements + 1}), "pass +1 unverified") << call.name;
  }
}

TEST(PteSizes, BoundsAndNumbersThatVaryProveNothing) {
  PteMethod method = ReluChain();
  method.tensor(0) = {.offset = 64, .sizes = {8}, .dynamism = 1};
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
  method.instructions[0] = Call("aten::add.out", {0, 0, 1, 1});
  EXPECT_EQ(PteVerdict(method), "pass");
  method.values.insert(method.values.end(), {PteInt{9}, PteInts{{3}}});
  method.instructions[0] = Call("aten::full.out", {4, 3, 1, 1});
  EXPECT_EQ(PteVerdict(method), "too-small(1)");
  method.instructions.insert(method.instructions.begin(), Call("aten::sym_size.int", {0, 3}));
  EXPECT_EQ(PteVerdict(method), "pass");
}

TEST(PteSizes, ABufferMustHoldWhatIsCopiedIntoIt) {
  PteMethod method = WithState();
  method.instructions[0] = Relu(1, 2);
  EXPECT_EQ(PteVerdict(method), "pass");
  method.tensor(0).sizes = {3};
  EXPECT_EQ(PteVerdict(method), "too-small(0)");
}

TEST(PteSizes, OnlyTheFirstInputDecidesAScattersSize) {
  PteMethod method = {
      .values = {PteTensor{0}, PteTensor{.offset = 16, .dynamism = 1}, PteTensor{32}},
      .inputs = {0, 1},
      .outputs = {2},
      .instructions = {Call("aten::slice_scatter.out", {0, 1, 2, 2})}};
  EXPECT_EQ(PteVerdict(method), "pass");
  method.tensor(2).sizes = {3};
  EXPECT_EQ(PteVerdict(method), "too-small(2)");
  method.instructions[0].args = {1, 0, 2, 2};
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
}

// Pools value 0 into the values 1 and 2.
PteMethod MaxPool() {
  return {
      .values = {PteTensor{0, {1, 4, 4}}, PteTensor{64, {1, 2, 2}}, PteTensor{80, {1, 2, 2}},
                 PteInt{0}, PteInt{1}, PteInt{2}, PteInts{{3}}, PteInts{{4}}, PteInts{{5}},
                 PteBool{}, PteList{{1, 2}}},
      .outputs = {1, 2},
      .instructions = {Call("aten::max_pool2d_with_indices.out", {0, 8, 8, 6, 7, 9, 1, 2, 10})}};
}

TEST(PteSizes, APoolsIndicesNeedRoomToo) {
  PteMethod method = MaxPool();
  EXPECT_EQ(PteVerdict(method), "pass");
  method.tensor(2).sizes = {1, 2, 1};
  EXPECT_EQ(PteVerdict(method), "too-small(2)");
}

TEST(PteSizes, ALoopsResultMustHoldEveryRow) {
  PteMethod method = MapOverRows();
  method.values.emplace_back(PteInt{0});
  method.instructions[1].args = {0, 9, 3, 5, 5};
  EXPECT_EQ(PteVerdict(method), "pass");
  method.tensor(2).sizes = {1, 4};
  EXPECT_EQ(PteVerdict(method), "too-small(2)");
}

TEST(PteData, TheFileMustHoldAllOfATensorsData) {
  PteMethod method = ReluChain();
  method.values.emplace_back(PteTensor{.data_index = 1});
  method.instructions[0] = Call("aten::add.out", {0, 3, 1, 1});
  const std::string data(32, 'w');
  EXPECT_EQ(PteVerdict(method, {}, {data, {0, 16}}), "pass");
  EXPECT_EQ(PteVerdict(method, {}, {data, {0, 20}}), "too-small(3)");
  EXPECT_EQ(PteVerdict(method, {}, {data, {0, 0, 12}}), "too-small(3)");
  EXPECT_EQ(PteVerdict(method, {}, {data, {0, 2}}), "misaligned(3)");
  EXPECT_THAT(PteVerdict(method, {}, {data, {0}}), HasSubstr("constant 1, out of 1"));
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
  method.tensor(3).offset = 64;
  EXPECT_EQ(PteVerdict(method, {}, {data, {0}, {0, 16}}), "pass");
  EXPECT_EQ(PteVerdict(method, {}, {data, {0}, {0, 20}}), "too-small(3)");
  EXPECT_THAT(PteVerdict(method, {}, {data, {0, 0}}), HasSubstr("initial state 1, out of 0"));
}

// `op` reads value 1 and writes `result`; value 2 has the same address.
PteMethod OverItsInput(const std::string& op, int result, const Ints& sizes = {2, 2}) {
  return {.values = {PteTensor{0, sizes}, PteTensor{16, sizes}, PteTensor{16, sizes}, PteInt{0},
                     PteInt{1}, PteInts{{4, 3}}, PteInts{{3, 4}}},
          .outputs = {result},
          .instructions = {Relu(0, 1), Call(op + ".out", {1, 5, result, result})}};
}

TEST(PteInPlace, NoDeclarationMakesARearrangementSafe) {
  for (const std::string op :
       {"aten::permute_copy", "aten::transpose_copy", "aten::flip", "aten::roll", "aten::gather",
        "aten::index", "aten::mm", "cortex_m::transpose"}) {
    for (const std::string& declared : {op, op + ".out"}) {
      const ReadOptions options{.in_place_ops = {declared}};
      EXPECT_EQ(PteVerdict(OverItsInput(op, 2), options), "overlap(1, 2)") << declared;
      EXPECT_EQ(PteVerdict(OverItsInput(op, 1), options), "overlap(1)") << declared;
    }
  }
}

TEST(PteInPlace, ATranspositionThatMovesNothingMayBeDeclared) {
  const ReadOptions options{.in_place_ops = {"aten::permute_copy"}};
  EXPECT_EQ(PteVerdict(OverItsInput("aten::permute_copy", 2, {1, 4}), options), "pass");
  PteMethod identity = OverItsInput("aten::permute_copy", 2);
  identity.instructions[1].args[1] = 6;
  EXPECT_EQ(PteVerdict(identity, options), "pass");
}

TEST(PteInPlace, OneValueAsInputAndResultNeedsAKernelThatAllowsIt) {
  EXPECT_EQ(PteVerdict(OverItsInput("aten::relu", 1)), "pass");
  EXPECT_EQ(PteVerdict(OverItsInput("aten::flip", 1)), "overlap(1)");
  EXPECT_EQ(PteVerdict(OverItsInput("my::op", 1)), "pass +1 unverified");
  EXPECT_EQ(PteVerdict(OverItsInput("my::op", 1), {.in_place_ops = {"my::op"}}), "pass");
}

TEST(PteInPlace, AResultOfWiderElementsOvertakesItsInput) {
  PteMethod method = OverItsInput("aten::_to_copy", 2);
  const ReadOptions options{.in_place_ops = {"aten::_to_copy"}};
  method.tensor(2).type = 1;
  EXPECT_EQ(PteVerdict(method, options), "pass");
  method.tensor(2).type = 7;
  EXPECT_EQ(PteVerdict(method, options), "overlap(1, 2)");
}

TEST(PteOperands, AnOutVariantListsItsResultTwice) {
  PteMethod method = ReluChain();
  method.instructions[1].args = {1, 1, 2};
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
  method.instructions[1].args = {1, 2, 1};
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
  PteMethod pool = MaxPool();
  pool.instructions[0].args[6] = 0;
  EXPECT_EQ(PteVerdict(pool), "pass +1 unverified");
}

TEST(PteOperands, PyTorchsOperatorsHaveNoWorkspace) {
  EXPECT_EQ(PteVerdict(Moved(WithReshape(), 2, 64)), "undefined-read(2)");
  PteMethod bounded = WithReshape();
  bounded.tensor(1) = {.offset = 64, .sizes = {8}, .dynamism = 1};
  EXPECT_EQ(PteVerdict(Moved(bounded, 2, 64)), "pass +1 unverified");
}

TEST(PteOperands, AFreedTensorHasNoMemory) {
  PteMethod method = ReluChain();
  method.instructions = {Relu(0, 1), Free(1), Relu(1, 2)};
  EXPECT_EQ(PteVerdict(method), "undefined-read(1)");
  method.instructions = {Relu(0, 1), Relu(1, 2), Free(1)};
  EXPECT_EQ(PteVerdict(method), "pass +1 unverified");
}

TEST(PteState, AMethodWithNoInputsHasStateToo) {
  PteMethod method = {
      .values = {PteTensor{0}, PteTensor{16}, PteTensor{32}, PteTensor{0}},
      .inputs = {},
      .outputs = {2},
      .instructions = {Call("aten::rand.out", {1, 1}), Call("aten::copy_", {0, 1, 0}), Relu(1, 2)}};
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 2, 0)), "overlap(0, 2)");
  method.instructions = {Relu(0, 1), Relu(1, 2)};
  EXPECT_EQ(PteVerdict(method), "pass");
  EXPECT_EQ(PteVerdict(Moved(method, 2, 0)), "overlap(0, 2)");
  method.values[1] = PteTensor{0, {2, 2}};  // A reshape of it.
  method.instructions = {Relu(1, 2)};
  EXPECT_EQ(PteVerdict(method), "pass");
  method.tensor(1).sizes = {4};  // A second buffer.
  EXPECT_EQ(PteVerdict(method), "overlap(0, 1)");
}

TEST(PteState, MethodsMustAgreeOnAnArenaOfState) {
  const auto with = [](const std::string& name, std::uint64_t offset) {
    PteMethod method = WithState();
    method.memory_sizes = {0, 64, 64};
    method.values[0] = method.values[3] = PteTensor{.offset = offset, .memory = 2, .name = name};
    return method;
  };
  EXPECT_EQ(VerdictOf(PteFile({with("k", 0), with("k", 0), with("v", 16)})), "pass");
  EXPECT_EQ(VerdictOf(PteFile({with("k", 0), with("k", 16)})), "pass +1 unverified");
  EXPECT_EQ(VerdictOf(PteFile({with("k", 0), with("v", 8)})), "pass +1 unverified");
}

// Value 2 lies on value 1, which is read afterwards.
PteMethod OnALiveTensor(PteInstruction delegate) {
  return {
      .values = {PteTensor{0}, PteTensor{16}, PteTensor{16, {2, 2}}, PteTensor{32}, PteTensor{48}},
      .outputs = {4},
      .instructions = {Relu(0, 1), std::move(delegate), Call("aten::add.out", {1, 3, 4, 4})}};
}

std::string VelaBlock(std::string name, char count) {
  name.resize(48);
  name[16] = 4;
  name[32] = count;
  return name;
}

TEST(PteDelegates, AResultOnALiveTensorNeverPassesSilently) {
  EXPECT_EQ(PteVerdict(OnALiveTensor(Delegate({0, 2, 3}))), "pass +1 unverified");
  PteMethod known = ReluChain();
  known.instructions = {Relu(0, 1), Delegate({0, 1}), Relu(1, 2)};
  EXPECT_EQ(PteVerdict(known), "pass +1 unverified");
}

TEST(PteDelegates, TheirOwnDataSaysWhichArgumentsAreResults) {
  const auto verdict = [](const std::string& backend, const std::string& data) {
    return PteVerdict(OnALiveTensor(Delegate({0, 2, 3}, backend, data)));
  };
  EXPECT_EQ(verdict("XnnpackBackend", XnnpackData(2, 1)), "pass");
  EXPECT_EQ(verdict("XnnpackBackend", XnnpackData(1, 2)), "overlap(1, 2)");
  EXPECT_EQ(verdict("XnnpackBackend", XnnpackData(1, 1)), "pass +1 unverified");
  const std::string end = VelaBlock("vela_end_stream", 0);
  EXPECT_EQ(verdict("EthosUBackend", VelaBlock("inputs", 2) + VelaBlock("outputs", 1) + end),
            "pass");
  EXPECT_EQ(verdict("EthosUBackend", VelaBlock("inputs", 1) + VelaBlock("outputs", 2) + end),
            "overlap(1, 2)");
}

TEST(PteBundle, TheProgramInsideIsChecked) {
  const std::string faulty = BundledFile(PteFile({Moved(ReluChain(), 2, 16)}));
  EXPECT_EQ(VerdictOf(BundledFile(PteFile({ReluChain()}, {"weights"}))), "pass");
  EXPECT_EQ(VerdictOf(faulty), "overlap(forward/values[1], forward/values[2])");
  EXPECT_EQ(VerdictOf(AsCArray(faulty)), VerdictOf(faulty));
  EXPECT_THAT(VerdictOf(faulty.substr(0, faulty.size() - 12)), HasSubstr("cut off"));
  EXPECT_THAT(VerdictOf(BundledFile("")), HasSubstr("holds no program"));
  EXPECT_THAT(VerdictOf(std::string(faulty).replace(4, 4, "BP07")), HasSubstr("BP07"));
}

TEST(PteHeader, ItMustAgreeWithTheFile) {
  const std::string file = PteFile({ReluChain()}, {"weights"});
  const auto with = [&](std::size_t at, const std::string& bytes) {
    return VerdictOf(std::string(file).replace(at, bytes.size(), bytes));
  };
  EXPECT_THAT(with(12, "\x10"), HasSubstr("contradict"));
  EXPECT_THAT(with(16, {'\x40', '\0'}), HasSubstr("cut off"));
  EXPECT_THAT(with(24, {'\x40', '\0'}), HasSubstr("contradict"));
  EXPECT_THAT(with(32, "\x08"), HasSubstr("the data segments"));
}

}  // namespace
}  // namespace memreuse::samples::pte_faults_test
