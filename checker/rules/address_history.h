// Which value followed which on each byte, block by block. It does not depend on the order between
// streams, so the race search can collect its questions about that order and ask them in batches.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/kernel_tree.h"
#include "checker/analysis/max_tree.h"
#include "checker/rules/check_context.h"
#include "checker/support/flat_lists.h"

namespace memreuse {

using OccupantId = std::uint32_t;

// One value of a storage within one block.
struct Occupant {
  TensorId storage = 0;
  const Access* write = nullptr;  // Null if the value was there when the block began.
};

// Some addresses that an occupant had.
struct OccupiedRange {
  OccupantId occupant = 0;
  ByteRange bytes;
};

class AddressHistory {
 public:
  AddressHistory(const CheckContext& context, const Path& path);

  // Those with a write come in the path's order.
  const std::vector<Occupant>& occupants() const { return occupants_; }
  // What the occupant took its bytes from directly, by address.
  std::span<const OccupiedRange> Displaced(OccupantId occupant) const {
    return std::span(displaced_)
        .subspan(displaced_spans_[occupant].first, displaced_spans_[occupant].count);
  }

  // Calls `visit(access)` for the last uses of those addresses: each read of them that no later one
  // on its chain stands for, and the write unless a read with a derived life stands for that.
  template <typename Visit>
  void ForEachLastUse(const OccupiedRange& occupied, Visit visit) const {
    const Occupant& occupant = occupants_[occupied.occupant];
    const Bytes origin = context_.ExtentOf(occupant.storage, {}).bytes.begin;
    bool any = false;
    read_ends_->ForEachAbove(first_read_[occupied.occupant], EndOfReads(occupied),
                             occupied.bytes.begin - origin, [&](std::size_t index) {
                               any = any || !context_.graph.tensors[reads_[index]->via].live;
                               visit(*reads_[index]);
                             });
    if (!any && occupant.write != nullptr) visit(*occupant.write);
  }

  // A shortcut for an occupant with many reads. If true, each of those last uses is `kernel`'s own
  // or comes before it.
  bool IsPlainlyDone(const OccupiedRange& occupied, KernelId kernel);

 private:
  struct Slice {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  std::vector<OccupantId> AssignOccupants();
  void KeepLastReads(const std::vector<OccupantId>& occupant_of_access);
  // Of the occupant's reads that begin below the end of those addresses.
  std::size_t EndOfReads(const OccupiedRange& occupied) const;
  void Stack(OccupantId first, OccupantId end);

  const CheckContext& context_;
  const Path& path_;
  std::vector<Occupant> occupants_;
  std::vector<OccupantId> block_starts_;
  std::vector<const Access*> reads_;  // By occupant, then by first byte.
  std::vector<std::size_t> first_read_;
  std::optional<MaxTree> read_ends_;
  std::optional<KernelTree> readers_;  // As `reads_`, once it is needed.
  std::vector<OccupiedRange> displaced_;
  std::vector<Slice> displaced_spans_;
};

}  // namespace memreuse
