// Several services on one database, of either engine.
#include <thread>

#include "server/store/store.h"
#include "tests/server/served.h"

namespace memreuse::replicas_test {
namespace {

using std::chrono::hours;
using std::chrono::microseconds;

// Runs `work(0)` to `work(count - 1)` at once.
void Together(int count, const std::function<void(int)>& work) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
  for (std::thread& thread : threads) thread.join();
}

class Replicas : public testing::Test {
 protected:
  const RunningService& Either(int number) const { return number % 2 == 0 ? one_ : other_; }

  RunningService one_;
  RunningService other_{OnDatabase{one_.db()}};
};

TEST_F(Replicas, StoreAnUploadOnceThoughAllGetItAtOnce) {
  for (const std::string target : {"a/runs?commit=c", "b/runs", "a/runs?commit=c&series=new"}) {
    std::array<int, 6> statuses{};
    Together(6, [&](int i) {
      statuses.at(i) = Either(i).Post("/api/v1/projects/" + target, SmallPlan(128)).status;
    });
    EXPECT_THAT(statuses, testing::UnorderedElementsAre(201, 200, 200, 200, 200, 200)) << target;
  }
}

TEST_F(Replicas, KnowARetryWithoutACommitByItsKey) {
  const HttpHeaders key = {{"Idempotency-Key", "\"one\""}};
  const Json first = Stored(one_, "", SmallPlan(128), key);
  Stored(one_, "", SmallPlan(256));
  const HttpAnswer retry = other_.Post(kRuns, SmallPlan(128), key);
  EXPECT_EQ(retry.status, 200);
  EXPECT_EQ(JsonOf(retry)["id"], first["id"]);
  // A key never answers for another plan or check, and a return to the first plan is a new run.
  EXPECT_EQ(Stored(other_, "", SmallPlan(128, /*safe=*/false), key)["verdict"], "fail");
  Stored(other_, "?strict=true", SmallPlan(128), key);
  const Json back = Stored(other_, "", SmallPlan(128), {{"Idempotency-Key", "\"two\""}});
  EXPECT_EQ(JsonOf(one_.Post(kRuns, SmallPlan(128), {{"Idempotency-Key", "3"}}))["id"], back["id"]);
}

TEST_F(Replicas, BlameTheSameCommitsAsOneWriterWould) {
  Together(12, [&](int i) {
    std::string query = "?commit=c" + std::to_string(i);
    for (int back = i - 1; back >= 0; --back) {
      query += (back == i - 1 ? "&ancestors=c" : ",c") + std::to_string(back);
    }
    Stored(Either(i), query + "&time=2026-01-" + std::to_string(10 + i),
           SmallPlan(128 + i / 4 * 64));
  });
  std::vector<std::string> blamed;
  const Json answer = JsonOf(one_.Get("/api/v1/projects/p/regressions"));
  for (const Json& regression : answer["regressions"]) blamed.push_back(regression["commit"]);
  EXPECT_THAT(blamed, testing::ElementsAre("c8", "c4"));
}

TEST_F(Replicas, NeverDropAFileThatAnotherProjectIsStoring) {
  Together(4, [&](int i) {
    const std::string runs = "/api/v1/projects/p" + std::to_string(i) + "/runs";
    for (int round = 0; round < 10; ++round) {
      const HttpAnswer answer = Either(i).Post(runs, SmallPlan(128));
      ASSERT_EQ(answer.status, 201) << answer.body;
      const std::string run = RunPath(JsonOf(answer));
      EXPECT_EQ(Either(i).Get(run + "/input").body, SmallPlan(128));
      EXPECT_EQ(Either(i).Send("DELETE", run).status, 204);
    }
  });
  EXPECT_EQ(OtherConnection(one_.db()).Run("SELECT count(*) FROM blobs"), "0");
}

TEST_F(Replicas, GiveEachProjectItsOwnJobOnTheSameFile) {
  const std::string own = RunPath(Stored(one_, "", SmallPlan(4096)));
  const std::string foreign =
      RunPath(JsonOf(one_.Post("/api/v1/projects/q/runs", SmallPlan(4096))));
  ASSERT_EQ(one_.Post(own + "/jobs/tight", "").status, 202);
  ASSERT_TRUE(Eventually([&] { return other_.Get(own + "/jobs/tight/document").status == 200; }));
  EXPECT_TRUE(IsProblem(other_.Get(foreign + "/jobs/tight"), 404));
  EXPECT_EQ(JsonOf(other_.Get(foreign))["jobs"], Json::array());
  EXPECT_EQ(one_.Send("DELETE", own).status, 204);
  EXPECT_EQ(OtherConnection(one_.db()).Run("SELECT count(*) FROM jobs"), "0");
  EXPECT_EQ(OtherConnection(one_.db()).Run("SELECT count(*) FROM blobs"), "2");
}

TEST(Stores, MayAllSetUpOneDatabaseAtOnce) {
  const ScratchFolder folder;
  const std::string db = NewTestDatabase(folder);
  Together(4, [&](int) {
    const Outcome made =
        RunMemreuse({"token", "create", "--db", db, "--project", "p", "--scope", "read"});
    EXPECT_EQ(made.status, 0) << made.err;
  });
  EXPECT_EQ(store::Store({.path = db}).ListTokens().size(), 4U);
}

TEST(Stores, LeaseAJobToOneHolderAtATime) {
  RunningService service;
  Stored(service, "", SmallPlan(4096));
  ASSERT_EQ(service.Stop(), 0);
  store::Store store({.path = service.db()});
  store.RequestJob(1, "tight", 1, 1);
  store::Job late = store.ClaimJob(microseconds(0)).value();
  store::Job holder = store.ClaimJob(hours(1)).value();
  EXPECT_FALSE(store.ClaimJob(hours(1)));
  EXPECT_FALSE(store.RenewJob(late, hours(1)));
  late.state = store::JobState::kDone;
  store.SettleJob(late, store::Pack("late"));
  EXPECT_EQ(store.FindJob(1, "tight").value().state, store::JobState::kRunning);

  // A clean stop is no lapse, and the third lapse is the last.
  holder.state = store::JobState::kQueued;
  store.SettleJob(holder, std::nullopt);
  EXPECT_TRUE(store.RenewJob(store.ClaimJob(hours(1)).value(), microseconds(0)));
  EXPECT_TRUE(store.ClaimJob(microseconds(0)));
  EXPECT_FALSE(store.ClaimJob(microseconds(0)));
  EXPECT_THAT(store.FindJob(1, "tight").value().outcome, HasSubstr("start it again"));
}

TEST(Stores, KeepAnyTextAndAnySize) {
  const RunningService service;
  std::string id = std::string(
      "a\0\1\1"
      "00é",
      8);
  for (int i = 0; i < 100; ++i) id += store::Hex(store::Sha256(std::to_string(i)));
  Json plan = Json::parse(SmallPlan(std::uint64_t{1} << 52));
  plan["plan"]["arenas"][0]["id"] = id;
  for (Json& placement : plan["plan"]["placements"]) placement["arena"] = id;
  const Json run = Stored(service, "", plan.dump());
  EXPECT_EQ(run["arenas"][0]["id"], id);
  EXPECT_EQ(run["arenas"][0]["size"], std::uint64_t{1} << 52);
  store::Store store({.path = service.db()});
  const std::string stray = id + "\xff\xc3";
  store.UpdateSettings("p", [&](history::Settings& settings) { settings.description = stray; });
  EXPECT_EQ(store.GetProject("p").settings.description, stray);
}

}  // namespace
}  // namespace memreuse::replicas_test
