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

}  // namespace

std::vector<std::string> FuzzSeeds() {
  std::vector<std::string> seeds = {
      samples::PteFile({samples::TwoConds()}),
      samples::PteFile({samples::MapOverRows()}, "weights"),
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
    for (const auto& path : SeedPathsIn(dump)) seeds.back() += ReadFile(path);
  }
  return seeds;
}

}  // namespace memreuse
