#include "checker/operations/plan.h"

#include <fmt/core.h>

#include <cassert>
#include <chrono>
#include <cmath>
#include <ostream>

#include "checker/operations/named_row.h"
#include "checker/operations/planned_program.h"
#include "checker/planners/offline_plan.h"
#include "checker/planners/problem.h"
#include "checker/reports/text_report.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"

namespace memreuse {
namespace {

void RequireValid(const PlanOptions& options) {
  constexpr double kMaxSeconds = 1e7;
  constexpr unsigned kMaxThreads = 1024;
  if (std::isnan(options.time_limit_seconds) || options.time_limit_seconds < 0 ||
      options.time_limit_seconds > kMaxSeconds) {
    throw InputError("--time-limit", "it must be from 0 to 10,000,000 seconds");
  }
  if (options.threads > kMaxThreads) throw InputError("--threads", "it must be at most 1,024");
}

void ExplainNoPlan(const PlanResult& result, std::ostream& out) {
  if (result.status == PlanStatus::kGraphFault) {
    out << "No plan can be safe, because the graph itself is at fault.\n";
  }
  out << result.reason << '\n';
  if (result.status != PlanStatus::kGraphFault && !result.tensors.empty()) {
    out << "The tensors concerned:";
    for (const std::string& tensor : result.tensors) out << ' ' << Quote(tensor);
    out << '\n';
  }
}

void SummarizePlan(const Planner& planner, const PlanResult& result, std::ostream& out) {
  const Report& report = result.report;
  for (const ArenaReport& arena : report.arenas) {
    if (report.runtime) break;  // Only the device's figures count.
    const std::string excess = arena.excess() == 0 ? "the lower bound"
                                                   : fmt::format("{} over the lower bound of {}",
                                                                 FormatNumber(arena.excess()),
                                                                 FormatNumber(arena.lower_bound));
    out << fmt::format("{}: arena {} takes {}, {}{}.\n", planner.name, Quote(arena.id),
                       FormatCount(arena.size, "byte"), excess,
                       planner.pads ? ", with the planner's own padding" : "");
  }
  if (report.runtime) out << planner.name << ": " << RuntimeText(*report.runtime) << ".\n";
  for (const std::string& note : result.notes) out << note << '\n';
  if (const std::optional<Bytes> capacity = report.arenas.front().capacity;
      report.runtime && capacity && report.runtime->arena_bytes > *capacity) {
    out << "Only the tensors are within the capacity; the whole arena is not. With --target, "
           "the capacity holds for all of it.\n";
  } else if (const std::uint64_t count = report.Count(Rule::kUnverified); count > 0) {
    out << fmt::format("The plan has {}; `memreuse check` explains.\n",
                       FormatCount(count, "unverified warning"));
  }
}

std::vector<PlannerRow::ArenaFigures> FiguresOf(const Report& report) {
  std::vector<PlannerRow::ArenaFigures> figures;
  figures.reserve(report.arenas.size());
  for (const ArenaReport& arena : report.arenas)
    figures.push_back({arena.id, arena.size, arena.lower_bound});
  return figures;
}

void FillRow(const Planner& planner, const Document& document, const PlanOptions& options,
             PlannerRow& row) {
  const auto start = std::chrono::steady_clock::now();
  PlanResult result = RunPlanner(planner, document, options);
  row.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  row.status = PlanStatusName(result.status);
  row.arenas = FiguresOf(result.report);
  row.proven_optimal = result.proven_optimal;
  row.notes = std::move(result.notes);
  row.reason = std::move(result.reason);
}

}  // namespace

const Planner& PlannerNamed(std::string_view name) {
  return name.empty() ? DefaultPlanner() : NamedRow(Planners(), "planner", name);
}

PlanResult PlanInput(const LoadedInput& input, const Planner& planner, const PlanOptions& options) {
  RequireValid(options);
  PlanResult result = InFile(input.name, [&] {
    if (options.reorder && input.format == "pte") {
      throw InputError("",
                       "a program's instructions cannot be written back in another order; to see "
                       "a better one, reorder the JSON that `memreuse convert` makes of it");
    }
    return input.format == "pte" ? PlanProgram(input, planner, options)
                                 : RunPlanner(planner, input.document, options);
  });
  assert(result.document || result.status != PlanStatus::kPlanned);
  return result;
}

void PlanIfUnplanned(const Planner& planner, Document& document) {
  std::string note =
      fmt::format("The input has a plan, so that is the one checked, not one by {}.", planner.name);
  if (!document.plan.placements) {
    note = fmt::format("The input has no plan. This one was made by the planner {}.", planner.name);
    PlanResult result =
        RunPlanner(planner, document, {.reproducible = true, .cancel = AnnounceSearch()});
    StopIfCancelled();
    if (!result.document) {
      // The check of a plan that shares nothing shows what is wrong with the graph.
      note = fmt::format("The input has no plan, and {} found none, so no bytes are reused here.",
                         planner.name);
      try {
        result.document = PlannerNamed("bump").plan(document, {}).document;
      } catch (const GraphFault& fault) {
        throw InputError("", std::string("no plan can be safe: ") + fault.what());
      }
    }
    document = std::move(result.document).value();
  }
  document.graph.assumptions.push_back(note);
}

void DescribePlan(const Planner& planner, const PlanResult& result, std::ostream& out) {
  if (result.status == PlanStatus::kPlanned) return SummarizePlan(planner, result, out);
  ExplainNoPlan(result, out);
}

PlannerComparison CompareOnInput(const LoadedInput& input, const PlanOptions& options) {
  RequireValid(options);
  return InFile(input.name, [&] {
    std::optional<Report> submitted;
    if (input.document.plan.placements) submitted = Check(input.document);
    return ComparePlanners(input.document, submitted ? &*submitted : nullptr, options);
  });
}

decltype(&WritePlannerJson) ComparisonWriter(std::string_view format) {
  if (format == "text") return WritePlannerTable;
  if (format == "json") return WritePlannerJson;
  throw InputError("", fmt::format("a comparison is text or json, not {}", Quote(format)));
}

PlannerComparison ComparePlanners(const Document& document, const Report* submitted,
                                  const PlanOptions& options,
                                  std::optional<double> time_budget_seconds) {
  PlannerComparison comparison;
  if (submitted != nullptr) {
    comparison.submitted = {.name = "submitted",
                            .summary = "The plan in the input",
                            .status = submitted->passed ? "pass" : "fail",
                            .arenas = FiguresOf(*submitted)};
  }
  double spent = 0;
  const auto run = [&](const Planner& planner, bool reorder) {
    PlannerRow row{.name = planner.name,
                   .summary = planner.summary,
                   .status = "skipped",
                   .includes_padding = planner.pads};
    if (time_budget_seconds && spent >= *time_budget_seconds) {
      row.reason =
          "The graph is too large to compare every planner here; use `memreuse plan --compare`.";
      return row;
    }
    PlanOptions own = options;
    own.reorder = reorder;
    try {
      FillRow(planner, document, own, row);
    } catch (const InputError& error) {
      if (comparison.planners.empty()) throw;
      row.reason = error.what();
    }
    StopIfCancelled();
    spent += row.seconds.value_or(0);
    return row;
  };
  if (document.runtime_model) comparison.planners.push_back(run(RuntimePlanner(), false));
  for (const Planner& planner : Planners()) comparison.planners.push_back(run(planner, false));
  comparison.reordered = run(DefaultPlanner(), true);
  comparison.reordered.name = "--reorder";
  comparison.reordered.summary = "tight, with the kernels in the best order that it finds";
  return comparison;
}

}  // namespace memreuse
