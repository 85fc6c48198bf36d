#include "checker/formats/pte/new_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "checker/analysis/analysis.h"
#include "checker/analysis/layout.h"
#include "checker/formats/pte/arenas.h"
#include "checker/formats/pte/shared_state.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

// A storage of one arena.
struct Block {
  TensorId tensor = 0;
  Bytes size = 0;
  Bytes old_offset = 0;
  Bytes offset = 0;
  bool is_state = false;

  Bytes end() const { return offset + size; }
};

bool Respects(std::span<const Block> blocks, std::span<const ByteRange> reserved) {
  return std::ranges::all_of(blocks, [&](const Block& block) {
    if (block.is_state) return block.offset == block.old_offset;
    const auto next = std::ranges::upper_bound(reserved, block.offset, {}, &ByteRange::end);
    return next == reserved.end() || next->begin >= block.end();
  });
}

// State is live throughout, so its bytes can be cut out of a plan, and let in again anywhere. Both
// steps shift all that lies above by one amount, which makes no two blocks meet.
void PutStateBack(std::span<Block> blocks, std::span<const ByteRange> reserved, Bytes alignment) {
  std::ranges::sort(blocks, {}, &Block::offset);
  Bytes removed = 0;
  for (Block& block : blocks) {
    block.offset =
        block.is_state ? block.old_offset : block.offset - std::min(removed, block.offset);
    if (block.is_state) removed += RoundUp(block.size, alignment);
  }
  for (const ByteRange range : reserved) {
    const auto is_above = [&](const Block& block) {
      return !block.is_state && block.end() > range.begin;
    };
    const auto lowest = std::ranges::find_if(blocks, is_above);
    if (lowest == blocks.end() || lowest->offset >= range.end) continue;
    const Bytes shift = RoundUp(range.end - lowest->offset, alignment);
    for (Block& block : blocks) block.offset += is_above(block) ? shift : 0;
  }
}

Bytes HighestEnd(std::span<const Block> blocks) {
  Bytes highest = 0;
  for (const Block& block : blocks) highest = std::max(highest, block.end());
  return highest;
}

void RequireSameGraph(const Document& present, const Document& planned) {
  const auto same = [](const auto& a, const auto& b) { return a.id == b.id; };
  const auto same_tensor = [](const Tensor& a, const Tensor& b) {
    return a.id == b.id && a.IsStorage() == b.IsStorage();
  };
  if (!std::ranges::equal(present.graph.tensors, planned.graph.tensors, same_tensor) ||
      !std::ranges::equal(present.graph.kernels, planned.graph.kernels, same)) {
    throw InputError("", "this plan changes the instructions, and only addresses are written back");
  }
  if (!std::ranges::equal(present.plan.arenas, planned.plan.arenas, same)) {
    throw InputError("", "this plan has other arenas than the program");
  }
}

void RequireMovableMethod(const Method& method, const MethodTensors& tensors) {
  for (std::size_t i = 0; i < method.instructions.size(); ++i) {
    const Instruction& call = method.instructions[i];
    if (call.kind != InstructionKind::kDelegate || TakesAnyAddress(call.name)) continue;
    throw InputError(method.InstructionName(i),
                     fmt::format("the delegate {} is not known to take its addresses at run time, "
                                 "so it may have the present ones built in",
                                 Quote(call.name)));
  }
  if (tensors.guess.empty()) return;
  throw InputError(method.name,
                   "moving tensors could break what the file leaves open: " + tensors.guess);
}

class ProgramPlanner {
 public:
  ProgramPlanner(const Translation& present, const Document& planned, bool keeps_present)
      : present_(present),
        graph_(planned.graph),
        analysis_(planned),
        layout_(analysis_, planned.plan),
        keeps_present_(keeps_present),
        reserved_(SharedRanges(present)),
        addresses_(graph_.tensors.size()) {}

  ProgramPlan Run() && {
    for (std::size_t i = 0; i < present_.methods.size(); ++i) {
      plan_.methods.push_back(PlanMethod(present_.methods[i], present_.tensors[i]));
    }
    return std::move(plan_);
  }

 private:
  MethodPlan PlanMethod(const Method& method, const MethodTensors& tensors) {
    MethodPlan plan = PresentPlan(method);
    std::vector<std::vector<Block>> arenas = BlocksOf(method, tensors);
    const Bytes padding = PaddingOf(method);
    bool moves = !tensors.rejoined.empty();
    for (ArenaId i = 0; i < arenas.size(); ++i) {
      plan.memory_sizes[i] = Settle(tensors.first_arena + i, padding, arenas[i]);
      for (const Block& block : arenas[i]) {
        addresses_[block.tensor] = Allocation{i + 1, block.offset};
        moves |= block.offset != block.old_offset;
      }
    }
    if (!moves && plan.memory_sizes == method.memory_sizes) return plan;
    RequireMovableMethod(method, tensors);
    for (ValueId value = 0; value < method.values.size(); ++value) {
      std::optional<Allocation>& allocation = plan.allocations[value];
      if (!allocation) continue;
      const Bytes size = method.values[value].tensor->size;
      allocation = AddressOf(tensors.of_value[value]).value_or(*allocation);
      // Only bytes that nothing uses can lie outside by now. The runtime still checks their bounds.
      Bytes& memory_size = plan.memory_sizes[allocation->memory - 1];
      if (allocation->offset + size <= memory_size) continue;
      if (!AddressOf(tensors.of_value[value])) allocation->offset = 0;
      memory_size = std::max(memory_size, allocation->offset + size);
    }
    return plan;
  }

  std::vector<std::vector<Block>> BlocksOf(const Method& method,
                                           const MethodTensors& tensors) const {
    std::vector<std::vector<Block>> arenas(method.memory_sizes.size());
    for (ValueId value = 0; value < method.values.size(); ++value) {
      const std::optional<TensorId> id = tensors.of_value[value];
      if (!id || !graph_.tensors[*id].IsStorage() || graph_.tensors[*id].size == 0) continue;
      const std::optional<Allocation>& old = method.values[value].tensor->allocation;
      const std::optional<Address> address = layout_.AddressOf(*id);
      if (!old && !address) continue;
      if (!old || !address || address->arena != tensors.first_arena + old->memory - 1) {
        throw InputError(method.ValueName(value),
                         "this plan puts it in another memory than the program does");
      }
      arenas[old->memory - 1].push_back({*id, graph_.tensors[*id].size, old->offset,
                                         address->offset,
                                         graph_.tensors[*id].kind == TensorKind::kState});
    }
    return arenas;
  }

  // Gives the blocks their final offsets, and returns the arena's size.
  Bytes Settle(ArenaId id, Bytes padding, std::vector<Block>& blocks) {
    const Arena& old = present_.document.plan.arenas[id];
    const Bytes old_size = old.size.value_or(0);
    const Bytes planned_size = layout_.ArenaSize(id);
    if (blocks.empty()) return std::max(planned_size, old_size);
    const std::vector<ByteRange>& reserved = reserved_[id];
    if (!reserved.empty() && !Respects(blocks, reserved)) {
      PutStateBack(blocks, reserved, old.alignment);
      plan_.notes.push_back(fmt::format(
          "In arena {}, state stays where it is, as other methods may share it.", Quote(old.id)));
    }
    const Bytes highest = std::max(HighestEnd(blocks), reserved.empty() ? 0 : reserved.back().end);
    const Bytes size = std::max(planned_size, RoundUp(highest, old.alignment) + padding);
    if (std::ranges::all_of(blocks,
                            [](const Block& block) { return block.offset == block.old_offset; }) &&
        planned_size <= old_size && size >= old_size) {
      return old_size;
    }
    if (keeps_present_ && (size == old_size || (size > old_size && !reserved.empty()))) {
      for (Block& block : blocks) block.offset = block.old_offset;
      return old_size;
    }
    if (size > RoundUp(planned_size, old.alignment) && padding > 0) {
      plan_.notes.push_back(fmt::format("Arena {} ends in {} that a delegate may read.",
                                        Quote(old.id), FormatCount(padding, "spare byte")));
    }
    return size;
  }

  // A branch's result gets the address of what its last arm makes. Its own bytes are never used,
  // and anywhere else a reshape of another tensor could be taken for one of it.
  std::optional<Allocation> AddressOf(std::optional<TensorId> tensor) const {
    if (!tensor) return std::nullopt;
    std::optional<Allocation> address;
    TensorId latest = 0;
    for (const Window& window : analysis_.aliases().StoragesOf(*tensor)) {
      const std::optional<Allocation>& base = addresses_[window.root];
      if (!base || window.root < latest) continue;
      latest = window.root;
      address = Allocation{base->memory, base->offset + window.bytes.begin};
    }
    return address;
  }

  const Translation& present_;
  const Graph& graph_;
  const Analysis analysis_;
  const Layout layout_;
  bool keeps_present_;
  std::vector<std::vector<ByteRange>> reserved_;
  std::vector<std::optional<Allocation>> addresses_;  // Of the storages settled so far.
  ProgramPlan plan_;
};

}  // namespace

MethodPlan PresentPlan(const Method& method) {
  MethodPlan plan{.memory_sizes = method.memory_sizes};
  plan.allocations.reserve(method.values.size());
  for (const Value& value : method.values) {
    plan.allocations.push_back(value.tensor ? value.tensor->allocation : std::nullopt);
  }
  return plan;
}

ProgramPlan PlanProgram(const Translation& present, const Document& planned, bool keeps_present) {
  RequireSameGraph(present.document, planned);
  return ProgramPlanner(present, planned, keeps_present).Run();
}

}  // namespace memreuse::pte
