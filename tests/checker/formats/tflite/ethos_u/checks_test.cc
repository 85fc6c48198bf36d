// Whole models: each fault beside a plan that barely passes, and the map.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "checker/formats/input.h"
#include "tests/checker/formats/tflite/ethos_u/streams.h"

namespace memreuse::npu_samples {
namespace {

using samples::LiteModel;

// From "x" through an inner buffer at 128 to "y".
LiteModel TwoCopies(ProductNumber product = kU55, int region = 1) {
  const Map inner = Row(128, 16, region);
  return OneOperator(Stream(product).Copy(Row(0), inner).Copy(inner, Row(64)).Payload());
}

LiteModel PlacedAt(LiteModel model, const std::string& tensor, int offset) {
  model.tensor(tensor).offset = offset;
  return model;
}

LiteModel Resized(LiteModel model, const std::string& tensor, int size) {
  model.tensor(tensor).shape = {size};
  return model;
}

std::string FirstMessage(const LiteModel& model) {
  return CheckModel(model).findings.at(0).message.text();
}

TEST(Regions, EachMustHoldItsLastByte) {
  for (const ProductNumber product : {kU55, kU65, kU85}) {
    EXPECT_EQ(Findings(Resized(TwoCopies(product), "scratch", 144)), "pass");
    EXPECT_EQ(Findings(Resized(TwoCopies(product), "scratch", 143)), "out-of-bounds(scratch)");
  }
  EXPECT_EQ(Findings(Resized(TwoCopies(kU65, 2), "fast", 144)), "pass");
  EXPECT_EQ(FirstMessage(Resized(TwoCopies(kU65, 2), "fast", 143)),
            "POOL \"operators[0]/npu[0]\" needs 144 bytes of fast scratch, but its tensor \"fast\" "
            "has only 143");
  LiteModel model =
      OneOperator(Stream().Ifm(Row(0)).Ofm(Row(64)).Window(1).Weights(0, 16).Command(2).Payload());
  EXPECT_EQ(Findings(model), "pass");
  EXPECT_EQ(Findings(Resized(model, "flash", 63)), "out-of-bounds(flash)");
}

TEST(Regions, FlashIsNotWritten) {
  EXPECT_EQ(Findings(OneOperator(Stream().Dma(1, 0, 0, 0, 16).Dma(1, 0, 1, 64, 16).Payload())),
            "overlap()");
}

TEST(Regions, AddressesCountFromTheScratchTensor) {
  const LiteModel model = PlacedAt(TwoCopies(), "scratch", 32);
  EXPECT_EQ(Findings(model), "undefined-read(x) undefined-read(y)");
  EXPECT_EQ(Findings(PlacedAt(PlacedAt(model, "x", 32), "y", 96)), "pass");
}

TEST(Regions, FastScratchIsAnArenaOnlyIfItIsUsed) {
  EXPECT_EQ(CheckModel(TwoCopies(kU65)).arenas.size(), 1U);
  const Report report = CheckModel(Resized(TwoCopies(kU65, 2), "fast", 1024));
  ASSERT_EQ(report.arenas.size(), 2U);
  EXPECT_EQ(report.arenas[0].size, 256U);
  EXPECT_EQ(report.arenas[1].id, "fast");
  EXPECT_EQ(report.arenas[1].size, 1024U);
  EXPECT_EQ(report.arenas[1].peak_live, 16U);
}

TEST(Inputs, AMovedOneIsNamed) {
  const Report report = CheckModel(PlacedAt(TwoCopies(), "x", 32));
  ASSERT_EQ(Findings(report), "undefined-read(x)");
  EXPECT_EQ(report.findings[0].message.text(),
            "POOL \"operators[0]/npu[0]\" reads 16 bytes in [0, 16) of the arena that nothing has "
            "written for it; the input \"x\" at [32, 48) is not where the NPU reads it");
  EXPECT_NE(report.findings[0].fix.text().find("run Vela again"), std::string::npos);
  EXPECT_EQ(Findings(PlacedAt(TwoCopies(), "x", 128)), "undefined-read(x)");
}

TEST(Inputs, FastScratchHoldsNone) {
  EXPECT_EQ(Findings(OneOperator(Stream(kU65).Copy(Row(0, 16, 2), Row(64)).Payload())),
            "undefined-read()");
}

TEST(Inputs, TwoThatChangePlacesAreCaught) {
  LiteModel model = ModelWith({{"a", 0}, {"b", 16, {32}}, {"y", 64, {48}}}, {"a", "b"}, {"y"});
  AddNpu(model, Stream().Copy(Row(0), Row(64)).Copy(Row(16, 32), Row(80, 32)).Payload(), {"a", "b"},
         {"y"});
  EXPECT_EQ(Findings(model), "pass");
  EXPECT_FALSE(CheckModel(PlacedAt(PlacedAt(model, "a", 32), "b", 0)).passed);
}

TEST(Inputs, OneThatIsNeverReadIsUnverified) {
  EXPECT_EQ(Findings(OneOperator(Stream().Dma(0, 0, 1, 64, 16).Payload())), "unverified(x)");
}

TEST(Inputs, OnlyADmaMayRoundItsLengthUp) {
  const auto one_byte = [](const Stream& stream) {
    return Findings(Resized(Resized(OneOperator(stream.Payload()), "x", 1), "y", 1));
  };
  EXPECT_EQ(one_byte(Stream().Dma(1, 0, 1, 64, 16)), "pass");
  EXPECT_EQ(one_byte(Stream().Dma(1, 0, 1, 64, 32)), "undefined-read() undefined-read(y)");
  EXPECT_EQ(one_byte(Stream().Copy(Row(0), Row(64))), "undefined-read() undefined-read(y)");
}

TEST(Outputs, AMovedOneIsNamed) {
  EXPECT_EQ(
      FirstMessage(PlacedAt(TwoCopies(), "y", 96)),
      "the output \"y\" at [96, 112) is not where the NPU writes it: \"operators[0]\" leaves 16 "
      "bytes of it unwritten, in [96, 112); a result of its size is left at [64, 80)");
  EXPECT_EQ(Findings(Resized(TwoCopies(), "y", 17)), "undefined-read(y)");
}

TEST(Outputs, OneMovedOntoOtherValuesIsCaught) {
  EXPECT_EQ(Findings(PlacedAt(TwoCopies(), "y", 128)), "undefined-read(y)");
  EXPECT_EQ(Findings(PlacedAt(TwoCopies(), "y", 0)), "undefined-read(y)");
  // The result at 64 is read again, so it is not left over.
  for (const Map& inner : {Row(128, 32), Map{.base = 128, .bricks = true}}) {
    LiteModel model = ModelWith({{"x", 0}, {"y", 64}, {"z", 96}}, {"x"}, {"y", "z"});
    Stream stream = Stream().Copy(Row(0), Row(64)).Dma(0, 0, 1, 192, 32);
    stream.Copy(Row(192, inner.depth), inner).Copy(Row(64), Row(96));
    AddNpu(model, stream.Payload(), {"x"}, {"y", "z"});
    EXPECT_EQ(Findings(model), "pass");
    EXPECT_EQ(Findings(PlacedAt(model, "y", 128)), "undefined-read(y)");
  }
}

TEST(Outputs, TheLastResultMustBeOne) {
  EXPECT_EQ(Findings(OneOperator(Stream().Copy(Row(0), Row(64)).Dma(0, 0, 1, 128, 48).Payload())),
            "undefined-read()");
  EXPECT_EQ(Findings(OneOperator(Stream().Dma(0, 0, 1, 128, 48).Copy(Row(0), Row(64)).Payload())),
            "pass");
}

TEST(Outputs, AnInputMayBeHandedOnInPlace) {
  const LiteModel model = OneOperator(Stream().Payload());
  EXPECT_EQ(Findings(PlacedAt(model, "y", 0)), "pass");
  EXPECT_FALSE(CheckModel(model).passed);
}

// The NPU writes the even halves of two rows at 128, while "kept" waits for the CPU.
LiteModel KeptAcross() {
  LiteModel model =
      ModelWith({{"x", 0}, {"kept", 144}, {"y", 64}, {"z", 96}}, {"x", "kept"}, {"z"});
  const Map strided = {.base = 128, .height = 2, .depth = 8, .stride_y = 32};
  AddNpu(model, Stream().Copy({0, 2, 1, 8}, strided).Copy(strided, {64, 2, 1, 8}).Payload(), {"x"},
         {"y"});
  AddCpu(model, {"y", "kept"}, "z");
  return model;
}

TEST(KeptTensors, MayLieBetweenTheRunsOfAWriteButNotOnOne) {
  EXPECT_EQ(Findings(KeptAcross()), "pass");
  EXPECT_EQ(
      FirstMessage(PlacedAt(KeptAcross(), "kept", 160)),
      "\"kept\" at [160, 176) is still needed after \"operators[0]\", but the NPU writes 8 bytes "
      "of it, in [160, 168); one writer is POOL \"operators[0]/npu[0]\"");
  EXPECT_EQ(Findings(PlacedAt(KeptAcross(), "kept", 64)), "overlap(y, kept)");
}

TEST(KeptTensors, AnInputMayBeOverwrittenOnlyIfItDies) {
  LiteModel model = ModelWith({{"x", 0}, {"y", 64}, {"z", 96}}, {"x"}, {"z"});
  AddNpu(model, Stream().Copy(Row(0), Row(0)).Copy(Row(0), Row(64)).Payload(), {"x"}, {"y"});
  LiteModel needed_later = model;
  AddCpu(model, {"y"}, "z");
  AddCpu(needed_later, {"y", "x"}, "z");
  EXPECT_EQ(Findings(model), "pass");
  EXPECT_EQ(Findings(needed_later), "overlap(x)");
}

TEST(KeptTensors, AVariableMayBeUpdatedOnlyByAnOperatorThatNamesIt) {
  const auto findings = [](const std::vector<std::string>& inputs) {
    LiteModel model = ModelWith(
        {{"x", 0}, {"y", 64}, {"z", 96}, {.name = "state", .offset = 128, .variable = true}}, {"x"},
        {"z"});
    Stream stream = Stream().Copy(Row(0), Row(64));
    AddNpu(model, stream.Copy(Row(inputs.size() == 2 ? 128 : 0), Row(128)).Payload(), inputs,
           {"y"});
    AddCpu(model, {"y", "state"}, "z");
    return Findings(model);
  };
  EXPECT_EQ(findings({"x", "state"}), "pass");
  EXPECT_EQ(findings({"x"}), "overlap(state)");
}

// "joined" is listed as an output of the first NPU operator only, which writes its first half.
LiteModel Concatenation(const Stream& second, bool read_early = false) {
  LiteModel model = ModelWith(
      {{"x", 0}, {"joined", 128, {32}}, {"a", 32}, {"b", 64}, {"c", 96}, {"z", 192, {32}}}, {"x"},
      {"c", "z"});
  AddNpu(model, Stream().Copy(Row(0), Row(128)).Copy(Row(0), Row(32)).Payload(), {"x"},
         {"joined", "a"});
  AddCpu(model, {"a"}, "b");
  if (read_early) AddCpu(model, {"joined"}, "z");
  AddNpu(model, Stream(second).Copy(Row(64), Row(96)).Payload(), {"b"}, {"c"});
  if (!read_early) AddCpu(model, {"joined"}, "z");
  return model;
}

TEST(Concatenations, ALaterOperatorMayFillWhatIsUnwritten) {
  const Stream fill = Stream().Copy(Row(64), Row(144));
  EXPECT_EQ(Findings(Concatenation(fill)), "pass");
  EXPECT_EQ(Findings(Concatenation(fill, /*read_early=*/true)), "undefined-read(joined)");
  EXPECT_EQ(Findings(Concatenation(Stream())), "undefined-read(joined)");
  EXPECT_EQ(Findings(Concatenation(Stream(fill).Copy(Row(64), Row(128)))), "overlap(joined)");
  EXPECT_EQ(Findings(Concatenation(Stream().Command(0x04))), "unverified()");
}

TEST(Concatenations, AnNpuReaderMustFillBeforeItReads) {
  const auto findings = [](Stream second) {
    LiteModel model = ModelWith({{"x", 0}, {"joined", 128, {32}}, {"y", 64, {32}}}, {"x"}, {"y"});
    AddNpu(model, Stream().Copy(Row(0), Row(128)).Payload(), {"x"}, {"joined"});
    AddNpu(model, second.Copy(Row(128, 32), Row(64, 32)).Payload(), {"joined"}, {"y"});
    return Findings(model);
  };
  EXPECT_EQ(findings(Stream().Dma(0, 0, 1, 144, 16)), "pass");
  EXPECT_EQ(findings(Stream()), "undefined-read(joined)");
}

TEST(NpuMap, AStridedBufferIsOneTensorThatReservesItsSpan) {
  const Document document = ReadInput(samples::TfliteFile(KeptAcross()));
  const std::vector<Tensor>& tensors = document.graph.tensors;
  EXPECT_EQ(std::ranges::count_if(tensors, &Tensor::unchecked), 3);
  const auto inner = std::ranges::find(tensors, "operators[0]/npu[0]/out", &Tensor::id);
  ASSERT_NE(inner, tensors.end());
  EXPECT_EQ(inner->size, 16U);
  EXPECT_EQ(*inner->live, (std::vector<StepRange>{{1, 3}}));
  const std::vector<Placement> placements =
      document.plan.placements.value_or(std::vector<Placement>());
  const auto place = std::ranges::find(placements, inner - tensors.begin(), &Placement::tensor);
  EXPECT_EQ(place->offset, 128U);
  EXPECT_EQ(place->size, 40U);
}

TEST(NpuMap, NoByteCountsTwice) {
  EXPECT_EQ(CheckModel(KeptAcross()).arenas[0].peak_live, 48U);
  EXPECT_EQ(CheckModel(KeptAcross()).arenas[0].used_bytes, 48U);
  const LiteModel in_place = OneOperator(Stream().Copy(Row(0), Row(0)).Payload());
  EXPECT_EQ(CheckModel(PlacedAt(in_place, "y", 0)).arenas[0].peak_live, 16U);
  LiteModel kept_input = TwoCopies();
  kept_input.subgraphs[0].outputs = {0, 1};
  EXPECT_EQ(CheckModel(kept_input).arenas[0].peak_live, 48U);
}

TEST(FallBack, AnOperatorThatIsNotUnderstoodIsOneOpaqueKernel) {
  const Report report = CheckModel(OneOperator(Stream().Command(0x04).Payload()));
  ASSERT_EQ(Findings(report), "unverified()");
  EXPECT_EQ(
      report.findings[0].message.text(),
      "what the NPU operator \"operators[0]\" reads and writes was not checked, because command "
      "0x4 is unknown");
  EXPECT_EQ(report.totals.kernels, 1U);
  EXPECT_FALSE(report.arenas[0].waste_known);
  EXPECT_TRUE(CheckModel(TwoCopies()).arenas[0].waste_known);
}

TEST(FallBack, BillionsOfRunsAreNotFollowed) {
  const Map vast = {.height = 32768, .width = 32768, .depth = 1, .stride_x = 2};
  const LiteModel model = OneOperator(Stream().Dma(1, 0, 1, 64, 16).Copy(vast, vast).Payload());
  EXPECT_EQ(Findings(model), "out-of-bounds(scratch) unverified()");
  EXPECT_EQ(Findings(Resized(model, "scratch", INT32_MAX)), "unverified()");
}

TEST(FallBack, NoCutPayloadPassesSilently) {
  const std::string payload = Stream().Copy(Row(0), Row(64)).Payload();
  for (std::size_t size = 1; size < payload.size(); ++size) {
    EXPECT_EQ(Findings(OneOperator(payload.substr(0, size))), "unverified()") << size;
  }
}

TEST(FallBack, DamagedCommandsAlwaysGiveAReport) {
  std::mt19937 random(1);
  for (int i = 0; i < 600; ++i) {
    Stream stream(static_cast<ProductNumber>(i % 3));
    stream.Dma(0, 0, 2, 0, 48).Ifm({0, 2, 2, 4}).Ofm({128, 2, 2, 4, 1, 0, true}).Window(3, 1, 1);
    stream.Weights(2).Command(0x02).Copy({128, 2, 2, 4, 1, 0, true}, {64, 2, 2, 4});
    std::string payload = stream.Payload();
    for (int hits = 0; hits <= i % 4; ++hits) payload[random() % payload.size()] = random();
    const Report report = CheckModel(OneOperator(payload));
    EXPECT_LE(report.arenas[0].size, 256U);
    EXPECT_LE(report.findings.size(), 6U);
  }
}

}  // namespace
}  // namespace memreuse::npu_samples
