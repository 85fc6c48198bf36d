#include "tests/server/harness/plans.h"

#include <fmt/core.h>

#include <random>

namespace memreuse {

std::string SmallPlan(std::uint64_t arena_size, bool safe) {
  return fmt::format(R"({{"version": 1,
 "graph": {{"name": "net", "outputs": ["b"],
  "tensors": [{{"id": "a", "size": 64}}, {{"id": "b", "size": 64}}],
  "kernels": [{{"id": "k1", "outputs": ["a"]}}, {{"id": "k2", "inputs": ["a"], "outputs": ["b"]}}]}},
 "plan": {{"arenas": [{{"id": "main", "size": {}}}],
  "placements": [{{"tensor": "a", "offset": 0}}, {{"tensor": "b", "offset": {}}}]}}}}
)",
                     arena_size, safe ? 64 : 32);
}

std::string ChainPlan(std::size_t tensors, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::uint64_t half = 64 * (1024 + random() % 1024);
  std::string sizes;
  std::string kernels;
  std::string placements;
  for (std::size_t i = 0; i < tensors; ++i) {
    const char* comma = i == 0 ? "" : ",\n";
    const std::uint64_t size = 1 + random() % half;
    sizes += fmt::format(R"({}{{"id": "t{}", "size": {}}})", comma, i, size);
    kernels += fmt::format(
        R"({}{{"id": "layer{}/op{}", "op": "Conv2D", "inputs": [{}], "outputs": ["t{}"]}})", comma,
        i / 8, i % 8, i == 0 ? "" : fmt::format("\"t{}\"", i - 1), i);
    placements += fmt::format(R"({}{{"tensor": "t{}", "offset": {}}})", comma, i, i % 2 * half);
  }
  return fmt::format(
      R"({{"version": 1, "graph": {{"name": "chain", "tensors": [{}], "kernels": [{}], )"
      R"("outputs": ["t{}"]}}, "plan": {{"placements": [{}]}}}})",
      sizes, kernels, tensors - 1, placements);
}

std::string HardTable(std::size_t buffers, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string table = "id,lower,upper,size,alignment,offset\n";
  for (std::size_t i = 0; i < buffers; ++i) {
    const std::uint64_t first = random() % 100;
    const std::uint64_t end = first + 1 + random() % 40;
    const std::uint64_t size = 1 + random() % 100'000;
    const std::uint64_t alignment = std::uint64_t{1} << (random() % 17);
    table += fmt::format("b{},{},{},{},{},{}\n", i, first, end, size, alignment, i << 17);
  }
  return table;
}

std::string StridedPlan(std::uint64_t rows) {
  return fmt::format(R"({{"graph": {{"outputs": ["b"],
 "tensors": [{{"id": "a", "size": {1}}}, {{"id": "b", "size": 1}},
             {{"id": "v", "size": {0}, "view": {{"of": "a", "rows": {0}, "stride": 2}}}}],
 "kernels": [{{"id": "k1", "outputs": ["a"]}}, {{"id": "k2", "inputs": ["v"], "outputs": ["b"]}}]}},
 "plan": {{"placements": [{{"tensor": "a", "offset": 0}}, {{"tensor": "b", "offset": {1}}}]}}}})",
                     rows, 2 * rows);
}

std::string CrowdedPlan(std::size_t kernels) {
  std::string tensors;
  std::string steps;
  std::string placements;
  for (std::size_t i = 0; i < kernels; ++i) {
    const char* comma = i == 0 ? "" : ",\n";
    tensors += fmt::format(R"({}{{"id": "t{}", "size": 64, "preserve": true}})", comma, i);
    steps += fmt::format(R"({0}{{"id": "k{1}", "outputs": ["t{1}"]}})", comma, i);
    placements += fmt::format(R"({}{{"tensor": "t{}", "offset": {}}})", comma, i, 64 * i);
  }
  return fmt::format(
      R"({{"graph": {{"tensors": [{}], "kernels": [{}]}}, "plan": {{"placements": [{}]}}}})",
      tensors, steps, placements);
}

}  // namespace memreuse
