#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <span>
#include <utility>

#include "checker/operations/report_formats.h"
#include "checker/reports/source_files.h"
#include "checker/reports/text_report.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/checked_input.h"
#include "cli/command.h"
#include "cli/config_inputs.h"
#include "cli/files.h"
#include "cli/folder_comparison.h"
#include "web/assets.h"

namespace memreuse {
namespace {

struct CheckSettings {
  std::vector<std::string> files;
  std::string format = "text";
  std::string output;
  InputOptions input;
  std::vector<std::string> given;
};

struct InputsToCheck {
  std::vector<Input> inputs;
  std::vector<Input> baselines;  // Empty unless the two are compared as folders.
};

InputsToCheck InputsFromConfig(const CheckSettings& settings) {
  InputOptions typed = settings.input;
  const std::string folder = IsFolder(typed.baseline) ? std::exchange(typed.baseline, "") : "";
  const Config config = ReadConfig(typed, settings.given);
  InputsToCheck found{.inputs = InputsOfConfig(config)};
  if (!folder.empty()) found.baselines = BaselinesOfConfig(config, folder);
  return found;
}

InputsToCheck InputsFromArguments(const CheckSettings& settings) {
  InputsToCheck found{.inputs = WithoutExcluded(FindInputs(settings.files, settings.input))};
  if (!IsFolder(settings.input.baseline)) return found;
  InputOptions options = settings.input;
  options.plan.clear();
  found.baselines = WithoutExcluded(FindInputs({options.baseline}, options), /*warn=*/false);
  if (!AreComparedAsFolders(found.baselines, found.inputs)) {
    found.inputs.front().options.baseline = found.baselines.front().path;
    found.baselines.clear();
  }
  return found;
}

InputsToCheck FindInputsToCheck(const CheckSettings& settings) {
  const InputOptions& typed = settings.input;
  typed.check.Parse();
  InputsToCheck found =
      settings.files.empty() ? InputsFromConfig(settings) : InputsFromArguments(settings);
  if (found.inputs.size() > 1 && !typed.plan.empty()) {
    throw InputError("", "--plan and --baseline go with one input, not several");
  }
  if (found.inputs.size() > 1 && !typed.baseline.empty() && found.baselines.empty()) {
    throw InputError("", "--plan and --baseline go with one input; several need a baseline folder");
  }
  std::vector<std::string> paths = PathsOf(found.inputs);
  paths.insert(paths.end(), {typed.plan, typed.baseline});
  if (std::ranges::count(paths, "-") > 1) {
    throw InputError("", "standard input can be read only once");
  }
  for (const Input& input : found.inputs) {
    RefuseOutputOverInput(settings.output,
                          {input.path, input.options.plan, input.options.baseline});
  }
  RefuseOutputOverInput(settings.output, settings.files);
  RefuseOutputOverInput(settings.output, PathsOf(found.baselines));
  return found;
}

void TellHeadline(const CheckedInput& checked) {
  std::cerr << Printable(InputName(checked.path)) << ": " << Headline(checked.plan->report())
            << '\n';
}

class CheckRun {
 public:
  explicit CheckRun(const CheckSettings& settings)
      : settings_(settings), format_(*FindReportFormat(settings.format)) {
    RefuseMisleadingName(settings.output, format_.media_type.ends_with("json"));
  }

  int Run() const {
    const auto [inputs, baselines] = FindInputsToCheck(settings_);
    if (!baselines.empty()) return RunFolders(FolderComparison(baselines, inputs, /*gate=*/false));
    return inputs.size() == 1 ? RunOne(inputs.front()) : RunSeveral(inputs);
  }

 private:
  ReportInput ForReport(const CheckedInput& checked) const {
    return {.plan = checked.plan.get(),
            .options = {.source = InputName(checked.path),
                        .colour = WantsColour(settings_.output),
                        .diff = checked.diff.get(),
                        .page = OfflinePage(),
                        .find_source = SourcesNear(checked.path),
                        .baseline = InputName(checked.baseline)},
            .refusal = checked.refusal};
  }

  int RunOne(const Input& input) const {
    // Freeing a million tensors takes a tenth of the whole run, and the process is about to end.
    static const CheckedInput* const checked = new CheckedInput(CheckOrRefuse(input));
    if (!checked->plan) {
      // A CI job that publishes this file must not show the last run's pass.
      if (format_.write_all != nullptr && !settings_.output.empty()) {
        WriteOutput(settings_.output, [&](std::ostream& out) { WriteAll({checked, 1}, out); });
      }
      return kExitRefused;
    }
    WriteOutput(settings_.output, [&](std::ostream& out) {
      format_.write(*checked->plan, ForReport(*checked).options, out);
    });
    if (!settings_.output.empty() && settings_.output != "-") TellHeadline(*checked);
    return checked->Status();
  }

  int RunSeveral(const std::vector<Input>& inputs) const {
    std::vector<int> statuses;
    WriteOutput(settings_.output, [&](std::ostream& out) {
      std::vector<CheckedInput> kept;
      for (const Input& input : inputs) {
        statuses.push_back(kept.emplace_back(CheckOrRefuse(input)).Status());
        if (format_.write_all == nullptr) WriteAll(std::exchange(kept, {}), out);
      }
      WriteAll(kept, out);
    });
    std::cerr << fmt::format(
        "{}: {} passed, {} failed, {} unreadable\n", FormatCount(inputs.size(), "input"),
        std::ranges::count(statuses, kExitPass), std::ranges::count(statuses, kExitFail),
        std::ranges::count(statuses, kExitRefused));
    return std::ranges::max(statuses);
  }

  int RunFolders(const FolderComparison& comparison) const {
    WriteOutput(settings_.output, [&](std::ostream& out) {
      if (format_.name != "text" && format_.name != "markdown") {
        return WriteAll(comparison.checked(), out);
      }
      comparison.Write(format_.name, WantsColour(settings_.output), out);
    });
    return comparison.Status();
  }

  void WriteAll(std::span<const CheckedInput> all, std::ostream& out) const {
    std::vector<ReportInput> inputs;
    for (const CheckedInput& checked : all) {
      if (format_.write_all != nullptr) {
        inputs.push_back(ForReport(checked));
      } else if (checked.plan) {
        format_.write(*checked.plan, ForReport(checked).options, out);
        // A JSON report does not name its input.
        if (format_.name == "json") TellHeadline(checked);
      }
    }
    if (format_.write_all != nullptr) format_.write_all(inputs, out);
  }

  const CheckSettings& settings_;
  const ReportFormat& format_;
};

}  // namespace

Command CheckCommand() {
  const auto settings = std::make_shared<CheckSettings>();
  std::vector<std::string> formats;
  for (const ReportFormat& format : ReportFormats()) {
    if (format.use == ReportUse::kCheck) formats.emplace_back(format.name);
  }
  Command command = {
      .name = "check",
      .summary = "Check a plan, and show where its bytes go",
      .examples = {"memreuse check model.json", "memreuse check graph.json --plan plan.json",
                   "memreuse check model.pte --budget 512KiB --format junit -o report.xml",
                   "memreuse check new.json --baseline old.json",
                   "memreuse check build/ --baseline main/build/ --format markdown",
                   "my-compiler --dump-plan | memreuse check -"},
      .options = {{.names = "FILE",
                   .target = &settings->files,
                   .help =
                       "Plans, models or folders; - is standard input (default: memreuse.toml's)"},
                  {.names = "--format",
                   .target = &settings->format,
                   .value_name = "NAME",
                   .help = "The report's form",
                   .choices = formats},
                  {"-o,--output", &settings->output, "OUT", "Write the report here"}},
      .run = [settings] { return CheckRun(*settings).Run(); },
      .given = &settings->given};
  AddOtherFileOptions(settings->input, command.options);
  AddInputOptions(settings->input, command.options);
  return command;
}

}  // namespace memreuse
