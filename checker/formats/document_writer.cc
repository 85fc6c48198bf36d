#include "checker/formats/document_writer.h"

#include <ostream>

#include "checker/support/json_writer.h"

namespace memreuse {
namespace {

// Leaves out every key that has its default value.
class DocumentWriter {
 public:
  DocumentWriter(const Document& document, std::ostream& out)
      : document_(document), graph_(document.graph), json_(out, /*broken_depth=*/3) {}

  void Write() {
    json_.BeginObject();
    if (!document_.schema.empty()) json_.Field("$schema", document_.schema);
    json_.Field("version", 1).Key("graph");
    Object(graph_);
    json_.Key("plan");
    Object(document_.plan);
    Close(document_.attrs);
  }

 private:
  void Close(const Attrs& attrs) {
    if (attrs) json_.Key("attrs").Raw(*attrs);
    json_.EndObject();
  }

  template <typename T>
  void Object(const T& item) {
    json_.BeginObject();
    Fields(item);
    Close(item.attrs);
  }

  template <typename T>
  void Objects(std::string_view key, const std::vector<T>& items, bool even_if_empty = false) {
    if (items.empty() && !even_if_empty) return;
    json_.Key(key).BeginArray();
    for (const T& item : items) Object(item);
    json_.EndArray();
  }

  template <typename T>
  void IdList(const std::vector<std::uint32_t>& ids, const std::vector<T>& named) {
    json_.BeginArray();
    for (const std::uint32_t id : ids) json_.Value(named[id].id);
    json_.EndArray();
  }

  void Tensors(std::string_view key, const std::vector<TensorId>& ids) {
    if (ids.empty()) return;
    json_.Key(key);
    IdList(ids, graph_.tensors);
  }

  void Kernels(const std::vector<KernelId>& ids) {
    if (ids.empty()) return;
    json_.Key("kernels");
    IdList(ids, graph_.kernels);
  }

  template <typename T>
  void Groups(std::string_view key, const std::vector<std::vector<std::uint32_t>>& groups,
              const std::vector<T>& named) {
    if (groups.empty()) return;
    json_.Key(key).BeginArray();
    for (const std::vector<std::uint32_t>& group : groups) IdList(group, named);
    json_.EndArray();
  }

  void Flag(std::string_view key, bool value) {
    if (value) json_.Field(key, true);
  }
  void TensorField(std::string_view key, TensorId id) { json_.Field(key, graph_.tensors[id].id); }
  void KernelField(std::string_view key, KernelId id) { json_.Field(key, graph_.kernels[id].id); }
  void ArenaField(ArenaId id) {
    if (document_.plan.arenas.size() > 1) json_.Field("arena", document_.plan.arenas[id].id);
  }

  template <typename T>
  void ProvenanceFields(const T& item) {
    if (item.location) {
      json_.Key("location");
      Object(*item.location);
    }
    if (item.scope) json_.Field("scope", *item.scope);
  }

  void Fields(const Location& location) { WriteLocationFields(location, json_); }

  void Fields(const Graph& graph) {
    if (!graph.name.empty()) json_.Field("name", graph.name);
    Objects("tensors", graph.tensors, /*even_if_empty=*/true);
    Objects("kernels", graph.kernels);
    Tensors("outputs", graph.outputs);
    Objects("syncs", graph.syncs);
    if (!graph.ordered_by.streams || !graph.ordered_by.data) {
      json_.Key("ordered_by").Raw(graph.ordered_by.streams ? R"(["streams"])" : R"(["data"])");
    }
    Groups("contiguous", graph.contiguous, graph.tensors);
    Groups("same_address", graph.same_address, graph.tensors);
    Objects("regions", graph.regions);
    if (!graph.assumptions.empty()) json_.Field("assumptions", graph.assumptions);
    Objects("unverified", graph.unverified);
    Objects("faults", graph.faults);
    if (!graph.fixed_addresses.empty()) json_.Field("fixed_addresses", graph.fixed_addresses);
  }

  void Fields(const Tensor& tensor) {
    json_.Field("id", tensor.id);
    if (tensor.shape) {
      json_.Field("shape", tensor.shape->dimensions).Field("dtype", tensor.shape->dtype);
    } else {
      json_.Field("size", tensor.size);
    }
    if (tensor.InPlaceAtStart()) json_.Field("kind", KindName(tensor.kind));
    Flag("preserve", tensor.preserve);
    Flag("external", tensor.external);
    Flag("container", tensor.container);
    Flag("unchecked", tensor.unchecked);
    Flag("uncounted", tensor.uncounted);
    if (tensor.alias) {
      json_.Key(tensor.IsView() ? "view" : "ref");
      Object(*tensor.alias);
    }
    if (tensor.choice) Objects("choice", *tensor.choice);
    Permissions(tensor);
    if (tensor.over_read != 0) json_.Field("over_read", tensor.over_read);
    if (tensor.zeroed) {
      json_.Key("zeroed").BeginArray();
      for (const ByteRange bytes : *tensor.zeroed)
        json_.BeginArray().Value(bytes.begin).Value(bytes.end).EndArray();
      json_.EndArray();
    }
    if (tensor.unproven_overwrite) Objects("unproven_overwrite", *tensor.unproven_overwrite);
    if (tensor.alignment != 1) json_.Field("alignment", tensor.alignment);
    if (tensor.arena) json_.Field("arena", *tensor.arena);
    ProvenanceFields(tensor);
    if (!tensor.live) return;
    json_.Key("live").BeginArray();
    for (const StepRange steps : *tensor.live) {
      json_.BeginArray().Value(steps.first).Value(steps.end).EndArray();
    }
    json_.EndArray();
  }

  void Permissions(const Tensor& tensor) {
    if (!tensor.shifted_overwrite) return Tensors("may_overwrite", tensor.may_overwrite);
    json_.Key("may_overwrite").BeginArray();
    for (const TensorId id : tensor.may_overwrite) json_.Value(graph_.tensors[id].id);
    for (const ShiftedOverwrite& entry : *tensor.shifted_overwrite) Object(entry);
    json_.EndArray();
  }

  void Fields(const ShiftedOverwrite& entry) {
    TensorField("of", entry.of);
    json_.Field("lead", entry.lead);
  }

  void Fields(const Alias& alias) {
    TensorField("of", alias.of);
    json_.Field("offset", alias.offset);
    if (alias.rows != 1) json_.Field("rows", alias.rows).Field("stride", alias.stride);
  }

  void Fields(const Binding& binding) {
    KernelField("kernel", binding.kernel);
    TensorField("of", binding.of);
  }

  void Fields(const UnprovenOverwrite& entry) {
    TensorField("of", entry.of);
    json_.Field("reason", entry.reason);
  }

  void Fields(const Kernel& kernel) {
    json_.Field("id", kernel.id);
    if (!kernel.op.empty()) json_.Field("op", kernel.op);
    if (kernel.stream != 0) json_.Field("stream", kernel.stream);
    Tensors("inputs", kernel.inputs);
    Tensors("outputs", kernel.outputs);
    Tensors("workspaces", kernel.workspaces);
    Flag("opaque", kernel.opaque);
    ProvenanceFields(kernel);
  }

  void Fields(const Sync& sync) {
    KernelField("from", sync.from);
    KernelField("to", sync.to);
    json_.FieldIfSet("event", sync.event);
    Flag("next_trip", sync.next_trip);
  }

  void Fields(const Region& region) {
    if (region.kind == RegionKind::kBranch) return Objects("branch", region.arms);
    json_.Key("loop");
    Object(region.arms.front());
    Objects("carries", region.carries);
    Flag("optional", region.optional);
    if (!region.barrier) json_.Field("barrier", false);
  }

  void Fields(const KernelSpan& span) {
    KernelField("first", span.first);
    KernelField("last", span.end - 1);
  }

  void Fields(const Carry& carry) {
    TensorField("from", carry.from);
    TensorField("to", carry.to);
  }

  void Fields(const UnverifiedNote& note) {
    json_.Field("reason", note.reason);
    Tensors("tensors", note.tensors);
    Kernels(note.kernels);
  }

  void Fields(const Fault& fault) {
    json_.Field("rule", RuleName(fault.rule)).Field("reason", fault.reason).Field("fix", fault.fix);
    Tensors("tensors", fault.tensors);
    Kernels(fault.kernels);
  }

  void Fields(const RuntimeArena& runtime) { WriteRuntimeFields(runtime, json_); }

  void Fields(const Plan& plan) {
    Objects("arenas", plan.arenas);
    if (plan.runtime) {
      json_.Key("runtime");
      Object(*plan.runtime);
    }
    Objects("workspace_slots", plan.workspace_slots);
    Objects("syncs", plan.syncs);
    Groups("fused", plan.fused, graph_.kernels);
    if (plan.placements) Objects("placements", *plan.placements, /*even_if_empty=*/true);
  }

  void Fields(const Arena& arena) {
    json_.Field("id", arena.id);
    if (!arena.name.empty()) json_.Field("name", arena.name);
    json_.FieldIfSet("size", arena.size).FieldIfSet("capacity", arena.capacity);
    if (arena.alignment != 1) json_.Field("alignment", arena.alignment);
    if (arena.waste_excludes_padding) json_.Field("waste_excludes_padding", true);
  }

  void Fields(const WorkspaceSlot& slot) {
    json_.Field("index", slot.index).FieldIfSet("stream", slot.stream);
    ArenaField(slot.arena);
    json_.Field("offset", slot.offset).Field("size", slot.size);
  }

  void Fields(const Placement& placement) {
    TensorField("tensor", placement.tensor);
    ArenaField(placement.arena);
    json_.Field("offset", placement.offset).FieldIfSet("size", placement.size);
  }

  const Document& document_;
  const Graph& graph_;
  JsonWriter json_;
};

}  // namespace

void WriteLocationFields(const Location& location, JsonWriter& json) {
  json.Field("file", location.file);
  if (location.line != 0) json.Field("line", location.line);
  if (location.column != 0) json.Field("column", location.column);
}

void WriteRuntimeFields(const RuntimeArena& runtime, JsonWriter& json) {
  json.Field("target", runtime.target).Field("version", runtime.version);
  json.Field("head_bytes", runtime.head_bytes).Field("tail_bytes", runtime.tail_bytes);
  json.Field("arena_bytes", runtime.arena_bytes).Field("complete", runtime.complete);
}

void WriteDocument(const Document& document, std::ostream& out) {
  DocumentWriter(document, out).Write();
  out << '\n';
}

}  // namespace memreuse
