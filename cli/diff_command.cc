#include <algorithm>
#include <memory>
#include <ostream>

#include "checker/reports/diff/diff_report.h"
#include "checker/support/input_error.h"
#include "cli/command.h"
#include "cli/files.h"

namespace memreuse {
namespace {

struct DiffArguments {
  std::string old_path;
  std::string new_path;
  std::string format = "text";
  std::string output;
  bool gate = false;
  ReadOptions read;
  CheckArguments check;
};

std::unique_ptr<CheckedPlan> LoadDiffSide(const std::string& path, const DiffArguments& arguments,
                                          bool is_old) {
  const std::vector<std::string> inputs = ExpandInputs({path});
  if (inputs.size() != 1) {
    throw InputError(path, "it holds several modules; name the file of the one to compare");
  }
  CheckOptions options = arguments.check.Parse();
  Document document = LoadDocument(inputs.front(), arguments.read);
  // A budget may be for an arena that only the new plan has.
  std::erase_if(options.budgets, [&](const Budget& budget) {
    return is_old && budget.arena &&
           std::ranges::count(document.plan.arenas, *budget.arena, &Arena::id) == 0;
  });
  std::unique_ptr<CheckedPlan> plan;
  InFile(path, [&] { plan = std::make_unique<CheckedPlan>(std::move(document), options); });
  return plan;
}

int RunDiff(const DiffArguments& arguments) {
  if (arguments.old_path == "-" && arguments.new_path == "-") {
    throw InputError("", "only one of the two plans can come from standard input");
  }
  RefuseOutputOverInput(arguments.output, {arguments.old_path, arguments.new_path});
  RefuseMisleadingName(arguments.output, arguments.format == "json");
  const std::unique_ptr<CheckedPlan> old_plan = LoadDiffSide(arguments.old_path, arguments, true);
  const std::unique_ptr<CheckedPlan> new_plan = LoadDiffSide(arguments.new_path, arguments, false);
  const PlanDiff diff = DiffPlans(*old_plan, *new_plan);
  WriteOutput(arguments.output, [&](std::ostream& out) {
    if (arguments.format == "json") {
      out << DiffJson(diff) << '\n';
    } else if (arguments.format == "markdown") {
      WriteDiffMarkdown(diff, out);
    } else {
      WriteDiffText(diff, WantsColour(arguments.output), out);
    }
  });
  bool grew = false;
  for (const ArenaDiff& arena : diff.arenas) grew |= arena.delta_bytes > 0;
  return !diff.new_passed || (arguments.gate && grew) ? kExitFail : kExitPass;
}

}  // namespace

Command DiffCommand() {
  const auto arguments = std::make_shared<DiffArguments>();
  Command command{.name = "diff",
                  .summary = "Explain why memory changed between two plans",
                  .examples = {"memreuse diff before.json after.json",
                               "memreuse diff release.pte model.pte --format markdown --gate"},
                  .options = {{.names = "old",
                               .target = &arguments->old_path,
                               .value_name = "OLD",
                               .help = "The earlier plan",
                               .required = true},
                              {.names = "new",
                               .target = &arguments->new_path,
                               .value_name = "NEW",
                               .help = "The later plan; the status is 1 if it fails",
                               .required = true},
                              {.names = "--format",
                               .target = &arguments->format,
                               .value_name = "FORMAT",
                               .help = "How to write the difference",
                               .choices = {"text", "json", "markdown"}},
                              {.names = "-o,--output",
                               .target = &arguments->output,
                               .value_name = "OUT",
                               .help = "Write to this file"},
                              {.names = "--gate",
                               .target = &arguments->gate,
                               .help = "Also exit with 1 if an arena grew"}},
                  .run = [arguments] { return RunDiff(*arguments); }};
  AddCheckOptions(arguments->check, command.options);
  AddReadOptions(arguments->read, command.options);
  return command;
}

}  // namespace memreuse
