#include "cli/client/lost_uploads.h"

#include <gtest/gtest.h>

#include <sstream>

#include "cli/client/service_client.h"
#include "tests/cli/client/scripted_server.h"
#include "tests/support/program.h"

namespace memreuse::client::lost_uploads_test {
namespace {

// Whether --allow-outage forgives an upload to `server`.
bool Forgiven(const ScriptedServer& server, const std::string& token = "secret", bool fork = false,
              const std::string& scheme = "http") {
  ClearProxyVariables();
  const ServiceClient client({.url = ParseServerUrl(scheme + "://127.0.0.1:" + server.port())},
                             token, 0, nullptr);
  LostUploads lost({.allow_outage = true}, {.secrets_withheld = fork});
  try {
    client.Post("/x", {}, {.bytes = "plan"});
    ADD_FAILURE() << "the upload arrived";
  } catch (const ServiceError& error) {
    std::ostringstream err;
    lost.Add(error, err);
  }
  return !lost.FailTheJob();
}

TEST(LostUploads, AnOutageIsForgiven) {
  EXPECT_TRUE(Forgiven(ScriptedServer(std::vector<Scripted>{})));
  for (const int status : {429, 500, 502, 503, 504}) {
    EXPECT_TRUE(Forgiven(ScriptedServer({Says(status)}))) << status;
  }
}

TEST(LostUploads, ARefusalIsNot) {
  for (const int status : {301, 400, 401, 403, 404, 413}) {
    EXPECT_FALSE(Forgiven(ScriptedServer({Says(status)}), "secret", true)) << status;
  }
  EXPECT_FALSE(
      Forgiven(ScriptedServer({Scripted{"HTTP/1.1 413 No\r\nContent-Length: 9\r\n\r\n"}})));
  EXPECT_FALSE(Forgiven(ScriptedServer({Scripted{"SSH-2.0-server\r\n"}})));
  EXPECT_FALSE(Forgiven(ScriptedServer({Says(200)}, "IP:127.0.0.1"), "secret", false, "https"));
}

TEST(LostUploads, AMissingTokenIsForgivenOnlyInAForksJob) {
  EXPECT_TRUE(Forgiven(ScriptedServer({Says(401)}), "", true));
  EXPECT_FALSE(Forgiven(ScriptedServer({Says(401)}), "", false));
  EXPECT_FALSE(Forgiven(ScriptedServer({Says(404)}), "", true));
}

TEST(LostUploads, AGateThatDidNotRunIsAnnounced) {
  LostUploads lost({.gate = true, .upload_optional = true}, {.takes_annotations = true});
  std::ostringstream err;
  lost.Announce(3, err);
  lost.Add({"100% full", Failure::kRefused}, err);
  lost.Add({"100% full", Failure::kRefused}, err);
  lost.Announce(3, err);
  EXPECT_FALSE(lost.FailTheJob());
  const std::string notice =
      "The gate did not run for 2 of 3 plans, so a regression would go unnoticed: 100%";
  EXPECT_EQ(err.str(), "memreuse: warning: 100% full\nmemreuse: WARNING: " + notice +
                           " full\n::warning title=memreuse::" + notice + "25 full\n");
}

}  // namespace
}  // namespace memreuse::client::lost_uploads_test
