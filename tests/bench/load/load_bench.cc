// The real service on loopback: 32 clients store distinct 1,000-tensor plans, against the same
// cores only parsing and checking them, in process and over HTTP; then small requests beside one
// upload of 200 MB. Usage: load_bench [UPLOADS]
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <future>
#include <thread>

#include "checker/formats/input.h"
#include "checker/rules/check.h"
#include "tests/server/harness/plans.h"
#include "tests/server/harness/service.h"

namespace memreuse {
namespace {

constexpr int kClients = 32;
constexpr int kRounds = 10;
constexpr std::size_t kTensors = 1000;
constexpr std::size_t kHugeTensors = 1'200'000;
const std::string kRuns = "/api/v1/projects/load/runs";

// The clients share the service's cores, so a plan must be cheap to make: each is one of a few,
// with a size of its own for the first tensor.
std::string DistinctPlan(int number) {
  static const std::vector<std::string> kShapes = [] {
    std::vector<std::string> shapes(64);
    for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i] = ChainPlan(kTensors, i);
    return shapes;
  }();
  std::string plan = kShapes[number % kShapes.size()];
  const std::size_t size = plan.find("\"size\": ") + 8;
  return plan.replace(size, plan.find('}', size) - size,
                      std::to_string(1 + number / kShapes.size()));
}

double WallSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double CpuSeconds(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  clock_getcpuclockid(process, &clock);
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

struct Tally {
  double wall = 0;
  double cpu = 0;
  int count = 0;
};

// Runs `work(thread, number)` for `count` more numbers, and adds what `process` spent (0: this
// one).
void Share(Tally& tally, int count, unsigned threads, pid_t process,
           const std::function<void(unsigned, int)>& work) {
  std::atomic<int> next = tally.count;
  tally.count += count;
  tally.wall -= WallSeconds();
  tally.cpu -= CpuSeconds(process);
  std::vector<std::thread> workers;
  for (unsigned thread = 0; thread < threads; ++thread) {
    workers.emplace_back([&, thread] {
      for (int number = next++; number < tally.count; number = next++) work(thread, number);
    });
  }
  for (std::thread& worker : workers) worker.join();
  tally.wall += WallSeconds();
  tally.cpu += CpuSeconds(process);
}

double Mebibytes(const RunningService& service, const std::string& metric) {
  const std::string text = service.Get("/metrics").body;
  return std::stod(text.substr(text.find("\n" + metric + " ") + metric.size() + 2)) / (1 << 20);
}

std::string Latencies(std::vector<double> seconds) {
  std::sort(seconds.begin(), seconds.end());
  return fmt::format("p50 {:.1f} ms, p99 {:.1f} ms", 1e3 * seconds[seconds.size() / 2],
                     1e3 * seconds[seconds.size() * 99 / 100]);
}

int MeasureUploads(int uploads) {
  const RunningService service;
  std::vector<double> latencies(uploads / kRounds * kRounds);
  std::atomic<int> errors = 0;
  Tally checked;
  Tally posted;
  Tally stored;
  std::string memory;
  for (int round = 0; round < kRounds; ++round) {
    Share(checked, uploads / kRounds / 4, std::thread::hardware_concurrency(), 0,
          [&](unsigned, int number) {
            if (!Check(ReadInput(DistinctPlan(number))).passed) ++errors;
          });
    std::vector<std::optional<Wire>> wires(kClients);
    for (std::optional<Wire>& wire : wires) wire.emplace(service.port());
    Share(posted, uploads / kRounds / 4, kClients, service.pid(), [&](unsigned client, int number) {
      const std::string request = RequestText("POST", "/api/v1/check", DistinctPlan(number));
      if (wires[client]->Ask(request).status != 200) ++errors;
    });
    Share(stored, uploads / kRounds, kClients, service.pid(), [&](unsigned client, int number) {
      const std::string request =
          RequestText("POST", fmt::format("{}?series=s{}&commit=c{}", kRuns, client, number),
                      DistinctPlan(number));
      const double start = WallSeconds();
      if (wires[client]->Ask(request).status != 201) ++errors;
      latencies[number] = WallSeconds() - start;
    });
    memory += fmt::format(" {:.0f}", Mebibytes(service, "process_resident_memory_bytes"));
  }
  for (const auto& [name, tally] :
       {std::pair("parse and check", checked), std::pair("POST /check", posted),
        std::pair("store durably", stored)}) {
    fmt::print("{:<16}{:>6.0f} a second, {:.2f} ms of CPU each\n", name, tally.count / tally.wall,
               1e3 * tally.cpu / tally.count);
  }
  fmt::print("ratio {:.2f} by the clock, {:.2f} by CPU time; {:.2f} to POST /check\n",
             stored.count / stored.wall / (checked.count / checked.wall),
             stored.count / stored.cpu / (checked.count / checked.cpu),
             stored.count / stored.wall / (posted.count / posted.wall));
  fmt::print("{} uploads of {} bytes, {} errors, {}; {:.1f} million a day\n", stored.count,
             DistinctPlan(0).size(), errors.load(), Latencies(latencies),
             stored.count / stored.wall * 0.0864);
  fmt::print("resident MiB after each tenth:{}; database {:.0f} MiB\n", memory,
             Mebibytes(service, "memreuse_database_bytes"));
  return errors;
}

int MeasureBesideHugeUpload() {
  const RunningService service;
  const std::string plan = ChainPlan(kHugeTensors, 1);
  const double start = WallSeconds();
  std::future<HttpAnswer> huge =
      std::async(std::launch::async, [&] { return service.Post(kRuns, plan); });
  std::vector<double> small;
  std::vector<double> health;
  int errors = 0;
  double peak = 0;
  do {
    small.push_back(-WallSeconds());
    errors += service.Post(kRuns, DistinctPlan(static_cast<int>(small.size()))).status != 201;
    small.back() += WallSeconds();
    health.push_back(-WallSeconds());
    errors += service.Get("/healthz").status != 200;
    health.back() += WallSeconds();
    peak = std::max(peak, Mebibytes(service, "process_resident_memory_bytes"));
  } while (huge.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready);
  const int status = huge.get().status;
  fmt::print("one upload of {} bytes: {} in {:.1f} s, at most {:.0f} MiB resident\n", plan.size(),
             status, WallSeconds() - start, peak);
  fmt::print("meanwhile {} small uploads: {}; /healthz: {}\n", small.size(), Latencies(small),
             Latencies(health));
  return errors + (status != 201);
}

}  // namespace
}  // namespace memreuse

int main(int argc, char** argv) {
  const int errors =
      memreuse::MeasureUploads(std::max(100, argc > 1 ? std::stoi(argv[1]) : 50'000));
  return errors + memreuse::MeasureBesideHugeUpload() == 0 ? 0 : 1;
}
