// No request starves another: slow readers, clients that leave, and small files that cost much.
#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <list>

#include "tests/server/served.h"

namespace memreuse::fairness_test {
namespace {

constexpr const char* kDependence = "/reports/dependence";
constexpr const char* kCompare = "/reports/compare";

bool LaneHas(const RunningService& service, const std::string& lane, int requests) {
  return MetricShows(service,
                     fmt::format(R"(memreuse_lane_requests{{lane="{}"}} {})", lane, requests));
}

bool LaneComesTo(const RunningService& service, const std::string& lane, int requests) {
  return Eventually([&] { return LaneHas(service, lane, requests); });
}

bool ReportsLeftComeTo(const RunningService& service, int requests) {
  const std::string line = R"(memreuse_http_requests_total{method="GET",)"
                           R"(route="/api/v1/runs/{id}/reports/{name}",status="499"} )" +
                           std::to_string(requests);
  return Eventually([&] { return MetricShows(service, line); });
}

std::list<Wire> FillThePoolForSearches(const RunningService& service) {
  std::list<Wire> searching;
  for (int i = 1; i <= 4; ++i) {
    searching.emplace_back(service.port())
        .Send(RequestText("POST", "/api/v1/replan", HardTable(300, 1)));
    EXPECT_TRUE(LaneComesTo(service, "searches", i));
  }
  return searching;
}

// 400 KB, whose `dependence` export has 20 MB: more than the sockets between us hold.
std::string PlanWithALongExport() {
  std::string plan = ChainPlan(100, 1);
  for (std::size_t at = plan.find("layer"); at != plan.npos; at = plan.find("layer", at + 4001)) {
    plan.insert(at, 4000, 'n');
  }
  return plan;
}

std::string ExportByTheCommand(const std::string& plan) {
  const Outcome outcome = RunMemreuse({"export", "-", "--report", "dependence"}, plan);
  EXPECT_GT(outcome.out.size(), 20'000'000) << outcome.err;
  return outcome.out;
}

TEST(Fairness, SlowReadersHoldNoThreadAndGetEveryByte) {
  const RunningService service;
  const std::string plan = PlanWithALongExport();
  const std::string run = RunPath(Stored(service, "", plan));
  Wire slow(service.port());
  slow.Send(RequestText("GET", run + kDependence));
  ASSERT_TRUE(Eventually([&] { return !MetricShows(service, "memreuse_spool_bytes 0"); }));
  std::list<Wire> stalled;
  for (const std::string& request :
       {RequestText("GET", run + kDependence),
        RequestText("POST", "/api/v1/check?format=dependence", plan),
        RequestText("GET",
                    RunPath(Stored(service, "", plan + std::string(20 << 20, ' '))) + "/input")}) {
    stalled.emplace_back(service.port()).Send(request);
    ASSERT_EQ(stalled.back().Receive(/*with_body=*/false).status, 200);
  }
  for (const std::string lane : {"checks", "reports", "exports", "downloads"}) {
    EXPECT_TRUE(LaneComesTo(service, lane, 0)) << lane;
  }
  EXPECT_TRUE(slow.Receive().body == ExportByTheCommand(plan));
  EXPECT_EQ(slow.Ask(RequestText("GET", "/healthz")).status, 200);
  stalled.clear();
  EXPECT_TRUE(Eventually([&] { return MetricShows(service, "memreuse_spool_bytes 0"); }));
}

TEST(Fairness, WithoutATemporaryFolderSlowReadersStillHoldUpNoShortReport) {
  const RunningService service({}, {"env", "TMPDIR=/no/such/folder"});
  const std::string plan = PlanWithALongExport();
  const std::string run = RunPath(Stored(service, "", plan));
  std::list<Wire> stalled;
  for (int i = 0; i < 5; ++i) {
    stalled.emplace_back(service.port()).Send(RequestText("GET", run + kDependence));
  }
  ASSERT_TRUE(LaneComesTo(service, "exports", 5));
  EXPECT_EQ(service.Get(run + "/reports/text").status, 200);
  EXPECT_EQ(service.Get(run + kDependence + "?kernels=0:10").status, 200);
  EXPECT_EQ(service.Get(run + "/diff?base=1").status, 200);
  EXPECT_TRUE(stalled.front().Receive().body == ExportByTheCommand(plan));
  stalled.clear();
  EXPECT_TRUE(LaneComesTo(service, "exports", 0));
}

TEST(Fairness, SearchesStopWhenTheirClientsLeaveAndOnlyFinishedOnesAreCached) {
  const RunningService service({"--max-queue", "0"});
  const std::string finished = RunPath(Stored(service, "?commit=a", HardTable(300, 1)));
  const std::string left = RunPath(Stored(service, "?commit=b", HardTable(300, 2)));
  // A client that only stops sending has not left.
  Wire patient(service.port());
  patient.Send(RequestText("GET", finished + kCompare));
  patient.StopSending();
  const HttpAnswer comparison = patient.Receive();
  ASSERT_EQ(comparison.status, 200);

  Wire(service.port()).Send(RequestText("GET", left + kCompare));
  ASSERT_TRUE(ReportsLeftComeTo(service, 1));
  ASSERT_TRUE(LaneComesTo(service, "searches", 0));

  // With the pool for searches full, only what needs no search is answered.
  std::list<Wire> searching = FillThePoolForSearches(service);
  EXPECT_EQ(service.Get(finished + kCompare).body, comparison.body);
  EXPECT_TRUE(IsProblem(service.Get(left + kCompare), 503, "searches"));
  EXPECT_TRUE(IsProblem(service.Get(left + "/reports/trace?planner=tight"), 503, "searches"));
  const std::string planned = "/api/v1/check?planner=tight";
  EXPECT_TRUE(IsProblem(service.Post(planned, "id,lower,upper,size\na,0,1,8\n"), 503, "searches"));
  EXPECT_EQ(service.Post(planned, SmallPlan(128)).status, 200);
  EXPECT_EQ(service.Get(left + "/reports/text").status, 200);
  searching.clear();
  EXPECT_TRUE(LaneComesTo(service, "searches", 0));

  ASSERT_EQ(service.Send("DELETE", finished).status, 204);
  EXPECT_TRUE(IsProblem(service.Get(finished + kCompare), 404));
}

TEST(Fairness, SearchesForOneComparisonAreSharedUntilTheLastClientLeaves) {
  const RunningService service({"--max-queue", "2"});
  const std::string wanted = RunPath(Stored(service, "?commit=a", HardTable(300, 1))) + kCompare;
  const std::string left = RunPath(Stored(service, "?commit=b", HardTable(300, 2))) + kCompare;
  // With every thread taken, the comparisons wait in the two places of the queue.
  std::list<Wire> searching = FillThePoolForSearches(service);
  const auto ask_three_times = [&](const std::string& target, int searches) {
    std::list<Wire> clients;
    for (int i = 0; i < 3; ++i) {
      clients.emplace_back(service.port()).Send(RequestText("GET", target));
      EXPECT_TRUE(LaneComesTo(service, "searches", searches));
    }
    EXPECT_TRUE(LaneComesTo(service, "queries", 1));
    return clients;
  };
  std::list<Wire> staying = ask_three_times(wanted, 5);
  ask_three_times(left, 6);
  staying.pop_front();
  ASSERT_TRUE(ReportsLeftComeTo(service, 4));
  searching.clear();

  const HttpAnswer comparison = staying.front().Receive();
  ASSERT_EQ(comparison.status, 200);
  EXPECT_EQ(staying.back().Receive().body, comparison.body);

  // Only the one that a client waited for was made.
  ASSERT_TRUE(LaneComesTo(service, "searches", 0));
  searching = FillThePoolForSearches(service);
  EXPECT_EQ(service.Get(wanted).body, comparison.body);
  Wire again(service.port());
  again.Send(RequestText("GET", left));
  EXPECT_TRUE(LaneComesTo(service, "searches", 5));
}

TEST(Fairness, SmallFilesThatTakeMuchMemoryWaitWithTheLargeOnes) {
  const RunningService service({"--max-queue", "0", "--max-spool", "0"});
  const std::string strided = StridedPlan(90'000);
  const std::string costly = RunPath(Stored(service, "", strided)) + "/reports/text";
  ASSERT_EQ(service.Get(costly).status, 200);
  ASSERT_TRUE(LaneComesTo(service, "large-checks", 0));
  const std::string large =
      RunPath(Stored(service, "", PlanWithALongExport() + std::string(4 << 20, ' ')));
  ASSERT_TRUE(LaneComesTo(service, "large-reports", 0));
  std::list<Wire> stalled;
  for (int i = 0; i < 2; ++i) {
    stalled.emplace_back(service.port()).Send(RequestText("GET", large + kDependence));
  }
  ASSERT_TRUE(LaneComesTo(service, "large-reports", 2));

  const std::string check = "/api/v1/check?format=text";
  for (const std::string& file : {strided, HardTable(90'000, 1)}) {
    EXPECT_TRUE(IsProblem(service.Post(check, file), 503, "large-reports")) << file.substr(0, 80);
  }
  EXPECT_TRUE(IsProblem(service.Get(costly), 503, "large-reports"));
  EXPECT_EQ(service.Post(check, StridedPlan(1000)).status, 200);
  EXPECT_EQ(service.Post(check, HardTable(1000, 1)).status, 200);
  EXPECT_EQ(JsonOf(service.Get(kRuns)).at("runs").size(), 2);
}

int CoresOf(pid_t thread) {
  cpu_set_t cores;
  return sched_getaffinity(thread, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0;
}

TEST(Fairness, OnlyLongAndLargeWorkKeepsOffOneCore) {
  const RunningService service;
  const int cores = CoresOf(service.pid());
  const auto threads_that_spare_one_come_to = [&](int count) {
    return Eventually([&] {
      const std::filesystem::directory_iterator threads(
          fmt::format("/proc/{}/task", service.pid()));
      return std::count_if(begin(threads), end(threads), [&](const auto& thread) {
               return CoresOf(std::stoi(thread.path().filename())) < cores;
             }) == (cores > 1 ? count : 0);
    });
  };
  const std::string run = RunPath(Stored(service, "", SmallPlan(128)));
  ASSERT_EQ(service.Get(run + "/reports/text").status, 200);
  EXPECT_TRUE(threads_that_spare_one_come_to(1));  // The one for jobs.
  ASSERT_EQ(service.Get(run + kDependence).status, 200);
  EXPECT_TRUE(threads_that_spare_one_come_to(2));
  ASSERT_EQ(service.Get(run + kCompare).status, 200);
  EXPECT_TRUE(threads_that_spare_one_come_to(3));
  ASSERT_EQ(service.Post("/api/v1/check", SmallPlan(128) + std::string(5 << 20, ' ')).status, 200);
  EXPECT_TRUE(threads_that_spare_one_come_to(4));
}

TEST(Fairness, AnUploadThatArrivedWholeIsStoredThoughItsClientLeft) {
  const RunningService service;
  const std::string plan = StridedPlan(90'000);
  Wire(service.port()).Send(RequestText("POST", kRuns, plan));
  EXPECT_TRUE(Eventually([&] { return service.Get("/api/v1/runs/1/input").body == plan; }));
}

}  // namespace
}  // namespace memreuse::fairness_test
