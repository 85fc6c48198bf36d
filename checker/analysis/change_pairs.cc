#include "checker/analysis/change_pairs.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "checker/analysis/address_map.h"
#include "checker/model/limits.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

ChangePairs::ChangePairs(const Order& order, KernelTree::Listing listing, std::size_t access_count)
    : order_(order),
      listing_(listing),
      limit_(kMaxOrderQuestions + kOrderQuestionsPerAccess * access_count) {}

bool ChangePairs::ForEachUnordered(std::span<const Access* const> group, const Visit& visit) {
  std::vector<Bytes> cuts;
  for (const Access* access : group) {
    if (access->kind != AccessKind::kRead)
      cuts.insert(cuts.end(), {access->bytes.begin, access->bytes.end});
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts.empty() || (Sweep(group, cuts, KernelTree::Side::kEarlier, visit) &&
                          Sweep(group, cuts, KernelTree::Side::kLater, visit));
}

// Each run of bytes that has one nearest change is held in the slot of the cut where it begins.
bool ChangePairs::Sweep(std::span<const Access* const> group, std::span<const Bytes> cuts,
                        KernelTree::Side side, const Visit& visit) {
  AddressMap runs;
  KernelTree tree(order_, cuts.size(), side);
  std::vector<std::uint32_t> changes(cuts.size());
  const auto slot_from = [&](Bytes byte) -> std::size_t {
    return std::ranges::lower_bound(cuts, byte) - cuts.begin();
  };
  const auto hold = [&](std::uint32_t change, ByteRange run) {
    const std::size_t slot = slot_from(run.begin);
    changes[slot] = change;
    tree.Set(slot, group[change]->kernel);
  };
  for (std::uint32_t i = 0; i < group.size(); ++i) {
    const auto index =
        static_cast<std::uint32_t>(side == KernelTree::Side::kLater ? group.size() - 1 - i : i);
    const Access& access = *group[index];
    const auto pair_with = [&](std::size_t slot) {
      constexpr std::uint64_t kQuestionsPerPair = 8;
      work_ += kQuestionsPerPair;
      return visit(*group[changes[slot]], access);
    };
    if (!tree.ForEachUnordered(slot_from(runs.StartOfRun(access.bytes.begin)),
                               slot_from(access.bytes.end), access.kernel, listing_, pair_with)) {
      return false;
    }
    if (work_ + tree.work() > limit_) {
      throw InputError("/graph/kernels",
                       fmt::format("ordering the reads and updates of one tensor passes the limit "
                                   "of {} questions; let one kernel wait for all of its updates",
                                   FormatNumber(limit_)));
    }
    if (access.kind == AccessKind::kRead) continue;
    runs.Occupy(access.bytes, index, [&](std::uint32_t, ByteRange covered) {
      tree.Set(slot_from(covered.begin), KernelTree::kNone);
    });
    hold(index, access.bytes);
    runs.ForEach({access.bytes.end, access.bytes.end + 1}, hold);
  }
  work_ += tree.work();
  return true;
}

}  // namespace memreuse
