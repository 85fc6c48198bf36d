// A commit as a whole, and the lists that an overview is made of.
#include <fmt/core.h>

#include <set>

#include "tests/server/served.h"

namespace memreuse {
namespace {

Json ColumnOf(const Json& items, const std::string& field) {
  Json values = Json::array();
  for (const Json& item : items) values.push_back(item.at(field));
  return values;
}

class Commits : public testing::Test {
 protected:
  Json Get(const std::string& route) { return JsonOf(service_.Get(kProject + route)); }
  // One field of each item of the list that `route` names.
  Json Column(const std::string& route, const std::string& field) {
    return ColumnOf(Get(route).at(route.substr(1, route.find('?') - 1)), field);
  }
  Json Add(const std::string& query, std::uint64_t size = 128, bool safe = true) {
    return Stored(service_, "?" + query, SmallPlan(size, safe));
  }
  std::string Badge() { return service_.Get(kProject + "/badge.svg").body; }

  // At the commit "b", each series has done what its name says.
  void AddTwoCommits() {
    for (const std::string name : {"broke", "grew", "same", "shrank", "went"}) {
      Add("commit=a&series=" + name, 256);
    }
    Add("commit=b&ancestors=a&series=broke", 256, /*safe=*/false);
    Add("commit=b&ancestors=a&series=grew", 512);
    Add("commit=b&ancestors=a&series=New&signature=f32", 1024);
    Add("commit=b&ancestors=a&series=shrank", 128);
    Add("commit=b&ancestors=a&series=same", 256);
  }

  const std::string kProject = "/api/v1/projects/p";
  RunningService service_;
};

TEST_F(Commits, ListTheirSeriesWorstFirstAndThoseThatWent) {
  AddTwoCommits();
  const Json commit = Get("/commits/b");
  EXPECT_EQ(commit["status"], "failed");
  EXPECT_EQ(commit["gate"], "fail");
  EXPECT_EQ(ColumnOf(commit["series"], "series"), Json({"broke", "grew", "New", "shrank", "same"}));
  EXPECT_EQ(ColumnOf(commit["series"], "status"),
            Json({"failed", "regressed", "no-baseline", "improved", "unchanged"}));
  EXPECT_EQ(commit["series"][0]["rules"], Json({"overlap"}));
  EXPECT_EQ(commit["series"][2]["signature"], "f32");
  EXPECT_EQ(commit["compared_with"], "a");
  EXPECT_EQ(commit["missing"], Json({"went"}));
  EXPECT_EQ(Column("/regressions?commit=b", "series"), Json({"grew", "broke"}));
  EXPECT_THAT(Badge(), HasSubstr("failing"));

  EXPECT_EQ(Get("/nearest-commit")["commit"], "b");
  EXPECT_EQ(Get("/nearest-commit?commits=z,a,b")["commit"], "a");
  EXPECT_TRUE(IsProblem(service_.Get(kProject + "/nearest-commit?commits=z"), 404));
  EXPECT_TRUE(IsProblem(service_.Get(kProject + "/commits/b?branch=other"), 404, "other"));
}

TEST_F(Commits, AreAcceptedWholeOrBySeriesButNeverWithAFailure) {
  AddTwoCommits();
  const std::string accept = kProject + "/commits/b/accept";
  EXPECT_TRUE(IsProblem(service_.Post(accept + "?series=broke", ""), 409, "fails its check"));
  EXPECT_TRUE(IsProblem(service_.Post(accept + "?series=went", ""), 404));
  EXPECT_TRUE(IsProblem(service_.Post(kProject + "/commits/a/accept", ""), 409));
  EXPECT_EQ(JsonOf(service_.Post(accept, ""))["gate"], "fail");
  EXPECT_EQ(Column("/regressions", "state"), Json({"accepted", "open"}));

  Add("commit=c&ancestors=b&series=same", 300);
  Add("commit=c&ancestors=b&series=shrank", 300);
  const HttpHeaders token = Bearer(service_.CreateToken("p", "write"));
  const std::string next = kProject + "/commits/c/accept";
  EXPECT_EQ(JsonOf(service_.Post(next + "?series=same", "", token))["gate"], "fail");
  const Json commit = JsonOf(service_.Post(next, R"({"note": "wider"})", token));
  EXPECT_EQ(commit["gate"], "pass");
  EXPECT_EQ(commit["status"], "regressed");
  Json acceptance = commit["series"][1]["comparison"]["acceptances"].at(0);
  acceptance.erase("time");
  EXPECT_EQ(acceptance, Json::parse(R"({"arena": "main", "baseline_size": 128, "size": 300,
      "note": "wider", "by": "token 1", "withdrawn": null})"));
}

TEST_F(Commits, AreFoundByAUniquePrefixOfSevenCharacters) {
  Add("commit=abcdef0123");
  Add("commit=abcdef1111&ancestors=abcdef0123", 256);
  Add("commit=abcdef1122&ancestors=abcdef1111", 256);
  EXPECT_EQ(Get("/commits/abcdef0")["commit"], "abcdef0123");
  EXPECT_EQ(Column("/runs?commit=abcdef0", "commit"), Json({"abcdef0123"}));
  EXPECT_EQ(Column("/regressions?commit=abcdef111", "commit"), Json({"abcdef1111"}));
  EXPECT_TRUE(IsProblem(service_.Get(kProject + "/commits/abcdef"), 404));
  EXPECT_TRUE(IsProblem(service_.Get(kProject + "/commits/abcdef1"), 409, "ambiguous"));
  service_.Send("PATCH", kProject, R"({"pinned_commit": "abcdef0"})");
  EXPECT_EQ(Get("")["pinned_commit"], "abcdef0123");
  EXPECT_EQ(Add("commit=pr&branch=pr&base=abcdef0", 256)["comparison"]["status"], "regressed");
}

TEST_F(Commits, AncestryDecidesWhichIsNewestWhateverTheTimes) {
  for (const std::string time : {"", "&time=2020-01-01"}) {
    const std::string series = "series=s" + std::to_string(time.size());
    const std::string id = std::to_string(time.size());
    Add(fmt::format("{}{}&commit=a{}", series, time, id));
    Add(fmt::format("{0}{1}&commit=c{2}&ancestors=b{2},a{2}", series, time, id), 128,
        /*safe=*/false);
    Add(fmt::format("{0}{1}&commit=b{2}&ancestors=a{2}", series, time, id));
    EXPECT_EQ(Column("/runs?" + series, "commit"), Json({"c" + id, "b" + id, "a" + id}));
    const Json listed = Get("/series?" + series)["series"][0];
    EXPECT_EQ(listed["latest"]["verdict"], "fail");
    EXPECT_EQ(ColumnOf(listed["recent"], "verdict"), Json({"pass", "pass", "fail"}));
    EXPECT_THAT(service_.Get(kProject + "/badge.svg?" + series).body, HasSubstr("failing"));
  }
  EXPECT_EQ(Column("/runs?until=2020-01-01T00:00:00Z", "commit"), Json({"c16", "b16", "a16"}));
}

TEST_F(Commits, AFirstFailureIsOpenAndGrowthAfterAFailureSaysSo) {
  Add("commit=a", 128, /*safe=*/false);
  EXPECT_EQ(Column("/regressions?state=open", "kind"), Json({"broke"}));
  EXPECT_EQ(Get("")["open_regressions"], 1);
  Add("commit=b&ancestors=a");
  Add("commit=c&ancestors=b", 256, /*safe=*/false);
  Add("commit=d&ancestors=c", 256);
  EXPECT_EQ(Column("/regressions?state=open", "failing_between"), Json({true}));
  EXPECT_THAT(Column("/regressions?state=open", "message")[0].get<std::string>(),
              HasSubstr("failing commits lie between"));
}

TEST_F(Commits, OneOnAQueueBranchTheDefaultBranchAndATagIsOneRegression) {
  Add("commit=a&branch=master&default_branch=master");
  for (const std::string branch : {"a-queue", "master", "v1"}) {
    Add("commit=b&ancestors=a&branch=" + branch, 256);
  }
  EXPECT_EQ(Column("/regressions", "branches"), Json::parse(R"([["master", "a-queue", "v1"]])"));
  EXPECT_EQ(Column("/regressions?branch=v1", "commit"), Json({"b"}));
  EXPECT_EQ(Get("")["open_regressions"], 1);
  Add("commit=c&ancestors=b&branch=master");
  EXPECT_EQ(Column("/regressions?state=open", "commit"), Json::array());
  EXPECT_EQ(Get("/branches"),
            Json::parse(R"({"branches": ["master", "a-queue", "v1"], "more": false})"));
  EXPECT_EQ(Get("/branches?limit=1"), Json::parse(R"({"branches": ["master"], "more": true})"));
  EXPECT_EQ(Get("/branches?q=QUE")["branches"], Json({"a-queue"}));
  EXPECT_EQ(Column("/runs?q=QUE", "branch"), Json({"a-queue"}));
  EXPECT_EQ(Column("/runs?q=c", "commit"), Json({"c"}));
}

TEST_F(Commits, ADefaultBranchThatWasSetIsNotLearntAgain) {
  service_.Send("PATCH", kProject, R"({"default_branch": "main"})");
  Add("commit=a&default_branch=master");
  EXPECT_EQ(Get("")["default_branch"], "main");
  service_.Send("PATCH", kProject, R"({"default_branch": null})");
  Add("commit=b&default_branch=master");
  EXPECT_EQ(Get("")["default_branch"], "master");
  EXPECT_EQ(Get("")["default_branch_set"], false);
}

TEST_F(Commits, SeriesAreSearchedSortedAndFilteredByTrouble) {
  AddTwoCommits();
  service_.Send("PATCH", kProject,
                R"({"series": {"New": {"budgets": {"*": 1000}}, "typo": {"tolerance_bytes": 1}}})");
  EXPECT_EQ(Get("")["unknown_series"], Json({"typo"}));
  EXPECT_EQ(Column("/series?q=nE", "name"), Json({"New"}));
  EXPECT_EQ(Column("/series?q=%25", "name"), Json::array());
  EXPECT_EQ(Column("/series?branch=other", "name"), Json::array());
  EXPECT_EQ(Column("/series?trouble=true&sort=trouble", "trouble"),
            Json::parse(R"([["failed"], ["over-budget"], ["regressed"]])"));
  Json names;
  for (Json cursor = ""; !cursor.is_null();) {
    const Json page = Get("/series?sort=size&limit=1&cursor=" + cursor.get<std::string>());
    names.push_back(page["series"].at(0)["name"]);
    cursor = page["next"];
  }
  EXPECT_EQ(names, Json({"New", "grew", "broke", "same", "went", "shrank"}));
}

TEST_F(Commits, AnUploadTakesATotalBudgetAndAPlanner) {
  EXPECT_EQ(Add("commit=a&total_budget=128")["verdict"], "pass");
  EXPECT_EQ(Add("commit=b&total_budget=127")["rules"], Json({"over-budget"}));
  Json graph = Json::parse(SmallPlan(128));
  graph.erase("plan");
  const Json run = Stored(service_, "?commit=c&planner=first-fit", graph.dump());
  EXPECT_EQ(run["arenas"][0]["size"], 128);
  EXPECT_EQ(JsonOf(service_.Get(RunPath(run) + "/reports/json")), run["report"]);
  EXPECT_TRUE(IsProblem(service_.Post(kRuns + "?planner=frist-fit", graph.dump()), 400, "planner"));
  EXPECT_TRUE(
      IsProblem(service_.Post(kRuns + "?total_budget=x", SmallPlan(128)), 400, "total_budget"));
}

// A module as the command uploads it.
std::string JoinedDump(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files(std::filesystem::directory_iterator(folder), {});
  std::string bytes;
  for (const std::filesystem::path& file : files) bytes += Slurp(file);
  return bytes;
}

TEST(CommitsCorpus, AnAddedXlaParameterIsTheOnlyParameterThatIsBlamed) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/history/new_parameter");
  const RunningService service;
  Stored(service, "?commit=a", JoinedDump(folder / "old"));
  Stored(service, "?commit=b&ancestors=a", JoinedDump(folder / "new"));
  const Json page = JsonOf(service.Get("/api/v1/projects/p/regressions"));
  // With a second result, the program also needs a tuple to return them in.
  EXPECT_EQ(ColumnOf(page["regressions"], "message"),
            Json({"arena \"ps['bias']\" grew from nothing to 16 bytes",
                  "arena \"output\" grew from nothing to 16 bytes"}));
  EXPECT_THAT(service.Get("/api/v1/runs/2/diff?base=1").body,
              HasSubstr("output is new, with 16 B: model.py:5"));
}

}  // namespace
}  // namespace memreuse
