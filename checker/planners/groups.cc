#include "checker/planners/groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "checker/analysis/congruence.h"
#include "checker/analysis/layout.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

using Distance = std::int64_t;

// `next` starts where `previous` starts or, if they are adjacent, where it ends.
struct Tie {
  TensorId previous = 0;
  TensorId next = 0;
  bool adjacent = false;
};

// What `tensor`, which starts `begin` bytes into a storage, asks of that storage's place.
struct Demand {
  TensorId tensor = 0;
  Bytes begin = 0;
};

std::vector<Tie> ListTies(const Analysis& analysis) {
  const Graph& graph = analysis.graph();
  std::vector<Tie> ties;
  const auto chain = [&](const std::vector<TensorId>& list, bool adjacent) {
    std::optional<TensorId> previous;
    for (const TensorId id : list) {
      const bool addressed = !graph.tensors[analysis.aliases().WindowOf(id).root].choice;
      if (!addressed || (adjacent && graph.tensors[id].size == 0)) continue;
      if (previous) ties.push_back({*previous, id, adjacent});
      previous = id;
    }
  };
  for (const auto& list : graph.contiguous) chain(list, true);
  for (const auto& list : graph.same_address) chain(list, false);
  for (const Region& region : graph.regions) {
    for (const Carry& carry : region.carries) ties.push_back({carry.to, carry.from, false});
  }
  return ties;
}

class GroupFormer {
 public:
  GroupFormer(const Analysis& analysis, const Plan& plan, const ProblemOptions& options)
      : analysis_(analysis),
        tensors_(analysis.graph().tensors),
        plan_(plan),
        options_(options),
        submitted_(analysis, plan),
        ties_(ListTies(analysis)),
        ties_of_(tensors_.size(),
                 [this](auto add) {
                   for (const Tie& tie : ties_) {
                     add(WindowOf(tie.previous).root, tie);
                     add(WindowOf(tie.next).root, tie);
                   }
                 }),
        demands_(tensors_.size(), [this](auto add) { ListDemands(add); }),
        seen_(tensors_.size()),
        starts_(tensors_.size()) {
    for (ArenaId id = 0; id < plan.arenas.size(); ++id) arena_ids_.emplace(plan.arenas[id].id, id);
  }

  Grouping Form() {
    Grouping grouping;
    for (TensorId id = 0; id < tensors_.size(); ++id) {
      if (seen_[id] || !tensors_[id].IsStorage()) continue;
      const std::vector<TensorId> storages = TiedTo(id);
      if (std::ranges::none_of(storages, [this](TensorId s) { return NeedsPlace(s); })) continue;
      Group group = Shape(storages);
      if (storages.size() == 1 && tensors_[id].container) {
        const std::optional<Address> address = submitted_.AddressOf(id);
        grouping.containers.push_back(
            {id, group.arena, group.Align(address ? address->offset : 0)});
      } else {
        grouping.groups.push_back(std::move(group));
      }
    }
    return grouping;
  }

 private:
  const Window& WindowOf(TensorId tensor) const { return analysis_.aliases().WindowOf(tensor); }

  template <typename Add>
  void ListDemands(Add add) const {
    for (TensorId id = 0; id < tensors_.size(); ++id) {
      if (tensors_[id].alignment == 1 && !tensors_[id].arena && tensors_[id].over_read == 0)
        continue;
      if (tensors_[id].size == 0 && !tensors_[id].IsStorage()) continue;
      for (const Window& window : analysis_.aliases().StoragesOf(id)) {
        add(window.root, Demand{id, window.bytes.begin});
      }
    }
  }

  // Each storage comes after one that it is tied to.
  std::vector<TensorId> TiedTo(TensorId first) {
    std::vector<TensorId> storages = {first};
    seen_[first] = true;
    for (std::size_t done = 0; done < storages.size(); ++done) {
      for (const Tie& tie : ties_of_[storages[done]]) {
        for (const TensorId root : {WindowOf(tie.previous).root, WindowOf(tie.next).root}) {
          if (!seen_[root]) storages.push_back(root);
          seen_[root] = true;
        }
      }
    }
    return storages;
  }

  bool NeedsPlace(TensorId storage) const {
    const Tensor& tensor = tensors_[storage];
    if (!analysis_.IsStored(storage)) return false;
    if (tensor.size == 0) {
      return options_.place_empty && !tensor.external && !analysis_.Producers(storage).empty();
    }
    if (submitted_.AddressOf(storage)) return true;
    if (tensor.external || analysis_.aliases().CarriedTo(storage)) return false;
    return !tensor.InPlaceAtStart() || tensor.arena || tensor.live;
  }

  [[noreturn]] void Fault(const std::string& reason, TensorId a, TensorId b) const {
    std::vector<std::string> ids = {tensors_[a].id};
    if (a != b) ids.push_back(tensors_[b].id);
    throw GraphFault(reason, std::move(ids));
  }

  ArenaId ChooseArena(const std::vector<TensorId>& storages) const {
    std::optional<TensorId> asker;
    for (const TensorId storage : storages) {
      for (const Demand& demand : demands_[storage]) {
        const Tensor& tensor = tensors_[demand.tensor];
        if (!tensor.arena) continue;
        if (asker && *tensors_[*asker].arena != *tensor.arena) {
          Fault(fmt::format("{} must be in arena {} and {} in arena {}, but their addresses are "
                            "tied together.",
                            Quote(tensors_[*asker].id), Quote(*tensors_[*asker].arena),
                            Quote(tensor.id), Quote(*tensor.arena)),
                *asker, demand.tensor);
        }
        asker = demand.tensor;
      }
    }
    if (asker) return arena_ids_.at(*tensors_[*asker].arena);
    for (const TensorId storage : storages) {
      if (const auto address = submitted_.AddressOf(storage)) return address->arena;
    }
    return 0;
  }

  // Whether spare bytes may go between them. They could push a tensor into one that only a view or
  // a shared address ties to it.
  bool OnlyListed(const std::vector<TensorId>& storages) const {
    const auto plain = [this](const Tie& tie) {
      return tie.adjacent && tensors_[tie.previous].IsStorage() && tensors_[tie.next].IsStorage();
    };
    return std::ranges::all_of(
        storages, [&](TensorId storage) { return std::ranges::all_of(ties_of_[storage], plain); });
  }

  Bytes Reserved(TensorId tensor, bool padded) const {
    return padded ? options_.pad(tensors_[tensor].size) : tensors_[tensor].Span();
  }

  // From the start of the previous tensor's storage to that of the next one's.
  Distance Span(const Tie& tie, Bytes arena_alignment, bool padded) const {
    Bytes at = WindowOf(tie.previous).bytes.begin;
    if (tie.adjacent) at = RoundUp(at + Reserved(tie.previous, padded), arena_alignment);
    return static_cast<Distance>(at) - static_cast<Distance>(WindowOf(tie.next).bytes.begin);
  }

  // Fills in `starts_`, and returns a tie that contradicts the others, if there is one.
  std::optional<Tie> Measure(const std::vector<TensorId>& storages, ArenaId arena, bool padded) {
    for (const TensorId storage : storages) starts_[storage].reset();
    starts_[storages.front()] = 0;
    for (const TensorId storage : storages) {
      if (std::abs(starts_[storage].value_or(0)) > static_cast<Distance>(kMaxNumber)) {
        throw InputError("tensor " + Quote(tensors_[storage].id),
                         "the tensors tied to it span more than 2^53 - 1 bytes");
      }
      for (const Tie& tie : ties_of_[storage]) {
        const Distance span = Span(tie, plan_.arenas[arena].alignment, padded);
        std::optional<Distance>& previous = starts_[WindowOf(tie.previous).root];
        std::optional<Distance>& next = starts_[WindowOf(tie.next).root];
        if (!previous) previous = next.value_or(0) - span;
        if (!next) next = *previous + span;
        if (*next != *previous + span) return tie;
      }
    }
    return std::nullopt;
  }

  Group Shape(const std::vector<TensorId>& storages) {
    Group group{.arena = ChooseArena(storages)};
    const bool padded =
        options_.pad != nullptr && OnlyListed(storages) && !Measure(storages, group.arena, true);
    if (const std::optional<Tie> tie =
            padded ? std::nullopt : Measure(storages, group.arena, false)) {
      Fault(fmt::format("{} cannot start where {} {}: other ties put it elsewhere.",
                        Quote(tensors_[tie->next].id), Quote(tensors_[tie->previous].id),
                        tie->adjacent ? "ends" : "starts"),
            tie->next, tie->previous);
    }
    Distance lowest = 0;
    for (const TensorId storage : storages) lowest = std::min(lowest, starts_[storage].value_or(0));
    for (const TensorId storage : storages) {
      const auto offset = static_cast<Bytes>(starts_[storage].value_or(0) - lowest);
      group.members.push_back({storage, offset, Reserved(storage, padded)});
      group.size = std::max(group.size, offset + group.members.back().size);
    }
    std::ranges::sort(group.members, {},
                      [](const Member& m) { return std::pair(m.offset, m.storage); });
    std::optional<TensorId> misfit = Align(group);
    if (misfit && OnlyListed(storages)) {
      Spread(group);
      misfit = Align(group);
    }
    if (misfit) {
      Fault(fmt::format("No address aligns {} to {} and also suits the tensors that it is tied to.",
                        Quote(tensors_[*misfit].id),
                        FormatCount(std::max(tensors_[*misfit].alignment,
                                             plan_.arenas[group.arena].alignment),
                                    "byte")),
            *misfit, group.members.front().storage);
    }
    AddOverReads(group);
    return group;
  }

  // Sets the group's alignment and phase, and returns a tensor that they cannot suit, if any.
  std::optional<TensorId> Align(Group& group) const {
    Congruence offsets;
    for (const Member& member : group.members) {
      if (!offsets.Require(member.offset, plan_.arenas[group.arena].alignment))
        return member.storage;
      for (const Demand& demand : demands_[member.storage]) {
        if (!offsets.Require(member.offset + demand.begin, tensors_[demand.tensor].alignment))
          return demand.tensor;
      }
    }
    group.alignment = offsets.step;
    group.phase = offsets.phase;
    return std::nullopt;
  }

  // Sets how far past its end each member, and the group, may be read.
  void AddOverReads(Group& group) const {
    for (Member& member : group.members) {
      for (const Demand& demand : demands_[member.storage]) {
        const Tensor& tensor = tensors_[demand.tensor];
        const Bytes span = WindowOf(demand.tensor).bytes.size();
        if (tensor.over_read == 0 || span == 0) continue;
        member.reach = std::max(member.reach, demand.begin + span + tensor.over_read);
      }
    }
    group.SumUpOverReads();
  }

  // Lets each member of a list reserve the bytes up to where the next one is aligned.
  void Spread(Group& group) const {
    Bytes start = 0;
    Bytes end = 0;
    Member* previous = nullptr;
    for (Member& member : group.members) {
      Group alone{.members = {{member.storage}}, .arena = group.arena};
      if (Align(alone) || end > kMaxNumber) return;
      const Bytes address = alone.Align(end);
      if (previous == nullptr) start = address;
      member.offset = address - start;
      if (previous != nullptr) previous->size = member.offset - previous->offset;
      end = address + member.size;
      group.size = end - start;
      previous = &member;
    }
  }

  const Analysis& analysis_;
  const std::vector<Tensor>& tensors_;
  const Plan& plan_;
  const ProblemOptions& options_;
  Layout submitted_;
  std::vector<Tie> ties_;
  FlatLists<Tie> ties_of_;
  FlatLists<Demand> demands_;
  std::vector<bool> seen_;
  std::vector<std::optional<Distance>> starts_;
  std::unordered_map<std::string_view, ArenaId> arena_ids_;
};

bool HasOnlyBareDefaultArena(const Plan& plan) {
  const Arena& arena = plan.arenas.front();
  return plan.arenas.size() == 1 && arena.id == kDefaultArena && !arena.size && !arena.capacity &&
         arena.alignment == 1 && !arena.attrs && plan.workspace_slots.empty() &&
         (!plan.placements || plan.placements->empty());
}

}  // namespace

void DeclareArenas(Document& document) {
  std::vector<Arena>& arenas = document.plan.arenas;
  bool default_unused = HasOnlyBareDefaultArena(document.plan);
  std::unordered_set<std::string> known;
  for (const Arena& arena : arenas) known.insert(arena.id);
  for (const Tensor& tensor : document.graph.tensors) {
    if (tensor.arena && known.insert(*tensor.arena).second) arenas.push_back({.id = *tensor.arena});
    const bool planned = tensor.IsStorage() && !tensor.external && tensor.size > 0 &&
                         (!tensor.InPlaceAtStart() || tensor.live);
    if (tensor.arena ? *tensor.arena == kDefaultArena : planned) default_unused = false;
  }
  if (default_unused && arenas.size() > 1) arenas.erase(arenas.begin());
}

Grouping FormGroups(const Analysis& analysis, const Plan& plan, const ProblemOptions& options) {
  return GroupFormer(analysis, plan, options).Form();
}

}  // namespace memreuse
