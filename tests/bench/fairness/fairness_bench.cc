// The real service on loopback, on each engine: the time of a small report while it is idle, and
// while four clients put each of three loads on it. Usage: fairness_bench [SECONDS_A_LOAD]
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <functional>
#include <thread>
#include <vector>

#include "tests/server/harness/plans.h"
#include "tests/server/harness/service.h"
#include "tests/support/database.h"
#include "tests/support/files.h"

namespace memreuse {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int kClients = 4;
constexpr double kMaxRatio = 10;

// One client's part of a load, which it repeats until `end`. False if the service refused it.
using Load = std::function<bool(const RunningService&, int client, Clock::time_point end)>;

struct Figures {
  double median_ms = 0;
  double p99_ms = 0;
  std::size_t requests = 0;
  std::uint64_t peak_mebibytes = 0;
  int errors = 0;
};

std::string Report(int run, const std::string& name) {
  return RequestText("GET", fmt::format("/api/v1/runs/{}/reports/{}", run, name));
}

// Run 1 is the small one, run 2 has a membuf export of about a gigabyte, and the rest are hard.
int StoreRuns(const RunningService& service) {
  std::vector<std::string> files = {ChainPlan(1000, 1), CrowdedPlan(6000)};
  for (int client = 0; client < kClients; ++client) files.push_back(HardTable(500, client));
  int errors = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    errors +=
        service.Post(fmt::format("/api/v1/projects/p/runs?series=s{}", i), files[i]).status != 201;
  }
  return errors;
}

bool DownloadSlowly(const RunningService& service, int /*client*/, Clock::time_point end) {
  Wire wire(service.port());
  wire.Send(Report(2, "membuf"));
  if (wire.Receive(/*with_body=*/false).status != 200) return false;
  while (Clock::now() < end && wire.Discard(50'000)) std::this_thread::sleep_for(milliseconds(50));
  return Clock::now() >= end;
}

bool AbandonComparison(const RunningService& service, int client, Clock::time_point /*end*/) {
  Wire wire(service.port());
  const bool sent = wire.Send(Report(3 + client, "compare"));
  std::this_thread::sleep_for(milliseconds(500));
  return sent;
}

bool CheckCostlyFile(const RunningService& service, int /*client*/, Clock::time_point /*end*/) {
  static const std::string kPlan = StridedPlan(250'000);
  return service.Post("/api/v1/check", kPlan).status == 200;
}

std::uint64_t PeakMebibytes(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stoull(line.substr(6)) / 1024;
  }
  return 0;
}

Figures Measure(const std::string& db, const Load& load, int seconds) {
  const RunningService service(OnDatabase{db});
  std::atomic<int> errors = StoreRuns(service);
  Wire wire(service.port());
  const std::string report = Report(1, "json");
  wire.Ask(report);
  const Clock::time_point end = Clock::now() + std::chrono::seconds(seconds);
  std::vector<std::thread> clients;
  for (int client = 0; load && client < kClients; ++client) {
    clients.emplace_back([&, client] {
      while (Clock::now() < end && errors == 0) errors += !load(service, client, end);
    });
  }
  std::vector<double> times;
  while (Clock::now() < end) {
    const Clock::time_point start = Clock::now();
    errors += wire.Ask(report).status != 200;
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    std::this_thread::sleep_for(milliseconds(5));
  }
  for (std::thread& client : clients) client.join();
  std::sort(times.begin(), times.end());
  return {times[times.size() / 2], times[times.size() * 99 / 100], times.size(),
          PeakMebibytes(service.pid()), errors};
}

bool MeasureEngine(const char* engine, const std::function<std::string()>& new_database,
                   int seconds) {
  const std::vector<std::pair<std::string, Load>> loads = {
      {"idle", nullptr},
      {"membuf exports read at 1 MB/s", DownloadSlowly},
      {"comparisons left after 0.5 s", AbandonComparison},
      {"small files that take much memory", CheckCostlyFile}};
  fmt::print("{:<36}{:>9}{:>8}{:>8}{:>16}{:>16}{:>10}{:>8}\n", engine, "requests", "p50 ms",
             "p99 ms", "p99 / idle p99", "p99 / idle p50", "peak MiB", "errors");
  Figures idle;
  bool failed = false;
  for (const auto& [name, load] : loads) {
    const Figures figures = Measure(new_database(), load, seconds);
    if (!load) idle = figures;
    const double ratio = figures.p99_ms / idle.p99_ms;
    fmt::print("{:<36}{:>9}{:>8.2f}{:>8.2f}{:>16.1f}{:>16.1f}{:>10}{:>8}\n", name, figures.requests,
               figures.median_ms, figures.p99_ms, ratio, figures.p99_ms / idle.median_ms,
               figures.peak_mebibytes, figures.errors);
    failed = failed || figures.errors > 0 || ratio > kMaxRatio;
  }
  return !failed;
}

int MeasureAll(int seconds) {
  const ScratchFolder folder;
  int files = 0;
  const auto new_file = [&] { return folder.Path(fmt::format("{}.db", ++files)); };
  const bool on_sqlite = MeasureEngine("SQLite", new_file, seconds);
  ScratchPostgres postgres;
  const auto new_database = [&] { return postgres.NewDatabase(); };
  return MeasureEngine("PostgreSQL", new_database, seconds) && on_sqlite ? 0 : 1;
}

}  // namespace
}  // namespace memreuse

int main(int argc, char** argv) {
  return memreuse::MeasureAll(std::clamp(argc > 1 ? std::stoi(argv[1]) : 15, 1, 600));
}
