#include "checker/diff/alignment.h"

#include <algorithm>
#include <optional>

namespace memreuse::diff {
namespace {

// Diagonal k holds the points (x, x + k), where x old and x + k new elements are used up.
class DiagonalSearch {
 public:
  DiagonalSearch(std::span<const Label> olds, std::span<const Label> news)
      : olds_(olds), news_(news), old_count_(std::ssize(olds)), new_count_(std::ssize(news)) {}

  // Appends the pairs of the best path, shifted by `origin`, and returns where that path ends.
  IndexPair Run(std::int64_t max_edits, IndexPair origin, std::vector<IndexPair>& pairs) {
    const std::int64_t goal = new_count_ - old_count_;
    std::int64_t edits = 0;
    furthest_.push_back(Slide(0, 0));
    while (Furthest(edits, goal) != old_count_ && edits < max_edits) {
      ++edits;
      for (std::int64_t k = -edits; k <= edits; ++k) {
        const std::optional<Move> move = BestMove(edits, k);
        furthest_.push_back(move ? Slide(move->x, k) : kUnreached);
      }
    }
    const std::int64_t k = Furthest(edits, goal) == old_count_ ? goal : LongestDiagonal(edits);
    TraceBack(edits, k, origin, pairs);
    return {origin.first + Furthest(edits, k), origin.second + Furthest(edits, k) + k};
  }

 private:
  static constexpr std::int64_t kUnreached = -1;
  struct Move {
    std::int64_t x = 0;
    std::int64_t from = 0;  // The diagonal that it left.
  };

  std::int64_t Furthest(std::int64_t edits, std::int64_t k) const {
    return k < -edits || k > edits ? kUnreached : furthest_[edits * edits + edits + k];
  }

  std::int64_t Slide(std::int64_t x, std::int64_t k) const {
    while (x < old_count_ && x + k < new_count_ && olds_[x].exact == news_[x + k].exact) ++x;
    return x;
  }

  std::optional<Move> BestMove(std::int64_t edits, std::int64_t k) const {
    std::optional<Move> best;
    const auto offer = [&](std::int64_t x, std::int64_t from) {
      if (x <= old_count_ && x + k <= new_count_ && (!best || x > best->x)) best = Move{x, from};
    };
    if (const std::int64_t x = Furthest(edits - 1, k); x != kUnreached) {
      const bool inside = x < old_count_ && x + k < new_count_;
      offer(inside && olds_[x].loose == news_[x + k].loose ? x + 1 : x, k);
    }
    if (const std::int64_t x = Furthest(edits - 1, k - 1); x != kUnreached) offer(x, k - 1);
    if (const std::int64_t x = Furthest(edits - 1, k + 1); x != kUnreached) offer(x + 1, k + 1);
    return best;
  }

  std::int64_t LongestDiagonal(std::int64_t edits) const {
    const std::int64_t goal = new_count_ - old_count_;
    const auto progress = [&](std::int64_t k) {
      return std::pair(2 * Furthest(edits, k) + k, -std::abs(goal - k));
    };
    std::int64_t best = 0;
    for (std::int64_t k = -edits; k <= edits; ++k) {
      if (Furthest(edits, k) != kUnreached && progress(k) > progress(best)) best = k;
    }
    return best;
  }

  void TraceBack(std::int64_t edits, std::int64_t k, IndexPair origin,
                 std::vector<IndexPair>& pairs) const {
    const std::size_t first = pairs.size();
    for (; edits >= 0; --edits) {
      const Move move = edits == 0 ? Move{} : BestMove(edits, k).value_or(Move{});
      const std::int64_t start = edits > 0 && move.from == k ? Furthest(edits - 1, k) : move.x;
      for (std::int64_t x = Furthest(edits, k); x-- > start;) {
        pairs.emplace_back(origin.first + x, origin.second + x + k);
      }
      k = move.from;
    }
    std::reverse(pairs.begin() + first, pairs.end());
  }

  std::span<const Label> olds_;
  std::span<const Label> news_;
  std::int64_t old_count_;
  std::int64_t new_count_;
  std::vector<std::int64_t> furthest_;  // Row by row, for 0, 1, 2... edits.
};

}  // namespace

std::vector<IndexPair> Align(std::span<const Label> olds, std::span<const Label> news) {
  constexpr std::size_t kWorkAllowance = 20'000'000;
  const std::size_t max_edits =
      std::clamp<std::size_t>(kWorkAllowance / (olds.size() + news.size() + 1), 32, 512);
  std::vector<IndexPair> pairs;
  for (IndexPair at; at.first < olds.size() && at.second < news.size();) {
    at = DiagonalSearch(olds.subspan(at.first), news.subspan(at.second))
             .Run(static_cast<std::int64_t>(max_edits), at, pairs);
  }
  return pairs;
}

}  // namespace memreuse::diff
