#include "checker/analysis/kernel_tree.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace memreuse {
namespace {

constexpr std::size_t kSlotsPerLeaf = 16;
constexpr std::size_t kMaxChainsPerNode = 64;

}  // namespace

KernelTree::KernelTree(const Order& order, std::size_t size, Side side)
    : order_(order),
      side_(side),
      kernels_(std::bit_ceil(std::max(size, kSlotsPerLeaf)), kNone),
      nodes_(2 * kernels_.size() / kSlotsPerLeaf) {}

void KernelTree::Set(std::size_t slot, KernelId kernel) {
  if (std::exchange(kernels_[slot], kernel) == kernel) return;
  for (std::size_t index = (kernels_.size() + slot) / kSlotsPerLeaf;
       index > 0 && !nodes_[index].stale; index /= 2) {
    nodes_[index].stale = true;
  }
}

bool KernelTree::IsOrdered(KernelId held, KernelId kernel) {
  if (held == kNone || held == kernel) return true;
  ++work_;
  return side_ == Side::kEarlier ? order_.SurelyBefore(held, kernel)
                                 : order_.SurelyBefore(kernel, held);
}

void KernelTree::Refresh(Subtree tree) {
  Node& node = nodes_[tree.index];
  if (!std::exchange(node.stale, false)) return;
  const auto chain_of = [this](std::uint32_t slot) { return order_.ChainOf(kernels_[slot]); };
  const auto rank = [&](std::uint32_t slot) {
    return std::pair(chain_of(slot), side_ == Side::kEarlier ? ~kernels_[slot] : kernels_[slot]);
  };
  std::vector<std::uint32_t>& nearest = node.nearest;
  nearest.clear();
  node.gate = kNone;
  if (tree.end - tree.first == kSlotsPerLeaf) {
    for (std::size_t slot = tree.first; slot < tree.end; ++slot) {
      if (kernels_[slot] != kNone) nearest.push_back(static_cast<std::uint32_t>(slot));
    }
    std::ranges::sort(nearest, {}, rank);
  } else {
    Refresh(tree.left());
    Refresh(tree.right());
    const Node& left = nodes_[tree.left().index];
    const Node& right = nodes_[tree.right().index];
    node.crowded = left.crowded || right.crowded;
    if (node.crowded) return;
    nearest.resize(left.nearest.size() + right.nearest.size());
    std::ranges::merge(left.nearest, right.nearest, nearest.begin(), {}, rank, rank);
  }
  nearest.erase(std::unique(nearest.begin(), nearest.end(),
                            [&](auto a, auto b) { return chain_of(a) == chain_of(b); }),
                nearest.end());
  node.crowded = nearest.size() > kMaxChainsPerNode;
}

bool KernelTree::ForEachUnordered(std::size_t first, std::size_t end, KernelId kernel,
                                  Listing listing, const Visit& visit) {
  Query query = {first, end, kernel, listing, visit};
  if (first < end) Descend({1, 0, kernels_.size()}, query, /*may_seek_gate=*/true);
  return !query.stopped;
}

// Returns whether all that it was asked about is ordered.
bool KernelTree::Descend(Subtree tree, Query& query, bool may_seek_gate) {
  if (query.stopped) return false;
  if (tree.end <= query.first || query.end <= tree.first) return true;
  bool ordered = true;
  const auto test = [&](std::size_t slot) {
    if (query.stopped || IsOrdered(kernels_[slot], query.kernel)) return;
    ordered = false;
    query.stopped = !query.visit(slot);
  };
  Node& node = nodes_[tree.index];
  const bool whole = query.first <= tree.first && tree.end <= query.end;
  if (whole) {
    Refresh(tree);
    if (node.crowded) {
      if (node.gate != kNone && IsOrdered(node.gate, query.kernel)) return true;
    } else if (query.listing == Listing::kNearest) {
      std::ranges::for_each(node.nearest, test);
      return ordered;
    } else if (std::ranges::all_of(node.nearest, [&](std::size_t slot) {
                 return IsOrdered(kernels_[slot], query.kernel);
               })) {
      return true;
    }
  }
  if (tree.end - tree.first == kSlotsPerLeaf) {
    for (std::size_t slot = std::max(tree.first, query.first); slot < std::min(tree.end, query.end);
         ++slot) {
      test(slot);
    }
    return ordered;
  }
  ordered = Descend(tree.left(), query, !whole);
  ordered = Descend(tree.right(), query, !whole) && ordered;
  if (whole && ordered && node.crowded) {
    // The last kernel that was asked about did not serve for this one, so look for one that does.
    const bool seek = may_seek_gate && node.gate != kNone;
    node.gate = seek ? NearestGate(tree, query.kernel) : query.kernel;
  }
  return ordered;
}

// Walks a path between `gate` and the subtree's nearest kernel, and returns the kernel on it that
// is nearest to the subtree and still a gate.
KernelId KernelTree::NearestGate(Subtree tree, KernelId gate) {
  const auto held = std::span(kernels_).subspan(tree.first, tree.end - tree.first);
  const bool earlier = side_ == Side::kEarlier;
  KernelId nearest = earlier ? 0 : kNone;
  for (const KernelId kernel : held) {
    if (kernel != kNone) nearest = earlier ? std::max(nearest, kernel) : std::min(nearest, kernel);
  }
  const KernelId start = earlier ? nearest : gate;
  std::vector<KernelId> path = {earlier ? gate : nearest};
  for (const std::uint64_t limit = work_ + 4 * held.size(); work_ < limit;) {
    const std::span<const KernelId> before = order_.Predecessors(path.back());
    const auto next = std::ranges::find_if(before, [&](KernelId kernel) {
      ++work_;
      return kernel == start || order_.SurelyBefore(start, kernel);
    });
    if (next == before.end()) break;
    path.push_back(*next);
  }
  if (earlier) std::ranges::reverse(path);
  const auto leaves_out = [&](KernelId candidate) {
    return !std::ranges::all_of(held, [&](KernelId each) { return IsOrdered(each, candidate); });
  };
  const auto found = std::partition_point(path.begin(), path.end(), leaves_out);
  return found == path.end() || leaves_out(*found) ? gate : *found;
}

}  // namespace memreuse
