#include "checker/rules/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "checker/model/arena_identity.h"
#include "checker/rules/findings.h"
#include "checker/rules/loop_assumptions.h"
#include "checker/rules/summary.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

void RequireCheckable(const Plan& plan, const CheckOptions& options) {
  if (!plan.placements) {
    throw InputError("",
                     "there is no plan to check, only a graph with no placements; `memreuse plan` "
                     "makes one, as does --planner");
  }
  for (const Budget& budget : options.budgets) {
    if (budget.arena) ArenaCalled(plan, *budget.arena, "budget");
  }
}

void AdviseAgainstMoves(const Graph& graph, Report& report) {
  report.fixed_addresses = Printable(graph.fixed_addresses);
  for (Finding& finding : report.findings) {
    if (!IsError(finding.rule)) continue;
    finding.fix = Message::FromSource(graph.fixed_addresses);
    finding.free_offset.reset();
  }
}

Findings FindAll(const CheckContext& context) {
  RequireCheckable(context.plan, context.options);
  Findings findings(context.options.max_findings);
  for (const Stage stage : {Stage::kSource, Stage::kPlan, Stage::kIfSafe}) {
    if (stage == Stage::kIfSafe &&
        (context.trial || findings.HasErrors() || !context.graph.fixed_addresses.empty()))
      break;
    for (const RuleDefinition& rule : Rules()) {
      if (rule.stage == stage && rule.check != nullptr) rule.check(context, findings);
    }
  }
  return findings;
}

Report RunRules(const CheckContext& context) {
  Findings findings = FindAll(context);
  Report report = {.name = context.graph.name};
  findings.MoveInto(context.analysis, report);
  if (!context.graph.fixed_addresses.empty()) AdviseAgainstMoves(context.graph, report);
  report.passed =
      report.ErrorCount() == 0 && !(context.options.strict && report.WarningCount() > 0);
  SummarizeArenas(context, report);
  SummarizeTotals(context, report);
  ListAssumptions(context, report);
  return report;
}

}  // namespace

ArenaId ArenaCalled(const Plan& plan, std::string_view text, const std::string& place) {
  std::vector<std::string_view> known;
  for (ArenaId id = 0; id < plan.arenas.size(); ++id) {
    const Arena& arena = plan.arenas[id];
    if (ArenaKey{arena.id, arena.name}.IsCalled(text)) return id;
    known.emplace_back(arena.id);
    if (!arena.name.empty()) known.emplace_back(arena.name);
  }
  throw InputError(place, fmt::format("the plan has no arena {}; the nearest is {}", Quote(text),
                                      Quote(Nearest(text, known))));
}

Budget ParseBudget(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) return {.size = ParseSize(text)};
  return {std::string(text.substr(0, equals)), ParseSize(text.substr(equals + 1))};
}

CheckedPlan::CheckedPlan(Document document, const CheckOptions& options)
    : document_(std::move(document)),
      analysis_(document_),
      layout_(analysis_, document_.plan),
      usage_(MeasureUsage(analysis_, layout_, document_.plan.arenas)),
      report_(RunRules({document_.graph, document_.plan, analysis_, layout_, usage_, options})) {
  if (report_.ErrorCount() == 0)
    std::ranges::move(LoopAssumptions(document_), std::back_inserter(report_.assumptions));
}

Report Check(const Document& document, const CheckOptions& options) {
  const Analysis analysis(document);
  const Layout layout(analysis, document.plan);
  return RunRules({document.graph, document.plan, analysis, layout,
                   MeasureUsage(analysis, layout, document.plan.arenas), options});
}

Trial CheckTrial(const Document& document, std::size_t max_findings) {
  constexpr std::uint64_t kWorkPerFinding = 4000;
  constexpr std::uint64_t kWorkPerSearchStep = 20;
  const Analysis analysis(document);
  const Layout layout(analysis, document.plan);
  Findings findings = FindAll({document.graph,
                               document.plan,
                               analysis,
                               layout,
                               MeasureUsage(analysis, layout, document.plan.arenas),
                               {.max_findings = max_findings},
                               /*trial=*/true});
  Trial trial;
  findings.MoveInto(analysis, trial.report);
  trial.report.passed = trial.report.ErrorCount() == 0;
  trial.work = WorkOfTrial(analysis) + kWorkPerFinding * trial.report.findings.size() +
               kWorkPerSearchStep * findings.steps();
  return trial;
}

std::uint64_t WorkOfTrial(const Analysis& analysis) {
  constexpr std::uint64_t kWorkPerItem = 120;
  std::uint64_t items = 200 + analysis.graph().tensors.size() + analysis.graph().kernels.size() +
                        analysis.liveness().live_ranges.size();
  for (const Path& path : analysis.paths())
    items += path.accesses.size() * (path.order->sequential() ? 1 : 3);
  return kWorkPerItem * items;
}

}  // namespace memreuse
