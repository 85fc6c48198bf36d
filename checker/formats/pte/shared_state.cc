#include "checker/formats/pte/shared_state.h"

#include <algorithm>
#include <map>
#include <span>
#include <string_view>
#include <tuple>

#include "checker/analysis/byte_ranges.h"

namespace memreuse::pte {
namespace {

struct StateBuffer {
  ByteRange bytes;
  TensorId tensor = 0;
  ArenaId arena = 0;
  std::string_view name;
};

struct ArenaContents {
  ArenaId arena = 0;
  Bytes size = 0;
  std::vector<ByteRange> others;  // What is not state.
};

// What all methods plan in one memory_id.
struct Memory {
  std::vector<ArenaContents> arenas;
  std::vector<StateBuffer> states;  // By address.

  bool HoldsOnlyState() const {
    return std::ranges::all_of(arenas, [](const auto& arena) { return arena.others.empty(); });
  }
};

void AddMethod(const Method& method, const MethodTensors& tensors, const Graph& graph,
               std::vector<Memory>& memories) {
  memories.resize(std::max(memories.size(), method.memory_sizes.size()));
  for (ArenaId i = 0; i < method.memory_sizes.size(); ++i) {
    memories[i].arenas.push_back({tensors.first_arena + i, method.memory_sizes[i]});
  }
  for (ValueId value = 0; value < method.values.size(); ++value) {
    const std::optional<TensorId> id = tensors.of_value[value];
    if (!id || !graph.tensors[*id].IsStorage()) continue;
    const TensorValue& tensor = *method.values[value].tensor;
    if (!tensor.allocation || tensor.size == 0) continue;
    Memory& memory = memories[tensor.allocation->memory - 1];
    const ByteRange bytes{tensor.allocation->offset, tensor.allocation->offset + tensor.size};
    if (graph.tensors[*id].kind == TensorKind::kState) {
      memory.states.push_back({bytes, *id, memory.arenas.back().arena, tensor.name});
    } else {
      memory.arenas.back().others.push_back(bytes);
    }
  }
}

// Those that have state, and that more than one method has.
std::vector<Memory> CommonMemories(const Translation& translation) {
  std::vector<Memory> memories;
  for (std::size_t i = 0; i < translation.methods.size(); ++i) {
    AddMethod(translation.methods[i], translation.tensors[i], translation.document.graph, memories);
  }
  std::erase_if(memories,
                [](const Memory& each) { return each.arenas.size() < 2 || each.states.empty(); });
  for (Memory& memory : memories) {
    std::ranges::stable_sort(memory.states, {}, [](const StateBuffer& state) {
      return std::tuple(state.bytes.begin, state.bytes.end);
    });
    for (ArenaContents& arena : memory.arenas) arena.others = Merged(std::move(arena.others));
  }
  return memories;
}

bool KeepsClearOf(const ArenaContents& arena, ByteRange state) {
  const auto next = std::ranges::upper_bound(arena.others, state.begin, {}, &ByteRange::end);
  return state.end <= arena.size && (next == arena.others.end() || next->begin >= state.end);
}

// Whether another method has the same buffer, or has room for it and keeps clear of it.
bool MayBeShared(const Memory& memory, std::size_t index) {
  const StateBuffer& state = memory.states[index];
  const auto is_twin = [&](std::size_t other) {
    return other < memory.states.size() && memory.states[other].arena != state.arena &&
           memory.states[other].bytes == state.bytes;
  };
  return is_twin(index - 1) || is_twin(index + 1) ||
         std::ranges::any_of(memory.arenas, [&](const ArenaContents& arena) {
           return arena.arena != state.arena && KeepsClearOf(arena, state.bytes);
         });
}

void CompareStates(std::span<const StateBuffer> states, GraphAssembler& assembler) {
  std::map<std::string_view, const StateBuffer*> by_name;
  const StateBuffer* highest = nullptr;
  for (const StateBuffer& state : states) {
    if (state.name.empty()) continue;
    const StateBuffer& first = *by_name.try_emplace(state.name, &state).first->second;
    if (first.bytes != state.bytes && first.arena != state.arena) {
      assembler.AddUnverified(
          "{0} and {1} are one buffer at two addresses, so methods that are given one arena for "
          "their state do not share it",
          {first.tensor, state.tensor});
    } else if (highest != nullptr && highest->bytes.end > state.bytes.begin &&
               highest->name != state.name && highest->arena != state.arena) {
      assembler.AddUnverified(
          "{0} and {1} overlap if their methods are given one arena for their state",
          {highest->tensor, state.tensor});
    }
    if (highest == nullptr || state.bytes.end > highest->bytes.end) highest = &state;
  }
}

}  // namespace

void CheckSharedState(const Translation& translation, GraphAssembler& assembler) {
  if (translation.methods.size() < 2) return;
  for (const Memory& memory : CommonMemories(translation)) {
    if (memory.HoldsOnlyState()) CompareStates(memory.states, assembler);
  }
}

std::vector<std::vector<ByteRange>> SharedRanges(const Translation& translation) {
  std::vector<std::vector<ByteRange>> ranges(translation.document.plan.arenas.size());
  for (const Memory& memory : CommonMemories(translation)) {
    bool shared = memory.HoldsOnlyState();
    for (std::size_t i = 0; i < memory.states.size() && !shared; ++i)
      shared = MayBeShared(memory, i);
    if (!shared) continue;
    for (const ArenaContents& arena : memory.arenas) {
      std::vector<ByteRange> kept;
      for (const StateBuffer& state : memory.states) {
        if (state.arena == arena.arena || KeepsClearOf(arena, state.bytes))
          kept.push_back(state.bytes);
      }
      ranges[arena.arena] = Merged(std::move(kept));
    }
  }
  return ranges;
}

}  // namespace memreuse::pte
