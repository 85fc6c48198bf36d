#include "checker/analysis/byte_ranges.h"

#include <algorithm>

namespace memreuse {
namespace {

// A segment tree over fixed cut points that knows how many bytes its ranges cover.
class Coverage {
 public:
  explicit Coverage(std::vector<Bytes> cuts) : cuts_(std::move(cuts)), nodes_(4 * cuts_.size()) {}

  void Add(ByteRange range, int copies) { Add(1, 0, cuts_.size() - 1, range, copies); }
  Bytes covered() const { return nodes_[1].covered; }

 private:
  struct Node {
    int whole_copies = 0;
    Bytes covered = 0;
  };

  void Add(std::size_t index, std::size_t low, std::size_t high, ByteRange range, int copies) {
    const ByteRange own = {cuts_[low], cuts_[high]};
    if (Intersect(own, range).empty()) return;
    Node& node = nodes_[index];
    if (Intersect(own, range) == own) {
      node.whole_copies += copies;
    } else {
      Add(2 * index, low, (low + high) / 2, range, copies);
      Add(2 * index + 1, (low + high) / 2, high, range, copies);
    }
    const bool leaf = high - low == 1;
    const Bytes below = leaf ? 0 : nodes_[2 * index].covered + nodes_[2 * index + 1].covered;
    node.covered = node.whole_copies > 0 ? own.size() : below;
  }

  std::vector<Bytes> cuts_;
  std::vector<Node> nodes_;
};

}  // namespace

std::vector<ByteRange> Merged(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::begin);
  std::size_t kept = 0;
  for (const ByteRange range : ranges) {
    if (range.empty()) continue;
    if (kept > 0 && range.begin <= ranges[kept - 1].end) {
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
  return ranges;
}

std::vector<ByteRange> Without(std::span<const ByteRange> ranges,
                               std::span<const ByteRange> taken) {
  std::vector<ByteRange> left;
  for (ByteRange range : ranges) {
    for (auto cut = std::ranges::upper_bound(taken, range.begin, {}, &ByteRange::end);
         cut != taken.end() && cut->begin < range.end; ++cut) {
      if (cut->begin > range.begin) left.push_back({range.begin, cut->begin});
      range.begin = cut->end;
    }
    if (!range.empty()) left.push_back(range);
  }
  return left;
}

Bytes UnionSize(std::vector<ByteRange> ranges) {
  Bytes size = 0;
  for (const ByteRange range : Merged(std::move(ranges))) size += range.size();
  return size;
}

void AppendHeldBytes(std::span<const LiveRange> live_ranges, std::vector<ByteChange>& changes) {
  if (live_ranges.size() == 1 && live_ranges[0].counted) {
    const auto size = static_cast<std::int64_t>(live_ranges[0].bytes.size());
    changes.push_back({live_ranges[0].steps.first, size});
    changes.push_back({live_ranges[0].steps.end, -size});
    return;
  }
  struct Toggle {
    Step step;
    ByteRange bytes;
    int copies;
  };
  std::vector<Toggle> toggles;
  std::vector<Bytes> cuts;
  for (const LiveRange& live_range : live_ranges) {
    if (!live_range.counted) continue;
    toggles.push_back({live_range.steps.first, live_range.bytes, 1});
    toggles.push_back({live_range.steps.end, live_range.bytes, -1});
    cuts.insert(cuts.end(), {live_range.bytes.begin, live_range.bytes.end});
  }
  std::ranges::sort(toggles, {}, &Toggle::step);
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  Coverage coverage(std::move(cuts));
  for (const Toggle& toggle : toggles) {
    const Bytes before = coverage.covered();
    coverage.Add(toggle.bytes, toggle.copies);
    if (coverage.covered() == before) continue;
    changes.push_back({toggle.step, static_cast<std::int64_t>(coverage.covered() - before)});
  }
}

}  // namespace memreuse
