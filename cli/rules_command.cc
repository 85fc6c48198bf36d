#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <sstream>

#include "checker/reports/text_report.h"
#include "checker/rules/rule_table.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/command.h"
#include "cli/files.h"

namespace memreuse {
namespace {

struct RulesSettings {
  std::string rule;
  std::string format = "text";
};

std::string Wrapped(std::string_view text) {
  constexpr std::size_t kWidth = 96;
  std::string wrapped;
  while (text.size() > kWidth) {
    const std::size_t cut = text.rfind(' ', kWidth);
    wrapped.append(text.substr(0, cut)) += '\n';
    text.remove_prefix(cut + 1);
  }
  return wrapped.append(text);
}

// What checking the example really says.
std::string FindingsOfExample(const RuleDefinition& reference, bool colour) {
  CheckOptions options;
  if (!reference.budget.empty()) options.budgets = {ParseBudget(reference.budget)};
  std::ostringstream text;
  for (const Finding& finding :
       Check(ReadInput(std::string(reference.example)), options).findings) {
    WriteFindingText(finding, {.colour = colour}, text);
  }
  return std::move(text).str();
}

void Explain(const RuleDefinition& reference, bool markdown) {
  const std::string with =
      reference.budget.empty() ? "" : fmt::format(", with --budget {}", reference.budget);
  constexpr std::string_view kText = "{} ({}): {}\n\n{}\n\nExample{}:\n\n{}\n\n{}\n";
  constexpr std::string_view kMarkdown =
      "## {}\n\n*{}*: {}.\n\n{}\n\nExample{}:\n\n```json\n{}\n```\n\n```text\n{}```\n\n";
  std::cout << fmt::format(fmt::runtime(markdown ? kMarkdown : kText), RuleName(reference.rule),
                           SeverityName(reference.rule), reference.summary,
                           Wrapped(reference.explanation), with, reference.example,
                           FindingsOfExample(reference, !markdown && WantsColour("")));
}

int ShowRules(const RulesSettings& settings) {
  const bool markdown = settings.format == "markdown";
  std::vector<std::string_view> names;
  for (const RuleDefinition& reference : Rules()) names.push_back(RuleName(reference.rule));
  if (!settings.rule.empty()) {
    const auto name = std::ranges::find(names, settings.rule);
    if (name == names.end()) {
      throw InputError("", fmt::format("there is no rule {}; the nearest is \"{}\"",
                                       Quote(settings.rule), Nearest(settings.rule, names)));
    }
    Explain(Rules()[name - names.begin()], markdown);
    return kExitPass;
  }
  if (markdown) {
    std::cout << "# Rules\n\nErrors fail a plan; warnings do so only under `--strict`. This page "
                 "is the output of\n"
                 "`memreuse rules --format markdown`.\n\n";
    for (const RuleDefinition& reference : Rules()) Explain(reference, markdown);
    return kExitPass;
  }
  for (const RuleDefinition& reference : Rules()) {
    std::cout << fmt::format("{:<20} {:<8} {}\n", RuleName(reference.rule),
                             SeverityName(reference.rule), reference.summary);
  }
  std::cout << "\n`memreuse rules RULE` explains one, with an example.\n";
  return kExitPass;
}

}  // namespace

Command RulesCommand() {
  const auto settings = std::make_shared<RulesSettings>();
  return {.name = "rules",
          .summary = "List the rules, or explain one with an example",
          .examples = {"memreuse rules", "memreuse rules race"},
          .options = {{"RULE", &settings->rule, "", "The rule to explain"},
                      {.names = "--format",
                       .target = &settings->format,
                       .value_name = "NAME",
                       .help = "markdown explains every rule",
                       .choices = {"text", "markdown"}}},
          .run = [settings] { return ShowRules(*settings); }};
}

}  // namespace memreuse
