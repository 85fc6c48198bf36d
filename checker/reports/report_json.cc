#include "checker/reports/report_json.h"

#include <sstream>

#include "checker/formats/document_writer.h"

namespace memreuse {
namespace {

constexpr int kReportVersion = 1;

template <typename T>
void WritePair(std::string_view key, T first, T second, JsonWriter& json) {
  json.Key(key).BeginArray().Value(first).Value(second).EndArray();
}

void WriteGroups(std::string_view key, const std::vector<PeakGroup>& groups, JsonWriter& json) {
  json.Key(key).BeginArray();
  for (const PeakGroup& group : groups) {
    json.BeginObject().Field("name", group.name).Field("bytes", group.bytes);
    json.Field("tensors", group.tensors).EndObject();
  }
  json.EndArray();
}

void WritePeak(const ArenaReport& arena, JsonWriter& json) {
  json.BeginObject().Field("step", arena.peak_step).Field("kernel", arena.peak_kernel);
  json.Field("tensor_count", arena.peak_tensor_count).Key("tensors").BeginArray();
  for (const PeakTensor& tensor : arena.peak_tensors) {
    json.BeginObject().Field("id", tensor.id).Field("bytes", tensor.bytes);
    json.Field("offset", tensor.offset).Field("kind", tensor.kind).Field("op", tensor.op);
    WritePair("live", tensor.live.first, tensor.live.end, json);
    WriteProvenanceFields(tensor.provenance, json);
    json.EndObject();
  }
  json.EndArray();
  WriteGroups("by_location", arena.by_location, json);
  WriteGroups("by_scope", arena.by_scope, json);
  WriteGroups("by_op", arena.by_op, json);
  WriteGroups("by_kind", arena.by_kind, json);
  json.EndObject();
}

void WriteArena(const ArenaReport& arena, JsonWriter& json) {
  json.BeginObject().Field("id", arena.id);
  if (!arena.name.empty()) json.Field("name", arena.name);
  json.Field("size", arena.size)
      .Field("peak_live", arena.peak_live)
      .Field("lower_bound", arena.lower_bound);
  json.Field("waste", arena.waste());
  if (arena.unavoidable_padding > 0) json.Field("unavoidable_padding", arena.unavoidable_padding);
  if (!arena.waste_known) json.Field("waste_known", false);
  json.FieldIfSet("capacity", arena.capacity);
  if (arena.capacity) {
    json.Field("headroom",
               static_cast<std::int64_t>(*arena.capacity) - static_cast<std::int64_t>(arena.size));
  }
  json.FieldIfSet("budget", arena.budget);
  json.Key("split").BeginObject().Field("live", arena.used_bytes);
  json.Field("padding", arena.padding_bytes).Field("holes", arena.hole_bytes).EndObject();
  WritePeak(arena, json.Key("peak"));
  json.Key("live_bytes").BeginArray();
  for (const LivePoint& point : arena.live_bytes) {
    json.BeginArray().Value(point.step).Value(point.bytes).EndArray();
  }
  json.EndArray().Field("live_bytes_exact", arena.live_bytes_exact).EndObject();
}

void WriteCounts(const Report& report, JsonWriter& json) {
  json.Key("counts").BeginObject();
  for (const RuleCount& entry : report.counts) json.Field(RuleName(entry.rule), entry.count);
  json.EndObject().Key("counts_at_least").BeginArray();
  for (const RuleCount& entry : report.counts) {
    if (entry.at_least) json.Value(RuleName(entry.rule));
  }
  json.EndArray();
}

}  // namespace

void WriteProvenanceFields(const Provenance& provenance, JsonWriter& json) {
  if (provenance.location) {
    WriteLocationFields(*provenance.location, json.Key("location").BeginObject());
    json.EndObject();
  }
  if (!provenance.scope.empty()) json.Field("scope", provenance.scope);
}

void WriteFinding(const Finding& finding, JsonWriter& json) {
  json.BeginObject().Field("rule", RuleName(finding.rule));
  json.Field("severity", SeverityName(finding.rule)).Field("message", finding.message.text());
  json.Field("tensors", finding.tensors).Field("kernels", finding.kernels);
  json.FieldIfSet("arena", finding.arena);
  if (finding.bytes) WritePair("bytes", finding.bytes->begin, finding.bytes->end, json);
  json.Field("fix", finding.fix.text()).Key("notes").BeginArray();
  for (const Message& note : finding.notes) json.Value(note.text());
  json.EndArray().FieldIfSet("via", finding.via);
  if (finding.steps) WritePair("steps", finding.steps->first, finding.steps->end, json);
  json.FieldIfSet("trip", finding.trip);
  if (const std::optional<Witness>& witness = finding.witness) {
    json.Key("witness").BeginObject().Field("running", witness->running);
    json.Field("running_stream", witness->running_stream).Field("starting", witness->starting);
    json.Field("starting_stream", witness->starting_stream);
    if (witness->kernels.next_trip) json.Field("next_trip", true);
    json.EndObject();
    if (witness->repair.size() == 1) {
      json.Key("sync").BeginObject().Field("from", witness->running).Field("to", witness->starting);
      if (witness->kernels.next_trip) json.Field("next_trip", true);
      json.EndObject();
    }
  }
  json.FieldIfSet("free_offset", finding.free_offset);
  WriteProvenanceFields(finding.provenance, json);
  json.EndObject();
}

void WriteReportFields(const Report& report, JsonWriter& json) {
  json.Field("version", kReportVersion).Field("name", report.name);
  json.Field("verdict", report.passed ? "pass" : "fail");
  WriteCounts(report, json);
  json.Key("findings").BeginArray();
  for (const Finding& finding : report.findings) WriteFinding(finding, json);
  json.EndArray().Key("arenas").BeginArray();
  for (const ArenaReport& arena : report.arenas) WriteArena(arena, json);
  json.EndArray();
  if (report.runtime) {
    WriteRuntimeFields(*report.runtime, json.Key("runtime").BeginObject());
    json.EndObject();
  }
  if (!report.fixed_addresses.empty()) json.Field("fixed_addresses", report.fixed_addresses);
  json.FieldIfSet("total_budget", report.total_budget);

  const Totals& totals = report.totals;
  json.Key("totals").BeginObject().Field("kernels", totals.kernels);
  json.Field("tensors", totals.tensors).Field("input_bytes", totals.input_bytes);
  json.Field("constant_bytes", totals.constant_bytes).Field("static_bytes", totals.static_bytes());
  json.Field("dynamic_bytes", totals.dynamic_bytes);
  json.Field("workspace_bytes", totals.workspace_bytes).EndObject();
  json.Key("workspace").BeginObject().Field("slot_maxima", report.slot_maxima);
  json.Field("kernel_peak", report.workspace_kernel_peak).EndObject();
  json.Field("assumptions", report.assumptions);
}

std::string ReportJson(const Report& report) {
  std::ostringstream out;
  JsonWriter json(out);
  WriteReportFields(report, json.BeginObject());
  json.EndObject();
  return std::move(out).str();
}

}  // namespace memreuse
