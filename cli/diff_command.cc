#include <memory>
#include <ostream>

#include "checker/operations/diff.h"
#include "checker/reports/source_files.h"
#include "checker/support/input_error.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/folder_comparison.h"
#include "cli/inputs.h"

namespace memreuse {
namespace {

struct DiffArguments {
  std::string old_path;
  std::string new_path;
  std::string format = "text";
  std::string output;
  bool gate = false;
  InputOptions input;
};

int DiffTwoPlans(const DiffArguments& arguments, const Input& before, const Input& after) {
  const CheckedInput old_side = CheckBaselineOrRefuse(before);
  if (!old_side.plan) return kExitRefused;
  const CheckedInput new_side = CheckOrRefuse(after);
  if (!new_side.plan) return kExitRefused;
  const PlanDiff diff = DiffPlans(*old_side.plan, *new_side.plan);
  WriteOutput(arguments.output, [&](std::ostream& out) {
    DiffFormatNamed(arguments.format)
        .write(diff,
               {.colour = WantsColour(arguments.output), .find_source = SourcesNear(after.path)},
               out);
  });
  return DiffPasses(diff, arguments.gate) ? kExitPass : kExitFail;
}

int RunDiff(const DiffArguments& arguments) {
  if (arguments.old_path == "-" && arguments.new_path == "-") {
    throw InputError("", "only one of the two plans can come from standard input");
  }
  RefuseOutputOverInput(arguments.output, {arguments.old_path, arguments.new_path});
  RefuseMisleadingName(arguments.output, arguments.format == "json");
  arguments.input.check.Parse();
  const std::vector<Input> before =
      WithoutExcluded(FindInputs({arguments.old_path}, arguments.input), /*warn=*/false);
  const std::vector<Input> after =
      WithoutExcluded(FindInputs({arguments.new_path}, arguments.input));
  RefuseOutputOverInput(arguments.output, PathsOf(before));
  RefuseOutputOverInput(arguments.output, PathsOf(after));
  if (!AreComparedAsFolders(before, after)) return DiffTwoPlans(arguments, before[0], after[0]);
  const FolderComparison comparison(before, after, arguments.gate);
  WriteOutput(arguments.output, [&](std::ostream& out) {
    comparison.Write(arguments.format, WantsColour(arguments.output), out);
  });
  return comparison.Status();
}

}  // namespace

Command DiffCommand() {
  const auto arguments = std::make_shared<DiffArguments>();
  std::vector<std::string> formats;
  for (const DiffFormat& format : DiffFormats()) formats.emplace_back(format.name);
  Command command{.name = "diff",
                  .summary = "Explain why memory changed between two plans, or two folders of them",
                  .examples = {"memreuse diff before.json after.json",
                               "memreuse diff release.pte model.pte --format markdown --gate",
                               "memreuse diff main/build/ build/ --gate"},
                  .options = {{.names = "old",
                               .target = &arguments->old_path,
                               .value_name = "OLD",
                               .help = "The earlier plan or folder",
                               .required = true},
                              {.names = "new",
                               .target = &arguments->new_path,
                               .value_name = "NEW",
                               .help = "The later one; the status is 1 if it fails",
                               .required = true},
                              {.names = "--format",
                               .target = &arguments->format,
                               .value_name = "FORMAT",
                               .help = "How to write the difference",
                               .choices = formats},
                              {.names = "-o,--output",
                               .target = &arguments->output,
                               .value_name = "OUT",
                               .help = "Write to this file"},
                              {.names = "--gate",
                               .target = &arguments->gate,
                               .help = "Also exit with 1 if an arena grew"}},
                  .run = [arguments] { return RunDiff(*arguments); }};
  AddInputOptions(arguments->input, command.options);
  return command;
}

}  // namespace memreuse
