#include <fmt/core.h>

#include <ostream>

#include "checker/reports/ci/ci_reports.h"
#include "checker/rules/rule_table.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

std::string JunitText(std::string_view text) {
  const std::string printable = Printable(text);
  std::string out;
  for (std::string_view rest = printable; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {  // XML cannot hold these.
      out += "\uFFFD";
      rest.remove_prefix(2);
    } else if (std::string_view("<>&\"").find(rest[0]) != std::string_view::npos) {
      out += fmt::format("&#{};", static_cast<int>(rest[0]));
    } else {
      out += rest[0];
    }
  }
  return out;
}

struct JunitTally {
  std::uint64_t tests = 0;
  std::uint64_t failures = 0;
  std::uint64_t errors = 0;

  void Add(const ReportInput& input) {
    if (input.plan == nullptr) {
      ++tests;
      ++errors;
      return;
    }
    tests += Rules().size();
    for (const RuleCount& entry : input.plan->report().counts) {
      failures += FailsReport(input.plan->report(), entry.rule);
    }
  }

  std::string Attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="0" time="0")", tests,
                       failures, errors);
  }
};

void WriteJunitFindings(const Report& report, Rule rule, std::ostream& out) {
  std::string headline = FormatCount(report.Count(rule), "finding");
  std::string body;
  std::uint64_t listed = 0;
  for (const Finding& finding : report.findings) {
    if (finding.rule != rule) continue;
    if (listed++ == 0) headline = JunitText(finding.message.text());
    body += fmt::format("{}: {}\n", SeverityName(rule), JunitText(finding.message.text()));
    if (!finding.provenance.empty())
      body += "  at: " + ProvenanceText(finding.provenance, JunitText) + '\n';
    if (!finding.fix.empty()) body += "  fix: " + JunitText(finding.fix.text()) + '\n';
  }
  if (report.Count(rule) > listed)
    body += FormatNumber(report.Count(rule) - listed) + " not listed\n";
  if (FailsReport(report, rule)) {
    out << fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n", RuleName(rule),
                       headline, body);
  } else {
    out << "      <system-out>" << body << "</system-out>\n";
  }
}

void WriteJunitCases(const Report& report, const std::string& title, std::ostream& out) {
  out << "    <properties>\n";
  for (const ArenaReport& arena : report.arenas) {
    for (const auto& [name, value] :
         {std::pair("size", arena.size), std::pair("lower_bound", arena.lower_bound)}) {
      out << fmt::format("      <property name=\"{}.{}\" value=\"{}\"/>\n", JunitText(arena.id),
                         name, value);
    }
  }
  out << "    </properties>\n";
  for (const RuleDefinition& definition : Rules()) {
    const Rule rule = definition.rule;
    out << fmt::format(R"(    <testcase classname="{}" name="{}" time="0")", title, RuleName(rule));
    if (report.Count(rule) == 0) {
      out << "/>\n";
    } else {
      WriteJunitFindings(report, rule, out << ">\n");
      out << "    </testcase>\n";
    }
  }
}

}  // namespace

void WriteJunitReport(std::span<const ReportInput> inputs, std::ostream& out) {
  JunitTally total;
  for (const ReportInput& input : inputs) total.Add(input);
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"memreuse\" "
      << total.Attributes() << ">\n";
  for (const ReportInput& input : inputs) {
    const std::string title = JunitText(InputTitle(input));
    JunitTally tally;
    tally.Add(input);
    out << "  <testsuite name=\"" << title << "\" " << tally.Attributes() << ">\n";
    if (input.plan != nullptr) {
      WriteJunitCases(input.plan->report(), title, out);
    } else {
      out << fmt::format(
          "    <testcase classname=\"{0}\" name=\"readable\" time=\"0\">\n"
          "      <error type=\"unreadable\" message=\"{1}\">{1}</error>\n    </testcase>\n",
          title, JunitText(input.refusal));
    }
    out << "  </testsuite>\n";
  }
  out << "</testsuites>\n";
}

}  // namespace memreuse
