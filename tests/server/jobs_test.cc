// The smaller and the repaired plan, as background work.
#include <fmt/core.h>

#include <random>
#include <set>

#include "tests/server/served.h"

namespace memreuse {
namespace {

// At each step two buffers end and two others share out their bytes, so every step is at the peak.
// No search meets that bound or proves that it cannot, so a job on it runs until its time limit.
std::string EndlessPuzzle() {
  constexpr int kLive = 40;
  constexpr int kSteps = 300;
  std::mt19937 random(1);
  std::vector<int> first(kLive, 0);
  std::vector<std::uint64_t> size(kLive);
  for (std::uint64_t& bytes : size) bytes = 1 + random() % 9973;
  std::string csv = "id,lower,upper,size,offset\n";
  std::uint64_t count = 0;
  const auto end = [&](std::size_t slot, int step) {
    csv += fmt::format("b{},{},{},{},{}\n", count, first[slot], step, size[slot], count * 400'000);
    first[slot] = step;
    ++count;
  };
  for (int step = 1; step < kSteps; ++step) {
    const std::size_t one = random() % kLive;
    const std::size_t other = (one + 1 + random() % (kLive - 1)) % kLive;
    end(one, step);
    end(other, step);
    const std::uint64_t freed = size[one] + size[other];
    size[one] = 1 + random() % (freed - 1);
    size[other] = freed - size[one];
  }
  for (std::size_t slot = 0; slot < kLive; ++slot) end(slot, kSteps);
  return csv;
}

Json JobOnceIn(const RunningService& service, const std::string& job,
               const std::set<std::string>& states) {
  Json found;
  EXPECT_TRUE(
      Eventually([&] { return states.contains((found = JsonOf(service.Get(job)))["state"]); }));
  return found;
}

Json FinishedJob(const RunningService& service, const std::string& job) {
  EXPECT_EQ(service.Post(job, "").status, 202);
  return JobOnceIn(service, job, {"done", "failed"});
}

TEST(Jobs, TightFindsTheSmallerPlanOnceForAllRunsOfAFile) {
  const RunningService service;
  const std::string job = RunPath(Stored(service, "?commit=a", SmallPlan(4096))) + "/jobs/tight";
  EXPECT_TRUE(IsProblem(service.Get(job), 404));
  const Json done = FinishedJob(service, job);
  EXPECT_EQ(
      done["result"]["arenas"],
      Json::parse(R"([{"id": "main", "size": 128, "submitted_size": 4096, "lower_bound": 128}])"));
  EXPECT_EQ(done["result"]["optimal"], true);
  const Json report = JsonOf(service.Post("/api/v1/check", service.Get(job + "/document").body));
  EXPECT_EQ(report["verdict"], "pass");
  EXPECT_EQ(report["arenas"][0]["size"], 128);
  EXPECT_EQ(service.Post(job, "").status, 200);
  EXPECT_EQ(Stored(service, "?commit=b", SmallPlan(4096))["jobs"], Json::array({done}));
}

TEST(Jobs, FixRepairsAPlanOrSaysWhyItCannot) {
  const RunningService service;
  const std::string job =
      RunPath(Stored(service, "", SmallPlan(128, /*safe=*/false))) + "/jobs/fix";
  EXPECT_EQ(FinishedJob(service, job)["result"]["verdict"], "pass");
  EXPECT_EQ(JsonOf(service.Post("/api/v1/check", service.Get(job + "/document").body))["verdict"],
            "pass");

  const std::string hopeless =
      RunPath(Stored(service, "?budget=100", SmallPlan(128))) + "/jobs/fix";
  EXPECT_THAT(FinishedJob(service, hopeless)["error"], HasSubstr("100"));
  EXPECT_TRUE(IsProblem(service.Get(hopeless + "/document"), 409));
}

TEST(Jobs, AreBoundedLeaveUploadsAloneAndSurviveAStopAndAKill) {
  RunningService service({"--max-jobs", "2", "--max-job-time", "3000", "--job-lease", "0.2"});
  const std::string endless = RunPath(Stored(service, "", EndlessPuzzle())) + "/jobs/tight";
  EXPECT_EQ(JsonOf(service.Post(endless + "?time_limit=1e9", ""))["time_limit"], 3000);
  JobOnceIn(service, endless, {"running"});
  const std::string run = RunPath(Stored(service, "", SmallPlan(4096)));
  EXPECT_EQ(service.Post(run + "/jobs/tight", "").status, 202);
  EXPECT_TRUE(IsProblem(service.Post(run + "/jobs/fix", ""), 429, "--max-jobs"));

  ASSERT_EQ(service.Stop(), 0);
  service.Start();
  JobOnceIn(service, endless, {"running"});
  OtherConnection database(service.db());
  for (const std::string lapses : {"0", "1", "2"}) {
    ASSERT_TRUE(Eventually([&] {
      return database.Run("SELECT lapses FROM jobs WHERE state = 1 AND time_limit = 3000") ==
             lapses;
    }));
    service.Kill();
    service.Start();
  }
  EXPECT_THAT(JobOnceIn(service, endless, {"failed"})["error"], HasSubstr("start it again"));
  JobOnceIn(service, run + "/jobs/tight", {"done"});
}

}  // namespace
}  // namespace memreuse
