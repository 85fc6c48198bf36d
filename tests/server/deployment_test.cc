// Tokens, proxies, TLS and the options of `serve`.
#include "tests/server/served.h"

namespace memreuse {
namespace {

TEST(Tokens, AreRevokedAtOnceAndTheServiceNeverFallsOpenAgain) {
  RunningService service;
  const std::string token = service.CreateToken("p", "write");
  const std::string run = RunPath(Stored(service, "", SmallPlan(128), Bearer(token)));
  EXPECT_EQ(
      service.Get(run, {{"Authorization", "bearer  " + token}, {"Host", "ci.example"}}).status,
      200);
  EXPECT_EQ(JsonOf(service.Get("/api/v1/service", Bearer(token)))["token"]["scope"], "write");
  EXPECT_EQ(RunMemreuse({"token", "revoke", "--db", service.db(), "2"}).status, 2);
  EXPECT_EQ(RunMemreuse({"token", "revoke", "--db", service.db(), "1"}).status, 0);
  EXPECT_TRUE(IsProblem(service.Get(run, Bearer(token)), 401, "revoked"));
  EXPECT_THAT(service.Get(run).Header("WWW-Authenticate"), HasSubstr("Bearer"));
  EXPECT_THAT(RunMemreuse({"token", "list", "--db", service.db()}).out, HasSubstr("revoked"));
}

TEST(Tokens, AppearInNeitherTheLogNorTheDatabase) {
  RunningService service;
  const std::string token = service.CreateToken("*", "admin");
  Stored(service, "", SmallPlan(128), Bearer(token));
  service.Get(kRuns + "?token=" + token);
  service.Get("/api/v1/projects/" + token);
  service.Get("/api/v1/projects/mrt%5F" + token.substr(4));
  ASSERT_EQ(service.Stop(), 0);
  EXPECT_THAT(service.Log(), HasSubstr("/api/v1/projects/mrt_***"));
  for (const std::string& text : {service.Log(), Slurp(service.db()),
                                  RunMemreuse({"token", "list", "--db", service.db()}).out}) {
    EXPECT_EQ(text.find(token.substr(4)), std::string::npos);
  }
}

TEST(Tokens, OffLoopbackOnlyHealthIsServedUntilTheFirstOne) {
  const RunningService service({"--host", "0.0.0.0"});
  EXPECT_EQ(service.Get("/healthz").status, 200);
  for (const char* path : {"/", "/metrics", "/api/v1/service", "/api/v1/projects"}) {
    EXPECT_TRUE(IsProblem(service.Get(path), 401, "memreuse token create")) << path;
  }
  EXPECT_TRUE(IsProblem(service.Post(kRuns, SmallPlan(128)), 401));
  Stored(service, "", SmallPlan(128), Bearer(service.CreateToken("p", "write")));
  EXPECT_EQ(service.Get("/").status, 200);
}

TEST(Variables, YieldToOptionsAndBindOnlyTheirOwnCommand) {
  const ScratchFolder folder;
  const auto token = [&](std::vector<std::string> command) {
    command.insert(command.begin(), {"env", "MEMREUSE_DB=" + folder.Path("variable.db"),
                                     "MEMREUSE_PORT=tcp://pod", ProgramPath(), "token"});
    return RunCommand(command);
  };
  EXPECT_EQ(token({"create", "--project", "by-option", "--scope", "read", "--db",
                   folder.Path("option.db")})
                .status,
            0);
  EXPECT_EQ(token({"create", "--project", "by-variable", "--scope", "read"}).status, 0);
  EXPECT_THAT(token({"list", "--db", folder.Path("option.db")}).out,
              testing::AllOf(HasSubstr("by-option"), Not(HasSubstr("by-variable"))));
  EXPECT_THAT(token({"list"}).out,
              testing::AllOf(HasSubstr("by-variable"), Not(HasSubstr("by-option"))));
}

TEST(Proxy, MayPassThePrefixOnOrStripIt) {
  const RunningService service({}, {"env", "MEMREUSE_BASE_URL=https://ci.example/tools/memory/"});
  const HttpAnswer answer = service.Post("/tools/memory" + kRuns, SmallPlan(128));
  EXPECT_EQ(JsonOf(answer)["url"], "https://ci.example/tools/memory/#/runs/1");
  EXPECT_EQ(answer.Header("Location"), "https://ci.example/tools/memory/api/v1/runs/1");
  for (const char* path : {"/api/v1/runs/1", "/", "/tools/memory/", "/tools/memory/healthz"}) {
    EXPECT_EQ(service.Get(path).status, 200) << path;
  }
  EXPECT_EQ(service.Get("/tools/memory").Header("Location"), "/tools/memory/");
}

TEST(Proxy, ForwardedHeadersShapeLinksWhereNoBaseUrlIsSet) {
  const RunningService service;
  const HttpHeaders forwarded = {{"X-Forwarded-Proto", "https"},
                                 {"X-Forwarded-Host", "ci.example, inner"},
                                 {"X-Forwarded-Prefix", "/memory/"}};
  EXPECT_EQ(Stored(service, "", SmallPlan(128), forwarded)["url"],
            "https://ci.example/memory/#/runs/1");
}

TEST(Tls, ServesAClientThatVerifiesTheCertificate) {
  const ScratchFolder folder;
  const std::string certificate = folder.Path("cert.pem");
  ASSERT_EQ(
      RunCommand({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                  "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
                  "-keyout", folder.Path("key.pem"), "-out", certificate})
          .status,
      0);
  const RunningService service({"--tls-cert", certificate, "--tls-key", folder.Path("key.pem")});
  EXPECT_EQ(service.Get("/healthz").status, 0);
  const Outcome posted = RunCommand({"curl", "-sS", "--noproxy", "*", "--cacert", certificate,
                                     "--data-binary", "@-", service.url() + kRuns},
                                    SmallPlan(128) + std::string(2 << 20, ' '));
  ASSERT_EQ(posted.status, 0) << posted.err;
  EXPECT_THAT(Json::parse(posted.out)["url"], HasSubstr("https://127.0.0.1:"));
}

TEST(Serve, RefusesOptionsThatCannotWork) {
  const RunningService other;
  const std::string db = other.folder().Path("second.db");
  for (const auto& [option, value, message] : std::vector<std::array<std::string, 3>>{
           {"--port", "65536", "--port"},
           {"--port", std::to_string(other.port()), "cannot listen"},
           {"--max-body", "big", "--max-body"},
           {"--idle-timeout", "0", "--idle-timeout"},
           {"--base-url", "/memory", "--base-url"},
           {"--tls-cert", "cert.pem", "go together"}}) {
    const Outcome outcome = RunMemreuse({"serve", "--db", db, option, value});
    EXPECT_EQ(outcome.status, 2) << option;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_FALSE(std::filesystem::exists(db));
}

}  // namespace
}  // namespace memreuse
