// Spells Ethos-U command streams and the models around them. The codes are written out again here,
// so that a wrong one in the decoder does not go unnoticed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "checker/model/report.h"
#include "tests/samples/flat_samples.h"

namespace memreuse::npu_samples {

enum ProductNumber { kU55, kU65, kU85 };

// A dense NHWC map of bytes in scratch, unless more is said.
struct Map {
  int base = 0;
  int height = 1;
  int width = 1;
  int depth = 16;
  int region = 1;
  int log2_element = 0;
  bool bricks = false;
  int stride_x = 0;
  int stride_y = 0;
  int precision = 0;  // Bits to flip in that register.
};

inline Map Row(int base, int bytes = 16, int region = 1) {
  return {.base = base, .depth = bytes, .region = region};
}

class Stream {
 public:
  explicit Stream(ProductNumber product = kU55) : product_(product) {}

  Stream& Command(int code, std::int64_t value = 0);
  Stream& Ifm(const Map& map);
  Stream& Ifm2(const Map& map);
  Stream& Ofm(const Map& map);
  Stream& Window(int size, int stride = 1, int padding = 0);
  // The first core's weights and scales: 32 bytes, then 16.
  Stream& Weights(int region = 0, int base = 0);

  // Whole operations. A copy is a pooling with a window of one element.
  Stream& Copy(const Map& from, const Map& to);
  Stream& Dma(int from_region, int from, int to_region, int to, int length);

  // With a stop command, unless `stop` is false.
  std::string Payload(bool stop = true) const;

 private:
  void SetMap(const Map& map, int short_codes, int long_codes);

  ProductNumber product_;
  std::vector<std::uint32_t> words_;
};

// Flash has 64 bytes, and scratch and fast scratch have 256 each.
// Operands are given by name.
samples::LiteModel ModelWith(std::vector<samples::LiteTensor> tensors,
                             const std::vector<std::string>& inputs,
                             const std::vector<std::string>& outputs);
void AddNpu(samples::LiteModel& model, const std::string& payload, std::vector<std::string> inputs,
            const std::vector<std::string>& outputs);
void AddCpu(samples::LiteModel& model, const std::vector<std::string>& inputs,
            const std::string& output);

// One operator from "x" to "y", which have 16 bytes each and lie at 0 and 64.
samples::LiteModel OneOperator(const std::string& payload);

// Also expects the same findings after conversion to a document.
Report CheckModel(const samples::LiteModel& model);
// "pass", or every finding as "overlap(a, b)".
std::string Findings(const Report& report);
inline std::string Findings(const samples::LiteModel& model) { return Findings(CheckModel(model)); }

}  // namespace memreuse::npu_samples
