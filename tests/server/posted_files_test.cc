// What the page asks about files that are not stored. tests/browser holds it against the command.
#include "tests/server/served.h"

namespace memreuse {
namespace {

TEST(PostedFiles, ALooseFileCountsWhateverItIsAndOneInAFolderByItsName) {
  const RunningService service;
  const HttpAnswer answer =
      service.Post("/api/v1/inputs", "notes.txt\nd/\nd/log.txt\nd/a/m.pte\nd/p.json\n");
  EXPECT_EQ(JsonOf(answer)["inputs"], Json::parse(R"([
      {"files": [0], "may_be_other_data": false},
      {"files": [3], "may_be_other_data": false},
      {"files": [4], "may_be_other_data": true}])"));
  EXPECT_EQ(service.Post("/api/v1/inputs", std::string(200'000, '\n')).status, 200);
  EXPECT_TRUE(IsProblem(service.Post("/api/v1/inputs", std::string(200'001, '\n')), 413));
}

TEST(PostedFiles, PartsMustAddUpToTheBody) {
  const RunningService service;
  const std::string check = "/api/v1/check?part=";
  EXPECT_TRUE(IsProblem(service.Post(check + "x", "HloModule m"), 400, "is not SIZE:NAME"));
  EXPECT_TRUE(IsProblem(service.Post(check + "12:a", "HloModule m"), 400, "the body is shorter"));
  EXPECT_TRUE(IsProblem(service.Post(check + "11:a", "HloModule mm"), 400, "the body is longer"));
}

TEST(PostedFiles, ARepairThatChangesNothingDoesNotCallAFailingPlanSafe) {
  const RunningService service;
  const Json result =
      JsonOf(service.Post("/api/v1/replan?kind=fix&total_budget=200", SmallPlan(256)));
  EXPECT_EQ(result["verdict"], "fail");
  EXPECT_THAT(result["notes"][0].get<std::string>(), HasSubstr("only over its total budget"));
}

}  // namespace
}  // namespace memreuse
