#include "tests/checker/formats/tflite/ethos_u/streams.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "checker/formats/document_writer.h"
#include "checker/formats/input.h"
#include "checker/rules/check.h"

namespace memreuse::npu_samples {
namespace {

samples::Ints IndicesOf(samples::LiteModel& model, const std::vector<std::string>& names) {
  samples::Ints indices;
  for (const std::string& name : names) {
    indices.push_back(&model.tensor(name) - model.subgraphs[0].tensors.data());
  }
  return indices;
}

}  // namespace

Stream& Stream::Command(int code, std::int64_t value) {
  if ((code & 0x4000) == 0) {
    words_.push_back(code | static_cast<std::uint32_t>(value) << 16);
    return *this;
  }
  const std::uint32_t high_byte = product_ == kU55 ? 0 : value >> 32 & 0xFF;
  words_.insert(words_.end(), {code | high_byte << 16, static_cast<std::uint32_t>(value)});
  return *this;
}

void Stream::SetMap(const Map& map, int short_codes, int long_codes) {
  const int element = 1 << map.log2_element;
  const int stride_x = map.stride_x != 0 ? map.stride_x : map.depth * element;
  const int stride_c = 16 * element * map.width;
  const int row = map.bricks ? stride_c * ((map.depth + 15) / 16) : stride_x * map.width;
  Command(short_codes + 0xF, map.region);
  Command(short_codes + 0xA, map.width - 1);
  Command(short_codes + 0xB, map.height - 1);
  Command(short_codes + 0xC, map.height - 1);
  Command(long_codes, map.base);
  Command(long_codes + 4, stride_x);
  Command(long_codes + 5, map.stride_y != 0 ? map.stride_y : row);
  Command(long_codes + 6, stride_c);
}

Stream& Stream::Ifm(const Map& map) {
  SetMap(map, 0x100, 0x4000);
  Command(0x104, map.depth - 1);
  return Command(0x105, map.log2_element << 2 | (map.bricks ? 0x40 : 0) | map.precision);
}

Stream& Stream::Ifm2(const Map& map) {
  SetMap(map, 0x180, 0x4080);
  return Command(0x185, map.log2_element << 2 | (map.bricks ? 0x40 : 0) | map.precision);
}

Stream& Stream::Ofm(const Map& map) {
  SetMap(map, 0x110, 0x4010);
  Command(0x111, map.width - 1).Command(0x112, map.height - 1).Command(0x113, map.depth - 1);
  constexpr int kOneScale = 0x100;
  return Command(0x114,
                 (map.log2_element << 1 | (map.bricks ? 0x40 : 0) | kOneScale) ^ map.precision);
}

Stream& Stream::Window(int size, int stride, int padding) {
  for (int code = 0x100; code <= 0x103; ++code) Command(code, padding);
  Command(0x120, size - 1).Command(0x121, size - 1);
  return Command(0x122, (stride - 1) % 2 * 3 + (stride - 1) / 2 * 0x240);
}

Stream& Stream::Weights(int region, int base) {
  Command(0x128, region).Command(0x4020, base).Command(0x4021, 32);
  return Command(0x129, region).Command(0x4022, base + 32).Command(0x4023, 16);
}

Stream& Stream::Copy(const Map& from, const Map& to) {
  return Ifm(from).Ofm(to).Window(1).Command(0x05);
}

Stream& Stream::Dma(int from_region, int from, int to_region, int to, int length) {
  Command(0x130, from_region).Command(0x4030, from).Command(0x131, to_region).Command(0x4031, to);
  return Command(0x4032, length).Command(0x10);
}

std::string Stream::Payload(bool stop) const {
  const std::uint32_t count = words_.size() + (stop ? 1 : 0);
  std::vector<std::uint32_t> words = {1, static_cast<std::uint32_t>(product_) << 28, 0, 5,
                                      2 | (count >> 16) << 8 | count << 16};
  words.insert(words.end(), words_.begin(), words_.end());
  if (stop) words.push_back(0xFFFF0000);
  std::string bytes = "COP1";
  for (const std::uint32_t word : words) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

samples::LiteModel ModelWith(std::vector<samples::LiteTensor> tensors,
                             const std::vector<std::string>& inputs,
                             const std::vector<std::string>& outputs) {
  tensors.push_back({.name = "flash", .shape = {64}, .data = std::string(64, 'w')});
  tensors.push_back({"scratch", 0, {256}});
  tensors.push_back({"fast", 0, {256}});
  samples::LiteModel model = {{{.tensors = std::move(tensors)}}};
  model.subgraphs[0].inputs = IndicesOf(model, inputs);
  model.subgraphs[0].outputs = IndicesOf(model, outputs);
  return model;
}

void AddNpu(samples::LiteModel& model, const std::string& payload, std::vector<std::string> inputs,
            const std::vector<std::string>& outputs) {
  samples::LiteSubgraph& graph = model.subgraphs[0];
  const std::string name = fmt::format("commands{}", graph.operators.size());
  graph.tensors.push_back(
      {.name = name, .shape = {static_cast<std::int32_t>(payload.size())}, .data = payload});
  inputs.insert(inputs.begin(), {name, "flash", "scratch", "fast"});
  graph.operators.push_back({.code = samples::kCustom,
                             .inputs = IndicesOf(model, inputs),
                             .outputs = IndicesOf(model, outputs),
                             .custom = "ethos-u"});
}

void AddCpu(samples::LiteModel& model, const std::vector<std::string>& inputs,
            const std::string& output) {
  model.subgraphs[0].operators.push_back({inputs.size() == 1 ? samples::kRelu : samples::kAdd,
                                          IndicesOf(model, inputs), IndicesOf(model, {output})});
}

samples::LiteModel OneOperator(const std::string& payload) {
  samples::LiteModel model = ModelWith({{"x", 0}, {"y", 64}}, {"x"}, {"y"});
  AddNpu(model, payload, {"x"}, {"y"});
  return model;
}

Report CheckModel(const samples::LiteModel& model) {
  const Document document = ReadInput(samples::TfliteFile(model));
  Report report = Check(document);
  std::ostringstream converted;
  WriteDocument(document, converted);
  EXPECT_EQ(Findings(Check(ReadInput(converted.str()))), Findings(report));
  return report;
}

std::string Findings(const Report& report) {
  std::vector<std::string> texts;
  for (const Finding& finding : report.findings) {
    texts.push_back(
        fmt::format("{}({})", RuleName(finding.rule), fmt::join(finding.tensors, ", ")));
  }
  return texts.empty() ? "pass" : fmt::format("{}", fmt::join(texts, " "));
}

}  // namespace memreuse::npu_samples
