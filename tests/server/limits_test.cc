// Each limit from both sides, and clients that are slow, odd or gone.
#include <fmt/core.h>

#include <ctime>
#include <list>

#include "tests/server/served.h"

namespace memreuse {
namespace {

const std::string kCheck = "/api/v1/check";

std::string PaddedPlan(std::size_t bytes) {
  std::string plan = SmallPlan(128);
  plan.resize(bytes, ' ');
  return plan;
}

std::string Announcing(std::size_t bytes, const std::string& target = kCheck) {
  return RequestHead("POST", target,
                     {{"Content-Length", std::to_string(bytes)}, {"Expect", "100-continue"}});
}

std::string InChunks(const std::string& body) {
  std::string text = RequestHead("POST", kCheck, {{"Transfer-Encoding", "chunked"}});
  for (std::size_t at = 0; at < body.size(); at += 333) {
    text += fmt::format("{:x};note=x\r\n{}\r\n", body.substr(at, 333).size(), body.substr(at, 333));
  }
  return text + "0\r\n\r\n";
}

testing::AssertionResult IsPassingRefusal(const HttpAnswer& answer, int status,
                                          const std::string& detail) {
  if (answer.Header("Retry-After").empty())
    return testing::AssertionFailure() << "no Retry-After: " << answer.body;
  return IsProblem(answer, status, detail);
}

TEST(Limits, BodiesHeadersAndDecompressedSizes) {
  const RunningService service(
      {"--max-body", "2000", "--max-input", "3000", "--max-header", "1000"});
  EXPECT_EQ(service.Post(kCheck, PaddedPlan(2000)).status, 200);
  EXPECT_TRUE(IsProblem(service.Post(kCheck, PaddedPlan(2001)), 413, "--max-body"));
  EXPECT_TRUE(IsProblem(service.Post(kCheck, PaddedPlan(8 << 20)), 413));
  EXPECT_TRUE(IsProblem(Wire(service.port()).Ask(Announcing(2001)), 413));
  EXPECT_EQ(Wire(service.port()).Ask(InChunks(PaddedPlan(2000))).status, 200);
  EXPECT_TRUE(IsProblem(Wire(service.port()).Ask(InChunks(PaddedPlan(2001))), 413));
  for (const std::string tool : {"gzip", "zstd"}) {
    for (const HttpHeaders& headers : {HttpHeaders(), HttpHeaders{{"Content-Encoding", tool}}}) {
      EXPECT_EQ(service.Post(kCheck, Compressed(tool, PaddedPlan(3000)), headers).status, 200);
      EXPECT_TRUE(
          IsProblem(service.Post(kCheck, Compressed(tool, PaddedPlan(3001)), headers), 413));
    }
  }
  EXPECT_EQ(service.Get("/healthz", {{"X", std::string(900, 'x')}}).status, 200);
  EXPECT_TRUE(IsProblem(service.Get("/healthz", {{"X", std::string(1000, 'x')}}), 431));
  EXPECT_TRUE(IsProblem(service.Get("/healthz?" + std::string(1000, 'x')), 431));
  const std::string half(500, 'x');
  EXPECT_TRUE(IsProblem(service.Get("/healthz?" + half, {{"X", half}}), 431));
  EXPECT_TRUE(IsProblem(RunningService().Get("/healthz", {{"X", std::string(70'000, 'x')}}), 431));
}

TEST(Limits, NestingIsMetToTheLevel) {
  const RunningService service({"--max-nesting", "3"});
  const std::string start = R"({"graph": {}, "plan": {"placements": []}, "attrs": {"x": )";
  EXPECT_EQ(service.Post(kCheck, start + "[1]}}").status, 200);
  EXPECT_TRUE(IsProblem(service.Post(kCheck, start + "[[1]]}}"), 413, "limit of 3 levels"));
}

TEST(Limits, ContinueComesOnlyOnceAccessIsGranted) {
  const RunningService service;
  const std::string plan = SmallPlan(128);
  Wire wire(service.port());
  EXPECT_EQ(wire.Ask(Announcing(plan.size())).status, 100);
  for (const char letter : plan) wire.Send({&letter, 1});
  EXPECT_EQ(wire.Receive().status, 200);
  service.CreateToken("p", "write");
  EXPECT_TRUE(IsProblem(wire.Ask(Announcing(plan.size())), 401));
}

TEST(Limits, WhatIsNotPlainHttpIsRefused) {
  const RunningService service;
  for (const std::string& request :
       {std::string("\x16\x03\x01 hello\r\n\r\n"), RequestHead("OPTIONS", "*", {}),
        RequestHead("POST", kCheck, {{"Transfer-Encoding", "gzip"}}),
        RequestHead("POST", kCheck, {{"Transfer-Encoding", "chunked"}, {"Content-Length", "5"}}),
        RequestHead("POST", kCheck, {{"Content-Length", "-1"}}),
        RequestHead("POST", kCheck, {{"Transfer-Encoding", "chunked"}}) + "xyz\r\n"}) {
    EXPECT_TRUE(IsProblem(Wire(service.port()).Ask(request), 400)) << request;
  }
  // An unread body must not be taken for a second request.
  Wire wire(service.port());
  EXPECT_EQ(wire.Ask(RequestText("GET", "/healthz", RequestText("GET", "/healthz"))).status, 200);
  EXPECT_EQ(wire.Receive().status, 0);
}

TEST(Limits, AnAbsoluteTargetGivesThePathAndTheHost) {
  RunningService service;
  const HttpAnswer stored =
      service.Post("HTTP://localhost:81" + kRuns + "?series=s", SmallPlan(128));
  EXPECT_EQ(stored.Header("Location"), "http://localhost:81/api/v1/runs/1");
  EXPECT_EQ(JsonOf(stored).at("series"), "s");
  EXPECT_EQ(service.Get("http://localhost?x").body, service.Get("/").body);
  EXPECT_TRUE(IsProblem(service.Get("http://memreuse.invalid" + kRuns), 403, "memreuse.invalid"));
  for (const std::string start : {"http://", "http://me:hunter2@localhost", "ftp://localhost"}) {
    EXPECT_TRUE(IsProblem(service.Get(start + kRuns), 400)) << start;
  }
  ASSERT_EQ(service.Stop(), 0);
  EXPECT_THAT(service.Log(), Not(HasSubstr("hunter2")));
}

TEST(Limits, EveryAnswerHasTheDate) {
  const RunningService service;
  const std::time_t before = std::time(nullptr);
  const std::string input = RunPath(Stored(service, "", PaddedPlan(1 << 20))) + "/input";
  for (const HttpAnswer& answer : {service.Get("/healthz"), service.Get(input),
                                   Wire(service.port()).Ask("\x16 hello\r\n\r\n")}) {
    const std::string date = answer.Header("Date");
    std::tm parts{};
    EXPECT_EQ(date.size(), 29);
    ASSERT_STREQ(strptime(date.c_str(), "%a, %d %b %Y %T GMT", &parts), "") << date;
    EXPECT_GE(timegm(&parts), before);
    EXPECT_LE(timegm(&parts), std::time(nullptr));
  }
}

TEST(Limits, AClientThatStallsGets408AndAnIdleOneIsDropped) {
  const RunningService service({"--idle-timeout", "2"});
  Wire idle(service.port());
  Wire in_headers(service.port());
  in_headers.Send("GET /healthz HT");
  Wire in_body(service.port());
  in_body.Send(RequestHead("POST", kCheck, {{"Content-Length", "100"}}) + "{");
  EXPECT_TRUE(IsPassingRefusal(in_headers.Receive(), 408, ""));
  EXPECT_TRUE(IsPassingRefusal(in_body.Receive(), 408, ""));
  EXPECT_EQ(idle.Receive().status, 0);
}

TEST(Limits, ASteadyUploadOutlivesTheIdleTimeout) {
  const RunningService service({"--idle-timeout", "3"});
  Wire steady(service.port());
  ASSERT_EQ(steady
                .Ask(RequestHead("POST", kCheck,
                                 {{"Transfer-Encoding", "chunked"}, {"Expect", "100-continue"}}))
                .status,
            100);
  // The service's own dropping of a later, idle connection shows that the timeout has passed.
  Wire idle(service.port());
  ASSERT_EQ(idle.Ask(RequestText("GET", "/healthz")).status, 200);
  ASSERT_TRUE(Eventually([&] {
    steady.Send("1\r\n \r\n");
    return MetricShows(service, "memreuse_connections 2");
  }));
  const std::string plan = SmallPlan(128);
  EXPECT_EQ(steady.Ask(fmt::format("{:x}\r\n{}\r\n0\r\n\r\n", plan.size(), plan)).status, 200);
}

TEST(Limits, AnUploadCannotTakeForEver) {
  const RunningService service({"--transfer-timeout", "0.5"});
  Wire wire(service.port());
  wire.Send(RequestHead("POST", kCheck, {{"Content-Length", "100"}}));
  EXPECT_TRUE(IsPassingRefusal(wire.Receive(), 408, ""));
}

TEST(Limits, Connections) {
  const RunningService service({"--max-connections", "2"});
  std::list<Wire> wires;
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(wires.emplace_back(service.port()).Ask(RequestText("GET", "/healthz")).status, 200);
  }
  EXPECT_TRUE(IsPassingRefusal(service.Get(kRuns), 503, "--max-connections"));
  wires.pop_back();
  EXPECT_TRUE(Eventually([&] { return service.Get("/healthz").status == 200; }));
}

TEST(Limits, UploadMemoryIsGivenBackWhenAClientVanishes) {
  const RunningService service({"--upload-memory", "3000"});
  {
    Wire vanishing(service.port());
    ASSERT_EQ(vanishing.Ask(Announcing(2000, kRuns)).status, 100);
    vanishing.Send(SmallPlan(128));
    EXPECT_EQ(service.Post(kCheck, PaddedPlan(1000)).status, 200);
    EXPECT_TRUE(IsPassingRefusal(service.Post(kCheck, PaddedPlan(1001)), 503, "--upload-memory"));
    EXPECT_TRUE(IsPassingRefusal(Wire(service.port()).Ask(InChunks(PaddedPlan(1001))), 503, ""));
  }
  EXPECT_TRUE(Eventually([&] { return MetricShows(service, "memreuse_upload_memory_bytes 0"); }));
  EXPECT_EQ(service.Post(kCheck, PaddedPlan(3000)).status, 200);
  EXPECT_TRUE(IsProblem(service.Get(kRuns), 404));
}

TEST(Limits, LargeWorkThatIsStuckFillsOnlyItsOwnQueue) {
  const RunningService service({"--max-queue", "0", "--max-spool", "0"});
  const std::string name(16 << 20, 'n');
  std::string large = SmallPlan(128);
  large.replace(large.find("net"), 3, name);
  const std::string run = RunPath(Stored(service, "?series=large", large));
  const std::string report = run + "/reports/json";
  std::list<Wire> stalled;
  for (int i = 0; i < 2; ++i) stalled.emplace_back(service.port()).Send(RequestText("GET", report));
  ASSERT_TRUE(Eventually(
      [&] { return MetricShows(service, R"(memreuse_lane_requests{lane="large-reports"} 2)"); }));
  EXPECT_TRUE(IsPassingRefusal(service.Get(report), 503, "--max-queue"));
  // It is small as sent, and large once decompressed.
  EXPECT_TRUE(IsPassingRefusal(service.Post(kCheck + "?format=text", Compressed("zstd", large)),
                               503, "large"));
  EXPECT_EQ(service.Get(RunPath(Stored(service, "", SmallPlan(128))) + "/reports/json").status,
            200);
  EXPECT_TRUE(service.Get(run + "/input").body == large);
  EXPECT_EQ(service.Get("/healthz").status, 200);

  EXPECT_GT(stalled.front().Receive().body.size(), name.size());
  stalled.clear();
  EXPECT_TRUE(Eventually(
      [&] { return MetricShows(service, R"(memreuse_lane_requests{lane="large-reports"} 0)"); }));
}

TEST(Limits, StalledDownloadsHoldUpNoReportAndAreCutIfTheRunGoes) {
  const RunningService service({"--max-queue", "0", "--max-spool", "0"});
  const std::string run = RunPath(Stored(service, "", PaddedPlan(32 << 20)));
  std::list<Wire> stalled;
  for (int i = 0; i < 3; ++i)
    stalled.emplace_back(service.port()).Send(RequestText("GET", run + "/input"));
  ASSERT_TRUE(Eventually(
      [&] { return MetricShows(service, R"(memreuse_lane_requests{lane="downloads"} 3)"); }));
  EXPECT_EQ(service.Get(run + "/reports/text").status, 200);
  ASSERT_EQ(service.Send("DELETE", run).status, 204);
  EXPECT_NE(stalled.front().Receive().status, 200);
}

TEST(Limits, HoldUnderAMemoryCap) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer cannot run with its address space capped";
#endif
  const std::string mebibyte = Compressed("zstd", std::string(1 << 20, '\0'));
  std::string bomb;
  for (int i = 0; i < 1100; ++i) bomb += mebibyte;
  const std::vector<std::string> capped = {"prlimit", "--as=400000000"};
  const RunningService fitted({"--max-input", "32MiB", "--upload-memory", "32MiB"}, capped);
  EXPECT_TRUE(IsProblem(fitted.Post(kRuns, bomb), 413));
  EXPECT_TRUE(IsProblem(Wire(fitted.port()).Ask(Announcing(500'000'000)), 413));
  Stored(fitted, "", PaddedPlan(30 << 20));

  const RunningService unfitted({}, capped);
  EXPECT_THAT(unfitted.Post(kRuns, bomb).status, testing::AnyOf(413, 503));
  EXPECT_TRUE(IsPassingRefusal(Wire(unfitted.port()).Ask(Announcing(500'000'000)), 503, "memory"));
  Stored(unfitted, "", SmallPlan(128));
}

}  // namespace
}  // namespace memreuse
