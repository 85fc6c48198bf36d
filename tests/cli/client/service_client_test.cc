#include "cli/client/service_client.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zstd.h>

#include <sstream>

#include "checker/support/input_error.h"
#include "checker/support/table.h"
#include "cli/client/listing.h"
#include "cli/client/upload.h"
#include "tests/cli/client/scripted_server.h"
#include "tests/support/files.h"
#include "tests/support/program.h"

namespace memreuse::client {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::StartsWith;

class ServiceClientTest : public testing::Test {
 protected:
  void SetUp() override { ClearProxyVariables(); }
  void TearDown() override { ClearProxyVariables(); }

  ServiceClient ClientOf(const ScriptedServer& server,
                         const std::string& start = "http://127.0.0.1",
                         const std::string& path = "") {
    connection_.url = ParseServerUrl(start + ":" + server.port() + path);
    return {connection_, token_, retries_,
            [this](const std::string&, milliseconds delay) { pauses_.push_back(delay.count()); }};
  }

  static std::string FailureOf(const std::function<void()>& action) {
    try {
      action();
    } catch (const ServiceError& error) {
      return error.what();
    }
    return "no failure";
  }
  static std::string FailureOfGet(const ServiceClient& client) {
    return FailureOf([&] { client.Get("/x", {}); });
  }

  ConnectionOptions connection_;
  std::string token_;
  std::uint64_t retries_ = 3;
  std::vector<std::int64_t> pauses_;
};

TEST_F(ServiceClientTest, PostsCompressedUnderAPrefixWithTheToken) {
  ScriptedServer server({Says(201, "stored")});
  token_ = " secret\n";
  const std::string plan(100'000, 'p');
  EXPECT_EQ(ClientOf(server, "http://127.0.0.1", "/tools/memreuse/")
                .Post("/runs", {{"branch", "a&b +c/é"}, {"budget", "x=1"}}, Pack(plan)),
            "stored");
  const std::string request = server.Requests().at(0);
  EXPECT_THAT(request, StartsWith("POST /tools/memreuse/api/v1/runs?branch=a%26b%20%2Bc%2F%C3%A9&"
                                  "budget=x%3D1 HTTP/1.1\r\nHost: 127.0.0.1:" +
                                  server.port()));
  EXPECT_THAT(request, HasSubstr("\r\nAuthorization: Bearer secret\r\n"));
  EXPECT_THAT(request, HasSubstr("\r\nContent-Encoding: zstd\r\n"));
  const std::string body = request.substr(request.find("\r\n\r\n") + 4);
  std::string unpacked(plan.size(), '\0');
  ZSTD_decompress(unpacked.data(), unpacked.size(), body.data(), body.size());
  EXPECT_EQ(unpacked, plan);
  EXPECT_LT(body.size(), 100U);
  EXPECT_FALSE(Pack("{}").zstd);
}

TEST_F(ServiceClientTest, BacksOffThroughPassingFaults) {
  ScriptedServer server(
      {Says(502), {""}, {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut"}, Says(200, "whole")});
  EXPECT_EQ(ClientOf(server).Post("/x", {}, Pack("plan")), "whole");
  ASSERT_EQ(pauses_.size(), 3U);
  for (std::size_t i = 0; i < pauses_.size(); ++i) {
    EXPECT_GE(pauses_[i], 500 << i);
    EXPECT_LE(pauses_[i], 1000 << i);
  }
  EXPECT_EQ(server.Requests().front(), server.Requests().back());
}

TEST_F(ServiceClientTest, GivesEachPostAKeyOfItsOwn) {
  ScriptedServer server({Says(201), Says(201)});
  const ServiceClient client = ClientOf(server);
  for (int i = 0; i < 2; ++i) client.Post("/x", {}, Pack("plan"));
  EXPECT_THAT(server.Requests().front(), HasSubstr("\r\nIdempotency-Key: \""));
  EXPECT_NE(server.Requests().front(), server.Requests().back());
}

TEST_F(ServiceClientTest, WaitsAsLongAsRetryAfterAsksWithinReason) {
  const ScriptedServer server({Says(429, "", "Retry-After: 7\r\n"),
                               Says(503, "", "Retry-After: Sun, 06 Nov 1994 08:49:37 GMT\r\n"),
                               Says(503, "", "Retry-After: 3600\r\n")});
  EXPECT_THAT(FailureOfGet(ClientOf(server)), HasSubstr("HTTP 503"));
  EXPECT_EQ(pauses_, (std::vector<std::int64_t>{7000, 0}));
}

TEST_F(ServiceClientTest, GivesUpOnAServiceThatIsDown) {
  const ScriptedServer server(std::vector<Scripted>{});
  EXPECT_THAT(FailureOfGet(ClientOf(server)), HasSubstr(server.port() + ": cannot connect"));
  EXPECT_EQ(pauses_.size(), retries_);
}

TEST_F(ServiceClientTest, GivesUpOnSilence) {
  const ScriptedServer server({Scripted{.hangs = true}});
  connection_.idle_timeout = milliseconds(50);
  retries_ = 0;
  EXPECT_THAT(FailureOfGet(ClientOf(server)), HasSubstr("timed out"));
}

TEST_F(ServiceClientTest, ExplainsARefusalAndDoesNotRepeatIt) {
  const ScriptedServer server({Says(401, R"({"detail":"Who\u001b?"})"), Says(404, "<html>"),
                               Says(308, "", "Location: /moved/api/v1/x\r\n")});
  const ServiceClient client = ClientOf(server);
  EXPECT_THAT(FailureOfGet(client), HasSubstr("HTTP 401: Who\\u001b? (MEMREUSE_TOKEN is not set)"));
  EXPECT_THAT(FailureOfGet(client), testing::EndsWith("HTTP 404"));
  EXPECT_THAT(FailureOfGet(client), HasSubstr("redirects to \"/moved\""));
  EXPECT_TRUE(pauses_.empty());
}

TEST_F(ServiceClientTest, HearsARefusalThatComesDuringTheUpload) {
  const ScriptedServer server(
      {{.bytes = Says(413, R"({"detail":"Too large."})").bytes, .early = true}});
  retries_ = 0;
  const PackedBody body{.bytes = std::string(32 << 20, 'x')};
  EXPECT_THAT(FailureOf([&] { ClientOf(server).Post("/x", {}, body); }),
              HasSubstr("HTTP 413: Too large."));
}

TEST_F(ServiceClientTest, ReadsInterimChunkedAndLargeAnswers) {
  const std::string large(9 << 20, 'x');
  const ScriptedServer server({{"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n"
                                "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"},
                               Says(200, large)});
  EXPECT_EQ(ClientOf(server).Get("/x", {}), "abc");
  EXPECT_TRUE(ClientOf(server).Get("/x", {}) == large);
}

TEST_F(ServiceClientTest, SendsNothingUnlessTheCertificateIsTrustedAndNamesTheHost) {
  struct Case {
    std::string certified;
    std::string host;
    bool trusted;
    std::string failure;
  };
  const std::vector<Case> cases = {{"IP:127.0.0.1", "127.0.0.1", true, "no failure"},
                                   {"DNS:localhost", "localhost", true, "no failure"},
                                   {"IP:127.0.0.1", "127.0.0.1", false, "self-signed"},
                                   {"DNS:other.test", "localhost", true, "target host name"},
                                   {"DNS:localhost", "127.0.0.1", true, "target "}};
  const ScratchFolder folder;
  for (const Case& test : cases) {
    ScriptedServer server({Says(200)}, test.certified);
    connection_.ca_file = test.trusted ? folder.Write("ca.pem", server.certificate()) : "";
    const PackedBody body{.bytes = std::string(200'000, 'x')};
    EXPECT_THAT(FailureOf([&] { ClientOf(server, "https://" + test.host).Post("/x", {}, body); }),
                HasSubstr(test.failure));
    EXPECT_EQ(server.Requests().at(0).ends_with(body.bytes), test.failure == "no failure");
    EXPECT_EQ(server.Requests().at(0).empty(), test.failure != "no failure");
  }
  EXPECT_TRUE(pauses_.empty());
}

TEST_F(ServiceClientTest, RefusesACaFileWithoutCertificates) {
  const ScratchFolder folder;
  const ScriptedServer server({Says(200)}, "IP:127.0.0.1");
  for (const std::string& file : {folder.Path("missing.pem"), folder.Write("ca.pem", "text")}) {
    connection_.ca_file = file;
    EXPECT_THROW(ClientOf(server, "https://127.0.0.1").Get("/x", {}), InputError);
  }
}

TEST_F(ServiceClientTest, GoesThroughTheProxyUnlessNoProxyNamesTheHost) {
  ScriptedServer proxy({Says(200, "proxied")});
  const ScriptedServer server({Says(200, "direct")});
  setenv("http_proxy", ("http://127.0.0.1:" + proxy.port()).c_str(), 1);
  EXPECT_EQ(ClientOf(server).Get("/x", {}), "proxied");
  EXPECT_THAT(proxy.Requests().at(0),
              StartsWith("GET http://127.0.0.1:" + server.port() + "/api/v1/x "));
  setenv("no_proxy", "127.0.0.1", 1);
  EXPECT_EQ(ClientOf(server).Get("/x", {}), "direct");
}

TEST_F(ServiceClientTest, TheProxyOptionOutranksTheVariables) {
  const ScriptedServer proxy({Says(200, "proxied")});
  const ScriptedServer server({Says(200, "direct")});
  setenv("no_proxy", "127.0.0.1", 1);
  connection_.proxy = CheckedProxy("127.0.0.1:" + proxy.port());
  EXPECT_EQ(ClientOf(server).Get("/x", {}), "proxied");
  unsetenv("no_proxy");
  setenv("http_proxy", ("http://127.0.0.1:" + proxy.port()).c_str(), 1);
  connection_.proxy = CheckedProxy("none");
  EXPECT_EQ(ClientOf(server).Get("/x", {}), "direct");
  EXPECT_THROW(CheckedProxy("ftp://127.0.0.1"), InputError);
  EXPECT_THROW(CheckedProxy("127.0.0.1:port"), InputError);
}

TEST_F(ServiceClientTest, AsksTheProxyForATunnelWithoutShowingItTheToken) {
  ScriptedServer proxy({Says(502), Says(407)});
  const ScriptedServer server(std::vector<Scripted>{});
  setenv("https_proxy", ("http://127.0.0.1:" + proxy.port()).c_str(), 1);
  token_ = "secret";
  EXPECT_THAT(FailureOfGet(ClientOf(server, "https://127.0.0.1")),
              HasSubstr("the proxy refused: HTTP 407"));
  EXPECT_EQ(pauses_.size(), 1U);
  EXPECT_THAT(proxy.Requests().at(0), StartsWith("CONNECT 127.0.0.1:" + server.port()));
  EXPECT_THAT(proxy.Requests().at(0), testing::Not(HasSubstr("secret")));
}

TEST_F(ServiceClientTest, DoesNotRepeatAProxysPassword) {
  const ScriptedServer server(std::vector<Scripted>{});
  setenv("http_proxy", ("odd://me:secret@127.0.0.1:" + server.port()).c_str(), 1);
  EXPECT_THAT(FailureOfGet(ClientOf(server)),
              testing::AllOf(HasSubstr("cannot connect"), testing::Not(HasSubstr("secret"))));
}

TEST_F(ServiceClientTest, RefusesATokenThatWouldBreakTheHeader) {
  const ScriptedServer server(std::vector<Scripted>{});
  token_ = "secret\r\nX-Other: 1";
  EXPECT_THROW(ClientOf(server), InputError);
}

TEST_F(ServiceClientTest, KnowsAnotherSitesAnswerFromTheServices) {
  const ScriptedServer server(
      {Says(200, "<html>Sign in"), Says(200, R"({"id":1})"), Says(200, "[]")});
  const ServiceClient client = ClientOf(server);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(FailureOf([&] { Uploader(client, "p", {}).Upload({}, "", {}); }),
                HasSubstr("not a memreuse"));
  }
  EXPECT_THAT(FailureOf([&] { List(client, {.project = "p"}); }), HasSubstr("not a memreuse"));
}

TEST_F(ServiceClientTest, AnOlderServiceGetsTheRunWithoutItsSignature) {
  const std::string run = R"({"id": 1, "url": "", "series": "s", "verdict": "pass",
      "nondeterministic": false, "comparison": {"gate": "pass", "baseline": null, "accepted": null,
      "status": "no-baseline", "explanation": "", "arenas": [], "regressions": []}})";
  ScriptedServer server({Says(400, "unknown parameter"), Says(201, run), Says(201, run)});
  const ServiceClient client = ClientOf(server);
  Uploader uploader(client, "p", {});
  for (int round = 0; round < 2; ++round) uploader.Upload({{"series", "s"}}, "x", {});
  const auto plain = StartsWith("POST /api/v1/projects/p/runs?series=s ");
  EXPECT_THAT(server.Requests(), testing::ElementsAre(HasSubstr("signature=x"), plain, plain));
}

TEST_F(ServiceClientTest, FollowsCursorsUpToTheLimit) {
  ScriptedServer server(
      {Says(200, R"({"runs":[1,2],"next":"a"})"), Says(200, R"({"runs":[3],"next":"b"})")});
  EXPECT_EQ(List(ClientOf(server), {.project = "a/b", .limit = 3, .format = "json"}).text,
            "{\"runs\":[1,2,3],\"next\":\"b\"}\n");
  EXPECT_THAT(server.Requests().at(1),
              StartsWith("GET /api/v1/projects/a%2Fb/runs?limit=1&cursor=a "));
}

TEST(ServerAddress, IsReadOrRefusedWithoutRepeatingAPassword) {
  EXPECT_EQ(ParseServerUrl("HTTPS://ci.test/a%20b/api/v1/").ToString(), "https://ci.test/a%20b");
  EXPECT_TRUE(ParseServerUrl("http://[::1]:81").IsLoopback());
  EXPECT_FALSE(ParseServerUrl("http://127.ci.test").IsLoopback());
  for (const char* text :
       {"", "ci.test:80", "ftp://ci.test", "http://", "http://ci.test:99999", "http://ci.test/?a",
        "http://ci.test/a\r\nb", "http://me:secret@ci.test"}) {
    try {
      ParseServerUrl(text);
      ADD_FAILURE() << text;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::Not(HasSubstr("secret")));
    }
  }
}

TEST(Tables, KeepUsersTextAsText) {
  const Table table{{{"name"}, {"n", true}}, {{"=é\n", "-10"}, {"a,\"b\"", "5"}}};
  std::ostringstream out;
  WriteTable(table, out);
  WriteCsv(table, out);
  EXPECT_EQ(out.str(), R"(name        n
=é\u000a  -10
a,"b"       5
name,n
'=é\u000a,-10
"a,""b""",5
)");
}

}  // namespace
}  // namespace memreuse::client
