#include "checker/planners/reorder/beam_search.h"

#include <bit>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

namespace memreuse::reorder {
namespace {

constexpr std::size_t kLeastBranching = 32;  // The ready blocks tried, at the least width.
constexpr std::size_t kMaxFellowUsers = 16;
constexpr std::uint32_t kNoLink = ~std::uint32_t{0};
constexpr std::size_t kMaxLinks = std::size_t{1} << 25;

class BlockSet {
 public:
  explicit BlockSet(std::size_t count) : words_(count / 64 + 1) {}

  bool Has(BlockId id) const { return (words_[id / 64] >> (id % 64) & 1) != 0; }
  void Add(BlockId id) { words_[id / 64] |= std::uint64_t{1} << (id % 64); }
  void Remove(BlockId id) { words_[id / 64] &= ~(std::uint64_t{1} << (id % 64)); }
  // Returns whether that was all.
  bool ListFirst(std::size_t count, std::vector<BlockId>& ids) const {
    ids.clear();
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        if (ids.size() == count) return false;
        ids.push_back(static_cast<BlockId>(word * 64 + std::countr_zero(bits)));
      }
    }
    return true;
  }

 private:
  std::vector<std::uint64_t> words_;
};

using SetHash = std::pair<std::uint64_t, std::uint64_t>;

struct Prefix {
  BlockSet done;
  BlockSet ready;
  Load held;
  SetHash hash;
  std::uint64_t id_sum = 0;  // Least for the listed order.
  std::uint32_t link = kNoLink;
};

// A prefix, one more block, and the free ones after it. Only those that are kept get built.
struct Extension {
  std::int64_t held = 0;
  std::uint64_t id_sum = 0;
  SetHash hash;
  std::shared_ptr<const Prefix> parent;
  BlockId block = 0;
};

class Beam {
 public:
  Beam(const BlockGraph& graph, const Load& limit, std::size_t width, search::WorkBudget& budget)
      : graph_(graph),
        limit_(limit),
        width_(width),
        budget_(budget),
        levels_(graph.blocks.size() + 1) {}

  BeamResult Run() && {
    Expand(Start(), 0);
    for (std::size_t level = 1; level < levels_.size() && levels_.back().empty(); ++level) {
      std::vector<Extension> kept = std::move(levels_[level]);
      Narrow(kept);
      for (const Extension& extension : kept) {
        if (budget_.Exhausted() || links_.size() > kMaxLinks) return {};
        Expand(Build(extension), level);
      }
    }
    if (!levels_.back().empty())
      return {search::Outcome::kFound, OrderOf(*Build(levels_.back().front()))};
    if (exhaustive_) result_.outcome = search::Outcome::kImpossible;
    return std::move(result_);
  }

 private:
  struct Link {
    std::uint32_t previous = kNoLink;
    BlockId block = 0;
  };

  std::shared_ptr<Prefix> Start() const {
    const BlockSet none(graph_.blocks.size());
    auto start = std::make_shared<Prefix>(Prefix{none, none, graph_.tasks->initial});
    for (BlockId id = 0; id < graph_.blocks.size(); ++id) {
      if (graph_.blocks[id].predecessors.empty()) start->ready.Add(id);
    }
    return start;
  }

  // The highest is the least likely to be done.
  bool AllDone(const Prefix& prefix, const std::vector<BlockId>& blocks, BlockId but) {
    for (std::size_t i = blocks.size(); i-- > 0;) {
      budget_.Spend(2);
      if (blocks[i] != but && !prefix.done.Has(blocks[i])) return false;
    }
    return true;
  }

  Profile ProfileAfter(const Prefix& prefix, BlockId id) {
    budget_.Spend(6 * graph_.blocks[id].members.size() + 4);
    return graph_.ProfileOf(
        id, [&](BufferId buffer) { return AllDone(prefix, graph_.last_users[buffer], id); });
  }

  bool IsFree(const Prefix& prefix, const Profile& profile) const {
    return profile.end.Within(Load()) && (prefix.held + profile.peak).Within(limit_);
  }

  // Runs one block, and notes the blocks that it may have made free.
  void Advance(Prefix& prefix, BlockId id, const Profile& profile) {
    search::Random keys(id);
    prefix.hash.first ^= keys.Next();
    prefix.hash.second ^= keys.Next();
    prefix.id_sum += id;
    prefix.held = prefix.held + profile.end;
    prefix.done.Add(id);
    prefix.ready.Remove(id);
    ran_.push_back(id);
    for (const BlockId next : graph_.blocks[id].successors) {
      if (!AllDone(prefix, graph_.blocks[next].predecessors, id)) continue;
      prefix.ready.Add(next);
      affected_.push_back(next);
    }
    for (const Block::Member& member : graph_.blocks[id].members) {
      for (const Use& use : member.last_uses) {
        const std::vector<BlockId>& users = graph_.last_users[use.buffer];
        if (users.size() > 1 && users.size() <= kMaxFellowUsers)
          affected_.insert(affected_.end(), users.begin(), users.end());
      }
    }
  }

  // Leaves the blocks that it ran in `ran_`.
  void Extend(Prefix& prefix, BlockId id, const Profile& profile) {
    ran_.clear();
    Advance(prefix, id, profile);
    while (!affected_.empty()) {
      const BlockId next = affected_.back();
      affected_.pop_back();
      if (!prefix.ready.Has(next)) continue;
      if (const Profile own = ProfileAfter(prefix, next); IsFree(prefix, own))
        Advance(prefix, next, own);
    }
  }

  std::shared_ptr<Prefix> Build(const Extension& extension) {
    auto prefix = std::make_shared<Prefix>(*extension.parent);
    budget_.Spend(100 + graph_.blocks.size() / 100);
    Extend(*prefix, extension.block, ProfileAfter(*prefix, extension.block));
    for (const BlockId id : ran_) {
      links_.push_back({prefix->link, id});
      prefix->link = static_cast<std::uint32_t>(links_.size() - 1);
    }
    return prefix;
  }

  void Expand(const std::shared_ptr<Prefix>& prefix, std::size_t level) {
    const bool all = prefix->ready.ListFirst(kLeastBranching + width_, ready_);
    choices_.clear();
    for (const BlockId id : ready_) {
      const Profile profile = ProfileAfter(*prefix, id);
      if (IsFree(*prefix, profile)) return Offer(prefix, level, id, profile);
      choices_.emplace_back(id, profile);
    }
    exhaustive_ = exhaustive_ && all;
    for (const auto& [id, profile] : choices_) {
      const Load peak = prefix->held + profile.peak;
      if (peak.Within(limit_)) Offer(prefix, level, id, profile);
      for (std::size_t arena = 0; arena < Load::kArenas; ++arena) {
        if (peak[arena] > limit_[arena])
          result_.least_refused[arena] = std::min(result_.least_refused[arena], peak[arena]);
      }
    }
  }

  // Tries the block on the prefix itself, and takes it back.
  void Offer(const std::shared_ptr<Prefix>& prefix, std::size_t level, BlockId id,
             const Profile& profile) {
    const auto before = std::tuple(prefix->held, prefix->hash, prefix->id_sum);
    Extend(*prefix, id, profile);
    std::vector<Extension>& extensions = levels_[level + ran_.size()];
    extensions.push_back({prefix->held.Sum(), prefix->id_sum, prefix->hash, prefix, id});
    for (; !ran_.empty(); ran_.pop_back()) {
      const BlockId undone = ran_.back();
      for (const BlockId next : graph_.blocks[undone].successors) prefix->ready.Remove(next);
      prefix->done.Remove(undone);
      prefix->ready.Add(undone);
    }
    std::tie(prefix->held, prefix->hash, prefix->id_sum) = before;
    if (extensions.size() >= 4 * width_) Narrow(extensions);
  }

  // Both comparisons are total, so that every library keeps the same ones in the same order.
  void Narrow(std::vector<Extension>& extensions) {
    budget_.Spend(extensions.size() * (20 + 6 * std::bit_width(extensions.size())));
    std::sort(extensions.begin(), extensions.end(), [](const Extension& a, const Extension& b) {
      return std::tie(a.held, a.id_sum, a.hash, a.parent->link, a.block) <
             std::tie(b.held, b.id_sum, b.hash, b.parent->link, b.block);
    });
    extensions.erase(
        std::unique(extensions.begin(), extensions.end(),
                    [](const Extension& a, const Extension& b) { return a.hash == b.hash; }),
        extensions.end());
    if (extensions.size() <= width_) return;
    exhaustive_ = false;
    std::sort(extensions.begin() + static_cast<std::ptrdiff_t>(width_ / 2), extensions.end(),
              [](const Extension& a, const Extension& b) {
                return std::tie(a.id_sum, a.held, a.hash) < std::tie(b.id_sum, b.held, b.hash);
              });
    extensions.resize(width_);
  }

  TaskOrder OrderOf(const Prefix& whole) const {
    TaskOrder order;
    for (std::uint32_t link = whole.link; link != kNoLink; link = links_[link].previous) {
      const std::vector<Block::Member>& members = graph_.blocks[links_[link].block].members;
      for (std::size_t i = members.size(); i-- > 0;) order.push_back(members[i].task);
    }
    std::reverse(order.begin(), order.end());
    return order;
  }

  const BlockGraph& graph_;
  const Load limit_;
  const std::size_t width_;
  search::WorkBudget& budget_;
  std::vector<std::vector<Extension>> levels_;  // By the number of finished blocks.
  std::vector<Link> links_;
  bool exhaustive_ = true;
  BeamResult result_;

  std::vector<BlockId> ready_;
  std::vector<std::pair<BlockId, Profile>> choices_;
  std::vector<BlockId> ran_;
  std::vector<BlockId> affected_;
};

}  // namespace

std::size_t MaxBeamWidth(const BlockGraph& graph) {
  constexpr std::size_t kBytesPerLevel = std::size_t{16} << 20;
  return std::max<std::size_t>(2, kBytesPerLevel / (graph.blocks.size() / 4 + 256));
}

BeamResult FindOrderWithin(const BlockGraph& graph, const Load& limit, std::size_t width,
                           search::WorkBudget& budget) {
  return Beam(graph, limit, width, budget).Run();
}

}  // namespace memreuse::reorder
