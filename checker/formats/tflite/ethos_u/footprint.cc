#include "checker/formats/tflite/ethos_u/footprint.h"

#include <algorithm>

#include "checker/analysis/byte_ranges.h"

namespace memreuse::tflite::ethos_u {

MapShape FeatureMap::TileShape(int tile) const {
  const bool right = tile % 2 == 1;
  const std::int64_t left_width = std::min(shape.width, width0);
  const std::int64_t top_height = std::min(shape.height, right ? height1 : height0);
  return {.height = tile < 2 ? top_height : shape.height - top_height,
          .width = right ? shape.width - left_width : left_width,
          .depth = shape.depth};
}

Footprint::Footprint(ByteRange bytes) {
  Add({.base = static_cast<std::int64_t>(bytes.begin),
       .run_bytes = static_cast<std::int64_t>(bytes.size())});
}

Footprint::Footprint(const FeatureMap& map) {
  constexpr std::int64_t kBrickDepth = 16;
  for (int tile = 0; tile < 4; ++tile) {
    const MapShape shape = map.TileShape(tile);
    if (shape.height == 0 || shape.width == 0) continue;
    const std::int64_t base = map.bases[tile];
    const Axis rows = {shape.height, map.stride_y};
    if (!map.bricks) {
      Add({base, shape.depth * map.element_bytes, {rows, Axis{shape.width, map.stride_x}}});
      continue;
    }
    const Axis columns = {shape.width, kBrickDepth * map.element_bytes};
    const std::int64_t whole = shape.depth / kBrickDepth;
    if (whole > 0) Add({base, columns.stride, {rows, columns, Axis{whole, map.stride_c}}});
    Add({base + whole * map.stride_c,
         shape.depth % kBrickDepth * map.element_bytes,
         {rows, columns}});
  }
}

// An axis whose runs touch becomes one longer run, so a dense map costs one run in all.
void Footprint::Add(Lattice lattice) {
  if (lattice.run_bytes == 0) return;
  for (Axis& axis : lattice.axes) {
    if (axis.stride >= 0) continue;
    lattice.base += (axis.count - 1) * axis.stride;
    axis.stride = -axis.stride;
  }
  if (lattice.base < 0) throw NotUnderstood("a feature map starts below its region");
  std::ranges::sort(lattice.axes, {}, &Axis::stride);
  std::int64_t end = lattice.base + lattice.run_bytes;
  for (Axis& axis : lattice.axes) {
    const std::int64_t reach = (axis.count - 1) * axis.stride;
    end += reach;
    if (axis.stride > lattice.run_bytes) continue;
    lattice.run_bytes += reach;
    axis.count = 1;
  }
  const auto begin = static_cast<Bytes>(lattice.base);
  span_ = {lattices_.empty() ? begin : std::min(span_.begin, begin),
           std::max(span_.end, static_cast<Bytes>(end))};
  lattices_.push_back(lattice);
}

std::vector<ByteRange> Footprint::Runs(WorkBudget& budget) const {
  std::vector<ByteRange> runs;
  for (const Lattice& lattice : lattices_) {
    const auto& [inner, middle, outer] = lattice.axes;
    const std::uint64_t count = inner.count * middle.count * outer.count;
    WorkBudget::Hold(runs.size() + count);
    budget.Spend(count);
    for (std::int64_t i = 0; i < outer.count; ++i) {
      for (std::int64_t j = 0; j < middle.count; ++j) {
        for (std::int64_t k = 0; k < inner.count; ++k) {
          const Bytes begin =
              lattice.base + i * outer.stride + j * middle.stride + k * inner.stride;
          runs.push_back({begin, begin + lattice.run_bytes});
        }
      }
    }
  }
  const auto meet = [](ByteRange a, ByteRange b) { return a.end >= b.begin; };
  if (std::ranges::adjacent_find(runs, meet) == runs.end()) return runs;
  return Merged(std::move(runs));
}

}  // namespace memreuse::tflite::ethos_u
