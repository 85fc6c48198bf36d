#include <sstream>

#include "checker/reports/diff/diff_report.h"
#include "checker/reports/diff/wording.h"
#include "checker/reports/report_json.h"
#include "checker/support/text.h"

namespace memreuse {
namespace diff {
namespace {

constexpr int kDiffVersion = 1;

void WriteTensorState(const std::optional<TensorState>& tensor, JsonWriter& json) {
  if (!tensor) {
    json.Null();
    return;
  }
  json.BeginObject().Field("id", tensor->id).Field("size", tensor->size);
  json.Field("arena", tensor->arena).Field("offset", tensor->offset).Key("live");
  if (tensor->live) {
    json.BeginArray().Value(tensor->live->first).Value(tensor->live->end).EndArray();
  } else {
    json.Null();
  }
  json.Field("last_kernel", tensor->last_kernel).EndObject();
}

void WriteArenaState(const std::optional<ArenaState>& arena, JsonWriter& json) {
  if (!arena) {
    json.Null();
    return;
  }
  json.BeginObject().Field("id", arena->id).Field("size", arena->size);
  json.Field("lower_bound", arena->lower_bound);
  json.Field("peak_live", arena->peak_live).EndObject();
}

void WriteArenaDiff(const ArenaDiff& arena, JsonWriter& json) {
  json.BeginObject().Field("id", arena.id);
  if (!arena.name.empty()) json.Field("name", arena.name);
  json.Field("sentence", ArenaSentence(arena, Printable));
  WriteArenaState(arena.old_arena, json.Key("old"));
  WriteArenaState(arena.new_arena, json.Key("new"));
  json.Field("delta_bytes", arena.delta_bytes);
  json.Field("lower_bound_delta_bytes", arena.lower_bound_delta_bytes);
  if (arena.unavoidable_padding_delta_bytes != 0)
    json.Field("unavoidable_padding_delta_bytes", arena.unavoidable_padding_delta_bytes);
  json.Field("waste_delta_bytes", arena.waste_delta_bytes());
  if (!arena.waste_known) json.Field("waste_known", false);
  json.Field("cause_count", arena.cause_count).Key("causes").BeginArray();
  for (const Cause& cause : arena.causes) {
    json.BeginObject().Field("change", ChangeName(cause.change));
    json.Field("tensor", cause.tensor().id).Field("op", cause.op);
    json.Field("peak_delta_bytes", cause.peak_delta_bytes);
    json.Field("detail", CauseDetail(cause, Quote));
    WriteProvenanceFields(cause.provenance, json);
    WriteTensorState(cause.old_tensor, json.Key("old"));
    WriteTensorState(cause.new_tensor, json.Key("new"));
    json.EndObject();
  }
  json.EndArray().EndObject();
}

void WriteKernelEntries(const std::vector<KernelEntry>& kernels, JsonWriter& json) {
  json.BeginArray();
  for (const KernelEntry& kernel : kernels) {
    json.BeginObject().Field("id", kernel.id).Field("op", kernel.op).Field("step", kernel.step);
    json.EndObject();
  }
  json.EndArray();
}

void WriteOrderChange(const OrderChange& order, JsonWriter& json) {
  json.BeginObject();
  if (!order.peak_kernel.empty())
    json.Field("arena", order.arena).Field("peak_kernel", order.peak_kernel);
  json.Field("move_count", order.move_count).Key("moves").BeginArray();
  for (const KernelMove& move : order.moves) {
    json.BeginObject().Field("id", move.kernel.id).Field("op", move.kernel.op);
    json.Field("step", move.kernel.step).Field("old_step", move.old_step);
    json.Field("before_peak", move.before_peak);
    json.Field("peak_delta_bytes", move.peak_delta_bytes).EndObject();
  }
  json.EndArray().EndObject();
}

void WriteFindingList(const std::vector<Finding>& findings, JsonWriter& json) {
  json.BeginArray();
  for (const Finding& finding : findings) WriteFinding(finding, json);
  json.EndArray();
}

}  // namespace
}  // namespace diff

void WriteDiffJson(const PlanDiff& diff, JsonWriter& json) {
  json.BeginObject().Field("version", diff::kDiffVersion);
  json.Field("changed", diff::WhatChanged(diff));
  json.Field("old_verdict", diff.old_passed ? "pass" : "fail");
  json.Field("new_verdict", diff.new_passed ? "pass" : "fail");
  json.Key("arenas").BeginArray();
  for (const ArenaDiff& arena : diff.arenas) diff::WriteArenaDiff(arena, json);
  json.EndArray();

  const KernelChanges& kernels = diff.kernels;
  json.Key("kernels").BeginObject().Field("added_count", kernels.added_count);
  json.Field("removed_count", kernels.removed_count);
  json.Field("reordered_count", kernels.reordered_count);
  json.Field("renamed_count", kernels.renamed_count);
  diff::WriteKernelEntries(kernels.added, json.Key("added"));
  diff::WriteKernelEntries(kernels.removed, json.Key("removed"));
  json.EndObject();
  if (diff.order) diff::WriteOrderChange(*diff.order, json.Key("order_only"));

  const TensorCounts& tensors = diff.tensors;
  json.Key("tensors").BeginObject().Field("added", tensors.added).Field("removed", tensors.removed);
  json.Field("resized", tensors.resized).Field("longer_lived", tensors.longer_lived);
  json.Field("shorter_lived", tensors.shorter_lived).Field("moved", tensors.moved);
  json.Field("renamed", tensors.renamed).EndObject();

  json.Key("findings").BeginObject();
  diff::WriteFindingList(diff.new_findings, json.Key("new"));
  diff::WriteFindingList(diff.fixed_findings, json.Key("fixed"));
  json.Field("complete", diff.findings_complete).EndObject().EndObject();
}

std::string DiffJson(const PlanDiff& diff) {
  std::ostringstream out;
  JsonWriter json(out);
  WriteDiffJson(diff, json);
  return std::move(out).str();
}

}  // namespace memreuse
