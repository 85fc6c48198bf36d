#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <iostream>
#include <memory>

#include "checker/planners/planner.h"
#include "checker/reports/compare/planner_comparison.h"
#include "checker/reports/text_report.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/command.h"
#include "cli/document_output.h"
#include "cli/files.h"

namespace memreuse {
namespace {

struct PlanArguments {
  std::string input;
  std::string output;
  std::string planner;
  double time_limit_seconds = PlanOptions().time_limit_seconds;
  std::vector<std::string> capacities;
  bool reproducible = false;
  std::uint64_t threads = 0;
  bool compare = false;
  std::string format;
  ReadOptions read;
};

std::atomic<bool> planning_interrupted = false;

// While one exists, the first Ctrl-C only ends the search, whose progress a terminal is shown.
class SearchConsole {
 public:
  explicit SearchConsole(PlanOptions& options) {
    struct sigaction action = {};
    action.sa_handler = [](int) { planning_interrupted = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, &previous_);
    options.cancel = &planning_interrupted;
    if (isatty(STDERR_FILENO) == 0) return;
    options.progress = [this](const PlanProgress& progress) {
      drawn_ = true;
      std::cerr << fmt::format("\r{:.1f} s: {}, bound {} (Ctrl-C keeps it)\x1b[K", progress.seconds,
                               FormatCount(progress.best_bytes, "byte"),
                               FormatNumber(progress.lower_bound));
    };
  }
  ~SearchConsole() {
    sigaction(SIGINT, &previous_, nullptr);
    if (drawn_) std::cerr << "\r\x1b[K";
  }
  SearchConsole(const SearchConsole&) = delete;
  SearchConsole& operator=(const SearchConsole&) = delete;

 private:
  struct sigaction previous_ = {};
  bool drawn_ = false;
};

PlanOptions ParsePlanOptions(const PlanArguments& arguments) {
  constexpr double kLongestSeconds = 1e7;
  constexpr std::uint64_t kMaxThreads = 1024;
  if (std::isnan(arguments.time_limit_seconds) || arguments.time_limit_seconds < 0 ||
      arguments.time_limit_seconds > kLongestSeconds) {
    throw InputError("--time-limit", "it must be from 0 to 10,000,000 seconds");
  }
  if (arguments.threads > kMaxThreads) throw InputError("--threads", "it must be at most 1,024");
  if (arguments.compare && !arguments.planner.empty()) {
    throw InputError("--planner", "--compare runs every planner; give one or the other");
  }
  if (!arguments.compare && !arguments.format.empty()) {
    throw InputError("--format",
                     "it goes with --compare; a plan's format follows from the name after -o");
  }
  PlanOptions options{.time_limit_seconds = arguments.time_limit_seconds,
                      .reproducible = arguments.reproducible,
                      .threads = static_cast<unsigned>(arguments.threads)};
  InFile("--capacity", [&] {
    for (const std::string& text : arguments.capacities)
      options.capacities.push_back(ParseBudget(text));
  });
  return options;
}

int RunComparison(const PlanArguments& arguments, const SourceFile& input, PlanOptions options) {
  RefuseOutputOverInput(arguments.output, {arguments.input});
  RefuseMisleadingName(arguments.output, arguments.format == "json");
  PlannerComparison comparison;
  InFile(arguments.input, [&] {
    std::optional<Report> submitted;
    if (input.document.plan.placements) submitted = Check(input.document);
    const SearchConsole console(options);
    comparison = ComparePlanners(input.document, submitted ? &*submitted : nullptr, options);
  });
  WriteOutput(arguments.output, [&](std::ostream& out) {
    (arguments.format == "json" ? WritePlannerJson : WritePlannerTable)(comparison, out);
  });
  for (const PlannerRow& row : comparison.planners) {
    if (row.status == PlanStatusName(PlanStatus::kPlanned)) return kExitPass;
  }
  return kExitFail;
}

void ExplainNoPlan(const PlanResult& result) {
  if (result.status == PlanStatus::kGraphFault) {
    std::cerr << "No plan can be safe, because the graph itself is at fault.\n";
  }
  std::cerr << result.reason << '\n';
  if (result.status != PlanStatus::kGraphFault && !result.tensors.empty()) {
    std::cerr << "The tensors concerned:";
    for (const std::string& tensor : result.tensors) std::cerr << ' ' << Quote(tensor);
    std::cerr << '\n';
  }
  std::cerr << "Nothing was written.\n";
}

void SummarisePlan(const Planner& planner, const PlanResult& result) {
  const Report& report = result.report;
  for (const ArenaReport& arena : report.arenas) {
    if (report.runtime) break;  // Only the device's figures count.
    const std::string excess = arena.waste() == 0 ? "the lower bound"
                                                  : fmt::format("{} over the lower bound of {}",
                                                                FormatNumber(arena.waste()),
                                                                FormatNumber(arena.lower_bound));
    std::cerr << fmt::format("{}: arena {} takes {}, {}{}.\n", planner.name, Quote(arena.id),
                             FormatCount(arena.size, "byte"), excess,
                             planner.pads ? ", with the planner's own padding" : "");
  }
  if (report.runtime) std::cerr << planner.name << ": " << RuntimeText(*report.runtime) << ".\n";
  for (const std::string& note : result.notes) std::cerr << note << '\n';
  if (const std::optional<Bytes> capacity = report.arenas.front().capacity;
      report.runtime && capacity && report.runtime->arena_bytes > *capacity) {
    std::cerr << "Only the tensors are within the capacity; the whole arena is not. With --target, "
                 "the capacity holds for all of it.\n";
  } else if (const std::uint64_t count = report.Count(Rule::kUnverified); count > 0) {
    std::cerr << fmt::format("The plan has {}; `memreuse check` explains.\n",
                             FormatCount(count, "unverified warning"));
  }
}

int RunPlan(const PlanArguments& arguments) {
  PlanOptions options = ParsePlanOptions(arguments);
  const SourceFile input = LoadSourceFile(arguments.input, arguments.read);
  if (arguments.compare) return RunComparison(arguments, input, options);
  const DocumentOutput output(arguments.output, input);

  const Planner& planner =
      arguments.planner.empty() ? DefaultPlanner() : *FindPlanner(arguments.planner);
  PlanResult result;
  InFile(arguments.input, [&] {
    std::optional<SearchConsole> console;
    if (planner.searches) console.emplace(options);
    result = RunPlanner(planner, input.document, options);
  });
  if (result.status != PlanStatus::kPlanned || !result.document) {
    ExplainNoPlan(result);
    return kExitFail;
  }
  output.Save(*result.document);
  SummarisePlan(planner, result);
  return kExitPass;
}

}  // namespace

Command PlanCommand() {
  const auto arguments = std::make_shared<PlanArguments>();
  std::vector<std::string> planners;
  for (const Planner& planner : Planners()) planners.emplace_back(planner.name);
  Command command{
      .name = "plan",
      .summary = "Make a safe plan for a graph, or compare the planners on it",
      .examples = {"memreuse plan graph.json -o planned.json",
                   "memreuse plan model.tflite --target tflm --capacity 256KiB -o planned.tflite",
                   "memreuse plan model.tflite --target tflm-cmsis-dsp -o model_data.cc",
                   "memreuse plan graph.json --planner wic -o lifetimes.csv",
                   "memreuse plan graph.json --compare"},
      .options =
          {
              {"file", &arguments->input, "FILE",
               "The graph, with or without a plan; - is standard input", true},
              {"-o,--output", &arguments->output, "OUT",
               "Where to write, instead of standard output. A name ending in .csv, .tflite, .c, "
               ".cc "
               "or .h chooses that format"},
              {"--planner", &arguments->planner, "NAME",
               fmt::format("The planner; {} if not given", DefaultPlanner().name), false, planners},
              {"--time-limit", &arguments->time_limit_seconds, "SECONDS",
               "How long tight may search; Ctrl-C ends it sooner"},
              {"--capacity", &arguments->capacities, "[ARENA=]SIZE",
               "What each arena, or the named one, must fit in"},
              {"--reproducible", &arguments->reproducible, "",
               "Make tight count work instead of time, so that every run gives the same plan"},
              {"--threads", &arguments->threads, "N",
               "How many threads tight may use; 0 is one for each core"},
              {"--compare", &arguments->compare, "",
               "Write a table of what every planner needs, instead of a plan"},
              {"--format",
               &arguments->format,
               "FORMAT",
               "The table's format",
               false,
               {"text", "json"}},
          },
      .run = [arguments] { return RunPlan(*arguments); }};
  AddReadOptions(arguments->read, command.options);
  return command;
}

}  // namespace memreuse
