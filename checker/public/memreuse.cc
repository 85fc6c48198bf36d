#include "memreuse/memreuse.h"

#include <exception>
#include <new>
#include <sstream>
#include <utility>

#include "checker/formats/input.h"
#include "checker/reports/report_format.h"
#include "checker/reports/report_json.h"
#include "checker/rules/check.h"

namespace memreuse {
inline namespace v1 {
namespace {

CheckOptions CheckOptionsOf(const v1::Options& options) {
  CheckOptions inner{.strict = options.strict, .max_findings = options.max_findings};
  for (const v1::Options::Budget& budget : options.budgets) {
    inner.budgets.push_back({.size = budget.size_bytes});
    if (!budget.arena.empty()) inner.budgets.back().arena = budget.arena;
  }
  return inner;
}

v1::Result ResultOf(const CheckedPlan& plan, const v1::Options& options) {
  const Report& report = plan.report();
  v1::Result result;
  result.verdict = report.passed ? v1::Result::Verdict::kPass : v1::Result::Verdict::kFail;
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
  result.json = ReportJson(report);
  std::ostringstream text;
  FindReportFormat("text")->write(plan, {.source = options.source, .colour = options.colour}, text);
  result.text = std::move(text).str();
  return result;
}

}  // namespace

Result CheckBytes(std::string bytes, const Options& options) noexcept {
  try {
    const ReadOptions reading{.input_format = options.input_format,
                              .in_place_ops = options.in_place_ops,
                              .inclusive_ends = options.inclusive_ends};
    return ResultOf(CheckedPlan(ReadInput(std::move(bytes), reading), CheckOptionsOf(options)),
                    options);
  } catch (const std::bad_alloc&) {
    return {.text = "out of memory\n"};
  } catch (const std::exception& error) {
    return {.text = options.source + ": " + error.what() + "\n"};
  }
}

const char* LibraryVersion() noexcept { return MEMREUSE_VERSION; }

}  // namespace v1
}  // namespace memreuse
