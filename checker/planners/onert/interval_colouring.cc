#include "checker/planners/onert/interval_colouring.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "checker/planners/onert/claims.h"
#include "checker/planners/onert/lowest_gap.h"
#include "checker/support/text.h"

namespace memreuse {
namespace onert {
namespace {

constexpr std::size_t kMaxBuckets = 128;
constexpr std::size_t kClaimsPerBucket = 16;
constexpr std::uint64_t kBaseWork = 100'000'000;
constexpr std::uint64_t kWorkPerClaim = 2'000;

// Bytes in use: by `lifetime` alone or, if that is null, by some that surely conflict.
struct Obstacle {
  ByteRange bytes;
  const Lifetime* lifetime = nullptr;
};
using Obstacles = std::vector<Obstacle>;  // By their first byte.

void Unite(Obstacles& united, ByteRange bytes) {
  const auto first = std::ranges::partition_point(
      united, [&](const Obstacle& other) { return other.bytes.end < bytes.begin; });
  auto end = first;
  for (; end != united.end() && end->bytes.begin <= bytes.end; ++end) {
    bytes = {std::min(bytes.begin, end->bytes.begin), std::max(bytes.end, end->bytes.end)};
  }
  if (first == end) {
    united.insert(first, {bytes});
  } else {
    first->bytes = bytes;
    united.erase(first + 1, end);
  }
}

// The groups placed in one arena so far.
class Timeline {
 public:
  Timeline(const Problem& problem, std::span<const Claim* const> claims) : problem_(problem) {
    std::vector<Step> edges;
    for (const Claim* claim : claims) {
      edges.insert(edges.end(), {claim->lifetime.steps.first, claim->lifetime.steps.end});
      const Group& group = problem.groups()[claim->group];
      grain_ = std::gcd(grain_, std::gcd(group.alignment, group.phase));
    }
    std::ranges::sort(edges);
    const std::size_t count = std::min(kMaxBuckets, claims.size() / kClaimsPerBucket + 1);
    for (std::size_t i = 1; i < count; ++i) cuts_.push_back(edges[edges.size() * i / count]);
    cuts_.erase(std::unique(cuts_.begin(), cuts_.end()), cuts_.end());
    buckets_.resize(cuts_.size() + 1);
  }

  Bytes Place(const Group& group, const Lifetime& lifetime) {
    const std::size_t first = BucketOf(lifetime.steps.first);
    const std::size_t last = BucketOf(lifetime.steps.end - 1);
    const std::size_t settled = BucketOf(lifetime.settled - 1);
    cursors_.clear();
    for (std::size_t i = first; i <= settled; ++i) {
      const bool inside = first < i && i < last;
      AddCursor(inside ? buckets_[i].touching : buckets_[i].near);
      if (i == first || i == last) AddCursor(buckets_[i].covering);
    }
    const Bytes offset = LowestOpenOffset(group, lifetime);

    // No offset lies between two grains, and filling that space lets neighbours unite.
    const ByteRange bytes = {offset, RoundUp(offset + group.size, grain_)};
    for (std::size_t i = first; i <= settled; ++i) {
      if (i <= last) Unite(buckets_[i].touching, bytes);
      if (first < i && i < last) {
        Unite(buckets_[i].covering, bytes);
        continue;
      }
      Obstacles& near = buckets_[i].near;
      const auto at = std::ranges::partition_point(
          near, [&](const Obstacle& other) { return other.bytes.begin <= offset; });
      work_ += 1 + static_cast<std::uint64_t>(near.end() - at) / 16;
      near.insert(at, {bytes, &lifetime});
    }
    return offset;
  }

  std::uint64_t work() const { return work_; }

 private:
  struct Bucket {
    Obstacles touching;  // The union of all that are live at some step of it.
    Obstacles covering;  // The union of all that begin before it and end after it.
    Obstacles near;      // Those that begin or end in it, or have ended and may still be running.
  };
  using Cursor = std::span<const Obstacle>;

  static bool StartsHigher(const Cursor& a, const Cursor& b) {
    return a.front().bytes.begin > b.front().bytes.begin;
  }

  std::size_t BucketOf(Step step) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(cuts_, step) - cuts_.begin());
  }

  void AddCursor(const Obstacles& obstacles) {
    if (!obstacles.empty()) cursors_.emplace_back(obstacles);
  }

  Bytes LowestOpenOffset(const Group& group, const Lifetime& lifetime) {
    Bytes offset = group.Align(0);
    std::ranges::make_heap(cursors_, StartsHigher);
    while (!cursors_.empty() && cursors_.front().front().bytes.begin < offset + group.size) {
      std::ranges::pop_heap(cursors_, StartsHigher);
      Cursor& cursor = cursors_.back();
      Advance(cursor, group, lifetime, offset);
      if (cursor.empty()) {
        cursors_.pop_back();
      } else {
        std::ranges::push_heap(cursors_, StartsHigher);
      }
    }
    return offset;
  }

  // Raises `offset` past the obstacles of one list, until the next leaves room for the group.
  void Advance(Cursor& cursor, const Group& group, const Lifetime& lifetime, Bytes& offset) {
    auto next = cursor.begin();
    if (next->lifetime == nullptr) {
      next = std::ranges::partition_point(
          cursor, [&](const Obstacle& other) { return other.bytes.end <= offset; });
    }
    for (++work_; next != cursor.end() && next->bytes.begin < offset + group.size; ++next) {
      ++work_;
      if (next->bytes.end <= offset) continue;
      if (next->lifetime == nullptr || (!problem_.Precedes(*next->lifetime, lifetime) &&
                                        !problem_.Precedes(lifetime, *next->lifetime))) {
        offset = group.Align(next->bytes.end);
      }
    }
    cursor = {next, cursor.end()};
  }

  const Problem& problem_;
  Bytes grain_ = 0;
  std::vector<Step> cuts_;
  std::vector<Bucket> buckets_;
  std::vector<Cursor> cursors_;
  std::uint64_t work_ = 0;
};

}  // namespace
}  // namespace onert

std::vector<Bytes> PlaceBySize(const Problem& problem, std::vector<std::string>* notes,
                               const PlanOptions& options) {
  using onert::Claim;
  const std::vector<Claim> claims = onert::TraceClaims(problem);
  std::vector<std::vector<const Claim*>> by_arena(problem.arenas().size());
  for (const Claim& claim : claims) by_arena[problem.groups()[claim.group].arena].push_back(&claim);

  std::vector<Bytes> offsets = onert::LowestOffsets(problem);
  std::vector<Bytes> tops(by_arena.size());
  std::vector<bool> placed(problem.groups().size());
  for (ArenaId arena = 0; arena < by_arena.size(); ++arena) {
    std::ranges::stable_sort(by_arena[arena], std::greater<>(), [&](const Claim* claim) {
      return RoundUp(problem.groups()[claim->group].size, problem.arenas()[arena].alignment);
    });
    onert::Timeline timeline(problem, by_arena[arena]);
    const std::uint64_t allowance =
        onert::kBaseWork + onert::kWorkPerClaim * by_arena[arena].size();
    for (const Claim* claim : by_arena[arena]) {
      if (options.cancelled() || (!problem.sequential() && timeline.work() > allowance)) break;
      const Group& group = problem.groups()[claim->group];
      offsets[claim->group] = timeline.Place(group, claim->lifetime);
      tops[arena] = std::max(tops[arena], offsets[claim->group] + group.size);
      placed[claim->group] = true;
    }
  }

  std::vector<Claim> rest;
  for (const Claim& claim : claims) {
    if (!placed[claim.group]) rest.push_back(claim);
  }
  onert::PlaceInLowestGaps(problem, rest, tops, offsets);
  if (!rest.empty() && notes != nullptr) {
    notes->push_back(fmt::format(
        "Too many tensors may race to compare them all: the smallest {} went above the others, by "
        "first fit.",
        FormatNumber(rest.size())));
  }
  return offsets;
}

}  // namespace memreuse
