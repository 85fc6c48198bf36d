#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <memory>

#include "checker/operations/diff.h"
#include "checker/operations/report_formats.h"
#include "checker/reports/text_report.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/source_files.h"
#include "web/assets.h"

namespace memreuse {
namespace {

struct CheckSettings {
  std::vector<std::string> files;
  std::string plan;
  std::string format = "text";
  std::string output;
  std::string baseline;
  ReadOptions read;
  CheckArguments check;
};

// One input, checked or refused.
struct CheckOutcome {
  std::unique_ptr<CheckedPlan> plan;
  std::unique_ptr<PlanDiff> diff;
  ReportInput input;

  int Status() const {
    return !plan ? kExitRefused : plan->report().passed ? kExitPass : kExitFail;
  }
  void TellHeadline() const {
    std::cerr << Printable(input.options.source) << ": " << Headline(plan->report()) << '\n';
  }
};

class CheckRun {
 public:
  explicit CheckRun(const CheckSettings& settings)
      : settings_(settings),
        format_(*FindReportFormat(settings.format)),
        options_(settings.check.Parse()),
        paths_(ExpandInputs(settings.files)) {
    RefuseOutputOverInput(settings.output, settings.files);
    RefuseOutputOverInput(settings.output, {settings.plan, settings.baseline});
    RefuseMisleadingName(settings.output, format_.media_type.ends_with("json"));
    if (paths_.size() > 1 && !(settings.plan.empty() && settings.baseline.empty())) {
      throw InputError("", "--plan and --baseline go with one input, not several");
    }
    if (std::ranges::count(paths_, "-") + (settings.plan == "-" ? 1 : 0) +
            (settings.baseline == "-" ? 1 : 0) >
        1) {
      throw InputError("", "standard input can be read only once");
    }
  }

  int Run() const {
    if (paths_.size() == 1) return RunOne();
    std::vector<int> statuses;
    WriteOutput(settings_.output, [&](std::ostream& out) { statuses = WriteSeveral(out); });
    std::cerr << fmt::format(
        "{}: {} passed, {} failed, {} unreadable\n", FormatCount(paths_.size(), "input"),
        std::ranges::count(statuses, kExitPass), std::ranges::count(statuses, kExitFail),
        std::ranges::count(statuses, kExitRefused));
    return std::ranges::max(statuses);
  }

 private:
  CheckOutcome CheckOne(const std::string& path) const {
    CheckOutcome outcome;
    outcome.input.options = {.source = InputName(path),
                             .colour = WantsColour(settings_.output),
                             .page = OfflinePage(),
                             .find_source = SourcesNear(path)};
    try {
      std::unique_ptr<CheckedPlan> plan =
          CheckInput(LoadInput(path, settings_.read, settings_.plan), options_);
      if (!settings_.baseline.empty()) {
        const auto baseline =
            CheckBaseline(LoadInput(settings_.baseline, settings_.read), options_);
        outcome.diff = std::make_unique<PlanDiff>(DiffPlans(*baseline, *plan));
      }
      outcome.plan = std::move(plan);
    } catch (const InputError& error) {
      std::cerr << "memreuse: error: " << error.what() << '\n';
      outcome.input.refusal = error.what();
    }
    outcome.input.plan = outcome.plan.get();
    outcome.input.options.diff = outcome.diff.get();
    return outcome;
  }

  int RunOne() const {
    // Freeing a million tensors takes a tenth of the whole run, and the process is about to end.
    static const CheckOutcome* const outcome = new CheckOutcome(CheckOne(paths_.front()));
    if (!outcome->plan) {
      // A CI job that publishes this file must not show the last run's pass.
      if (format_.write_all != nullptr && !settings_.output.empty()) {
        WriteOutput(settings_.output, [&](std::ostream& out) {
          format_.write_all({&outcome->input, 1}, out);
        });
      }
      return kExitRefused;
    }
    WriteOutput(settings_.output, [&](std::ostream& out) {
      format_.write(*outcome->plan, outcome->input.options, out);
    });
    if (!settings_.output.empty() && settings_.output != "-") outcome->TellHeadline();
    return outcome->Status();
  }

  std::vector<int> WriteSeveral(std::ostream& out) const {
    std::vector<int> statuses;
    std::vector<CheckOutcome> kept;
    std::vector<ReportInput> inputs;
    for (const std::string& path : paths_) {
      CheckOutcome outcome = CheckOne(path);
      statuses.push_back(outcome.Status());
      if (format_.write_all != nullptr) {
        inputs.push_back(outcome.input);
        kept.push_back(std::move(outcome));
      } else if (outcome.plan) {
        format_.write(*outcome.plan, outcome.input.options, out);
        // A JSON report does not name its input.
        if (format_.name == "json") outcome.TellHeadline();
      }
    }
    if (format_.write_all != nullptr) format_.write_all(inputs, out);
    return statuses;
  }

  const CheckSettings& settings_;
  const ReportFormat& format_;
  CheckOptions options_;
  std::vector<std::string> paths_;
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
                   "my-compiler --dump-plan | memreuse check -"},
      .options =
          {{.names = "FILE",
            .target = &settings->files,
            .help = "A document, a compiler's own file or an XLA dump folder; - is standard input",
            .required = true},
           {"--plan", &settings->plan, "FILE", "Take the plan from this file"},
           {.names = "--format",
            .target = &settings->format,
            .value_name = "NAME",
            .help = "The report's form",
            .choices = formats},
           {"-o,--output", &settings->output, "OUT", "Write the report here"},
           {"--baseline", &settings->baseline, "FILE",
            "Also show what changed from this plan, and why"}},
      .run = [settings] { return CheckRun(*settings).Run(); }};
  AddCheckOptions(settings->check, command.options);
  AddReadOptions(settings->read, command.options);
  return command;
}

}  // namespace memreuse
