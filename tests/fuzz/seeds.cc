#include "tests/fuzz/seeds.h"

#include <filesystem>
#include <set>

#include "checker/formats/input.h"
#include "tests/samples/flat_samples.h"

namespace memreuse {

namespace {

std::set<std::filesystem::path> SeedPathsIn(const std::filesystem::path& folder) {
  const std::filesystem::directory_iterator entries(MEMREUSE_SOURCE_DIR / folder);
  return {begin(entries), end(entries)};
}

// It has state, a constant, a list of integers and a delegate that says what it returns.
samples::PteMethod DelegatedMethod() {
  using samples::PteTensor;
  return {.name = "delegated",
          .values = {PteTensor{.offset = 0, .data_index = 1, .name = "state"},
                     PteTensor{.data_index = 1}, PteTensor{16}, samples::PteInt{4},
                     samples::PteInts{{3}}, PteTensor{32}},
          .inputs = {},
          .outputs = {5},
          .instructions = {
              samples::Call("aten::full.out", {4, 3, 2, 2}),
              samples::Delegate({0, 1, 2, 5}, "XnnpackBackend", samples::XnnpackData(3, 1))}};
}

}  // namespace

std::vector<std::string> FuzzSeeds() {
  std::vector<std::string> seeds = {
      samples::PteFile({samples::TwoConds()}),
      samples::PteFile({samples::MapOverRows()}, {"weights"}),
      samples::BundledFile(samples::PteFile({samples::WhileLoop(), DelegatedMethod()},
                                            {std::string(16, 'w'), {0, 0}, {0, 0}})),
      samples::TfliteFile(samples::IfModel()),
      samples::TfliteFile(samples::WhileModel()),
      samples::TfliteFile(samples::NpuModel()),
      samples::AsCArray(samples::TfliteFile(samples::NpuModel())),
  };
  for (const auto& path : SeedPathsIn("tests/fuzz/seeds")) seeds.push_back(ReadFile(path));
  for (const auto& path : SeedPathsIn("examples")) {
    if (path.extension() == ".json") seeds.push_back(ReadFile(path));
  }
  for (const auto& dump : SeedPathsIn("tests/checker/formats/xla/dumps")) {
    seeds.emplace_back();
    for (const auto& path : SeedPathsIn(dump)) {
      if (path.extension() != ".py") seeds.back() += ReadFile(path);
    }
  }
  return seeds;
}

}  // namespace memreuse
