#include "tests/bench/checker/generator.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ostream>
#include <random>

#include "checker/support/json_writer.h"

namespace memreuse::bench {
namespace {

constexpr std::uint64_t kSlotBytes = 1 << 16;

std::string TensorName(std::size_t index) { return fmt::format("act_{}", index); }

void WriteKernels(const Recipe& recipe, JsonWriter& json) {
  constexpr std::array<std::string_view, 4> kOps = {"Conv2D", "MatMul", "Add", "Softmax"};
  json.Key("kernels").BeginArray();
  for (std::size_t i = 0; i < recipe.kernels; ++i) {
    json.BeginObject().Field("id", fmt::format("net/block{}/op{}", i / 1000, i));
    json.Field("op", kOps[i % kOps.size()]);
    if (recipe.lanes > 1 && !recipe.parallel_executor) json.Field("stream", i % recipe.lanes);
    json.Key("inputs").BeginArray();
    for (const std::size_t back : {recipe.lanes, recipe.live}) {
      if (i >= back) json.Value(TensorName(i - back));
    }
    json.EndArray().Key("outputs").BeginArray().Value(TensorName(i)).EndArray().EndObject();
  }
  json.EndArray();
}

}  // namespace

std::vector<Buffer> MakeBuffers(const Recipe& recipe) {
  std::mt19937_64 random(recipe.seed);
  std::vector<std::uint64_t> slots(recipe.live + recipe.lanes);
  std::iota(slots.begin(), slots.end(), 0);
  std::shuffle(slots.begin(), slots.end(), random);
  std::vector<Buffer> buffers(recipe.kernels);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    constexpr std::uint64_t kGrain = 64;
    const std::uint64_t grains = 1 + random() % (kSlotBytes / kGrain);
    const std::uint64_t slack = random() % (kSlotBytes / kGrain - grains + 1);
    const std::uint64_t offset = slots[i % slots.size()] * kSlotBytes + slack * kGrain;
    buffers[i] = {recipe.all_at_zero ? 0 : offset, grains * kGrain, i, i + recipe.live + 1};
  }
  return buffers;
}

void WriteGenerated(const Recipe& recipe, std::ostream& out) {
  const std::vector<Buffer> buffers = MakeBuffers(recipe);
  JsonWriter json(out, /*broken_depth=*/1);
  json.BeginObject().Field("version", 1).Key("graph").BeginObject().Field("name", "generated");
  if (recipe.parallel_executor) json.Key("ordered_by").Raw(R"(["data"])");
  json.Key("tensors").BeginArray();
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    json.BeginObject().Field("id", TensorName(i)).Field("size", buffers[i].size).EndObject();
  }
  json.EndArray();
  WriteKernels(recipe, json);
  json.Key("outputs").BeginArray().Value(TensorName(buffers.size() - 1)).EndArray().EndObject();
  json.Key("plan").BeginObject().Key("placements").BeginArray();
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    json.BeginObject()
        .Field("tensor", TensorName(i))
        .Field("offset", buffers[i].offset)
        .EndObject();
  }
  json.EndArray().EndObject().EndObject();
}

}  // namespace memreuse::bench
