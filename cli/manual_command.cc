// `memreuse manual`: the man page, written from the command table so that it cannot fall behind.
#include <memory>
#include <ostream>

#include "checker/rules/rule_table.h"
#include "checker/support/text.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/usage.h"

namespace memreuse {
namespace {

constexpr std::string_view kManualOpening = R"(.SH NAME
memreuse \- check the static memory plans of machine-learning compilers
.SH SYNOPSIS
.B memreuse
.I COMMAND
[\fIOPTION\fR...]
.SH DESCRIPTION
A plan is safe when, in every execution that its graph allows, each kernel finds in each tensor the
bytes that were written for it.
.B memreuse
decides that exactly, says what is wrong and where the bytes go, makes plans of its own, and keeps
a history of plans in a service with a web page.
)";

constexpr std::string_view kManualClosing = R"(.SH EXIT STATUS
.TP
.B 0
The plan passed.
.TP
.B 1
The plan or a gate failed.
.TP
.B 2
The input could not be read, or the usage was wrong.
.TP
.B 3
The service could not be reached, or refused.
.SH FILES
.TP
.I memreuse.toml
Read by
.B check
and
.BR submit ,
from the working folder or the nearest above it, when they are given no FILE.
It has \fBserver\fR, \fBproject\fR, and an \fB[[input]]\fR table for each file, glob or folder.
That table has \fBpath\fR, perhaps \fBseries\fR, and the options of \fBcheck\fR that bear on one input,
with _ for \-.
.SH SEE ALSO
The manual, examples and schemas in
.IR share/doc/memreuse ,
below the prefix that the program is installed in.
)";

std::string Roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '.' && (escaped.empty() || escaped.back() == '\n')) escaped += "\\&";
    if (letter == '\\') {
      escaped += "\\e";
    } else if (letter == '-') {
      escaped += "\\-";
    } else if (letter == '\'') {
      escaped += "\\(aq";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string ManualTerm(const Option& option) {
  std::string term;
  for (const std::string& flag : FlagsOf(option)) {
    term += (term.empty() ? "\\fB" : ", \\fB") + Roff(flag) + "\\fR";
  }
  if (!TakesValue(option)) return term;
  const char* more = term.empty() && Repeats(option) ? "..." : "";
  const std::string& value = option.value_name.empty() ? option.names : option.value_name;
  return term + (term.empty() ? "\\fI" : " \\fI") + Roff(value) + "\\fR" + more;
}

void WriteManualOption(const Option& option, std::ostream& out) {
  out << ".TP\n" << ManualTerm(option) << '\n' << Roff(option.help);
  out << (option.help.ends_with('.') ? "\n" : ".\n");
  for (const std::string& choice : option.choices) {
    out << (choice == option.choices.front() ? "One of: " : " ") << Roff(choice)
        << (choice == option.choices.back() ? ".\n" : ",");
  }
  if (option.required) out << "Required.\n";
  if (!option.environment.empty()) out << "Also from \\fB" << option.environment << "\\fR.\n";
}

void WriteManualCommand(const Usage& usage, std::ostream& out) {
  out << ".SS memreuse " << Roff(usage.path) << '\n' << Roff(usage.command.summary) << ".\n";
  for (const Option& option : usage.command.options) {
    if (!option.names.ends_with("--help")) WriteManualOption(option, out);
  }
  if (usage.command.examples.empty()) return;
  out << ".PP\nFor example:\n.RS\n.EX\n";
  for (const std::string& example : usage.command.examples) out << Roff(example) << '\n';
  out << ".EE\n.RE\n";
}

void WriteManual(std::ostream& out) {
  out << ".TH MEMREUSE 1 \"\" \"memreuse " << Version() << "\" \"User Commands\"\n";
  out << kManualOpening;
  for (const Usage& usage : AllUsages()) {
    if (!usage.path.empty()) {
      WriteManualCommand(usage, out);
      continue;
    }
    for (const Option& option : usage.command.options) WriteManualOption(option, out);
    out << ".SH COMMANDS\n";
  }
  out << ".SH RULES\n";
  for (const RuleDefinition& reference : Rules()) {
    out << ".TP\n\\fB" << Roff(RuleName(reference.rule)) << "\\fR (" << SeverityName(reference.rule)
        << ")\n"
        << Roff(reference.summary) << '\n';
  }
  out << kManualClosing;
}

}  // namespace

Command ManualCommand() {
  auto output = std::make_shared<std::string>();
  return {.name = "manual",
          .summary = "Write the man page",
          .examples = {"memreuse manual | man -l -"},
          .options = {{"-o,--output", output.get(), "OUT", "Write to this file"}},
          .run = [output] {
            WriteOutput(*output, WriteManual);
            return kExitPass;
          }};
}

}  // namespace memreuse
