#include <utility>

#include "checker/formats/native/parser.h"

namespace memreuse::native {

void Parser::ReadPlan(Json value, Plan& plan) {
  static constexpr std::string_view kNames[] = {"arenas", "placements", "workspace_slots",
                                                "syncs",  "runtime",    "fused"};
  json_.Members(value, {"a plan", 0, kNames}, plan.attrs,
                [&](std::string_view key, Json member) { ReadPlanKey(key, member, plan); });
}

void Parser::ReadPlanKey(std::string_view key, Json value, Plan& plan) {
  if (key == "runtime") {
    plan.runtime = ReadRuntime(value);
    return;
  }
  if (key == "placements") plan.placements.emplace().reserve(tensors_.defined());
  json_.Elements(value, [&](Json element) {
    if (key == "placements") return plan.placements->push_back(ReadPlacement(element));
    if (key == "syncs") return plan.syncs.push_back(ReadSync(element));
    if (key == "fused") return plan.fused.push_back(UseAll(kernels_, element));
    if (key == "workspace_slots") return plan.workspace_slots.push_back(ReadSlot(element));
    if (!std::exchange(has_arenas_, true)) plan.arenas.clear();
    plan.arenas.push_back(ReadArena(element));
  });
}

Arena Parser::ReadArena(Json value) {
  static constexpr std::string_view kNames[] = {"id",        "size", "capacity",
                                                "alignment", "name", "waste_excludes_padding"};
  Arena arena;
  std::optional<Bytes> alignment;
  json_.Members(value, {"an arena", 1, kNames}, arena.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "id") arena.id = Define(arenas_, "arena", member);
                  if (key == "size") arena.size = json_.Whole(member);
                  if (key == "capacity") arena.capacity = json_.Whole(member);
                  if (key == "alignment") alignment = json_.Positive(member);
                  if (key == "waste_excludes_padding")
                    arena.waste_excludes_padding = json_.Bool(member);
                  if (key == "name") arena.name = json_.String(member);
                });
  if (const auto known = graph_arenas_.find(arena.id); known != graph_arenas_.end()) {
    if (!arena.capacity) arena.capacity = known->second->capacity;
    if (arena.name.empty()) arena.name = known->second->name;
    arena.waste_excludes_padding |= known->second->waste_excludes_padding;
    if (!alignment) alignment = known->second->alignment;
  }
  arena.alignment = alignment.value_or(1);
  return arena;
}

Placement Parser::ReadPlacement(Json value) {
  static constexpr std::string_view kNames[] = {"tensor", "offset", "arena", "size"};
  Placement placement = {.arena = kFirstArena};
  json_.Members(value, {"a placement", 2, kNames}, placement.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "tensor") placement.tensor = Use(tensors_, member);
                  if (key == "offset") placement.offset = json_.Whole(member);
                  if (key == "arena") placement.arena = Use(arenas_, member);
                  if (key == "size") placement.size = json_.Whole(member);
                });
  return placement;
}

WorkspaceSlot Parser::ReadSlot(Json value) {
  static constexpr std::string_view kNames[] = {"index", "offset", "size", "stream", "arena"};
  WorkspaceSlot slot = {.arena = kFirstArena};
  json_.Members(value, {"a workspace slot", 3, kNames}, slot.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "arena") {
                    slot.arena = Use(arenas_, member);
                  } else if (key == "stream") {
                    slot.stream = json_.Whole(member);
                  } else {
                    (key == "index"  ? slot.index
                     : key == "size" ? slot.size
                                     : slot.offset) = json_.Whole(member);
                  }
                });
  return slot;
}

RuntimeArena Parser::ReadRuntime(Json value) {
  static constexpr std::string_view kNames[] = {"target",      "head_bytes", "tail_bytes",
                                                "arena_bytes", "version",    "complete"};
  RuntimeArena runtime;
  json_.Members(value, {"a runtime", 4, kNames}, runtime.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "target") runtime.target = json_.String(member);
                  if (key == "version") runtime.version = json_.String(member);
                  if (key == "head_bytes") runtime.head_bytes = json_.Whole(member);
                  if (key == "tail_bytes") runtime.tail_bytes = json_.Whole(member);
                  if (key == "arena_bytes") runtime.arena_bytes = json_.Whole(member);
                  if (key == "complete") runtime.complete = json_.Bool(member);
                });
  return runtime;
}

}  // namespace memreuse::native
