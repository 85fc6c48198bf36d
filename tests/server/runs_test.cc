// Checking, storing and reading back.
#include "tests/server/served.h"

namespace memreuse {
namespace {

class Served : public testing::Test {
 protected:
  Json List(const std::string& target, const std::string& key, const std::string& field) {
    Json values = Json::array();
    const Json page = JsonOf(service_.Get(target));
    for (const Json& item : page.at(key)) values.push_back(item.at(field));
    return values;
  }
  HttpAnswer Patch(const std::string& body) {
    return service_.Send("PATCH", "/api/v1/projects/p", body);
  }

  RunningService service_;
};

TEST_F(Served, CheckGivesTheCommandsReportAndStoresNothing) {
  const std::string plan = SmallPlan(256, /*safe=*/false);
  EXPECT_EQ(JsonOf(service_.Post("/api/v1/check", plan)),
            Json::parse(RunMemreuse({"check", "-", "--format", "json"}, plan).out));
  EXPECT_EQ(JsonOf(service_.Post("/api/v1/check?budget=main=200&budget=1KiB&max-findings=1&strict",
                                 plan)),
            Json::parse(RunMemreuse({"check", "-", "--format", "json", "--budget", "main=200",
                                     "--budget", "1KiB", "--max-findings", "1", "--strict"},
                                    plan)
                            .out));
  EXPECT_THAT(service_.Post("/api/v1/check?format=text", plan).body, HasSubstr("overlap"));
  EXPECT_EQ(JsonOf(service_.Get("/api/v1/projects"))["projects"], Json::array());
}

TEST_F(Served, ARunComesBackAsItWasStored) {
  const Json run =
      Stored(service_, "?commit=c1&branch=a%2Fb&time=2026-03-01T14:00:00+02:00", SmallPlan(128));
  EXPECT_EQ(run["url"], service_.url() + "/#/runs/" + run["id"].dump());
  EXPECT_EQ(run["series"], "net");
  EXPECT_EQ(run["branch"], "a/b");
  EXPECT_EQ(run["time"], "2026-03-01T12:00:00Z");
  EXPECT_EQ(run["report"]["verdict"], "pass");
  EXPECT_EQ(run["comparison"]["status"], "no-baseline");
  EXPECT_EQ(JsonOf(service_.Get(RunPath(run))), run);
  EXPECT_EQ(Stored(service_, "", SmallPlan(128, /*safe=*/false))["report"]["verdict"], "fail");
}

TEST_F(Served, TheSameUploadIsTheSameRunUnlessItsOptionsDiffer) {
  const Json run = Stored(service_, "?commit=c1", SmallPlan(128));
  const HttpAnswer again = service_.Post(kRuns + "?commit=c1&base=&gate=true", SmallPlan(128));
  EXPECT_EQ(again.status, 200);
  EXPECT_EQ(JsonOf(again), run);
  EXPECT_EQ(
      JsonOf(service_.Post(kRuns + "?commit=c1&max_findings=5&input_format=json", SmallPlan(128))),
      run);
  const Json stricter = Stored(service_, "?commit=c1&budget=100", SmallPlan(128));
  EXPECT_EQ(stricter["verdict"], "fail");
  EXPECT_EQ(JsonOf(service_.Get(RunPath(stricter) + "/reports/json")), stricter["report"]);
  EXPECT_EQ(Stored(service_, "?commit=c1", SmallPlan(128) + " ")["nondeterministic"], false);
  EXPECT_EQ(Stored(service_, "?commit=c1", SmallPlan(192))["nondeterministic"], true);
}

TEST_F(Served, TheInputComesBackAsTheUserHadIt) {
  const std::string marked = "\xEF\xBB\xBF" + SmallPlan(128);
  const std::string zipped = Compressed("gzip", marked);
  const auto round_trip = [&](const std::string& commit, const std::string& body,
                              const std::string& coding) {
    const Json run = Stored(service_, "?commit=" + commit, body, {{"Content-Encoding", coding}});
    return service_.Get(RunPath(run) + "/input").body;
  };
  EXPECT_EQ(round_trip("1", marked, "identity"), marked);
  EXPECT_EQ(round_trip("2", zipped, "identity"), zipped);
  EXPECT_EQ(round_trip("3", zipped, "gzip"), marked);
  EXPECT_EQ(round_trip("4", Compressed("zstd", zipped), "zstd"), zipped);
  EXPECT_TRUE(IsProblem(service_.Post(kRuns, marked, {{"Content-Encoding", "br"}}), 415));
  EXPECT_TRUE(IsProblem(service_.Post(kRuns, marked, {{"Content-Encoding", "gzip"}}), 400));
}

TEST_F(Served, WhatCannotBeReadIsRefusedByNameAndNothingIsStored) {
  const std::string plan = SmallPlan(128);
  const std::vector<std::array<std::string, 3>> cases = {
      {"", "", "empty"},
      {"", plan.substr(0, 90), "line"},
      {"", R"({"version": 1, "graph": {"tensors": [{"id": "a", "size": -1}]}})", "size"},
      {"", R"({"version": 1, "attrs": {"a": )" + std::string(5000, '['), ""},
      {"?stirct=true", plan, "\"strict\""},
      {"?strict=maybe", plan, "neither true nor false"},
      {"?budget=lots", plan, "budget"},
      {"?budget=sram=1", plan, "sram"},
      {"?input_format=onnx", plan, "onnx"},
      {"?time=yesterday", plan, "RFC 3339"},
      {"?commit=a&commit=b", plan, "twice"},
      {"?series=a%0Ab", plan, "control character"},
      {"?branch=%FF", plan, "UTF-8"},
      {"?ancestors=" + std::string(501, 'a'), plan, "longer"}};
  for (const auto& [query, body, detail] : cases) {
    EXPECT_TRUE(IsProblem(service_.Post(kRuns + query, body), 400, detail))
        << query << body.substr(0, 80);
  }
  EXPECT_TRUE(IsProblem(service_.Post("/api/v1/projects/*/runs", plan), 400));
  EXPECT_TRUE(IsProblem(service_.Get(kRuns), 404, "no project"));
  EXPECT_EQ(OtherConnection(service_.db()).Run("SELECT count(*) FROM blobs"), "0");
}

TEST_F(Served, WrongPathsAndMethodsSaySo) {
  const std::string run = RunPath(Stored(service_, "", SmallPlan(128)));
  for (const std::string& path :
       {std::string("/api/v1/nothing"), std::string("/nothing.js"), std::string("/api/v1/runs/x"),
        run + "0", run + "/reports/x", run + "/jobs/x"}) {
    EXPECT_TRUE(IsProblem(service_.Get(path), 404)) << path;
  }
  EXPECT_EQ(service_.Send("PUT", run).Header("Allow"), "GET, DELETE");
  for (const char* query : {"?cursor=x", "?limit=0", "?limit=-1", "?verdict=good", "?since=x"}) {
    EXPECT_TRUE(IsProblem(service_.Get(kRuns + query), 400)) << query;
  }
}

TEST_F(Served, TheGateStoresTheRunAndFailsUntilItsIncreaseIsAccepted) {
  const Json first = Stored(service_, "?commit=a&gate=true", SmallPlan(128));
  const std::string grown = kRuns + "?commit=b&ancestors=b,a&gate=true";
  const HttpAnswer refused = service_.Post(grown, SmallPlan(192));
  EXPECT_EQ(refused.status, 422);
  const Json run = JsonOf(refused);
  EXPECT_EQ(run["comparison"]["arenas"][0]["delta_bytes"], 64);
  EXPECT_EQ(
      run["comparison"]["explanation"],
      "The baseline is run 1 at \"a\", 1 commit back: the nearest ancestor with a passing run.");
  const std::string regressions = "/api/v1/projects/p/regressions";
  EXPECT_EQ(List(regressions + "?state=open&kind=grew", "regressions", "baseline_commit"),
            Json({"a"}));

  EXPECT_TRUE(IsProblem(service_.Post(RunPath(first) + "/accept", ""), 409));
  EXPECT_EQ(service_.Post(RunPath(run) + "/accept", R"({"note": "a wider layer"})").status, 200);
  EXPECT_EQ(service_.Post(grown, SmallPlan(192)).status, 200);
  EXPECT_EQ(List(regressions + "?state=open", "regressions", "run"), Json::array());
  EXPECT_EQ(List(regressions + "?state=accepted", "regressions", "accepted")[0]["note"],
            "a wider layer");
  EXPECT_EQ(service_.Send("DELETE", RunPath(run) + "/accept").status, 200);
  EXPECT_EQ(service_.Post(grown, SmallPlan(192)).status, 422);

  EXPECT_EQ(service_.Post(kRuns + "?commit=c&ancestors=b&budget=200&gate=1", SmallPlan(256)).status,
            422);
  EXPECT_EQ(List(regressions, "regressions", "kind"), Json({"over-budget", "broke", "grew"}));
}

TEST_F(Served, TheAnswerNamesSettingsThatDidNothing) {
  Patch(R"({"budgets": {"mian": 10, "main": 500, "*": 500}, "pinned_commit": "v1"})");
  const auto explained = [&](const std::string& query) {
    return Stored(service_, query, SmallPlan(128))["comparison"]["explanation"].get<std::string>();
  };
  EXPECT_THAT(
      explained("?commit=a"),
      testing::EndsWith("The pinned commit \"v1\" has no earlier passing run of this series. The "
                        "budget for \"mian\" binds nothing: the plan has no such arena."));
  EXPECT_THAT(explained("?commit=v1"), Not(HasSubstr("pinned")));
  EXPECT_THAT(explained("?commit=b&ancestors=v1"), Not(HasSubstr("pinned")));
}

TEST_F(Served, PushingAgainDoesNotGetPastABudgetAndTheAnswerSaysWhy) {
  Patch(R"({"budgets": {"*": 150}})");
  Stored(service_, "?commit=a", SmallPlan(192));
  const HttpAnswer again = service_.Post(kRuns + "?commit=b&ancestors=a&gate=true", SmallPlan(192));
  EXPECT_EQ(again.status, 422);
  EXPECT_THAT(again.body, HasSubstr("over its budget since run 1, which is not accepted"));
}

TEST_F(Served, RunsAreFilteredAndPagedNewestFirst) {
  Stored(service_, "?commit=b&time=2026-03-02T10:00:00Z", SmallPlan(128, /*safe=*/false));
  Stored(service_, "?commit=a&time=2026-03-01T10:00:00Z", SmallPlan(128));
  Stored(service_, "?commit=c&time=2026-03-03T10:00:00Z&branch=x", SmallPlan(128));
  Stored(service_, "?commit=d&time=2026-03-04T10:00:00Z&series=it's+%22q%22", SmallPlan(128));
  const std::string cursor = JsonOf(service_.Get(kRuns + "?limit=3"))["next"];
  for (const auto& [query, commits] : std::vector<std::pair<std::string, Json>>{
           {"", {"d", "c", "b", "a"}},
           {"?series=net", {"c", "b", "a"}},
           {"?series=it's%20\"q\"", {"d"}},
           {"?branch=50%-smaller%", Json::array()},
           {"?series=none", Json::array()},
           {"?branch=x", {"c"}},
           {"?series=net&branch=main", {"b", "a"}},
           {"?commit=a", {"a"}},
           {"?verdict=fail", {"b"}},
           {"?verdict=pass&branch=main", {"d", "a"}},
           {"?since=2026-03-02T10:00:00Z&until=2026-03-03", {"c", "b"}},
           {"?cursor=" + cursor, {"a"}}}) {
    EXPECT_EQ(List(kRuns + query, "runs", "commit"), commits) << query;
  }
  const std::string series = "/api/v1/projects/p/series";
  const std::string next = JsonOf(service_.Get(series + "?limit=1"))["next"];
  const Json net = JsonOf(service_.Get(series + "?cursor=" + next))["series"][0];
  EXPECT_EQ(net["branches"], Json({"main", "x"}));
  EXPECT_EQ(net["latest"]["commit"], "b");
  EXPECT_EQ(net["recent"][0]["size"], 128);
  EXPECT_EQ(net["open_regressions"], 1);
  EXPECT_EQ(List(series + "?series=ne", "series", "name"), Json::array());
}

TEST_F(Served, SettingsAreMergedAndABadPatchChangesNothing) {
  EXPECT_EQ(
      Patch(
          R"({"budgets": {"a": "1KiB", "b": 2e3}, "series": {"net": {"tolerance_percent": 1.5}}})")
          .status,
      200);
  const Json project = JsonOf(Patch(R"({"budgets": {"a": null}, "pinned_commit": "v1"})"));
  EXPECT_EQ(project["budgets"], Json({{"b", 2000}}));
  EXPECT_EQ(project["series"]["net"], Json({{"tolerance_percent", 1.5}}));
  for (const auto& [body, detail] : std::vector<std::pair<std::string, std::string>>{
           {R"({"example": true, "pubic": true})", "\"public\""},
           {R"({"public": 1})", "/public"},
           {R"({"tolerance_bytes": -1})", "/tolerance_bytes"},
           {R"({"tolerance_bytes": 1.5})", "whole"},
           {R"({"tolerance_bytes": 1e999})", "too large"},
           {R"({"public": true, "public": false})", "twice"},
           {R"({"series": {"net": {"public": true}}})", "/series/net/public"},
           {"[]", "object"},
           {"{", "not JSON"},
           {std::string(100'000, '['), "nested"}}) {
    EXPECT_TRUE(IsProblem(Patch(body), 400, detail)) << body.substr(0, 80);
  }
  EXPECT_EQ(JsonOf(service_.Get("/api/v1/projects/p")), project);
}

TEST_F(Served, ADeletedRunLeavesNothingBehindAndItsIdIsNotReused) {
  const Json run = Stored(service_, "", SmallPlan(128));
  EXPECT_EQ(service_.Send("DELETE", RunPath(run)).status, 204);
  EXPECT_TRUE(IsProblem(service_.Get(RunPath(run)), 404));
  EXPECT_EQ(OtherConnection(service_.db()).Run("SELECT count(*) FROM blobs"), "0");
  EXPECT_NE(Stored(service_, "", SmallPlan(128))["id"], run["id"]);
}

TEST_F(Served, EveryReportIsServedAsADownloadThatCannotRunScripts) {
  const std::string run = RunPath(Stored(service_, "", SmallPlan(128)));
  const Json reports = JsonOf(service_.Get("/api/v1/service"))["reports"];
  EXPECT_GT(reports.size(), 1U);
  for (const Json& report : reports) {
    const HttpAnswer answer = service_.Get(run + "/reports/" + report["name"].get<std::string>());
    EXPECT_EQ(answer.status, 200) << report << answer.body;
    EXPECT_THAT(answer.Header("Content-Type"), HasSubstr(report["media_type"]));
    EXPECT_THAT(answer.Header("Content-Disposition"), HasSubstr(report["file_name"]));
    EXPECT_THAT(answer.Header("Content-Security-Policy"), HasSubstr("sandbox"));
  }
  EXPECT_TRUE(IsProblem(service_.Get(run + "/reports/membuf?kernels=x"), 400));
  EXPECT_TRUE(IsProblem(service_.Get(run + "/reports/membuf?planner=x"), 400));
}

TEST_F(Served, TheDiffIsAgainstTheBaselineUnlessAnotherRunIsNamed) {
  const std::string first = RunPath(Stored(service_, "?commit=a", SmallPlan(128)));
  const std::string second = RunPath(Stored(service_, "?commit=b", SmallPlan(192)));
  EXPECT_EQ(JsonOf(service_.Get(second + "/diff"))["arenas"][0]["waste_delta_bytes"], 64);
  EXPECT_EQ(JsonOf(service_.Get(first + "/diff?base=2"))["arenas"][0]["delta_bytes"], -64);
  EXPECT_TRUE(IsProblem(service_.Get(first + "/diff"), 409));
  EXPECT_THAT(service_.Get(second + "/diff?format=text").body, HasSubstr("64"));
  EXPECT_NE(service_.Get(second + "/reports/markdown?base=baseline").body,
            service_.Get(second + "/reports/markdown").body);
}

TEST_F(Served, TheBadgeShowsTheDefaultBranchAndKeepsTextAsText) {
  const std::string badge = "/api/v1/projects/p/badge.svg";
  Stored(service_, "", SmallPlan(2048));
  Stored(service_, "?branch=x", SmallPlan(128, /*safe=*/false));
  EXPECT_THAT(service_.Get(badge + "?v=1").body, HasSubstr("<title>memory: 2.00 KiB</title>"));
  EXPECT_THAT(service_.Get(badge + "?branch=x").body, HasSubstr("failing"));
  EXPECT_THAT(service_.Get(badge + "?series=none").body, HasSubstr("no runs"));
  EXPECT_THAT(service_.Get(badge + "?label=<b>%26").body, HasSubstr("&#60;b&#62;&#38;"));
  EXPECT_THAT(service_.Get(badge + "?label=a%EF%BF%BF%EF%BF%BE").body,
              HasSubstr(">a\uFFFD\uFFFD<"));
}

TEST_F(Served, ThePageHasAStrictPolicyAndIsRevalidated) {
  const HttpAnswer page = service_.Get("/");
  EXPECT_THAT(page.Header("Content-Type"), HasSubstr("text/html"));
  EXPECT_THAT(page.Header("Content-Security-Policy"),
              HasSubstr("default-src 'none'; script-src 'self';"));
  EXPECT_EQ(service_.Get("/", {{"If-None-Match", page.Header("ETag")}}).status, 304);
  Wire wire(service_.port());
  wire.Send(RequestText("HEAD", "/") + RequestText("GET", "/healthz"));
  EXPECT_EQ(wire.Receive(/*with_body=*/false).Header("Content-Length"),
            page.Header("Content-Length"));
  EXPECT_EQ(wire.Receive().status, 200);
}

TEST_F(Served, RequestsAreCountedAndLogged) {
  Stored(service_, "?commit=c1", SmallPlan(128));
  EXPECT_TRUE(MetricShows(service_, R"(memreuse_http_requests_total{method="POST",)"
                                    R"(route="/api/v1/projects/{project}/runs",status="201"} 1)"));
  ASSERT_EQ(service_.Stop(), 0);
  const std::string log = service_.Log();
  const std::size_t start = log.find('{');
  const Json line = Json::parse(log.substr(start, log.find('\n', start) - start));
  EXPECT_EQ(line["path"], kRuns);
  EXPECT_EQ(line["status"], 201);
  EXPECT_EQ(line["bytes_in"], SmallPlan(128).size());
}

}  // namespace
}  // namespace memreuse
