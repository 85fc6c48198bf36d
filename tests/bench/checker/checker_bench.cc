// The CPU time and peak memory of the whole `memreuse check`, beside baselines in the same run.
// Prints its tables in docs/benchmarks.md.
//
//   checker_bench [FOLDER]     keeps the generated documents in FOLDER, if one is given
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>

#include "checker/support/text.h"
#include "tests/bench/checker/generator.h"

namespace memreuse::bench {
namespace {

constexpr int kRepeats = 3;

struct Cost {
  double seconds = 0;
  double peak_megabytes = 0;
  double file_megabytes = 0;
};

// Runs `work` in a child process, which must exit with `status`, and keeps the cheapest run.
Cost Measure(const std::function<int()>& work, int status = 0, int repeats = kRepeats) {
  Cost best = {.seconds = 1e9};
  for (int i = 0; i < repeats; ++i) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) _exit(work());
    int result = 0;
    rusage usage = {};
    if (wait4(child, &result, 0, &usage) < 0 || !WIFEXITED(result) ||
        WEXITSTATUS(result) != status) {
      throw std::runtime_error("a measured run ended with the wrong status");
    }
    const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
    const double spent = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    if (spent < best.seconds) best = {spent, usage.ru_maxrss * 1024 / 1e6};
  }
  return best;
}

class Bench {
 public:
  Bench(std::filesystem::path folder, bool keep) : folder_(std::move(folder)), keep_(keep) {
    std::filesystem::create_directories(folder_);
  }
  ~Bench() {
    if (!keep_) std::filesystem::remove_all(folder_);
  }

  std::string Path(std::string_view name) const { return folder_ / fmt::format("{}.json", name); }

  Cost Check(std::string_view name, std::string_view label, const Recipe& recipe) const {
    const std::string path = Path(name);
    // In a child, so that the generator's memory counts towards no later figure.
    Measure(
        [&] {
          std::ofstream out(path);
          WriteGenerated(recipe, out);
          return out.flush() ? 0 : 1;
        },
        0, 1);
    Cost cost = Measure(
        [&] {
          dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
          return execl(MEMREUSE_PROGRAM, "memreuse", "check", "--format", "json", path.c_str(),
                       nullptr);
        },
        recipe.all_at_zero ? 1 : 0);
    cost.file_megabytes = std::filesystem::file_size(path) / 1e6;
    PrintRow(label, cost);
    return cost;
  }

  static void PrintRow(std::string_view label, const Cost& cost) {
    fmt::print("| {} | {:.0f} | {:.3f} | {:.0f} |\n", label, cost.file_megabytes, cost.seconds,
               cost.peak_megabytes);
  }

 private:
  std::filesystem::path folder_;
  bool keep_;
};

int BuildDom(const std::string& path) {
  std::string text(std::filesystem::file_size(path), '\0');
  std::ifstream(path).read(text.data(), std::ssize(text));
  const nlohmann::json dom = nlohmann::json::parse(text);
  _exit(dom.contains("plan") ? 0 : 1);  // Freeing the tree is not counted.
}

// What the verifiers in common runtimes do, given the lifetimes, and with nothing to parse.
int CompareAllPairs(std::size_t count) {
  const std::vector<Buffer> buffers = MakeBuffers({.kernels = count});
  for (auto a = buffers.begin(); a != buffers.end(); ++a) {
    for (auto b = buffers.begin(); b != a; ++b) {
      if (a->first < b->end && b->first < a->end && a->offset < b->offset + b->size &&
          b->offset < a->offset + a->size) {
        return 1;
      }
    }
  }
  return 0;
}

void RunAll(const Bench& bench) {
  fmt::print("| Document | File, MB | CPU, s | Peak memory, MB |\n|---|--:|--:|--:|\n");
  const Cost base = bench.Check("base", "1,000,000 tensors, 100 live, one stream", {});
  Cost dom = Measure([&] { return BuildDom(bench.Path("base")); });
  dom.file_megabytes = base.file_megabytes;
  Bench::PrintRow("The same file, `nlohmann::json::parse` alone", dom);
  const Cost tenth = bench.Check("tenth", "100,000 tensors", {.kernels = 100'000});
  const Cost crowded = bench.Check("crowded", "1,000,000 tensors, 100,000 live", {.live = 100'000});
  const Cost streams = bench.Check("streams", "1,000,000 tensors, 64 streams", {.lanes = 64});
  bench.Check("zero", "1,000,000 tensors, all at offset 0", {.all_at_zero = true});
  bench.Check("zero_streams", "The same on 64 streams", {.lanes = 64, .all_at_zero = true});
  bench.Check("data", "100,000 kernels under `[\"data\"]`, 64 wide",
              {.kernels = 100'000, .lanes = 64, .parallel_executor = true});
  bench.Check("wide", "The same, 10,000 wide",
              {.kernels = 100'000, .live = 15'001, .lanes = 10'000, .parallel_executor = true});

  fmt::print("\n| Ratio | Measured | Target |\n|---|--:|--:|\n");
  const auto ratio = [](std::string_view label, double value, double target) {
    fmt::print("| {} | {:.2f} | {} |\n", label, value, target);
  };
  ratio("CPU, to building the DOM", base.seconds / dom.seconds, 0.25);
  ratio("Peak memory, to the file", base.peak_megabytes / base.file_megabytes, 3);
  ratio("CPU, to a tenth of the tensors", base.seconds / tenth.seconds, 15);
  ratio("CPU, 100,000 live to 100", crowded.seconds / base.seconds, 2);
  ratio("CPU, 64 streams to one", streams.seconds / base.seconds, 2);

  fmt::print("\n| Tensors | All pairs, CPU s |\n|--:|--:|\n");
  for (const std::size_t count : {10'000, 100'000, 200'000}) {
    fmt::print("| {} | {:.3f} |\n", FormatNumber(count),
               Measure([&] { return CompareAllPairs(count); }, 0, 1).seconds);
  }
}

}  // namespace
}  // namespace memreuse::bench

int main(int argc, char** argv) {
  const std::filesystem::path scratch =
      std::filesystem::temp_directory_path() / fmt::format("memreuse-bench-{}", getpid());
  memreuse::bench::RunAll(memreuse::bench::Bench(argc > 1 ? argv[1] : scratch, argc > 1));
}
