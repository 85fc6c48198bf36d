// Small methods that several tests start from, and their verdicts.
#pragma once

#include <cstdint>
#include <string>

#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/samples/flat_samples.h"

namespace memreuse::samples {

// With "forward/values[3]" shortened to "3".
inline std::string PteVerdict(const PteMethod& method, const ReadOptions& options = {},
                              const PteLayout& layout = {}) {
  std::string verdict = VerdictOf(PteFile({method}, layout), options);
  const std::string stem = "forward/values[";
  for (std::size_t at = verdict.find(stem); at != std::string::npos; at = verdict.find(stem)) {
    verdict.erase(at, stem.size()).erase(verdict.find(']', at), 1);
  }
  return verdict;
}

inline PteMethod Moved(PteMethod method, int value, std::uint64_t offset) {
  method.tensor(value).offset = offset;
  return method;
}

inline PteMethod ReluChain() {
  return {.values = {PteTensor{0}, PteTensor{16}, PteTensor{0}},
          .outputs = {2},
          .instructions = {Relu(0, 1), Relu(1, 2)}};
}

// Value 2 is a reshape of value 1, and is read after value 3 has been written.
inline PteMethod WithReshape() {
  return {
      .values = {PteTensor{0}, PteTensor{16}, PteTensor{16, {2, 2}}, PteTensor{32}, PteTensor{0}},
      .outputs = {4},
      .instructions = {Relu(0, 1), Relu(0, 3), Call("aten::add.out", {2, 3, 4, 4})}};
}

// Value 0 is a buffer, which the first instruction reads and the second updates.
inline PteMethod WithState() {
  return {.values = {PteTensor{0}, PteTensor{16}, PteTensor{32}, PteTensor{0}, PteTensor{16}},
          .inputs = {1},
          .outputs = {4},
          .instructions = {Call("aten::add.out", {0, 1, 2, 2}), Call("aten::copy_", {0, 2, 3}),
                           Relu(2, 4)}};
}

}  // namespace memreuse::samples
