// Three replicas on a real PostgreSQL, all on loopback.
//
//   replicas_bench faults [KILLS]    what survives kills, crashes and a rolling restart
//   replicas_bench rates [UPLOADS]   uploads and history queries, beside SQLite
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>

#include "server/store/store.h"
#include "tests/server/harness/plans.h"
#include "tests/server/harness/service.h"

namespace memreuse {
namespace {

constexpr int kReplicas = 3;
constexpr int kClients = 12;
constexpr int kProjects = 4;
constexpr int kSeries = 5;
constexpr int kAncestors = 20;
constexpr int kMaxUploads = 100'000;

std::string ProjectPath(int project) { return fmt::format("/api/v1/projects/p{}", project); }
std::string CommitOf(int commit) {
  return store::Hex(store::Sha256(std::to_string(commit))).substr(0, 40);
}

// Uploads are numbered commit by commit, and each commit has all series of all projects.
std::string UploadTarget(int number, int projects) {
  const int commit = number / (projects * kSeries);
  std::string target =
      fmt::format("{}/runs?series=s{}&commit={}&time={}", ProjectPath(number % projects),
                  number / projects % kSeries, CommitOf(commit),
                  history::FormatTimestamp(commit * history::kDay));
  for (int back = 1; back <= std::min(commit, kAncestors); ++back) {
    target += (back == 1 ? "&ancestors=" : ",") + CommitOf(commit - back);
  }
  return target;
}

bool GetsJob(int number) { return number % 7 == 0; }

// A series changes its size every few commits, and one plan in 37 is unsafe. Projects share files,
// but for those that get a job, so that each job is a new one.
std::string UploadedPlan(int number) {
  const int step = (number / (kProjects * kSeries) + number % 5) / 5;
  const int size = 128 + 64 * ((step * step + number / kProjects % kSeries) % 11);
  return SmallPlan(size, number % 37 != 0) + std::string(GetsJob(number) ? number : 0, ' ');
}

template <typename Work>
std::vector<std::jthread> StartClients(const Work& work) {
  std::vector<std::jthread> clients;
  clients.reserve(kClients);
  for (int client = 0; client < kClients; ++client) clients.emplace_back(work, client);
  return clients;
}

// Every regression, without ids, which depend on the order of arrival.
std::multiset<std::string> RegressionsIn(store::Store& store) {
  std::multiset<std::string> lines;
  for (int project = 0; project < kProjects; ++project) {
    const store::HistoryFilter all{.project = fmt::format("p{}", project), .limit = kMaxUploads};
    for (const store::RegressionEntry& entry : store.ListRegressions({.history = all}).items) {
      lines.insert(fmt::format("{} {} {} {} {} {} {}", project, entry.series_name, entry.commit,
                               RegressionKindName(entry.regression.kind), entry.regression.size,
                               entry.against_commit, entry.resolving_commit));
    }
  }
  return lines;
}

class FaultTrial {
 public:
  FaultTrial() {
    for (int i = 0; i < kReplicas; ++i) {
      replicas_.emplace_back(OnDatabase{db_},
                             std::vector<std::string>{"--quiet", "--job-lease", "2"});
      ports_.at(i) = replicas_.back().port();
    }
  }

  bool Run(int kills) {
    std::vector<std::jthread> clients = StartClients([this](int client) { Upload(client); });
    int crashes = 0;
    int not_503 = 0;
    for (int kill = 1; kill <= kills; ++kill) {
      AwaitUploads(5 + kill % 10);
      replicas_.at(kill % kReplicas).Kill();
      Restart(kill % kReplicas);
      if (kill % 20 != 10) continue;
      server_.Crash();
      ++crashes;
      for (const RunningService& replica : replicas_) {
        for (const char* path : {"/readyz", "/api/v1/projects"}) {
          not_503 += replica.Get(path).status != 503;
        }
      }
      server_.Start();
    }
    AwaitUploads(5 * kClients);
    const int before = refused_by_all_;
    for (int i = 0; i < kReplicas; ++i) {
      unexpected_ += replicas_.at(i).Stop() != 0;
      AwaitUploads(2 * kClients);
      Restart(i);
    }
    stopping_ = true;
    clients.clear();
    fmt::print("{} kills, {} crashes of PostgreSQL, {} retried requests\n", kills, crashes,
               retries_.load());
    Report("answers other than 503 during an outage", not_503);
    Report("requests that no replica took in the rolling restart", refused_by_all_ - before);
    Report("unexpected statuses", unexpected_);
    Verify();
    return sound_;
  }

 private:
  void Report(std::string_view what, std::int64_t faults) {
    fmt::print("{:>6} {}\n", faults, what);
    sound_ = sound_ && faults == 0;
  }

  void Restart(int replica) {
    replicas_.at(replica).Start();
    ports_.at(replica) = replicas_.at(replica).port();
  }

  void AwaitUploads(int count) {
    const int wanted = std::min(acknowledged_ + count, kMaxUploads);
    if (!Eventually([&] { return acknowledged_ >= wanted; })) std::abort();
  }

  // Tries the replicas in turn, as a proxy would, until one takes it.
  HttpAnswer Post(int first, const std::string& target, const std::string& body,
                  const HttpHeaders& headers = {}) {
    for (int attempt = 1; attempt <= 30'000; ++attempt, ++retries_) {
      HttpAnswer answer = Wire(ports_.at((first + attempt) % kReplicas))
                              .Ask(RequestText("POST", target, body, headers));
      if (answer.status / 100 == 2) return answer;
      unexpected_ += answer.status != 0 && answer.status != 503 && answer.status != 429;
      if (attempt % kReplicas != 0) continue;
      refused_by_all_ += answer.status != 429;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    std::abort();
  }

  void Upload(int client) {
    while (!stopping_ && next_ < kMaxUploads) {
      const int number = next_++;
      const std::string body =
          Post(client, UploadTarget(number, kProjects), UploadedPlan(number)).body;
      const store::RunId run = std::stoll(body.substr(body.find(':', body.find("\"id\"")) + 1));
      const bool job = GetsJob(number);
      if (job) Post(client, fmt::format("/api/v1/runs/{}/jobs/tight", run), "");
      // With no commit, only its key tells a retry from a new upload once another has overtaken it.
      const bool keyed = number % 3 == 0;
      if (keyed) {
        Post(client, "/api/v1/projects/no-commits/runs", SmallPlan(128 + number),
             {{"Idempotency-Key", std::to_string(number)}});
      }
      const std::lock_guard guard(mutex_);
      runs_[number] = run;
      keyed_ += keyed;
      if (job) jobs_.push_back(run);
      ++acknowledged_;
    }
  }

  void Verify() {
    store::Store store({.path = db_});
    const RunningService one_by_one({"--quiet"});
    std::int64_t lost = 0;
    for (const auto& [number, run] : runs_) {
      const std::string plan = UploadedPlan(number);
      lost += replicas_[0].Get(fmt::format("/api/v1/runs/{}/input", run)).body != plan;
      if (one_by_one.Post(UploadTarget(number, kProjects), plan).status != 201) std::abort();
    }
    Report(fmt::format("of {} acknowledged runs lost", runs_.size()), lost);
    const auto stored = [&](const std::string& where) {
      return std::stoll(RunPostgresSql(db_, "SELECT count(*) FROM runs WHERE " + where));
    };
    Report("runs stored twice", stored("commit_id <> ''") - std::ssize(runs_));
    Report(fmt::format("of {} more without a commit lost or stored twice", keyed_),
           std::abs(stored("commit_id = ''") - keyed_));
    Eventually(
        [&] { return RunPostgresSql(db_, "SELECT count(*) FROM jobs WHERE state < 2") == "0"; });
    Report(fmt::format("of {} requested jobs not done; {} leases ran out", jobs_.size(),
                       RunPostgresSql(db_, "SELECT sum(lapses) FROM jobs")),
           std::ranges::count_if(jobs_, [&](store::RunId run) {
             return store.FindJob(run, "tight").value_or(store::Job()).state !=
                    store::JobState::kDone;
           }));
    store::Store sqlite({.path = one_by_one.db()});
    const std::multiset<std::string> expected = RegressionsIn(sqlite);
    std::vector<std::string> differing;
    std::ranges::set_symmetric_difference(RegressionsIn(store), expected,
                                          std::back_inserter(differing));
    Report(fmt::format("of {} regressions differ from SQLite's", expected.size()),
           std::ssize(differing));
    for (const std::string& line : differing) fmt::print("       {}\n", line);
  }

  ScratchPostgres server_{/*fsync=*/true};
  std::string db_ = server_.NewDatabase();
  std::deque<RunningService> replicas_;
  std::array<std::atomic<std::uint16_t>, kReplicas> ports_{};
  std::atomic<bool> stopping_ = false;
  std::atomic<int> next_ = 0;
  std::atomic<int> acknowledged_ = 0;
  std::atomic<int> retries_ = 0;
  std::atomic<int> refused_by_all_ = 0;
  std::atomic<int> unexpected_ = 0;
  std::mutex mutex_;
  std::map<int, store::RunId> runs_;  // By the upload's number.
  std::vector<store::RunId> jobs_;
  int keyed_ = 0;
  bool sound_ = true;
};

// Of the process and its children, ended or not.
double CpuSecondsOfTree(pid_t pid) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  // Its own time from a clock, since /proc has only hundredths of a second.
  clockid_t clock = 0;
  timespec own{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &own);
  double seconds = static_cast<double>(own.tv_sec) + 1e-9 * static_cast<double>(own.tv_nsec);
  std::string field;
  for (int place = 3; place <= 17 && fields >> field; ++place) {
    if (place >= 16) seconds += std::stod(field) / static_cast<double>(sysconf(_SC_CLK_TCK));
  }
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", pid));
  for (pid_t child = 0; children >> child;) seconds += CpuSecondsOfTree(child);
  return seconds;
}

// For each request.
struct Cost {
  double wall_ms = 0;
  double service_ms = 0;  // CPU time, as is the next.
  double server_ms = 0;
};

Cost Measure(const std::deque<RunningService>& services, pid_t server, int count,
             const std::function<std::string(int)>& request) {
  const auto now = [&] {
    const auto wall = std::chrono::steady_clock::now().time_since_epoch();
    std::array<double, 3> times = {std::chrono::duration<double>(wall).count(), 0,
                                   CpuSecondsOfTree(server)};
    for (const RunningService& service : services) times[1] += CpuSecondsOfTree(service.pid());
    return times;
  };
  std::atomic<int> next = 0;
  const std::array<double, 3> start = now();
  StartClients([&](int client) {
    Wire wire(services.at(client % services.size()).port());
    for (int number = next++; number < count; number = next++) {
      if (wire.Ask(request(number)).status / 100 != 2) std::abort();
    }
  });
  const std::array<double, 3> end = now();
  const auto each = [&](int which) { return 1e3 * (end.at(which) - start.at(which)) / count; };
  return {each(0), each(1), each(2)};
}

void MeasureRates(int uploads) {
  ScratchPostgres server(/*fsync=*/true);
  std::vector<std::string> plans(64);
  for (std::size_t i = 0; i < plans.size(); ++i) plans[i] = ChainPlan(1000, i);
  fmt::print("{:<42}{:>10}{:>12}{:>12}{:>12}{:>12}\n", "", "a second", "service ms", "server ms",
             "rate share", "CPU share");
  std::map<std::string, Cost> first;  // SQLite's.
  const auto print = [&](const std::string& name, const Cost& cost) {
    const Cost& sqlite = first.emplace(name, cost).first->second;
    fmt::print("  {:<40}{:>10.0f}{:>12.2f}{:>12.2f}{:>12.2f}{:>12.2f}\n", name, 1e3 / cost.wall_ms,
               cost.service_ms, cost.server_ms, sqlite.wall_ms / cost.wall_ms,
               sqlite.service_ms / (cost.service_ms + cost.server_ms));
  };
  for (const int replicas : {0, 1, kReplicas}) {
    const ScratchFolder folder;
    const OnDatabase on{replicas == 0 ? folder.Path("rates.db") : server.NewDatabase()};
    std::deque<RunningService> services;
    while (std::ssize(services) < std::max(replicas, 1)) {
      services.emplace_back(on, std::vector<std::string>{"--quiet"});
    }
    fmt::print("{}\n",
               replicas == 0 ? "SQLite" : fmt::format("PostgreSQL, replicas: {}", replicas));
    print("uploads of distinct 1,000-tensor plans",
          Measure(services, server.pid(), uploads, [&](int number) {
            return RequestText("POST", UploadTarget(number, kProjects),
                               plans[number / 100 % plans.size()] + std::string(number, ' '));
          }));
    if (replicas > 0) RunPostgresSql(on.db, "ANALYZE");
    for (const std::string query :
         {"/runs?series=s1&limit=10", "/runs?limit=100", "/regressions?limit=20", "/series"}) {
      print(query, Measure(services, server.pid(), uploads / 4, [&](int number) {
              return RequestText("GET", ProjectPath(number % kProjects) + query);
            }));
    }
  }
}

}  // namespace
}  // namespace memreuse

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "faults")
    return memreuse::FaultTrial().Run(argc > 2 ? std::stoi(argv[2]) : 100) ? 0 : 1;
  if (mode != "rates") {
    fmt::print(stderr, "usage: replicas_bench faults [KILLS] | rates [UPLOADS]\n");
    return 2;
  }
  memreuse::MeasureRates(argc > 2 ? std::stoi(argv[2]) : 4000);
}
