#include "server/api/new_plan.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "checker/formats/native/plan_file.h"
#include "checker/formats/tflite/runtime_model.h"
#include "checker/operations/fix.h"
#include "checker/operations/plan.h"
#include "checker/support/json_writer.h"

namespace memreuse::api {
namespace {

constexpr std::size_t kMaxJobNotes = 200;

NewPlan Tighten(const StoredDocument& old, const NewPlanRequest& request) {
  const PlanOptions options = {.time_limit_seconds = request.seconds,
                               .reproducible = request.reproducible,
                               .threads = 1,
                               .reorder = request.kind == "reorder",
                               .cancel = request.cancel};
  // An ExecuTorch program cannot take another order, so it is reordered as a graph, into JSON.
  PlanResult result = options.reorder ? RunPlanner(DefaultPlanner(), old.input.document, options)
                                      : PlanInput(old.input, DefaultPlanner(), options);
  if (result.status != PlanStatus::kPlanned) result.notes.push_back(result.reason);
  return {std::move(result.document), result.proven_optimal, std::move(result.notes)};
}

// A repair knows nothing of `strict` or of a total budget, so what it finds safe may fail.
std::string SummarizeRepair(const FixResult& result, const CheckOptions& options) {
  if (result.status != FixStatus::kAlreadySafe) return SummarizeFix(result);
  const Report report = Check(result.document.value(), options);
  if (report.passed) return SummarizeFix(result);
  return report.ErrorCount() == 0
             ? "Nothing was changed: the plan fails only on warnings, and a repair mends errors."
             : "Nothing was changed: the plan is only over its total budget, and needs a smaller "
               "plan, not a repair.";
}

NewPlan Repair(const StoredDocument& old, const NewPlanRequest& request) {
  FixResult result = FixInput(old.input, {.budgets = old.options.budgets,
                                          .time_limit_seconds = request.seconds,
                                          .cancel = request.cancel});
  if (!result.document) return {.notes = {result.reason}};
  std::vector<std::string> notes = {SummarizeRepair(result, old.options)};
  result.changes.resize(std::min(result.changes.size(), kMaxJobNotes));
  notes.insert(notes.end(), result.changes.begin(), result.changes.end());
  return {.document = std::move(result.document), .notes = std::move(notes)};
}

void WriteFileFacts(const LoadedInput& input, const PlannedFile& file, JsonWriter& json) {
  json.BeginObject().Field("extension", file.extension);
  json.Field("own_format", input.format == "json" || file.extension != ".json");
  // A program pads its arenas, which can take up all that the plan saves.
  if (input.format == "pte" && file.extension != ".json") {
    Bytes size = 0;
    const LoadedInput written = Load({.bytes = file.bytes}, input.options);
    for (const ArenaReport& arena : Check(written.document).arenas) size += arena.size;
    json.Field("padded_size", size);
  }
  json.Field("notes", file.notes).EndObject();
}

std::string DocumentJson(const Document& document) {
  std::ostringstream text;
  DocumentWriter(document)(text);
  return std::move(text).str();
}

}  // namespace

NewPlan MakeNewPlan(const StoredDocument& old, const NewPlanRequest& request) {
  return request.kind == "fix" ? Repair(old, request) : Tighten(old, request);
}

std::string KeptForm(const Document& document, std::string_view kind) {
  if (kind == "reorder" && document.runtime_model) return document.runtime_model->Write();
  return DocumentJson(document);
}

PlannedFile FileOfKept(const StoredDocument& old, std::string_view kind, std::string kept,
                       bool own_format) {
  const LoadedInput& input = old.input;
  if (kind == "reorder" && input.document.runtime_model) {
    const Document model = RuntimeModel(std::move(kept), input.options).Read();
    if (own_format) return WriteInOwnFormat(input, model, old.options.budgets);
    kept = DocumentJson(model);
  }
  const std::string_view own = OwnFormat(input);
  if (!own_format || own.empty() || own == "json" || kind == "reorder")
    return {std::move(kept), ".json", "application/json"};
  Document document = input.document;
  ReplacePlan(ReadPlanFile(std::move(kept), document), document);
  return WriteInOwnFormat(input, document, old.options.budgets);
}

// Both plans are checked with the same options, so that their verdicts can be compared.
std::string DescribeNewPlan(const StoredDocument& old, std::string_view kind, const NewPlan& plan,
                            std::string kept) {
  std::map<std::string, Bytes> submitted;
  for (const ArenaReport& arena : Check(old.input.document, old.options).arenas) {
    submitted[arena.id] = arena.size;
  }
  const Report report = Check(plan.document.value(), old.options);
  std::ostringstream out;
  JsonWriter writer(out);
  writer.BeginObject().Field("verdict", report.passed ? "pass" : "fail");
  writer.Field("errors", report.ErrorCount()).Field("optimal", plan.optimal);
  writer.Key("arenas").BeginArray();
  for (const ArenaReport& arena : report.arenas) {
    writer.BeginObject().Field("id", arena.id).Field("size", arena.size);
    writer.Field("submitted_size", submitted[arena.id]).Field("lower_bound", arena.lower_bound);
    writer.EndObject();
  }
  writer.EndArray().Field("notes", plan.notes);
  WriteFileFacts(old.input, FileOfKept(old, kind, std::move(kept), /*own_format=*/true),
                 writer.Key("file"));
  writer.EndObject();
  return std::move(out).str();
}

}  // namespace memreuse::api
