#include <fmt/core.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <string>

#include "checker/formats/native/plan_file.h"
#include "checker/planners/fix/fix.h"
#include "checker/reports/text_report.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/command.h"
#include "cli/document_output.h"
#include "cli/files.h"

namespace memreuse {
namespace {

struct FixArguments {
  std::string input;
  std::string plan;
  std::string output;
  bool no_syncs = false;
  bool no_moves = false;
  std::vector<std::string> budgets;
  double time_limit_seconds = FixOptions().time_limit_seconds;
  ReadOptions read;
};

int RunFix(const FixArguments& arguments) {
  if (!std::isfinite(arguments.time_limit_seconds) || arguments.time_limit_seconds < 0) {
    throw InputError("--time-limit", "expected a number of seconds, 0 or more");
  }
  const FixOptions options{.syncs = !arguments.no_syncs,
                           .moves = !arguments.no_moves,
                           .budgets = CheckArguments{.budgets = arguments.budgets}.Parse().budgets,
                           .time_limit_seconds = arguments.time_limit_seconds};
  if (arguments.input == "-" && arguments.plan == "-")
    throw InputError("", "standard input can be read only once");
  SourceFile input = LoadSourceFile(arguments.input, arguments.read);
  const DocumentOutput output(arguments.output, input);
  Document& document = input.document;
  if (!arguments.plan.empty()) {
    InFile(arguments.plan,
           [&] { ReplacePlan(ReadPlanFile(LoadBytes(arguments.plan), document), document); });
  }
  FixResult result;
  InFile(arguments.input, [&] { result = Fix(document, options); });
  if (!result.document) {
    std::cerr << SummarizeFix(result) << "\nNothing was written.\n";
    return kExitFail;
  }
  output.Save(*result.document);
  std::ostream& out = arguments.output.empty() || arguments.output == "-" ? std::cerr : std::cout;
  for (const std::string& change : result.changes) out << change << '\n';
  out << SummarizeFix(result) << '\n';
  if (result.report.runtime) out << RuntimeText(*result.report.runtime) << ".\n";
  if (const std::uint64_t count = result.report.Count(Rule::kUnverified); count > 0) {
    out << fmt::format("The plan has {}; `memreuse check` lists them.\n",
                       FormatCount(count, "unverified warning"));
  }
  return kExitPass;
}

}  // namespace

Command FixCommand() {
  const auto arguments = std::make_shared<FixArguments>();
  Command command{
      .name = "fix",
      .summary = "Repair a failing plan with few changes",
      .examples = {"memreuse fix examples/residual_block_faulty.json -o fixed.json",
                   "memreuse fix examples/two_streams_faulty.json --no-moves -o fixed.json"},
      .options =
          {{"file", &arguments->input, "FILE", "The failing plan, or - for standard input", true},
           {"--plan", &arguments->plan, "FILE", "Take the plan from this file"},
           {"-o,--output", &arguments->output, "OUT",
            "Where to write. A name ending in .csv, .tflite, .c, .cc or .h chooses that format"},
           {"--no-syncs", &arguments->no_syncs, "", "Add no syncs"},
           {"--no-moves", &arguments->no_moves, "", "Move no tensor that has a place"},
           {"--budget", &arguments->budgets, "[ARENA=]SIZE",
            "The most that an arena may take afterwards"},
           {"--time-limit", &arguments->time_limit_seconds, "SECONDS",
            "About how long to search before letting an arena grow"}},
      .run = [arguments] { return RunFix(*arguments); }};
  AddReadOptions(arguments->read, command.options);
  return command;
}

}  // namespace memreuse
