#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <csignal>
#include <iostream>
#include <memory>

#include "checker/operations/check.h"
#include "checker/operations/plan.h"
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
  bool reorder = false;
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
  if (arguments.compare && !arguments.planner.empty()) {
    throw InputError("--planner", "--compare runs every planner; give one or the other");
  }
  if (!arguments.compare && !arguments.format.empty()) {
    throw InputError("--format",
                     "it goes with --compare; a plan's format follows from the name after -o");
  }
  return {.time_limit_seconds = arguments.time_limit_seconds,
          .capacities = InFile("--capacity", [&] { return ParseBudgets(arguments.capacities); }),
          .reproducible = arguments.reproducible,
          .threads = static_cast<unsigned>(std::min<std::uint64_t>(arguments.threads, UINT_MAX)),
          .reorder = arguments.reorder};
}

int RunComparison(const PlanArguments& arguments, const LoadedInput& input, PlanOptions options) {
  RefuseOutputOverInput(arguments.output, {arguments.input});
  RefuseMisleadingName(arguments.output, arguments.format == "json");
  std::optional<SearchConsole> console(options);
  const PlannerComparison comparison = CompareOnInput(input, options);
  console.reset();
  WriteOutput(arguments.output, [&](std::ostream& out) {
    ComparisonWriter(arguments.format.empty() ? "text" : arguments.format)(comparison, out);
  });
  return comparison.AnyPlanned() ? kExitPass : kExitFail;
}

int RunPlan(const PlanArguments& arguments) {
  PlanOptions options = ParsePlanOptions(arguments);
  const LoadedInput input = LoadInput(arguments.input, arguments.read);
  if (arguments.compare) return RunComparison(arguments, input, options);
  const DocumentOutput output(arguments.output, arguments.input, input);

  const Planner& planner = PlannerNamed(arguments.planner);
  std::optional<SearchConsole> console;
  if (planner.searches || options.reorder) console.emplace(options);
  const PlanResult result = PlanInput(input, planner, options);
  console.reset();
  const bool planned = result.status == PlanStatus::kPlanned && result.document;
  if (planned) output.Save(*result.document);
  DescribePlan(planner, result, std::cerr);
  if (!planned) std::cerr << "Nothing was written.\n";
  return planned ? kExitPass : kExitFail;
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
                   "memreuse plan graph.json --reorder -o reordered.json",
                   "memreuse plan model.pte -o planned.pte",
                   "memreuse plan graph.json --planner wic -o lifetimes.csv",
                   "memreuse plan graph.json --compare"},
      .options =
          {
              {"file", &arguments->input, "FILE",
               "The graph, with or without a plan; - is standard input", true},
              {"-o,--output", &arguments->output, "OUT",
               "Where to write, instead of standard output. A name ending in .csv, .tflite, .pte, "
               ".bpte, .c, .cc or .h chooses that format"},
              {"--planner", &arguments->planner, "NAME",
               fmt::format("The planner; {} if not given", DefaultPlanner().name), false, planners},
              {"--reorder", &arguments->reorder, "",
               "Also choose the order of the kernels, which can go below the lower bound"},
              {"--time-limit", &arguments->time_limit_seconds, "SECONDS",
               "How long tight and --reorder may search; Ctrl-C ends it sooner"},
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
