#include "memreuse/memreuse.h"

#include <exception>
#include <new>
#include <ostream>
#include <utility>

#include "checker/operations/check.h"
#include "checker/operations/convert.h"
#include "checker/operations/diff.h"
#include "checker/operations/export.h"
#include "checker/operations/fix.h"
#include "checker/operations/plan.h"
#include "checker/operations/written_by.h"
#include "checker/reports/mindspore/kernel_range.h"
#include "checker/reports/report_json.h"

namespace memreuse {
inline namespace v1 {
namespace {

Result::Verdict VerdictOf(bool passed) {
  return passed ? Result::Verdict::kPass : Result::Verdict::kFail;
}

std::vector<Budget> BudgetsOf(const std::vector<Options::Budget>& budgets) {
  std::vector<Budget> inner;
  for (const Options::Budget& budget : budgets) {
    inner.push_back({.size = budget.size_bytes});
    if (!budget.arena.empty()) inner.back().arena = budget.arena;
  }
  return inner;
}

template <typename Request>
CheckOptions CheckOptionsOf(const Request& request) {
  return {.strict = request.strict,
          .budgets = BudgetsOf(request.budgets),
          .max_findings = request.max_findings};
}

PlanOptions PlanOptionsOf(const Search& search) {
  return {.time_limit_seconds = search.time_limit_seconds,
          .capacities = BudgetsOf(search.capacities),
          .reproducible = search.reproducible,
          .threads = search.threads};
}

LoadedInput Loaded(Input input) {
  std::optional<InputFile> plan;
  if (input.plan) plan = InputFile{"its separate plan", std::move(*input.plan)};
  return Load({input.name, std::move(input.bytes)},
              {.input_format = input.format,
               .in_place_ops = input.in_place_ops,
               .inclusive_ends = input.inclusive_ends,
               .target = input.target},
              std::move(plan));
}

Outcome OutcomeOf(bool passed, const Report& report) {
  Outcome result{.verdict = VerdictOf(passed)};
  if (report.runtime) result.runtime_arena_bytes = report.runtime->arena_bytes;
  for (const Finding& finding : report.findings) {
    const ByteRange bytes = finding.bytes.value_or(ByteRange());
    result.findings.push_back({.rule = std::string(RuleName(finding.rule)),
                               .is_error = IsError(finding.rule),
                               .message = finding.message.text(),
                               .fix = finding.fix.text(),
                               .tensors = finding.tensors,
                               .kernels = finding.kernels,
                               .arena = finding.arena.value_or(""),
                               .begin_byte = bytes.begin,
                               .end_byte = bytes.end});
  }
  for (const ArenaReport& arena : report.arenas) {
    result.arenas.push_back({.id = arena.id,
                             .size_bytes = arena.size,
                             .peak_live_bytes = arena.peak_live,
                             .lower_bound_bytes = arena.lower_bound,
                             .capacity_bytes = arena.capacity});
  }
  return result;
}

// No exception gets past this.
template <typename Operation>
Outcome Guarded(const Operation& operation) {
  try {
    return operation();
  } catch (const std::bad_alloc&) {
    return {.messages = "out of memory\n"};
  } catch (const std::exception& error) {
    return {.messages = std::string(error.what()) + "\n"};
  }
}

Outcome Planned(Input input, const PlanRequest& request, bool reorder) {
  const Planner& planner = PlannerNamed(request.planner);
  const LoadedInput loaded = Loaded(std::move(input));
  PlanOptions options = PlanOptionsOf(request.search);
  options.reorder = reorder;
  const PlanResult result = PlanInput(loaded, planner, options);
  Outcome outcome = OutcomeOf(result.status == PlanStatus::kPlanned, result.report);
  if (outcome.passed() && result.document) {
    outcome.output = WriteAs(request.format, loaded, *result.document).bytes;
  }
  outcome.messages = WrittenBy(DescribePlan, planner, result);
  return outcome;
}

}  // namespace

Result CheckBytes(std::string bytes, const Options& options) noexcept {
  try {
    const auto plan = CheckInput(Loaded({.bytes = std::move(bytes),
                                         .name = "",
                                         .format = options.input_format,
                                         .in_place_ops = options.in_place_ops,
                                         .inclusive_ends = options.inclusive_ends}),
                                 CheckOptionsOf(options));
    Outcome outcome = OutcomeOf(plan->report().passed, plan->report());
    const ReportOptions shown{.source = options.source, .colour = options.colour};
    return {.verdict = outcome.verdict,
            .findings = std::move(outcome.findings),
            .arenas = std::move(outcome.arenas),
            .json = ReportJson(plan->report()),
            .text = WrittenBy(FindReportFormat("text")->write, *plan, shown)};
  } catch (const std::bad_alloc&) {
    return {.text = "out of memory\n"};
  } catch (const std::exception& error) {
    return {.text = options.source + ": " + error.what() + "\n"};
  }
}

Outcome RunCheck(Input input, CheckRequest request) noexcept {
  return Guarded([&] {
    const ReportFormat format = ReportFormatNamed(request.format, ReportUse::kCheck);
    const CheckOptions options = CheckOptionsOf(request);
    ReportOptions shown{.source = input.name, .colour = request.colour};
    const auto plan = CheckInput(Loaded(std::move(input)), options);
    std::optional<PlanDiff> diff;
    if (request.baseline) {
      const auto baseline = CheckBaseline(Loaded(std::move(*request.baseline)), options);
      shown.diff = &diff.emplace(DiffPlans(*baseline, *plan));
    }
    Outcome outcome = OutcomeOf(plan->report().passed, plan->report());
    outcome.output = WrittenBy(format.write, *plan, shown);
    return outcome;
  });
}

Outcome RunPlan(Input input, const PlanRequest& request) noexcept {
  return Guarded([&] { return Planned(std::move(input), request, /*reorder=*/false); });
}

Outcome RunReorder(Input input, const PlanRequest& request) noexcept {
  return Guarded([&] { return Planned(std::move(input), request, /*reorder=*/true); });
}

Outcome RunCompare(Input input, const CompareRequest& request) noexcept {
  return Guarded([&] {
    const auto write = ComparisonWriter(request.format);
    const PlannerComparison comparison =
        CompareOnInput(Loaded(std::move(input)), PlanOptionsOf(request.search));
    return Outcome{.verdict = VerdictOf(comparison.AnyPlanned()),
                   .output = WrittenBy(write, comparison)};
  });
}

Outcome RunFix(Input input, const FixRequest& request) noexcept {
  return Guarded([&] {
    const LoadedInput loaded = Loaded(std::move(input));
    const FixResult result = FixInput(loaded, {.syncs = request.syncs,
                                               .moves = request.moves,
                                               .budgets = BudgetsOf(request.budgets),
                                               .time_limit_seconds = request.time_limit_seconds});
    Outcome outcome = OutcomeOf(result.document.has_value(), result.report);
    if (result.document) {
      outcome.output =
          WriteAs(request.format, loaded, *result.document, BudgetsOf(request.budgets)).bytes;
    }
    outcome.messages = WrittenBy(DescribeFix, result);
    return outcome;
  });
}

Outcome RunDiff(Input old_input, Input new_input, const DiffRequest& request) noexcept {
  return Guarded([&] {
    const DiffFormat format = DiffFormatNamed(request.format);
    const CheckOptions options = CheckOptionsOf(request);
    const auto old_plan = CheckBaseline(Loaded(std::move(old_input)), options);
    const auto new_plan = CheckInput(Loaded(std::move(new_input)), options);
    const PlanDiff diff = DiffPlans(*old_plan, *new_plan);
    Outcome outcome = OutcomeOf(DiffPasses(diff, request.gate), new_plan->report());
    outcome.output = WrittenBy(format.write, diff, ReportOptions{.colour = request.colour});
    return outcome;
  });
}

Outcome RunConvert(Input input, const ConvertRequest& request) noexcept {
  return Guarded([&] {
    const LoadedInput loaded = Loaded(std::move(input));
    return Outcome{.verdict = Result::Verdict::kPass,
                   .output = WriteAs(request.format, loaded, ConvertInput(loaded)).bytes};
  });
}

Outcome RunExport(Input input, const ExportRequest& request) noexcept {
  return Guarded([&] {
    const ReportFormat format = ReportFormatNamed(request.report, ReportUse::kExport);
    ReportOptions options{.source = input.name, .planner = request.planner};
    if (!request.kernels.empty()) options.kernels = ParseKernelRange(request.kernels);
    const Export exported(Loaded(std::move(input)), {format}, options);
    Outcome outcome = OutcomeOf(/*passed=*/true, exported.report());
    outcome.output = WrittenBy([&](std::ostream& out) { exported.Write(format, out); });
    outcome.messages = exported.Warning();
    return outcome;
  });
}

const char* LibraryVersion() noexcept { return MEMREUSE_VERSION; }

}  // namespace v1
}  // namespace memreuse
