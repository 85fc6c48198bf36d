// Which bytes each command touches, and what the decoder will not guess at.
#include "checker/formats/tflite/ethos_u/commands.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/checker/formats/tflite/ethos_u/streams.h"

namespace memreuse::npu_samples {
namespace {

namespace npu = tflite::ethos_u;

// The last operation as "CONV 1:0-16,32-48 0:0-32 > 1:64-80": its reads, then its write, each as a
// region and runs. Or the reason for giving up.
std::string Touched(const std::string& payload) {
  npu::WorkBudget budget(payload.size());
  const auto spell = [&](const npu::Operand& operand) {
    std::string text = fmt::format(" {}", static_cast<int>(operand.region));
    char separator = ':';
    const std::vector<ByteRange> runs = operand.footprint.Runs(budget);
    for (const ByteRange run : runs) {
      text += fmt::format("{}{}-{}", separator, run.begin, run.end);
      separator = ',';
    }
    EXPECT_EQ(operand.footprint.span(), (ByteRange{runs.front().begin, runs.back().end}));
    return text;
  };
  try {
    const npu::Operation last = npu::DecodeCommands(npu::DecodePayload(payload), budget).back();
    std::string text(last.name);
    for (const npu::Operand& operand : last.reads) text += spell(operand);
    return last.write ? text + " >" + spell(*last.write) : text;
  } catch (const npu::NotUnderstood& obstacle) {
    return obstacle.what();
  }
}
std::string Touched(const Stream& stream) { return Touched(stream.Payload()); }

Stream Ready(ProductNumber product) {
  return Stream(product).Ifm(Row(0)).Ofm(Row(64)).Window(1).Weights();
}

TEST(Commands, RegistersKeepTheirValues) {
  EXPECT_EQ(Touched(Ready(kU55).Command(0x02).Command(0x12).Command(0x4010, 96).Command(0x02)),
            "CONV 1:0-16 0:0-32 0:32-48 > 1:96-112");
}

TEST(Commands, TheInputIsWhatTheKernelPassesOver) {
  Stream stream = Stream().Ifm({0, 8, 8, 1}).Ofm({64, 2, 2, 1});
  EXPECT_EQ(Touched(stream.Window(2).Command(0x05)), "POOL 1:0-3,8-11,16-19 > 1:64-68");
  EXPECT_EQ(Touched(stream.Window(3, 1, 1).Command(0x05)), "POOL 1:0-2,8-10 > 1:64-68");
  EXPECT_EQ(Touched(stream.Window(1, 3).Command(0x05)), "POOL 1:0-4,8-12,16-20,24-28 > 1:64-68");
  EXPECT_EQ(Touched(stream.Window(2).Command(0x107, 1).Command(0x05)), "POOL 1:0-2,8-10 > 1:64-68");
}

TEST(Commands, OnlyConvolutionsAndSumsHaveADepthOfTheirOwn) {
  Stream stream = Ready(kU55).Command(0x104, 4);
  EXPECT_EQ(Touched(stream.Command(0x02)), "CONV 1:0-5 0:0-32 0:32-48 > 1:64-80");
  EXPECT_EQ(Touched(stream.Command(0x05, 2)), "POOL 1:0-5 > 1:64-80");
  EXPECT_EQ(Touched(stream.Command(0x03)), "DEPTHWISE 1:0-16 0:0-32 0:32-48 > 1:64-80");
}

TEST(Commands, ElementsMayBeWide) {
  EXPECT_EQ(Touched(Stream().Copy({.log2_element = 1}, {.base = 64, .log2_element = 2})),
            "POOL 1:0-32 > 1:64-128");
}

TEST(Commands, ALastBrickIsPartlyUsed) {
  EXPECT_EQ(Touched(Stream().Copy({0, 2, 2, 19}, {128, 2, 2, 19, 1, 0, true})),
            "POOL 1:0-76 > 1:128-163,176-179,192-227,240-243");
}

TEST(Commands, EachTileHasItsOwnBase) {
  Stream stream = Stream().Ifm({0, 3, 3, 1}).Ofm({200, 3, 3, 1}).Window(1);
  stream.Command(0x10A, 1).Command(0x10B, 0).Command(0x10C, 1);
  stream.Command(0x4001, 20).Command(0x4002, 40).Command(0x4003, 60);
  EXPECT_EQ(Touched(stream.Command(0x05)), "POOL 1:0-2,20-21,23-24,40-42,43-45,60-61 > 1:200-209");
}

TEST(Commands, NegativeStridesRunBackwards) {
  for (const ProductNumber product : {kU55, kU65, kU85}) {
    EXPECT_EQ(Touched(Stream(product).Copy({0, 2}, {.base = 96, .height = 2, .stride_y = -32})),
              "POOL 1:0-32 > 1:64-80,96-112");
  }
}

TEST(Commands, AddressesHaveFortyBits) {
  EXPECT_EQ(Touched(Ready(kU65).Command(0x4000, std::int64_t{1} << 32).Command(0x05)),
            "POOL 1:4294967296-4294967312 > 1:64-80");
}

TEST(Commands, ElementwiseOperandsAreBroadcastScalarOrAbsent) {
  for (const ProductNumber product : {kU55, kU85}) {
    Stream stream = Stream(product).Ifm({0, 2, 2, 4}).Ifm2({32, 2, 2, 4}).Ofm({64, 2, 2, 4});
    const auto with = [&](int broadcast, int mode = 1) {
      return Touched(stream.Window(3).Command(0x180, broadcast).Command(0x06, mode));
    };
    EXPECT_EQ(with(0), "ELEMENTWISE 1:0-16 1:32-48 > 1:64-80");
    EXPECT_EQ(with(1), "ELEMENTWISE 1:0-16 1:32-40 > 1:64-80");
    EXPECT_EQ(with(6), "ELEMENTWISE 1:0-16 1:32-33,40-41 > 1:64-80");
    EXPECT_EQ(with(product == kU85 ? 8 : 0x80), "ELEMENTWISE 1:0-16 > 1:64-80");
    EXPECT_EQ(with(0, 6), "ELEMENTWISE 1:0-16 > 1:64-80");
  }
}

TEST(Commands, TheSameCodesAreScalesOnTheU65AndWeightsOnTheU85) {
  const auto second_core = [](ProductNumber product) {
    Stream stream = Ready(product).Command(0x129, 1).Command(0x4090, 48).Command(0x4091, 16);
    return Touched(stream.Command(0x4092, 128).Command(0x4093, 16).Command(0x02));
  };
  EXPECT_EQ(second_core(kU55), "CONV 1:0-16 0:0-32 1:32-48 > 1:64-80");
  EXPECT_EQ(second_core(kU65), "CONV 1:0-16 0:0-32 0:48-64 1:32-48 1:128-144 > 1:64-80");
  EXPECT_EQ(second_core(kU85), "CONV 1:0-16 0:0-32 0:48-64 0:128-144 > 1:64-80");
}

TEST(Commands, OnlyTheU85ChainsOperations) {
  const Map chained = {.base = 64, .precision = 0x8000};
  EXPECT_EQ(Touched(Stream(kU85).Copy(Row(0), chained)), "POOL 1:0-16");
  EXPECT_EQ(Touched(Stream(kU85).Copy(chained, Row(0))), "POOL > 1:0-16");
  EXPECT_EQ(Touched(Stream(kU65).Copy(Row(0), chained)), "POOL 1:0-16 > 1:64-80");
}

TEST(Commands, AU85PoolingMayReadScalesAndAccumulators) {
  EXPECT_EQ(Touched(Ready(kU85).Command(0x114, 0).Command(0x05)), "POOL 1:0-16 0:32-48 > 1:64-80");
  Stream stream = Ready(kU85).Ifm2({.base = 128, .log2_element = 2}).Command(0x124, 0x20);
  EXPECT_EQ(Touched(stream.Command(0x05, 4)), "POOL 1:128-192 > 1:64-80");
}

TEST(Commands, AU85ResizeHasItsInputSizeInTheKernel) {
  EXPECT_EQ(Touched(Stream(kU85).Ifm({0, 8, 8, 1}).Ofm({64, 4, 4, 1}).Window(2).Command(0x07)),
            "RESIZE 1:0-2,8-10 > 1:64-80");
}

TEST(Commands, AU85OutputIsLaidOutAfterItsTransposition) {
  const std::pair<int, Map> cases[] = {{1, {64, 3, 2, 4}},
                                       {2, {64, 2, 4, 3}},
                                       {3, {64, 3, 4, 2}},
                                       {6, {64, 4, 2, 3}},
                                       {7, {64, 4, 3, 2}}};
  for (auto [order, stored] : cases) {
    stored.precision = order << 11;
    Stream stream = Stream(kU85).Ifm({0, 2, 3, 4}).Ofm(stored).Window(1);
    stream.Command(0x112, 1).Command(0x111, 2).Command(0x113, 3);
    EXPECT_EQ(Touched(stream.Command(0x05)), "POOL 1:0-24 > 1:64-88") << order;
  }
}

TEST(Commands, ADmaIntoTheNpuOnlyReads) {
  EXPECT_EQ(Touched(Stream().Dma(0, 16, 2, 32, 48)), "DMA 0:16-64 > 2:32-80");
  EXPECT_EQ(Touched(Stream().Dma(0, 16, 0x103, 32, 48)), "DMA 0:16-64");
}

TEST(Commands, WhatIsNotUnderstoodIsNamed) {
  const std::pair<Stream, std::string> cases[] = {
      {Ready(kU55).Command(0x04), "command 0x4 is unknown"},
      {Ready(kU55).Command(0x07), "command 0x7 is unknown"},
      {Ready(kU55).Command(0x108), "command 0x108 is unknown"},
      {Ready(kU85).Command(0x4098), "command 0x4098 is unknown"},
      {Ready(kU85).Command(0x4100), "it branches"},
      {Ready(kU55).Command(0x05, 4), "mode 4 of POOL is unknown"},
      {Ready(kU85).Command(0x02, 1), "a convolution takes its weights from a feature map"},
      {Ready(kU55).Command(0x00), "commands follow its stop command"},
      {Stream().Command(0x10), "register 0x130 is used before it is set"},
      {Stream(kU85).Dma(0x201, 0, 1, 64, 16), "a DMA is strided or indexed"},
      {Stream(kU85).Dma(1, 0, 0x801, 64, 16), "a DMA is strided or indexed"},
      {Stream().Copy(Row(0, 16, 3), Row(64)), "it uses region 3, which is not flash or scratch"},
      {Stream(kU85).Copy({.precision = 0x4000}, Row(64)),
       "a feature map lies in three stacked tiles"},
      {Stream().Copy({.height = 2, .stride_y = -16}, {64, 2}),
       "a feature map starts below its region"}};
  for (const auto& [stream, reason] : cases) EXPECT_EQ(Touched(stream), reason);
}

TEST(Payload, OnlyTheUsualRecordsAreUnderstood) {
  const Stream stream = Stream().Copy(Row(0), Row(64));
  const std::string payload = stream.Payload();
  const auto with = [&](std::size_t position, char byte) {
    return Touched(std::string(payload).replace(position, 1, 1, byte));
  };
  EXPECT_EQ(with(3, '2'), "its payload does not start with COP1");
  EXPECT_EQ(with(11, 0x30), "it is for product 3, not the U55, U65 or U85");
  EXPECT_EQ(with(16, 4), "its payload has an unexpected record of type 4");
  EXPECT_EQ(Touched(payload + payload.substr(20)),
            "its payload has an unexpected record of type 2");
  EXPECT_EQ(Touched(payload.substr(0, 20)), "its payload has no command stream");
  EXPECT_EQ(Touched(payload.substr(0, payload.size() - 1)), "its payload is cut short");
  EXPECT_EQ(Touched(stream.Payload(false)), "its commands end without a stop command");
}

}  // namespace
}  // namespace memreuse::npu_samples
