// Prints its tables in docs/benchmarks.md: `tight` beside `wic` on the published lifetime
// instances, as they are and in disguise, and on generated perfect and nearly perfect packings.
//
//   MEMREUSE_CORPUS=... tight_bench [SECONDS [THREADS [SEED]]]
//
// The exit status is 1 if `tight` ends above the best known arena of a published instance.
#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <nlohmann/json.hpp>
#include <string>

#include "checker/formats/input.h"
#include "checker/planners/planner.h"
#include "checker/support/text.h"
#include "tests/checker/planners/search/instances.h"
#include "tests/support/files.h"

namespace memreuse::search {
namespace {

struct Measurement {
  Bytes size = 0;
  Bytes bound = 0;
  double cpu_seconds = 0;
  double seconds = 0;

  std::string Excess() const {
    if (size == bound) return "0";
    const double percent = 100.0 * static_cast<double>(size - bound) / static_cast<double>(bound);
    return percent < 0.01 ? FormatCount(size - bound, "byte") : fmt::format("{:.2f}%", percent);
  }
};

// The times include the analysis of the graph and the check of the plan.
Measurement Measure(const char* planner, const Document& document, const PlanOptions& options) {
  const std::clock_t cpu_start = std::clock();
  const auto start = std::chrono::steady_clock::now();
  const ArenaReport arena =
      RunPlanner(*FindPlanner(planner), document, options).report.arenas.at(0);
  return {arena.size, arena.lower_bound,
          static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC,
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

bool PrintPublished(const std::filesystem::path& folder, const PlanOptions& options) {
  fmt::print(
      "| Instance | Tensors | Lower bound | `wic` | Best known | `tight` | Its arena | CPU s | "
      "Elapsed s | Disguised | CPU s |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n");
  bool all_met = true;
  Random random(1);
  for (const nlohmann::json& entry : nlohmann::json::parse(Slurp(folder / "expected.json"))) {
    const std::filesystem::path path = folder / entry.at("sample").get<std::string>();
    Document document =
        ReadInput(Slurp(path), {.inclusive_ends = entry.at("inclusive_ends").get<bool>()});
    document.plan.placements.reset();
    const Measurement own = Measure("tight", document, options);
    const Measurement disguised = Measure("tight", Disguised(document, random), options);
    const Measurement known{entry.at("best_known").get<Bytes>(), own.bound};
    all_met = all_met && own.size <= known.size && disguised.size <= known.size;
    const std::string name = path.stem().string();
    fmt::print("| {} | {} | {} | {} | {} | **{}** | {} | {:.2f} | {:.2f} | {} | {:.2f} |\n",
               name.substr(0, name.find(".1048576")), FormatNumber(document.graph.tensors.size()),
               FormatNumber(own.bound), Measure("wic", document, options).Excess(), known.Excess(),
               own.Excess(), FormatNumber(own.size), own.cpu_seconds, own.seconds,
               disguised.Excess(), disguised.cpu_seconds);
    std::fflush(stdout);
  }
  return all_met;
}

// Reproducible, since some run out of time, and their figures would depend on the machine.
void PrintGenerated(PlanOptions options, std::uint64_t seed) {
  options.reproducible = true;
  fmt::print("| Packing | Tensors | `wic` | `tight` | CPU s |\n|---|--:|--:|--:|--:|\n");
  const auto row = [&](const char* name, const std::vector<Box>& boxes) {
    const Document document = AsDocument(boxes);
    const Measurement own = Measure("tight", document, options);
    fmt::print("| {} | {} | {} | **{}** | {:.2f} |\n", name, FormatNumber(boxes.size()),
               Measure("wic", document, options).Excess(), own.Excess(), own.cpu_seconds);
    std::fflush(stdout);
  };
  Random random(seed);
  for (const std::size_t count : {100, 300, 1000, 3000})
    row("sliced", SlicedRectangle(count, random));
  for (const int steps : {15, 30, 60, 200}) row("wall", BuiltWall(steps, random));
  row("pinwheels", Pinwheels(2000, random));
  row("sliced, with holes", WithHoles(SlicedRectangle(3000, random)));
  row("wall, with holes", WithHoles(BuiltWall(200, random)));
}

}  // namespace
}  // namespace memreuse::search

int main(int argc, char** argv) {
  memreuse::PlanOptions options;
  if (argc > 1) options.time_limit_seconds = std::stod(argv[1]);
  if (argc > 2) options.threads = std::stoi(argv[2]);
  bool all_met = true;
  if (const auto folder = memreuse::CorpusPath("data/lifetimes")) {
    all_met = memreuse::search::PrintPublished(*folder, options);
  } else {
    fmt::print("The published instances are skipped: MEMREUSE_CORPUS is not set.\n");
  }
  fmt::print("\n");
  memreuse::search::PrintGenerated(options, argc > 3 ? std::stoull(argv[3]) : 2);
  return all_met ? 0 : 1;
}
