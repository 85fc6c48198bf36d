#include <algorithm>

#include "checker/planners/graph_engine/blocks.h"

namespace memreuse::ge {
namespace {

constexpr std::size_t kMaxPairs = std::size_t{1} << 28;
constexpr std::size_t kMaxTenantVisits = std::size_t{1} << 26;
constexpr std::size_t kMaxMemoEntries = std::size_t{1} << 24;

// Upstream's belief about which node of each stream has run before a block starts. Its memo mixes
// up branches of the walk, so it can both miss an order and invent one, and the answers depend on
// the order of the questions. It is kept for the sake of upstream's offsets.
class UpstreamOrder {
 public:
  UpstreamOrder(const NodeGraph& graph, std::size_t block_count)
      : graph_(graph),
        walks_(graph.stream_count > 1 &&
               graph.stream_count * (graph.nodes.size() + block_count) <= kMaxMemoEntries),
        memos_(walks_ ? graph.nodes.size() : 0),
        fronts_(walks_ ? block_count : 0) {}

  // The latest node of `stream` that is believed to run before the block starts.
  NodeId LatestBefore(BlockId id, const Block& block, std::uint32_t stream) {
    if (!walks_) return block.occupants.front().begin;
    Front& front = fronts_[id];
    if (front.empty()) {
      front = Walk(block.occupants.front().node);
      front[block.stream] = block.occupants.front().begin + 1;
    }
    return std::max<NodeId>(front[stream], 1) - 1;
  }

 private:
  using Front = std::vector<NodeId>;  // Per stream, one more than a node; 0 for none.

  std::optional<NodeId> Predecessor(const Node& node, std::size_t index) const {
    if (index >= node.inputs.size()) return node.after[index - node.inputs.size()];
    const std::optional<BufferId>& input = node.inputs[index];
    return input ? std::optional(graph_.buffers[*input].node) : std::nullopt;
  }

  Front Walk(NodeId start) {
    Front front(graph_.stream_count);
    bool any = false;
    std::vector<std::pair<NodeId, std::size_t>> path;
    const auto visit = [&](NodeId id) {
      if (memos_[id].empty()) path.emplace_back(id, 0);
      for (std::size_t stream = 0; stream < memos_[id].size(); ++stream) {
        if (front[stream] == 0) front[stream] = memos_[id][stream];
      }
    };
    for (visit(start); !path.empty();) {
      const auto [id, index] = path.back();
      const Node& node = graph_.nodes[id];
      if (index == node.inputs.size() + node.after.size()) {
        if (any) memos_[id] = front;
        path.pop_back();
        continue;
      }
      ++path.back().second;
      const std::optional<NodeId> earlier = Predecessor(node, index);
      if (!earlier || *earlier == id || *earlier < front[graph_.nodes[*earlier].stream]) continue;
      front[graph_.nodes[*earlier].stream] = *earlier + 1;
      any = true;
      visit(*earlier);
    }
    return front;
  }

  const NodeGraph& graph_;
  bool walks_;
  std::vector<Front> memos_;
  std::vector<Front> fronts_;
};

bool Meet(const Occupant& a, const Occupant& b) {
  return a.begin == b.begin || (a.begin < b.begin ? a.end >= b.begin : b.end >= a.begin);
}

bool TakeTurns(std::vector<Occupant> occupants) {
  std::ranges::stable_sort(occupants, {}, &Occupant::begin);
  NodeId previous_end = 0;
  for (const Occupant& occupant : occupants) {
    if (previous_end >= occupant.node) return false;
    previous_end = occupant.end;
  }
  return !occupants.empty();
}

bool ShareScope(const Block& a, const Block& b) {
  if (a.scopes.empty() || b.scopes.empty()) return false;
  const auto [fewer, more] =
      a.scopes.size() < b.scopes.size() ? std::pair(&a, &b) : std::pair(&b, &a);
  return std::ranges::any_of(fewer->scopes, [&, more = more](std::uint64_t scope) {
    return std::ranges::binary_search(more->scopes, scope);
  });
}

class Nester {
 public:
  Nester(const NodeGraph& graph, std::vector<Block>& blocks)
      : graph_(graph), blocks_(blocks), order_(graph, blocks.size()), used_(blocks.size()) {
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      if (graph.nodes[id].kind == NodeKind::kAtomicClean) last_clean_ = id;
    }
    for (const Block& block : blocks) {
      takes_turns_.push_back(TakeTurns(block.occupants));
      ends_.push_back({block.occupants.front(), block.occupants.back()});
    }
  }

  bool Run() {
    const std::size_t window = kMaxPairs / std::max<std::size_t>(blocks_.size(), 1);
    for (BlockId p = 0; p < blocks_.size(); ++p) {
      if (graph_.cancelled()) return false;
      Block& earlier = blocks_[p];
      if (earlier.nested || earlier.contiguous) continue;
      if (earlier.tainted) earlier.reusable = false;
      const std::size_t end = std::min(blocks_.size(), p + 1 + window);
      for (BlockId q = p + 1; q < end && earlier.reusable && !earlier.nested; ++q) TryPair(p, q);
    }
    return window >= blocks_.size() && visits_ <= kMaxTenantVisits;
  }

 private:
  struct Ends {
    Occupant first;
    Occupant last;
  };

  void TryPair(BlockId p, BlockId q) {
    const Block& earlier = blocks_[p];
    const Block& later = blocks_[q];
    if (!later.reusable || later.nested || earlier.batch != later.batch ||
        earlier.space != later.space || ShareScope(earlier, later)) {
      return;
    }
    const Bytes earlier_bulk = Up(earlier.largest);
    const Bytes later_bulk = Up(later.largest);
    if (later.contiguous) {
      if (ends_[p].first.node >= last_clean_ && earlier.largest_raw <= later.largest_raw &&
          Follows(q, p) && used_[q] + earlier_bulk <= later.largest_raw &&
          earlier.children.empty()) {
        Nest(q, p);
      }
      return;
    }
    const bool earlier_hosts = used_[p] + later_bulk <= earlier_bulk + kGrain;
    if (!earlier_hosts && used_[q] + earlier_bulk > later_bulk + kGrain) return;
    const BlockId host = earlier_hosts ? p : q;
    const BlockId guest = earlier_hosts ? q : p;
    if ((blocks_[guest].children.empty() && Follows(q, p)) || Interleaves(host, guest)) {
      Nest(host, guest);
    }
  }

  bool Follows(BlockId q, BlockId p) {
    return order_.LatestBefore(q, blocks_[q], blocks_[p].stream) > ends_[p].last.end;
  }

  static bool OnOneStream(const Block& a, const Block& b) {
    return a.stream == b.stream && a.local && b.local;
  }

  bool Interleaves(BlockId host, BlockId guest) {
    if (!OnOneStream(blocks_[host], blocks_[guest]) ||
        Meet(ends_[host].first, ends_[guest].first) || Meet(ends_[host].last, ends_[guest].last) ||
        visits_ > kMaxTenantVisits) {
      return false;
    }
    if (blocks_[guest].children.empty() && !(takes_turns_[host] && takes_turns_[guest]))
      return false;
    std::vector<Occupant> occupants = blocks_[host].occupants;
    visits_ += occupants.size();
    std::vector<std::pair<BlockId, std::size_t>> path = {{guest, 0}};
    while (!path.empty()) {
      const Block& block = blocks_[path.back().first];
      const std::size_t index = path.back().second++;
      if (index == 0) {
        occupants.insert(occupants.end(), block.occupants.begin(), block.occupants.end());
        visits_ += block.occupants.size();
      }
      if (index < block.children.size() && OnOneStream(block, blocks_[block.children[index]])) {
        path.emplace_back(block.children[index], 0);
        continue;
      }
      // Upstream forgets all that it has gathered here, and carries on one level up.
      if (index < block.children.size()) occupants.clear();
      path.pop_back();
    }
    return TakeTurns(std::move(occupants));
  }

  // Whether everything in the guest truly falls between two occupants of the host.
  bool IsSafe(const Block& host, BlockId guest) {
    for (std::vector<BlockId> open = {guest}; !open.empty();) {
      const Block& block = blocks_[open.back()];
      open.pop_back();
      open.insert(open.end(), block.children.begin(), block.children.end());
      for (const BufferId buffer : block.requests) {
        ++visits_;
        const auto next = std::ranges::lower_bound(host.requests, buffer);
        if ((next != host.requests.begin() && !graph_.precedes(*std::prev(next), buffer)) ||
            (next != host.requests.end() && !graph_.precedes(buffer, *next))) {
          return false;
        }
      }
    }
    return true;
  }

  void Nest(BlockId host, BlockId guest) {
    if (visits_ > kMaxTenantVisits || !IsSafe(blocks_[host], guest)) return;
    blocks_[host].children.push_back(guest);
    blocks_[guest].nested = true;
    used_[host] += Up(blocks_[guest].largest);
  }

  const NodeGraph& graph_;
  std::vector<Block>& blocks_;
  UpstreamOrder order_;
  std::vector<Bytes> used_;  // By its children.
  std::vector<bool> takes_turns_;
  std::vector<Ends> ends_;
  NodeId last_clean_ = 0;
  std::size_t visits_ = 0;
};

}  // namespace

bool NestBlocks(const NodeGraph& graph, std::vector<Block>& blocks) {
  return Nester(graph, blocks).Run();
}

}  // namespace memreuse::ge
