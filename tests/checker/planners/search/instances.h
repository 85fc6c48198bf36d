// Lifetime instances for the tests and the benchmark of `tight`.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "checker/model/document.h"
#include "checker/planners/search/boxes.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

inline constexpr Height kPerfectHeight = 1024;

// How many random cases to try. MEMREUSE_TEST_SCALE=100 makes a long run of it.
inline int Seeds(int usual) {
  const char* scale = std::getenv("MEMREUSE_TEST_SCALE");
  return usual * (scale == nullptr ? 1 : std::stoi(scale));
}

template <typename T>
void Shuffle(std::vector<T>& items, Random& random) {
  for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random.Below(i)]);
}

// At most 4 bytes are there at once, and yet no packing has fewer than 5: the long box of one byte
// would have to share its half with each of the two others, which meet.
inline std::vector<Box> AwkwardBoxes() {
  return {{0, 1, 2}, {0, 2, 2}, {1, 3, 1}, {1, 4, 1}, {2, 4, 1}, {3, 5, 2}, {4, 5, 2}};
}

// A rectangle of kPerfectHeight, cut in two again and again. The pieces fill it without a hole.
inline std::vector<Box> SlicedRectangle(std::size_t count, Random& random) {
  std::vector<Box> boxes = {{0, 1000, kPerfectHeight}};
  const auto area = [&](std::size_t i) { return (boxes[i].end - boxes[i].first) * boxes[i].size; };
  while (boxes.size() < count) {
    const std::size_t a = random.Below(boxes.size());
    const std::size_t b = random.Below(boxes.size());
    Box& box = boxes[area(a) > area(b) ? a : b];
    Box other = box;
    if (box.end - box.first > 1 && random.OneIn(2)) {
      box.end = other.first =
          box.first + 1 + static_cast<Height>(random.Below(box.end - box.first - 1));
    } else if (box.size > 1) {
      box.size = 1 + static_cast<Height>(random.Below(box.size - 1));
      other.size -= box.size;
    } else {
      continue;
    }
    boxes.push_back(other);
  }
  Shuffle(boxes, random);
  return boxes;
}

// A rectangle of kPerfectHeight, filled like a dry-stone wall. No straight cut need go through it.
inline std::vector<Box> BuiltWall(int steps, Random& random) {
  const auto draw = [&](Height most) { return 1 + static_cast<Height>(random.Below(most)); };
  std::vector<Height> tops(steps, 0);
  std::vector<Box> boxes;
  while (true) {
    const auto lowest = std::min_element(tops.begin(), tops.end());
    const Height floor = *lowest;
    if (floor == kPerfectHeight) break;
    const auto end = std::find_if(lowest, tops.end(), [&](Height top) { return top != floor; });
    const Height length = std::min<Height>(end - lowest, draw(random.OneIn(4) ? steps / 2 : 12));
    const bool left = random.OneIn(2);
    const auto first = left ? lowest : end - length;
    Height wall = kPerfectHeight;
    if (left && lowest != tops.begin()) wall = *(lowest - 1);
    if (!left && end != tops.end()) wall = *end;
    const bool flush = wall - floor < 200 && random.OneIn(2);
    const Height size = flush ? wall - floor : std::min(draw(120), kPerfectHeight - floor);
    std::fill(first, first + length, floor + size);
    boxes.push_back({first - tops.begin(), first - tops.begin() + length, size});
  }
  Shuffle(boxes, random);
  return boxes;
}

// A rectangle of kPerfectHeight, cut again and again into four pieces that wind around a fifth. No
// two of the five make a rectangle.
inline std::vector<Box> Pinwheels(std::size_t count, Random& random) {
  const auto cuts = [&](Height length) {
    const auto low = 1 + static_cast<Height>(random.Below(length - 2));
    return std::pair(low, low + 1 + static_cast<Height>(random.Below(length - low - 1)));
  };
  std::vector<Box> boxes = {{0, 1000, kPerfectHeight}};
  while (boxes.size() < count) {
    const auto largest = std::ranges::max_element(
        boxes, {}, [](const Box& box) { return std::min(box.end - box.first, box.size); });
    const Box box = *largest;
    const auto [early, late] = cuts(box.end - box.first);
    const auto [low, high] = cuts(box.size);
    *largest = {box.first + early, box.first + late, high - low};
    boxes.push_back({box.first, box.first + late, low});
    boxes.push_back({box.first + late, box.end, high});
    boxes.push_back({box.first + early, box.end, box.size - high});
    boxes.push_back({box.first, box.first + early, box.size - low});
  }
  Shuffle(boxes, random);
  return boxes;
}

// Leaves out one in a hundred of some shuffled boxes.
inline std::vector<Box> WithHoles(std::vector<Box> boxes) {
  boxes.resize(boxes.size() * 99 / 100);
  return boxes;
}

inline Document AsDocument(const std::vector<Box>& boxes) {
  Document document;
  for (const Box& box : boxes) {
    document.graph.tensors.push_back({.id = "t" + std::to_string(document.graph.tensors.size()),
                                      .size = static_cast<Bytes>(box.size),
                                      .alignment = static_cast<Bytes>(box.grid.step),
                                      .live = std::vector<StepRange>{{box.first, box.end}}});
  }
  return document;
}

// For a document of declared lifetimes alone: its rows shuffled, and its time reversed.
inline Document Disguised(Document document, Random& random) {
  document.plan.placements.reset();
  Shuffle(document.graph.tensors, random);
  for (Tensor& tensor : document.graph.tensors) {
    for (StepRange& steps : *tensor.live) steps = {-steps.end, -steps.first};
  }
  return document;
}

}  // namespace memreuse::search
