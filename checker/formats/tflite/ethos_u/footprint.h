// The bytes that one operand of an NPU operation covers, as offsets into its region.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "checker/formats/tflite/ethos_u/work_budget.h"
#include "checker/model/document.h"

namespace memreuse::tflite::ethos_u {

// Each is from 1 to 2^21.
struct MapShape {
  std::int64_t height = 1;
  std::int64_t width = 1;
  std::int64_t depth = 1;
};

// A feature map lies in up to four tiles, so that it can wrap around in a rolling buffer:
//
//              width0
//            +--------+-----+
//    height0 |   0    |  1  | height1
//            +--------+     |
//            |   2    +-----+
//            |        |  3  |
//            +--------+-----+
//
// Bases and strides have at most 40 bits, so no address overflows.
struct FeatureMap {
  MapShape shape;
  std::int64_t element_bytes = 1;
  bool bricks = false;  // NHCWB16, in which 16 channels of a whole row lie together; else NHWC.
  std::int64_t width0 = 1;
  std::int64_t height0 = 1;
  std::int64_t height1 = 1;
  std::array<std::int64_t, 4> bases = {};
  std::int64_t stride_x = 0;  // Not used with bricks.
  std::int64_t stride_y = 0;
  std::int64_t stride_c = 0;  // From brick to brick.

  // Its depth is the map's. Its height or width is 0 if the tile is not used.
  MapShape TileShape(int tile) const;
};

class Footprint {
 public:
  explicit Footprint(ByteRange bytes);
  // Throws NotUnderstood if a negative stride leads below the region's start.
  explicit Footprint(const FeatureMap& map);

  // From the lowest byte to the highest. It costs nothing, however many runs there are.
  ByteRange span() const { return span_; }
  // Rising, and neither overlapping nor touching.
  std::vector<ByteRange> Runs(WorkBudget& budget) const;

 private:
  struct Axis {
    std::int64_t count = 1;
    std::int64_t stride = 0;
  };
  // A run that is repeated along three axes, which have rising strides.
  struct Lattice {
    std::int64_t base = 0;
    std::int64_t run_bytes = 0;
    std::array<Axis, 3> axes;
  };

  void Add(Lattice lattice);

  std::vector<Lattice> lattices_;
  ByteRange span_;
};

}  // namespace memreuse::tflite::ethos_u
