#include <memory>
#include <ostream>

#include "checker/operations/diff.h"
#include "checker/support/input_error.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/source_files.h"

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

LoadedInput LoadDiffSide(const std::string& path, const ReadOptions& options) {
  const std::vector<std::string> inputs = ExpandInputs({path});
  if (inputs.size() != 1) {
    throw InputError(path, "it holds several modules; name the file of the one to compare");
  }
  return LoadInput(inputs.front(), options);
}

int RunDiff(const DiffArguments& arguments) {
  if (arguments.old_path == "-" && arguments.new_path == "-") {
    throw InputError("", "only one of the two plans can come from standard input");
  }
  RefuseOutputOverInput(arguments.output, {arguments.old_path, arguments.new_path});
  RefuseMisleadingName(arguments.output, arguments.format == "json");
  const CheckOptions options = arguments.check.Parse();
  const auto old_plan = CheckBaseline(LoadDiffSide(arguments.old_path, arguments.read), options);
  const auto new_plan = CheckInput(LoadDiffSide(arguments.new_path, arguments.read), options);
  const PlanDiff diff = DiffPlans(*old_plan, *new_plan);
  WriteOutput(arguments.output, [&](std::ostream& out) {
    DiffFormatNamed(arguments.format)
        .write(diff,
               {.colour = WantsColour(arguments.output),
                .find_source = SourcesNear(arguments.new_path)},
               out);
  });
  return DiffPasses(diff, arguments.gate) ? kExitPass : kExitFail;
}

}  // namespace

Command DiffCommand() {
  const auto arguments = std::make_shared<DiffArguments>();
  std::vector<std::string> formats;
  for (const DiffFormat& format : DiffFormats()) formats.emplace_back(format.name);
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
                               .choices = formats},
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
