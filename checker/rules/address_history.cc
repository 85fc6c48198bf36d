#include "checker/rules/address_history.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "checker/analysis/address_map.h"
#include "checker/analysis/byte_ranges.h"

namespace memreuse {
namespace {

constexpr OccupantId kNoOccupant = UINT32_MAX;

}  // namespace

AddressHistory::AddressHistory(const CheckContext& context, const Path& path)
    : context_(context), path_(path) {
  KeepLastReads(AssignOccupants());
  displaced_spans_.resize(occupants_.size());
  displaced_.reserve(occupants_.size());
  for (std::size_t i = 1; i < block_starts_.size(); ++i)
    Stack(block_starts_[i - 1], block_starts_[i]);
}

// Returns each read's occupant.
std::vector<OccupantId> AddressHistory::AssignOccupants() {
  const std::span<const Access> accesses = path_.accesses;
  const Order& order = *path_.order;
  const std::vector<bool> shared = context_.SharedStorages();
  std::vector<OccupantId> occupant_of_access(accesses.size(), kNoOccupant);
  std::vector<OccupantId> latest(shared.size(), kNoOccupant);
  std::vector<OccupantId> first_piece(shared.size());
  occupants_.reserve(shared.size());
  const bool any_declared = std::ranges::any_of(
      context_.graph.tensors, [](const Tensor& tensor) { return bool{tensor.live}; });
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const Access& access = accesses[i];
    const auto next = static_cast<OccupantId>(occupants_.size());
    if (i == 0 || order.BlockStart(access.kernel) != order.BlockStart(accesses[i - 1].kernel)) {
      block_starts_.push_back(next);
    }
    // In the next trip, even a tensor with bytes of its own lands on its last value.
    if (path_.listed() ? !shared[access.storage] : context_.graph.tensors[access.storage].unchecked)
      continue;
    OccupantId& occupant = latest[access.storage];
    const bool writes = access.kind == AccessKind::kWrite;
    if (writes || occupant == kNoOccupant || occupant < block_starts_.back()) {
      const bool next_piece = writes && i > 0 && accesses[i - 1].kind == AccessKind::kWrite &&
                              accesses[i - 1].storage == access.storage &&
                              accesses[i - 1].kernel == access.kernel;
      if (!next_piece) first_piece[access.storage] = next;
      occupant = next;
      occupants_.push_back({access.storage, writes ? &access : nullptr});
    }
    if (!writes) {
      // Zeroed bytes cut a write into pieces, an occupant each. A read lies in one of them.
      const auto above = std::partition_point(
          occupants_.begin() + first_piece[access.storage] + 1, occupants_.begin() + occupant + 1,
          [&](const Occupant& piece) { return piece.write->bytes.begin <= access.bytes.begin; });
      occupant_of_access[i] = static_cast<OccupantId>(above - occupants_.begin() - 1);
    }
    // Declared steps can hide the storages' own writes, and then only the update shows the race.
    if (any_declared && access.kind == AccessKind::kUpdate) {
      occupants_.push_back({access.storage, &access});
    }
  }
  block_starts_.push_back(static_cast<OccupantId>(occupants_.size()));
  return occupant_of_access;
}

void AddressHistory::KeepLastReads(const std::vector<OccupantId>& occupant_of_access) {
  const std::span<const Access> accesses = path_.accesses;
  const FlatLists<const Access*> all(occupants_.size(), [&](auto add) {
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (occupant_of_access[i] != kNoOccupant) add(occupant_of_access[i], &accesses[i]);
    }
  });
  const auto key = [this](const Access* read) {
    return std::tuple(read->bytes.begin, read->bytes.end, path_.order->ChainOf(read->kernel));
  };
  reads_.reserve(all.all().size());
  first_read_.reserve(occupants_.size() + 1);
  for (OccupantId id = 0; id < occupants_.size(); ++id) {
    first_read_.push_back(reads_.size());
    const auto first = reads_.insert(reads_.end(), all[id].begin(), all[id].end());
    if (all[id].size() < 2) continue;
    std::sort(first, reads_.end(), [&](const Access* a, const Access* b) {
      return key(a) != key(b) ? key(a) < key(b) : a > b;
    });
    // Between declared ranges another tensor may come, so there each read speaks only for itself.
    const auto stands_for = [&](const Access* later, const Access* earlier) {
      return key(later) == key(earlier) && !context_.graph.tensors[later->via].live;
    };
    reads_.erase(std::unique(first, reads_.end(), stands_for), reads_.end());
  }
  first_read_.push_back(reads_.size());
  read_ends_.emplace(reads_.size());
  for (std::size_t i = 0; i < reads_.size(); ++i) read_ends_->Set(i, reads_[i]->bytes.end);
}

std::size_t AddressHistory::EndOfReads(const OccupiedRange& occupied) const {
  const Bytes origin = context_.ExtentOf(occupants_[occupied.occupant].storage, {}).bytes.begin;
  const auto begins_below = [&](const Access* read) {
    return origin + read->bytes.begin < occupied.bytes.end;
  };
  return std::partition_point(reads_.begin() + first_read_[occupied.occupant],
                              reads_.begin() + first_read_[occupied.occupant + 1], begins_below) -
         reads_.begin();
}

bool AddressHistory::IsPlainlyDone(const OccupiedRange& occupied, KernelId kernel) {
  constexpr std::size_t kManyReads = 32;
  const std::size_t first = first_read_[occupied.occupant];
  if (first_read_[occupied.occupant + 1] - first < kManyReads) return false;
  const Access* write = occupants_[occupied.occupant].write;
  if (write != nullptr && !path_.order->SurelyBefore(write->kernel, kernel)) return false;
  if (!readers_) {
    readers_.emplace(*path_.order, reads_.size(), KernelTree::Side::kEarlier);
    for (std::size_t i = 0; i < reads_.size(); ++i) readers_->Set(i, reads_[i]->kernel);
  }
  return readers_->ForEachUnordered(first, EndOfReads(occupied), kernel,
                                    KernelTree::Listing::kNearest,
                                    [](std::size_t) { return false; });
}

// Lays one block's occupants over each other: first those that were already there.
void AddressHistory::Stack(OccupantId first, OccupantId end) {
  std::map<std::uint32_t, AddressMap> spaces;
  const auto occupy = [&](OccupantId id, std::span<const ByteRange> windows) {
    const std::size_t before = displaced_.size();
    for (const ByteRange window : windows) {
      const Extent extent = context_.ExtentOf(occupants_[id].storage, window);
      spaces[extent.space].Occupy(extent.bytes, id, [this](OccupantId below, ByteRange bytes) {
        displaced_.push_back({below, bytes});
      });
    }
    displaced_spans_[id] = {before, displaced_.size() - before};
  };
  for (OccupantId id = first; id < end; ++id) {
    if (occupants_[id].write != nullptr) continue;
    std::vector<ByteRange> windows;
    for (std::size_t i = first_read_[id]; i < first_read_[id + 1]; ++i)
      windows.push_back(reads_[i]->bytes);
    occupy(id, Merged(std::move(windows)));
  }
  for (OccupantId id = first; id < end; ++id) {
    if (occupants_[id].write != nullptr) occupy(id, {&occupants_[id].write->bytes, 1});
  }
}

}  // namespace memreuse
