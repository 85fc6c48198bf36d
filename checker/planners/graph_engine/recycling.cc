#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "checker/planners/graph_engine/blocks.h"
#include "checker/planners/graph_engine/ceilings.h"
#include "checker/support/flat_lists.h"

namespace memreuse::ge {
namespace {

constexpr std::size_t kMaxPassedOver = 512;

struct Reader {
  NodeId node = 0;
  std::uint32_t slot = 0;
};

// A buffer and its aliases.
struct AliasClass {
  Bytes size = 0;
  bool shareable = true;
  bool recyclable = true;
  std::optional<BlockId> block;
};

struct BlockRequest {
  BufferId buffer = 0;
  Bytes size = 0;
  Bytes raw_size = 0;
  Bytes grade = 0;
  ArenaId space = 0;
  bool contiguous = false;
  bool allowed = true;
};

struct Freed {
  std::uint64_t time = 0;
  BlockId block = 0;
};

// The free blocks of one space and stream, oldest first.
struct FreeList {
  std::map<std::pair<Bytes, Batch>, std::vector<Freed>> by_class;
  std::vector<Freed> tainted;
};

class Recycler {
 public:
  Recycler(const NodeGraph& graph, std::span<const Bytes> ceilings)
      : graph_(graph),
        ceilings_(ceilings),
        readers_(graph.buffers.size(), [this](auto add) { ListReaders(add); }),
        block_of_(graph.buffers.size()),
        deferred_(graph.stream_count) {
    FormClasses();
  }

  BlockList Run() {
    for (id_ = 0; id_ < graph_.nodes.size(); ++id_) {
      may_share_ = true;
      early_ = 0;
      for (const BlockId block : deferred_[node().stream]) Release(block, true);
      deferred_[node().stream].clear();
      if (node().padded_outputs && !node().pooled) {
        PlacePaddedOutputs();
      } else {
        for (const BufferId output : node().outputs) PlaceOutput(output);
      }
      for (const BufferId workspace : node().workspaces) PlaceWorkspace(workspace);
      ReleaseInputs();
    }
    return {std::move(blocks_), CompleteGroups()};
  }

 private:
  const Node& node() const { return graph_.nodes[id_]; }
  AliasClass& ClassOf(BufferId buffer) { return classes_[root_[buffer]]; }

  template <typename Add>
  void ListReaders(Add add) const {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      for (std::uint32_t slot = 0; slot < graph_.nodes[id].inputs.size(); ++slot) {
        if (const auto& input = graph_.nodes[id].inputs[slot]) add(*input, Reader{id, slot});
      }
    }
  }

  void FormClasses() {
    classes_.resize(graph_.buffers.size());
    for (BufferId id = 0; id < graph_.buffers.size(); ++id) {
      const std::optional<BufferId>& alias = graph_.buffers[id].alias;
      root_.push_back(alias ? root_[*alias] : id);
    }
    for (const Node& writer : graph_.nodes) {
      const bool read = std::ranges::any_of(
          writer.outputs, [this](BufferId output) { return !readers_[output].empty(); });
      const bool at_edge = writer.kind == NodeKind::kInput || writer.kind == NodeKind::kOutput;
      for (const BufferId output : writer.outputs) {
        AliasClass& family = ClassOf(output);
        family.size = std::max(family.size, graph_.buffers[output].size);
        if (at_edge || !read || !graph_.buffers[output].reuse) family.shareable = false;
        if (writer.kind == NodeKind::kInput || writer.hold) family.recyclable = false;
        for (const Reader& reader : readers_[output]) {
          if (graph_.nodes[reader.node].kind == NodeKind::kOutput) family.shareable = false;
        }
      }
    }
  }

  void AddTenant(Block& block, BufferId buffer, Bytes size, Bytes raw_size) {
    block.occupants.push_back({buffer, id_, early_ > 0 && early_ < id_ ? early_ : id_});
    block.largest = std::max(block.largest, size);
    block.largest_raw = std::max(block.largest_raw, raw_size);
    if (node().stream != block.stream) block.local = false;
  }

  bool Suits(const Block& block, BufferId buffer) const {
    const std::optional<std::uint64_t>& scope = node().scope;
    return !(scope && std::ranges::binary_search(block.scopes, *scope)) &&
           (early_ == 0 || early_ > block.occupants.back().end) &&
           graph_.precedes(block.requests.back(), buffer);
  }

  std::optional<BlockId> TakeFree(const BlockRequest& request) {
    FreeList& list = free_[{request.space, node().stream}];
    std::vector<Freed>& candidates = list.by_class[{request.grade, node().batch}];
    std::optional<Freed> taken;
    for (std::size_t i = candidates.size(); i-- > 0 && candidates.size() - i <= kMaxPassedOver;) {
      if (!Suits(blocks_[candidates[i].block], request.buffer)) continue;
      taken = candidates[i];
      candidates.erase(candidates.begin() + static_cast<std::ptrdiff_t>(i));
      break;
    }
    // Upstream has one list, and marks the tainted blocks that its search comes across.
    const std::uint64_t searched_back_to = taken ? taken->time : 0;
    for (; !list.tainted.empty() && list.tainted.back().time > searched_back_to;
         list.tainted.pop_back()) {
      blocks_[list.tainted.back().block].reusable = false;
    }
    return taken ? std::optional(taken->block) : std::nullopt;
  }

  BlockId Allocate(const BlockRequest& request) {
    const bool shares = request.allowed && !node().no_reuse && may_share_;
    const bool searches = shares && !request.contiguous;
    if (searches) releasing_from_ = std::min(releasing_from_, id_);
    const std::optional<BlockId> found = searches ? TakeFree(request) : std::nullopt;
    if (!found) {
      const bool external = node().kind == NodeKind::kOutput ||
                            (node().kind == NodeKind::kInput && !request.contiguous);
      blocks_.push_back({.grade = request.grade,
                         .stream = node().stream,
                         .space = request.space,
                         .batch = node().batch,
                         .reusable = shares,
                         .external = external});
      counts_.push_back(0);
    }
    const BlockId id = found.value_or(static_cast<BlockId>(blocks_.size() - 1));
    Block& block = blocks_[id];
    block.contiguous = request.contiguous;
    block.tainted |= !ClassOf(request.buffer).recyclable;
    block.requests.push_back(request.buffer);
    if (const std::optional<std::uint64_t>& scope = node().scope) {
      block.scopes.insert(std::ranges::lower_bound(block.scopes, *scope), *scope);
    }
    AddTenant(block, request.buffer, request.size, request.raw_size);
    return id;
  }

  void Release(BlockId id, bool same_stream) {
    Block& block = blocks_[id];
    if (counts_[id] == 0 || !block.reusable) return;
    --counts_[id];
    if (!same_stream) block.local = false;
    if (counts_[id] > 0 || !block.local) return;
    block.occupants.back().end = id_;
    FreeList& list = free_[{block.space, node().stream}];
    (block.tainted ? list.tainted : list.by_class[{block.grade, block.batch}])
        .push_back({++time_, id});
  }

  void PlacePaddedOutputs() {
    Bytes total = 0;
    for (const BufferId output : node().outputs) total += Up(graph_.buffers[output].size);
    if (total == 0) return;
    const BufferId first = node().outputs.front();
    const std::optional<ArenaId>& space = graph_.buffers[first].space;
    if (!space || graph_.buffers[first].alias) return;
    const BlockId id = Allocate(
        {first, total, total, Grade(ceilings_, total), *space, true, ClassOf(first).shareable});
    blocks_[id].lead_guard = blocks_[id].trail_guard = true;
    counts_[id] = 1;
  }

  std::optional<Reader> FirstContiguousReader(BufferId buffer) const {
    for (const Reader& reader : readers_[buffer]) {
      if (graph_.nodes[reader.node].contiguous_inputs != Packing::kNone) return reader;
    }
    return std::nullopt;
  }

  // The block of a packed group is in use from its earliest piece's producer on.
  void StartPackedGroup(const Node& reader) {
    early_ = id_;
    may_share_ = false;
    for (const std::optional<BufferId>& piece : reader.inputs) {
      if (!piece) return;
      early_ = std::min(early_, graph_.buffers[*piece].node);
      if (graph_.nodes[readers_[*piece].back().node].contiguous_inputs == Packing::kNone) return;
    }
    may_share_ = true;
  }

  void PlaceOutput(BufferId id) {
    const Buffer& buffer = graph_.buffers[id];
    if (buffer.size == 0 || !buffer.space) return;
    const Reader reader = FirstContiguousReader(id).value_or(Reader{kForever, 0});
    const Packing packing =
        reader.node == kForever ? Packing::kNone : graph_.nodes[reader.node].contiguous_inputs;
    if (packing == Packing::kPacked && reader.slot != 0) return;
    if (packing == Packing::kPacked) StartPackedGroup(graph_.nodes[reader.node]);
    const bool grouped = packing == Packing::kPadded;
    if ((node().atomic && buffer.atomic && !grouped) || node().pooled) return;
    if (node().atomic) may_share_ = false;

    AliasClass& family = ClassOf(id);
    const std::size_t reads = readers_[id].size();
    BlockId block = 0;
    if (family.block) {
      block = *family.block;
      blocks_[block].grade = std::max(blocks_[block].grade, Grade(ceilings_, buffer.size));
      blocks_[block].occupants.back().end = id_;
      AddTenant(blocks_[block], id, buffer.size, buffer.raw_size);
      counts_[block] += std::max<std::size_t>(1, reads);
    } else {
      if (buffer.alias) return;
      block = Allocate({id, buffer.size, buffer.raw_size, Grade(ceilings_, family.size),
                        *buffer.space, grouped, family.shareable});
      counts_[block] += reads;
      family.block = block;
    }
    block_of_[id] = block;
    if (packing == Packing::kPacked) blocks_[block].external = false;
    if (grouped) grouped_[reader.node].emplace(reader.slot, block);
    if (reads == 0) {
      counts_[block] = std::max<std::size_t>(1, counts_[block]);
      Defer(block);
    }
  }

  void PlaceWorkspace(BufferId id) {
    const Buffer& buffer = graph_.buffers[id];
    if (buffer.size == 0 || !buffer.space || (node().atomic && buffer.atomic)) return;
    const BlockId block = Allocate({id, buffer.size, buffer.size, Grade(ceilings_, buffer.size),
                                    *buffer.space, false, buffer.reuse});
    ++counts_[block];
    if (buffer.reuse) Defer(block);
  }

  void Defer(BlockId block) {
    deferred_[node().stream].push_back(block);
    releasing_from_ = std::min(releasing_from_, id_ + 1);
  }

  void ReleaseInputs() {
    if (id_ < releasing_from_) return;
    for (const std::optional<BufferId>& input : node().inputs) {
      if (!input) return;
      const std::optional<BlockId>& block = block_of_[*input];
      if (!block || graph_.buffers[*input].pinned) continue;
      Release(*block, blocks_[*block].stream == node().stream);
    }
  }

  std::vector<std::vector<BlockId>> CompleteGroups() const {
    std::vector<std::vector<BlockId>> groups;
    for (const auto& [reader, slots] : grouped_) {
      std::vector<BlockId> group;
      for (const auto& [slot, block] : slots) group.push_back(block);
      if (std::set(group.begin(), group.end()).size() == graph_.nodes[reader].inputs.size()) {
        groups.push_back(std::move(group));
      }
    }
    return groups;
  }

  const NodeGraph& graph_;
  std::span<const Bytes> ceilings_;
  FlatLists<Reader> readers_;
  std::vector<BufferId> root_;
  std::vector<AliasClass> classes_;
  std::vector<std::optional<BlockId>> block_of_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> counts_;
  std::map<std::pair<ArenaId, std::uint32_t>, FreeList> free_;
  std::vector<std::vector<BlockId>> deferred_;  // Until the next node of each stream.
  std::map<NodeId, std::map<std::uint32_t, BlockId>> grouped_;
  std::uint64_t time_ = 0;
  // Upstream releases no input until it has searched a free list or deferred a block.
  NodeId releasing_from_ = kForever;
  NodeId id_ = 0;
  bool may_share_ = true;
  NodeId early_ = 0;
};

}  // namespace

BlockList RecycleBlocks(const NodeGraph& graph, std::span<const Bytes> ceilings) {
  return Recycler(graph, ceilings).Run();
}

}  // namespace memreuse::ge
