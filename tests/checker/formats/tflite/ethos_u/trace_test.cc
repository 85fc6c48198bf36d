// The trace against a reference that follows one byte at a time.
#include "checker/formats/tflite/ethos_u/trace.h"

#include <gtest/gtest.h>

#include <random>

namespace memreuse::tflite::ethos_u {
namespace {

constexpr int kTracedBytes = 512;

struct ByteHistory {
  std::map<Life, Bytes> overwritten;
  std::map<Bytes, Life> incoming;
  std::map<Bytes, Life> outgoing;

  bool operator==(const ByteHistory&) const = default;
};

FeatureMap RandomMap(std::mt19937& random) {
  const auto upto = [&](int most) { return static_cast<std::int64_t>(1 + random() % most); };
  return {.shape = {upto(4), upto(4), upto(20)},
          .bricks = upto(2) == 1,
          .width0 = upto(5),
          .height0 = upto(5),
          .height1 = upto(5),
          .bases = {upto(100), upto(100), upto(100), upto(100)},
          .stride_x = upto(24),
          .stride_y = upto(64),
          .stride_c = upto(64)};
}

bool Touches(const FeatureMap& map, std::int64_t byte) {
  for (std::int64_t y = 0; y < map.shape.height; ++y) {
    for (std::int64_t x = 0; x < map.shape.width; ++x) {
      const bool right = x >= map.width0;
      const std::int64_t top = right ? map.height1 : map.height0;
      const std::int64_t row =
          map.bases[(right ? 1 : 0) + (y >= top ? 2 : 0)] + (y >= top ? y - top : y) * map.stride_y;
      const std::int64_t column = right ? x - map.width0 : x;
      for (std::int64_t c = 0; c < map.shape.depth; ++c) {
        const std::int64_t offset =
            map.bricks ? c / 16 * map.stride_c + 16 * column + c % 16 : column * map.stride_x + c;
        if (row + offset == byte) return true;
      }
    }
  }
  return false;
}

// Operation i reads maps[2i] and writes maps[2i + 1].
ByteHistory ReferenceHistory(const std::vector<FeatureMap>& maps) {
  ByteHistory history;
  for (int byte = 0; byte < kTracedBytes; ++byte) {
    Life life;
    for (OperationId id = 0; id < maps.size() / 2; ++id) {
      if (Touches(maps[2 * id], byte)) life = {life.writer, id, id + 1};
      if (!Touches(maps[2 * id + 1], byte)) continue;
      if (life.last_reader == id) life.end = id;
      if (life.writer != kNoOperation) {
        ++history.overwritten[life];
      } else if (life.last_reader != kNoOperation) {
        history.incoming[byte] = life;
      }
      life = {.writer = id, .end = id + 1};
    }
    if (life.end > 0)
      (life.writer == kNoOperation ? history.incoming : history.outgoing)[byte] = life;
  }
  return history;
}

std::map<Bytes, Life> LivesByByte(const std::vector<Piece>& pieces) {
  std::map<Bytes, Life> lives;
  for (const Piece& piece : pieces) {
    EXPECT_TRUE(lives.empty() || lives.rbegin()->first < piece.bytes.begin);
    for (Bytes byte = piece.bytes.begin; byte < piece.bytes.end; ++byte) lives[byte] = piece.life;
  }
  return lives;
}

TEST(Trace, AgreesWithFollowingEachByte) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<FeatureMap> maps;
    std::vector<Operation> operations(8);
    for (Operation& operation : operations) {
      operation.reads = {{kScratch, Footprint(maps.emplace_back(RandomMap(random)))}};
      operation.write = {kScratch, Footprint(maps.emplace_back(RandomMap(random)))};
    }
    WorkBudget budget(0);
    const Trace trace = TraceRegion(operations, kScratch, budget);
    ByteHistory history = {{}, LivesByByte(trace.incoming), LivesByByte(trace.outgoing)};
    for (const auto& [life, buffer] : trace.overwritten) history.overwritten[life] = buffer.size;
    ASSERT_TRUE(history == ReferenceHistory(maps)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace memreuse::tflite::ethos_u
