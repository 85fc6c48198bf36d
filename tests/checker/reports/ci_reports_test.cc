#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "checker/diff/diff.h"
#include "checker/operations/report_formats.h"
#include "checker/reports/diff/markdown.h"
#include "checker/rules/rule_table.h"
#include "tests/checker/diff/networks.h"
#include "tests/support/program.h"

namespace memreuse::ci_reports_test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string kAwkwardName = "</b>&|`[x](y){0}@all\x1b\n\xff\uFFFF";

Document SafePlan() { return diff::Network({{"a"}, {"b"}}); }

Document ClashingPlan(const std::string& name = "t.0") {
  Document document = SafePlan();
  document.graph.tensors[1].id = name;
  document.plan.placements->back().offset = 0;
  return document;
}

Document UnverifiedPlan() {
  Document document = SafePlan();
  document.graph.unverified.push_back({.reason = "an opaque operator"});
  return document;
}

std::string Render(std::string_view format, const std::vector<ReportInput>& inputs) {
  std::ostringstream out;
  FindReportFormat(format)->write_all(inputs, out);
  return std::move(out).str();
}

std::string RenderOne(std::string_view format, const Document& document,
                      const CheckOptions& options = {}) {
  std::ostringstream out;
  FindReportFormat(format)->write(CheckedPlan(document, options), {.source = "plan.json"}, out);
  return std::move(out).str();
}

std::string AgainstBaseline(const Document& before, const Document& after) {
  const CheckedPlan plan(after);
  const PlanDiff diff = DiffPlans(CheckedPlan(before), plan);
  return Render("markdown", {{&plan, {.source = "plan.json", .diff = &diff}}});
}

TEST(MarkdownReport, ShowsTheVerdictAndTheArenas) {
  EXPECT_EQ(RenderOne("markdown", SafePlan()), R"(**Pass** `plan.json`

| Arena | Bytes | Lower bound | Waste | Capacity | Budget |
|---|--:|--:|--:|--:|--:|
| `main` | 128 | 128 | 0 |  |  |
)");
  EXPECT_THAT(RenderOne("markdown", ClashingPlan()),
              StartsWith("**Fail** `plan.json` (1 error)\n\n- **overlap**: "));
}

TEST(MarkdownReport, IsOneLineIfNothingChanged) {
  EXPECT_EQ(AgainstBaseline(SafePlan(), SafePlan()),
            "**Pass** `plan.json`: memory is unchanged.\n");
  EXPECT_EQ(AgainstBaseline(UnverifiedPlan(), UnverifiedPlan()),
            "**Pass** `plan.json` (1 unverified): memory is unchanged.\n");
}

TEST(MarkdownReport, PutsTheChangeFirstAndStillShowsAnOldFault) {
  const std::string broke = AgainstBaseline(SafePlan(), ClashingPlan());
  EXPECT_THAT(broke, StartsWith("**Fail** `plan.json` (1 error). The plan changed; the graph did "
                                "not. It passed, and now fails.\n"));
  EXPECT_THAT(broke, HasSubstr("1 new finding:\n\n- **overlap**"));
  EXPECT_THAT(broke, Not(HasSubstr("Still broken")));
  EXPECT_THAT(AgainstBaseline(ClashingPlan(), ClashingPlan()),
              HasSubstr("Still broken:\n\n- **overlap**"));
}

TEST(MarkdownReport, StaysShortForManyInputsAndHidesNoFailure) {
  const CheckedPlan safe(SafePlan());
  const CheckedPlan clashing(ClashingPlan());
  const PlanDiff same = DiffPlans(safe, safe);
  std::vector<ReportInput> inputs(100, {&safe, {.diff = &same}});
  EXPECT_EQ(Render("markdown", inputs), "**Pass** 100 plans: memory is unchanged.\n");

  inputs.insert(inputs.end(), 12, {&clashing});
  inputs.push_back({.options = {.source = "cut.pte"}, .refusal = "it ends early"});
  const std::string text = Render("markdown", inputs);
  EXPECT_THAT(text, StartsWith("**Unreadable** `cut.pte`: it ends early\n\n**Fail** "));
  EXPECT_THAT(text, testing::EndsWith("\n**Fail** 3 of 103 more plans.\n"));
}

TEST(MarkdownReport, KeepsUsersTextInert) {
  EXPECT_EQ(MarkdownName("a``b\n"), "``` a``b\\u000a ```");
  EXPECT_EQ(MarkdownCell("a|b\\|c"), "`a\\|b\\ \\|c`");
  EXPECT_EQ(MarkdownSentence("\"<b>\" and \"a\"\"b\" in [0, 8)"), "`<b>` and `a` `b` in \\[0, 8)");
  EXPECT_EQ(MarkdownSentence("<img> @all \"http://x"), "\\<img\\> @&#8288;all \"http:/&#8288;/x");
}

TEST(MarkdownReport, AnIdMayHoldADoubleQuote) {
  const std::string text = RenderOne("markdown", ReadInput(R"({"graph": {
      "tensors": [{"id": "a\"1", "size": 8}, {"id": "b", "size": 8}],
      "kernels": [{"id": "k", "outputs": ["a\"1"]}, {"id": "m", "inputs": ["a\"1"], "outputs": ["b"]}],
      "unverified": [{"reason": "\"a\"1\" is odd, as is \"b\"", "tensors": ["a\"1"]}]},
    "plan": {"placements": [{"tensor": "a\"1", "offset": 0}, {"tensor": "b", "offset": 0}]}})"));
  EXPECT_THAT(text, HasSubstr("kernel `m` writes `b` over `a\"1`, which the same kernel is still "
                              "reading (bytes \\[0, 8) of arena `main`)"));
  EXPECT_THAT(text, HasSubstr("add `a\"1` to its `may_overwrite`"));
  EXPECT_THAT(text, HasSubstr("`a\"1` is odd, as is `b`"));
}

// What xmllint finds at an XPath; it fails on XML that is not well formed.
std::string XmlAt(const std::string& xml, const std::string& path) {
  const Outcome outcome = RunCommand({"xmllint", "--xpath", path, "-"}, xml);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out.substr(0, outcome.out.find('\n'));
}

TEST(JunitReport, HasACaseForEachRuleOfEachInput) {
  if (RunCommand({"xmllint", "--version"}).status != 0) GTEST_SKIP() << "xmllint is not installed";
  const CheckedPlan unverified(UnverifiedPlan());
  const CheckedPlan clashing(ClashingPlan(kAwkwardName));
  const std::string xml = Render("junit", {{&unverified, {.source = "a"}},
                                           {&clashing, {.source = kAwkwardName}},
                                           {.options = {.source = "c"}, .refusal = kAwkwardName}});
  EXPECT_EQ(XmlAt(xml, "count(//testcase)"), std::to_string(2 * Rules().size() + 1));
  EXPECT_EQ(XmlAt(xml, "/testsuites/@tests = count(//testcase)"), "true");
  EXPECT_EQ(XmlAt(xml, "concat(/testsuites/@failures, count(//failure))"), "11");
  EXPECT_EQ(XmlAt(xml, "concat(/testsuites/@errors, count(//error))"), "11");
  EXPECT_EQ(XmlAt(xml, "string(//testsuite[2]/testcase[failure]/@name)"), "overlap");
  EXPECT_THAT(XmlAt(xml, "string(//failure/@message)"), HasSubstr("</b>&|`[x](y){0}@all\\u001b"));
  EXPECT_THAT(XmlAt(xml, "string(//testsuite[1]//system-out)"), HasSubstr("an opaque operator"));
}

TEST(JunitReport, FailsAWarningOnlyUnderStrict) {
  EXPECT_THAT(RenderOne("junit", UnverifiedPlan()), Not(HasSubstr("<failure")));
  EXPECT_THAT(RenderOne("junit", UnverifiedPlan(), {.strict = true}),
              HasSubstr("<failure type=\"unverified\""));
}

TEST(JunitReport, FailsEvenIfNoFindingIsListed) {
  EXPECT_THAT(RenderOne("junit", ClashingPlan(), {.max_findings = 0}),
              HasSubstr("<failure type=\"overlap\" message=\"1 finding\">1 not listed"));
}

TEST(SarifReport, LocatesEachFindingAndDescribesItsRule) {
  const CheckedPlan clashing(ClashingPlan(kAwkwardName));
  const auto log =
      nlohmann::json::parse(Render("sarif", {{&clashing, {.source = "./out/a b#.json"}},
                                             {&clashing, {.source = "/tmp/b.json"}}}));
  EXPECT_EQ(log.at("version"), "2.1.0");
  const nlohmann::json& run = log.at("runs").at(0);
  ASSERT_EQ(run.at("results").size(), 2U);
  const nlohmann::json& result = run["results"][0];
  EXPECT_EQ(result.at("ruleId"), "overlap");
  EXPECT_EQ(result.at("level"), "error");
  EXPECT_EQ(run["tool"]["driver"]["rules"].size(), Rules().size());
  EXPECT_EQ(run["tool"]["driver"]["rules"].at(result["ruleIndex"].get<int>())["id"], "overlap");
  EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("\\[x\\](y){{0}}"));
  const nlohmann::json::json_pointer uri("/locations/0/physicalLocation/artifactLocation/uri");
  EXPECT_EQ(result.at(uri), "out/a%20b%23.json");
  EXPECT_EQ(run["results"][1].at(uri), "file:///tmp/b.json");
  EXPECT_EQ(run["invocations"][0]["executionSuccessful"], true);
}

TEST(SarifReport, AFingerprintOutlivesAMove) {
  const auto fingerprint = [](const Document& document) {
    return nlohmann::json::parse(RenderOne("sarif", document))["runs"][0]["results"].at(0).at(
        "partialFingerprints");
  };
  Document moved = ClashingPlan();
  moved.plan.placements->back().offset = 8;
  EXPECT_EQ(fingerprint(ClashingPlan()), fingerprint(moved));
  EXPECT_NE(fingerprint(ClashingPlan()), fingerprint(ClashingPlan("other")));
}

TEST(SarifReport, SaysWhatWasUnreadableOrLeftOut) {
  const CheckedPlan clashing(ClashingPlan(), {.max_findings = 0});
  const auto log =
      nlohmann::json::parse(Render("sarif", {{.refusal = "it ends early"}, {&clashing}}));
  const nlohmann::json& invocation = log["runs"][0]["invocations"][0];
  EXPECT_EQ(invocation["executionSuccessful"], false);
  EXPECT_EQ(invocation["toolExecutionNotifications"].at(0)["message"]["text"], "it ends early");
  EXPECT_EQ(invocation["toolExecutionNotifications"].at(1)["message"]["text"],
            "Findings listed: 0 of 1.");
}

}  // namespace
}  // namespace memreuse::ci_reports_test
