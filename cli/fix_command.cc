#include <iostream>
#include <memory>
#include <string>

#include "checker/operations/fix.h"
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
  const FixOptions options{.syncs = !arguments.no_syncs,
                           .moves = !arguments.no_moves,
                           .budgets = CheckArguments{.budgets = arguments.budgets}.Parse().budgets,
                           .time_limit_seconds = arguments.time_limit_seconds};
  if (arguments.input == "-" && arguments.plan == "-")
    throw InputError("", "standard input can be read only once");
  const LoadedInput input = LoadInput(arguments.input, arguments.read, arguments.plan);
  const DocumentOutput output(arguments.output, arguments.input, input);
  const FixResult result = FixInput(input, options);
  if (!result.document) {
    DescribeFix(result, std::cerr);
    std::cerr << "Nothing was written.\n";
    return kExitFail;
  }
  output.Save(*result.document, options.budgets);
  std::ostream& out = arguments.output.empty() || arguments.output == "-" ? std::cerr : std::cout;
  DescribeFix(result, out);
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
      .options = {{"file", &arguments->input, "FILE", "The failing plan, or - for standard input",
                   true},
                  {"--plan", &arguments->plan, "FILE", "Take the plan from this file"},
                  {"-o,--output", &arguments->output, "OUT",
                   "Where to write. A name ending in .csv, .tflite, .pte, .bpte, .c, .cc or .h "
                   "chooses that format"},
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
