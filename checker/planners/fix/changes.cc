#include "checker/planners/fix/changes.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "checker/analysis/layout.h"
#include "checker/support/text.h"

namespace memreuse {
namespace fix {
namespace {

class ChangeLister {
 public:
  ChangeLister(const Analysis& analysis, const Plan& before, const Plan& after, FixResult& result)
      : graph_(analysis.graph()),
        before_(before),
        after_(after),
        was_(analysis, before),
        is_(analysis, after),
        result_(result) {}

  void List() {
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
      ListMove(id);
      ListReserve(id);
    }
    ListSlots();
    ListSyncs();
    for (ArenaId arena = 0; arena < after_.arenas.size(); ++arena) {
      const ArenaResize resize{after_.arenas[arena].id, was_.ArenaSize(arena),
                               is_.ArenaSize(arena)};
      if (resize.before == resize.after) continue;
      result_.resized.push_back(resize);
      result_.changes.push_back(fmt::format(
          "{} arena {} from {} to {}", resize.after > resize.before ? "grew" : "shrank",
          Quote(resize.id), FormatNumber(resize.before), FormatCount(resize.after, "byte")));
    }
  }

 private:
  std::string Where(Address address) const {
    const std::string offset = FormatNumber(address.offset);
    return after_.arenas.size() == 1 ? offset
                                     : offset + " in " + Quote(after_.arenas[address.arena].id);
  }

  void ListMove(TensorId id) {
    const Tensor& tensor = graph_.tensors[id];
    const Placement* entry = was_.PlacementOf(id);
    const std::optional<Address> stated =
        entry != nullptr ? Address{entry->arena, entry->offset} : was_.AddressOf(id);
    const std::optional<Address> now = is_.AddressOf(id);
    // A view that only follows its base has not moved by itself.
    if (stated == now || (!tensor.IsStorage() && stated == was_.AddressOf(id))) return;
    if (!now) {
      if (entry != nullptr && is_.PlacementOf(id) == nullptr) {
        result_.changes.push_back(
            fmt::format("removed the placement of {}, which needs none", Quote(tensor.id)));
      }
    } else if (!stated) {
      ++result_.tensors_placed;
      result_.changes.push_back(fmt::format("placed {} at {}", Quote(tensor.id), Where(*now)));
    } else {
      ++result_.tensors_moved;
      result_.bytes_moved += tensor.size;
      const bool left_slot = was_.SlotOf(id) != nullptr && is_.SlotOf(id) == nullptr;
      result_.changes.push_back(fmt::format("moved {} from {} to {}{}", Quote(tensor.id),
                                            Where(*stated), Where(*now),
                                            left_slot ? ", out of its workspace slot" : ""));
    }
  }

  void ListReserve(TensorId id) {
    const auto reserved = [&](const Layout& layout) {
      const Placement* entry = layout.PlacementOf(id);
      return entry != nullptr && entry->size ? *entry->size : graph_.tensors[id].size;
    };
    if (reserved(was_) == reserved(is_)) return;
    result_.changes.push_back(
        fmt::format("reserved {} for {} in place of {}", FormatCount(reserved(is_), "byte"),
                    Quote(graph_.tensors[id].id), FormatNumber(reserved(was_))));
  }

  void ListSlots() {
    if (after_.workspace_slots.size() != before_.workspace_slots.size()) {
      result_.changes.emplace_back("replaced the workspace slots with placements");
      return;
    }
    for (std::size_t i = 0; i < after_.workspace_slots.size(); ++i) {
      const WorkspaceSlot& was = before_.workspace_slots[i];
      const WorkspaceSlot& is = after_.workspace_slots[i];
      if (was.size == is.size && was.offset == is.offset) continue;
      const std::string stream = is.stream ? fmt::format(" of stream {}", *is.stream) : "";
      result_.changes.push_back(fmt::format("resized workspace slot {}{} from {} to {}", is.index,
                                            stream, FormatNumber(was.size),
                                            FormatCount(is.size, "byte")));
    }
  }

  void ListSyncs() {
    for (std::size_t i = 0; i < after_.syncs.size(); ++i) {
      const Sync& sync = after_.syncs[i];
      const auto ends = [&] {
        return fmt::format("from {} to {}{}", Quote(graph_.kernels[sync.from].id),
                           Quote(graph_.kernels[sync.to].id),
                           sync.next_trip ? " in the next trip" : "");
      };
      if (i >= before_.syncs.size()) {
        ++result_.syncs_added;
        result_.changes.push_back("added a sync " + ends() +
                                  (sync.event ? fmt::format(" with event {}", *sync.event) : ""));
      } else if (sync.event != before_.syncs[i].event) {
        ++result_.events_renumbered;
        result_.changes.push_back(fmt::format("gave the sync {} event {} in place of {}", ends(),
                                              sync.event.value_or(0),
                                              before_.syncs[i].event.value_or(0)));
      }
    }
  }

  const Graph& graph_;
  const Plan& before_;
  const Plan& after_;
  const Layout was_;
  const Layout is_;
  FixResult& result_;
};

}  // namespace

void DescribeChanges(const Analysis& analysis, const Plan& before, const Plan& after,
                     FixResult& result) {
  ChangeLister(analysis, before, after, result).List();
}

}  // namespace fix

std::string SummarizeFix(const FixResult& result) {
  if (result.status == FixStatus::kAlreadySafe)
    return "The plan is already safe; nothing was changed.";
  if (result.status != FixStatus::kFixed) return result.reason;
  std::string done;
  const auto add = [&done](const std::string& text) {
    done += (done.empty() ? ": " : ", ") + text;
  };
  if (result.tensors_moved > 0) {
    add(fmt::format("moved {} ({})", FormatCount(result.tensors_moved, "tensor"),
                    HumanSize(result.bytes_moved)));
  }
  if (result.tensors_placed > 0) add("placed " + FormatCount(result.tensors_placed, "tensor"));
  if (result.syncs_added > 0) add("added " + FormatCount(result.syncs_added, "sync"));
  if (result.events_renumbered > 0)
    add("renumbered " + FormatCount(result.events_renumbered, "event"));
  std::string growth;
  for (const ArenaResize& resize : result.resized) {
    if (resize.after < resize.before) continue;
    growth += fmt::format(" Arena {} grew by {}", Quote(resize.id),
                          FormatCount(resize.after - resize.before, "byte"));
    if (resize.before > 0) {
      growth +=
          fmt::format(" ({:.1f}%)", 100.0 * static_cast<double>(resize.after - resize.before) /
                                        static_cast<double>(resize.before));
    }
    growth += '.';
  }
  return fmt::format("Fixed{}.{}", done, growth.empty() ? " No arena grew." : growth);
}

}  // namespace memreuse
