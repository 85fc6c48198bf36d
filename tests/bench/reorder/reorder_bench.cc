// Prints its table in docs/benchmarks.md: `plan --reorder` beside the listed order and the recorded
// results of HMCOS, and then on many copies of one graph, run one after the other.
//
//   MEMREUSE_CORPUS=... reorder_bench [SECONDS]
//
// The exit status is 1 if it misses a best known arena or a known proof.
#include <fmt/core.h>

#include <ctime>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "checker/formats/input.h"
#include "checker/planners/planner.h"
#include "checker/support/subsequence.h"
#include "checker/support/text.h"
#include "tests/support/files.h"

namespace memreuse {
namespace {

// Each copy's kernels that read the graph's input also read the output of the copy before.
Document Repeated(const Document& one, std::size_t kernel_count) {
  Document many;
  Graph& graph = many.graph;
  while (graph.kernels.size() < kernel_count) {
    const auto base = static_cast<TensorId>(graph.tensors.size());
    const std::string prefix = std::to_string(base) + '/';
    for (Tensor tensor : one.graph.tensors) {
      tensor.id.insert(0, prefix);
      if (tensor.alias) tensor.alias->of += base;
      graph.tensors.push_back(std::move(tensor));
    }
    for (Kernel kernel : one.graph.kernels) {
      kernel.id.insert(0, prefix);
      bool starts = false;
      for (TensorId& id : kernel.inputs)
        starts |= graph.tensors[id += base].kind == TensorKind::kInput;
      for (TensorId& id : kernel.outputs) id += base;
      if (starts && base > 0) kernel.inputs.push_back(graph.outputs.front());
      graph.kernels.push_back(std::move(kernel));
    }
    graph.outputs = {one.graph.outputs.front() + base};
  }
  return many;
}

std::size_t KernelsMoved(const Graph& listed, const Graph& reordered) {
  std::map<std::string_view, std::size_t> steps;
  for (const Kernel& kernel : listed.kernels) steps.emplace(kernel.id, steps.size());
  std::vector<std::size_t> order;
  order.reserve(steps.size());
  for (const Kernel& kernel : reordered.kernels) order.push_back(steps.at(kernel.id));
  return order.size() - LongestIncreasingSubsequence(order).size();
}

// The time includes planning both orders, the verifier and the checks.
PlanResult PrintRow(const std::string& name, const Document& document, double seconds,
                    const std::string& hmcos) {
  const Bytes listed = RunPlanner(*FindPlanner("bump"), document).report.arenas.at(0).lower_bound;
  const std::clock_t start = std::clock();
  PlanResult result =
      RunPlanner(DefaultPlanner(), document, {.time_limit_seconds = seconds, .reorder = true});
  const double cpu_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  const Bytes size = result.report.arenas.at(0).size;
  fmt::print("| {} | {} | {} | **{}** | {:.1f}% | {} | {} | {:.2f} | {} |\n", name,
             FormatNumber(document.graph.kernels.size()), FormatNumber(listed), FormatNumber(size),
             100 - 100.0 * static_cast<double>(size) / static_cast<double>(listed),
             result.proven_optimal ? "yes" : "no",
             FormatNumber(KernelsMoved(document.graph, result.document.value().graph)), cpu_seconds,
             hmcos);
  return result;
}

std::string RecordOfHmcos(const nlohmann::json& entry) {
  if (!entry.contains("hmcos")) return "";
  const nlohmann::json& record = entry.at("hmcos");
  if (record.is_null()) return "did not finish";
  return fmt::format("{} in {} s", FormatNumber(record.at("arena").get<Bytes>()),
                     record.at("cpu_seconds").get<double>());
}

bool PrintGraphs(const std::filesystem::path& folder, double seconds) {
  fmt::print(
      "| Graph | Kernels | Bound as listed | Reordered | Saved | Proven | Moved | CPU s | HMCOS |\n"
      "|---|--:|--:|--:|--:|---|--:|--:|---|\n");
  bool all_met = true;
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "expected.json"))) {
    const auto sample = entry.at("sample").get<std::string>();
    const PlanResult result =
        PrintRow(sample.substr(0, sample.find('.')), ReadInput(Slurp(folder / sample)), seconds,
                 RecordOfHmcos(entry));
    all_met = all_met && result.report.arenas.at(0).size <= entry.at("best_arena").get<Bytes>() &&
              (result.proven_optimal || !entry.at("proven").get<bool>());
  }
  for (const std::string name : {"cells-5", "randwire-3", "resnet50-train-1"}) {
    const Document one = ReadInput(Slurp(folder / (name + ".json.gz")));
    PrintRow(name + ", repeated", Repeated(one, 100'000), seconds, "");
  }
  return all_met;
}

}  // namespace
}  // namespace memreuse

int main(int argc, char** argv) {
  const auto folder = memreuse::CorpusPath("data/graphs");
  if (folder) return memreuse::PrintGraphs(*folder, argc > 1 ? std::stod(argv[1]) : 5) ? 0 : 1;
  fmt::print("Skipped: MEMREUSE_CORPUS is not set.\n");
  return 0;
}
