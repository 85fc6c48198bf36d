#include "checker/formats/native/parser.h"

#include <fmt/core.h>

#include "checker/support/text.h"

namespace memreuse::native {
namespace {

constexpr std::uint64_t kDocumentVersion = 1;

void ResolveSyncs(const NameTable& kernels, std::vector<Sync>& syncs) {
  for (Sync& sync : syncs) {
    sync.from = kernels.IndexOf(sync.from);
    sync.to = kernels.IndexOf(sync.to);
  }
}

void ResolveAll(const NameTable& table, std::vector<std::uint32_t>& ids) {
  for (std::uint32_t& id : ids) id = table.IndexOf(id);
}

void ResolveTensor(const NameTable& tensors, const NameTable& kernels, Tensor& tensor) {
  ResolveAll(tensors, tensor.may_overwrite);
  if (tensor.alias) tensor.alias->of = tensors.IndexOf(tensor.alias->of);
  if (tensor.shifted_overwrite) {
    for (ShiftedOverwrite& entry : *tensor.shifted_overwrite) entry.of = tensors.IndexOf(entry.of);
  }
  if (tensor.unproven_overwrite) {
    for (UnprovenOverwrite& entry : *tensor.unproven_overwrite)
      entry.of = tensors.IndexOf(entry.of);
  }
  if (!tensor.choice) return;
  for (Binding& binding : *tensor.choice) {
    binding.of = tensors.IndexOf(binding.of);
    binding.kernel = kernels.IndexOf(binding.kernel);
  }
}

}  // namespace

Document Parser::ReadDocument() {
  static constexpr std::string_view kNames[] = {"graph", "version", "plan", "$schema"};
  Document document;
  json_.Members(json_.Root(), {"a document", 1, kNames}, document.attrs,
                [&](std::string_view key, Json value) {
                  if (key == "version") ReadVersion(value);
                  if (key == "graph") ReadGraph(value, document.graph);
                  if (key == "plan") ReadPlan(value, document.plan);
                  if (key == "$schema") document.schema = json_.String(value);
                });
  json_.ExpectEnd();
  RefuseUnknownIds(document.plan);
  Resolve(document.graph);
  Resolve(document.plan);
  return document;
}

Plan Parser::ReadPlanFor(const Document& document) {
  const Graph& graph = document.graph;
  for (const Tensor& tensor : graph.tensors) tensors_.Define(tensor.id);
  for (const Kernel& kernel : graph.kernels) kernels_.Define(kernel.id);
  static constexpr std::string_view kNames[] = {"plan",    "version",    "graph", "$schema",
                                                "arenas",  "placements", "syncs", "workspace_slots",
                                                "runtime", "fused"};
  Plan plan = {.arenas = document.plan.arenas};
  for (Arena& arena : plan.arenas) arena.size.reset();
  for (const Arena& arena : document.plan.arenas) graph_arenas_.emplace(arena.id, &arena);
  Attrs outer_attrs;
  bool wrapped = false;
  bool bare = false;
  json_.Members(json_.Root(), {"a plan file", 0, kNames}, outer_attrs,
                [&](std::string_view key, Json value) {
                  if (key == "version") return ReadVersion(value);
                  if (key == "graph") return static_cast<void>(json_.FreeObject(value));
                  if (key == "$schema") return static_cast<void>(json_.String(value));
                  (key == "plan" ? wrapped : bare) = true;
                  if (wrapped && bare) {
                    json_.Refuse(json_.OffsetOf(value),
                                 "a plan's keys stand inside \"plan\" or at the top, not both");
                  }
                  key == "plan" ? ReadPlan(value, plan) : ReadPlanKey(key, value, plan);
                });
  if (bare) plan.attrs = std::move(outer_attrs);
  json_.ExpectEnd();
  RefuseUnknownIds(plan);
  Resolve(plan);
  return plan;
}

void Parser::ReadVersion(Json value) {
  const std::uint64_t version = json_.Whole(value);
  if (version == kDocumentVersion) return;
  json_.Refuse(json_.OffsetOf(value),
               fmt::format("unsupported version {}; this release reads version {}", version,
                           kDocumentVersion));
}

std::uint32_t Parser::Use(NameTable& table, Json value) {
  const std::size_t offset = json_.OffsetOf(value);
  return table.Use(json_.String(value), offset);
}

std::string Parser::Define(NameTable& table, std::string_view what, Json value) {
  const std::size_t offset = json_.OffsetOf(value);
  const std::string_view id = json_.String(value);
  if (!table.Define(id)) json_.Refuse(offset, fmt::format("duplicate {} id {}", what, Quote(id)));
  return std::string(id);
}

std::vector<std::uint32_t> Parser::UseAll(NameTable& table, Json value) {
  symbols_.clear();
  json_.Elements(value, [&](Json element) { symbols_.push_back(Use(table, element)); });
  return symbols_;
}

void Parser::RefuseUnknownIds(const Plan& plan) {
  for (std::size_t i = 0; !has_arenas_ && i < plan.arenas.size(); ++i) {
    arenas_.Define(plan.arenas[i].id);
  }
  for (const auto& [table, what] : {std::pair(&tensors_, "tensor"), std::pair(&kernels_, "kernel"),
                                    std::pair(&arenas_, "arena")}) {
    const std::optional<NameTable::Unknown> unknown = table->FirstUnknown();
    if (!unknown) continue;
    const std::string hint =
        unknown->nearest ? "; the nearest known one is " + Quote(*unknown->nearest) : "";
    json_.Refuse(unknown->offset,
                 fmt::format("unknown {} id {}{}", what, Quote(unknown->name), hint));
  }
}

void Parser::Resolve(Graph& graph) const {
  if (tensors_.symbols_are_indices() && kernels_.symbols_are_indices()) return;
  for (Tensor& tensor : graph.tensors) ResolveTensor(tensors_, kernels_, tensor);
  for (Kernel& kernel : graph.kernels) {
    for (auto* ids : {&kernel.inputs, &kernel.outputs, &kernel.workspaces})
      ResolveAll(tensors_, *ids);
  }
  ResolveAll(tensors_, graph.outputs);
  ResolveSyncs(kernels_, graph.syncs);
  for (std::vector<TensorId>& group : graph.contiguous) ResolveAll(tensors_, group);
  for (std::vector<TensorId>& group : graph.same_address) ResolveAll(tensors_, group);
  for (Region& region : graph.regions) {
    for (KernelSpan& arm : region.arms) {
      arm.first = kernels_.IndexOf(arm.first);
      arm.end = kernels_.IndexOf(arm.end - 1) + 1;
    }
    for (Carry& carry : region.carries) {
      carry.from = tensors_.IndexOf(carry.from);
      carry.to = tensors_.IndexOf(carry.to);
    }
  }
  for (UnverifiedNote& note : graph.unverified) {
    ResolveAll(tensors_, note.tensors);
    ResolveAll(kernels_, note.kernels);
  }
  for (Fault& fault : graph.faults) {
    ResolveAll(tensors_, fault.tensors);
    ResolveAll(kernels_, fault.kernels);
  }
}

void Parser::Resolve(Plan& plan) const {
  const auto resolve_arena = [this](ArenaId& id) {
    id = id == kFirstArena ? 0 : arenas_.IndexOf(id);
  };
  ResolveSyncs(kernels_, plan.syncs);
  for (std::vector<KernelId>& group : plan.fused) ResolveAll(kernels_, group);
  for (WorkspaceSlot& slot : plan.workspace_slots) resolve_arena(slot.arena);
  if (!plan.placements) return;
  for (Placement& placement : *plan.placements) {
    placement.tensor = tensors_.IndexOf(placement.tensor);
    resolve_arena(placement.arena);
  }
}

}  // namespace memreuse::native
