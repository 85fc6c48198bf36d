#include "server/api/run_options.h"

#include <sstream>

#include "checker/formats/tflite/micro/target.h"
#include "checker/operations/check.h"
#include "checker/operations/plan.h"
#include "checker/planners/planner.h"
#include "checker/support/json_writer.h"

namespace memreuse::api {
namespace {

// A report is held whole in memory and in the database.
constexpr std::uint64_t kMaxFindingsServed = 100'000;

template <typename Parse>
void Validate(std::string_view parameter, const Parse& parse) {
  try {
    parse();
  } catch (const InputError& error) {
    Query::Refuse(parameter, error.what());
  }
}

}  // namespace

RunOptions RunOptions::FromQuery(const Query& query) {
  RunOptions options{.strict = query.Flag("strict"),
                     .budgets = query.All("budget"),
                     .total_budget = query.Text("total_budget").value_or("")};
  options.max_findings = query.Count("max_findings").value_or(options.max_findings);
  if (options.max_findings > kMaxFindingsServed) {
    Query::Refuse("max_findings",
                  "the service lists at most " + std::to_string(kMaxFindingsServed));
  }
  options.read.input_format = query.Text("input_format").value_or("");
  options.read.in_place_ops = query.All("in_place");
  options.read.inclusive_ends = query.Flag("inclusive_ends");
  options.read.target = query.Text("target").value_or("");
  options.read.planner = query.Text("planner").value_or("");
  const ReadOptions& read = options.read;
  if (!read.target.empty()) Validate("target", [&] { tflite::micro::ParseTarget(read.target); });
  if (!read.planner.empty()) Validate("planner", [&] { PlannerNamed(read.planner); });
  Validate("budget", [&] { ParseBudgets(options.budgets); });
  Validate("total_budget", [&] { ParseTotalBudget(options.total_budget); });
  return options;
}

std::string RunOptions::Json() const {
  std::ostringstream out;
  JsonWriter json(out);
  json.BeginObject().Field("strict", strict).Field("budget", budgets);
  json.Field("max_findings", max_findings).Key("input_format");
  read.input_format.empty() ? json.Null() : json.Value(read.input_format);
  json.Field("in_place", read.in_place_ops).Field("inclusive_ends", read.inclusive_ends);
  // Left out unless given, so that a repeat of an older version's upload has the same text.
  if (!read.target.empty()) json.Field("target", read.target);
  if (!total_budget.empty()) json.Field("total_budget", total_budget);
  if (!read.planner.empty()) json.Field("planner", read.planner);
  json.EndObject();
  return std::move(out).str();
}

CheckOptions RunOptions::ForCheck() const {
  return {.strict = strict,
          .budgets = ParseBudgets(budgets),
          .max_findings = max_findings,
          .total_budget = ParseTotalBudget(total_budget)};
}

}  // namespace memreuse::api
