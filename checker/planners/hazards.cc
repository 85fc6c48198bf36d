#include "checker/planners/hazards.h"

#include <algorithm>
#include <map>

namespace memreuse {
namespace {

// With more chains than this in a block, all of its later kernels count as a hazard.
constexpr std::size_t kMaxSearchedChains = 64;

class HazardFinder {
 public:
  HazardFinder(const Analysis& analysis, const Path& path)
      : analysis_(analysis),
        path_(path),
        order_(*path.order),
        hazards_(analysis.graph().tensors.size()) {}

  std::vector<StepRange> Find() && {
    for (const Access& use : path_.accesses) {
      if (use.kernel >= block_end_) EnterBlock(order_.BlockStart(use.kernel));
      if (path_.stops[use.kernel].next_trip) continue;
      StepRange& hazard = hazards_[use.storage];
      if (chains_.size() > kMaxSearchedChains) {
        Widen(hazard, std::max(use.kernel, first_judged_), block_end_ - 1);
        continue;
      }
      for (const auto& [chain, positions] : chains_) AddUnordered(use.kernel, positions, hazard);
    }
    return std::move(hazards_);
  }

 private:
  void EnterBlock(KernelId first) {
    chains_.clear();
    first_judged_ = first;
    for (block_end_ = first;
         block_end_ < path_.stops.size() && order_.BlockStart(block_end_) == first; ++block_end_) {
      if (block_end_ > first && path_.Judges({first, block_end_})) {
        chains_[order_.ChainOf(block_end_)].push_back(block_end_);
      } else {
        first_judged_ = block_end_ + 1;
      }
    }
  }

  // Along a chain, the kernels that do not wait for `use` come first.
  void AddUnordered(KernelId use, const std::vector<KernelId>& chain, StepRange& hazard) const {
    const auto first = std::ranges::upper_bound(chain, use);
    const auto end = std::partition_point(
        first, chain.end(), [&](KernelId later) { return !order_.SurelyBefore(use, later); });
    if (first == end) return;
    // On a stream, what the listed path leaves unordered too is known to the planners already.
    const KernelPair pair = path_.PairOf({use, *std::prev(end)});
    if (pair.skips_loop && !order_.wide() && analysis_.graph().ordered_by.streams &&
        !analysis_.order().SurelyBefore(pair.first, pair.second))
      return;
    Widen(hazard, *first, *std::prev(end));
  }

  void Widen(StepRange& hazard, KernelId first, KernelId last) const {
    if (first <= last)
      hazard = Hull(hazard, {path_.KernelAt(first), Step{path_.KernelAt(last)} + 1});
  }

  const Analysis& analysis_;
  const Path& path_;
  const Order& order_;
  std::vector<StepRange> hazards_;
  KernelId first_judged_ = 0;
  KernelId block_end_ = 0;
  std::map<std::uint32_t, std::vector<KernelId>>
      chains_;  // The block's positions that may overtake.
};

}  // namespace

std::vector<StepRange> FindHazards(const Analysis& analysis) {
  const Path& path = analysis.paths().back();
  return path.listed() ? std::vector<StepRange>() : HazardFinder(analysis, path).Find();
}

}  // namespace memreuse
