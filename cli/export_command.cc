#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>

#include "checker/operations/export.h"
#include "checker/planners/planner.h"
#include "checker/reports/mindspore/kernel_range.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/command.h"
#include "cli/files.h"

namespace memreuse {
namespace {

struct ExportArguments {
  std::string input;
  std::string folder;
  std::vector<std::string> reports;
  std::string planner;
  std::string kernels;
  ReadOptions read;
};

std::vector<ReportFormat> ChosenExports(const std::vector<std::string>& names) {
  std::vector<ReportFormat> formats;
  for (const ReportFormat& format : ReportFormats()) {
    const auto chooses = [&](const std::string& name) {
      return name == "all" || name == format.name;
    };
    if (format.use == ReportUse::kExport && std::ranges::any_of(names, chooses))
      formats.push_back(format);
  }
  return formats;
}

void MakeExportFolder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(Printable(folder), "cannot make this folder: " + error.message());
}

int RunExport(const ExportArguments& arguments) {
  const std::vector<ReportFormat> formats = ChosenExports(arguments.reports);
  const bool to_folder = arguments.folder != "-";
  if (!to_folder && formats.size() > 1) {
    throw InputError("", "several reports need a folder: give one with -o");
  }
  ReportOptions options{.source = arguments.input, .planner = arguments.planner};
  if (!arguments.kernels.empty()) options.kernels = ParseKernelRange(arguments.kernels);
  const Export exported(LoadInput(arguments.input, arguments.read), formats, options);

  if (to_folder) MakeExportFolder(arguments.folder);
  for (const ReportFormat& format : formats) {
    const std::string path =
        to_folder ? (std::filesystem::path(arguments.folder) / format.file_name).string() : "-";
    WriteOutput(path, [&](std::ostream& out) { exported.Write(format, out); });
    if (to_folder) std::cerr << "Wrote " << Printable(path) << '\n';
  }
  std::cerr << exported.Warning();
  return kExitPass;
}

}  // namespace

Command ExportCommand() {
  const auto arguments = std::make_shared<ExportArguments>();
  arguments->folder = "-";
  std::vector<std::string> reports = {"all"};
  for (const ReportFormat& format : ChosenExports({"all"})) reports.emplace_back(format.name);
  std::vector<std::string> planners;
  for (const Planner& planner : Planners()) planners.emplace_back(planner.name);
  Command command{
      .name = "export",
      .summary = "Write MindSpore's memory reports, or a trace for Perfetto",
      .examples =
          {"memreuse export plan.json --report all -o reports",
           "memreuse export graph.json --report membuf --planner best-fit --kernels 100:200"},
      .options =
          {
              {"file", &arguments->input, "FILE", "The graph or plan; - is standard input", true},
              {"--report", &arguments->reports, "NAME", "What to write; may be repeated", true,
               reports},
              {"-o,--output", &arguments->folder, "DIR",
               "The folder to write to; - is standard output, for one report"},
              {"--planner", &arguments->planner, "NAME",
               "Show this planner's plan instead of the input's", false, planners},
              {"--kernels", &arguments->kernels, "FIRST:END",
               "Show only these kernels, counted from 0, without END"},
          },
      .run = [arguments] { return RunExport(*arguments); }};
  AddReadOptions(arguments->read, command.options);
  return command;
}

}  // namespace memreuse
