#include "checker/planners/fix/offline_fix.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/tflite/tensor_table.h"
#include "checker/planners/offline_plan.h"
#include "checker/support/text.h"

namespace memreuse::fix {
namespace {

void ListOfflineChanges(const Document& before, const Report& report, FixResult& result) {
  const tflite::Model was = before.runtime_model->Decode();
  const tflite::Model is = result.document.value().runtime_model->Decode();
  const tflite::Translation present = before.runtime_model->Translate();
  const OfflinePlan layout = before.runtime_model->OffsetsOf(present, present.document);
  auto laid_out = layout.begin();
  for (tflite::Index subgraph = 0; subgraph < was.subgraphs.size(); ++subgraph) {
    for (tflite::Index index = 0; index < was.subgraphs[subgraph].tensors.size(); ++index) {
      const tflite::ModelTensor& tensor = was.subgraphs[subgraph].tensors[index];
      const std::int32_t from = std::max(tensor.offset, *laid_out++);
      const std::int32_t to = is.subgraphs[subgraph].tensors[index].offset;
      if (to == from || to == tensor.offset || tensor.has_data) continue;
      const std::string name = Quote(NameOf(was, subgraph, index));
      ++result.tensors_moved;
      result.bytes_moved += tensor.Size().value_or(0);
      result.changes.push_back(
          to == tflite::kRuntimePlaced ? fmt::format("left {} to the runtime", name)
          : from == tflite::kRuntimePlaced
              ? fmt::format("placed {} at {}", name, FormatNumber(to))
              : fmt::format("moved {} from {} to {}", name, FormatNumber(from), FormatNumber(to)));
    }
  }
  const ArenaReport& arena = result.report.arenas.front();
  if (arena.size != report.arenas.front().size)
    result.resized.push_back({arena.id, report.arenas.front().size, arena.size});
}

}  // namespace

FixResult FixOffline(const Document& document, const FixOptions& options, const Report& report) {
  const RuntimeModel& model = *document.runtime_model;
  FixResult result{.status = FixStatus::kNotFixed,
                   .reason = "The plan cannot be repaired without moving tensors."};
  if (!options.moves) return result;
  const auto accept = [&](Document repaired) {
    Report checked = Check(repaired, {.budgets = options.budgets});
    if (!checked.passed) {
      const Finding& finding = checked.findings.front();
      result.reason = fmt::format("The best repair found still fails.\n{}: {}",
                                  RuleName(finding.rule), finding.message.text());
    }
    if (!checked.passed || !IsSafeOnAllTargets(*repaired.runtime_model)) return false;
    result = {.document = std::move(repaired), .report = std::move(checked)};
    ListOfflineChanges(document, report, result);
    return true;
  };

  const tflite::Translation graph = model.GraphToPlan(model.targets(), tflite::Reshapes::kAsPlaced);
  FixOptions unlimited = options;
  unlimited.budgets.clear();
  unlimited.time_limit_seconds /= 2;
  FixResult local = Fix(graph.document, unlimited);
  if (local.status == FixStatus::kGraphFault || local.status == FixStatus::kCancelled) return local;
  if (local.document && accept(WithOfflinePlan(document, model.OffsetsOf(graph, *local.document))))
    return result;
  PlanResult planned = RunPlanner(DefaultPlanner(), document,
                                  {.time_limit_seconds = options.time_limit_seconds / 2,
                                   .reproducible = true,
                                   .cancel = options.cancel});
  if (planned.document) accept(std::move(*planned.document));
  return result;
}

}  // namespace memreuse::fix
