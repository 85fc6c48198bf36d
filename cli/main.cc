// Turns the table of commands into a command line, and errors into exit statuses.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>
#include <iostream>
#include <span>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/client/transport.h"
#include "cli/commands.h"
#include "server/store/location.h"

namespace memreuse {
namespace {

std::string ExamplesText(const std::vector<std::string>& examples) {
  std::string text = examples.empty() ? "" : "Examples:";
  for (const std::string& example : examples) text += "\n  " + example;
  return text;
}

// The parser's own conversion reads -1 as 2^64 - 1 and 010 as eight.
template <typename Number>
CLI::Option* AddNumber(CLI::App& app, const Option& option, Number* target) {
  const auto store = [target, names = option.names](const std::string& text) {
    const char* const end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, *target);
    if (result.ec == std::errc() && result.ptr == end && std::isfinite(*target) && text[0] != '-')
      return;
    throw CLI::ValidationError(names, fmt::format("{} is not a {}number of 0 or more", Quote(text),
                                                  std::is_integral_v<Number> ? "whole " : ""));
  };
  CLI::Option* added = app.add_option_function<std::string>(option.names, store, option.help);
  return *target == 0 ? added : added->default_str(fmt::format("{}", *target));
}

CLI::Option* AddTarget(CLI::App& app, const Option& option) {
  if (auto* const* flag = std::get_if<bool*>(&option.target))
    return app.add_flag(option.names, **flag, option.help);
  if (auto* const* whole = std::get_if<std::uint64_t*>(&option.target))
    return AddNumber(app, option, *whole);
  if (auto* const* real = std::get_if<double*>(&option.target))
    return AddNumber(app, option, *real);
  if (auto* const* text = std::get_if<std::string*>(&option.target)) {
    return app.add_option(option.names, **text, option.help)->default_str(**text);
  }
  // A repeated option takes one value each time, so that it cannot swallow the files after it.
  return app
      .add_option(option.names, *std::get<std::vector<std::string>*>(option.target), option.help)
      ->allow_extra_args(!option.names.starts_with('-'));
}

void AddCommand(CLI::App& parent, const Command& command, const Command*& chosen) {
  CLI::App& app = *parent.add_subcommand(command.name, command.summary);
  app.footer(ExamplesText(command.examples));
  std::vector<std::pair<CLI::Option*, std::string>> variables;
  std::vector<std::pair<CLI::Option*, std::string>> names;
  for (const Option& option : command.options) {
    CLI::Option* added =
        AddTarget(app, option)->type_name(option.value_name)->required(option.required);
    if (option.value_name == "FILE" && option.environment.empty()) {
      // An unset variable in a CI script must not quietly check some other plan.
      added->check(
          [](const std::string& path) { return path.empty() ? "the file's name is empty" : ""; });
    }
    names.emplace_back(added, option.names);
    if (option.refuses_empty) {
      added->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    }
    if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
    if (!option.environment.empty()) variables.emplace_back(added, option.environment);
  }
  // The parser would also read the variables of the commands that were not chosen.
  app.preparse_callback([variables](std::size_t) {
    for (const auto& [added, variable] : variables) added->envname(variable);
  });
  for (const Command& subcommand : command.subcommands) AddCommand(app, subcommand, chosen);
  if (command.subcommands.empty()) {
    app.require_subcommand(0, 0)->callback([&chosen, &command, names] {
      chosen = &command;
      for (const auto& [added, name] : names) {
        if (command.given != nullptr && added->count() > 0) command.given->push_back(name);
      }
    });
  } else {
    app.require_subcommand(1);
  }
}

int Complain(const std::string& message) {
  std::cerr << "memreuse: error: " << message << '\n';
  return kExitRefused;
}

// The parser quotes the words that it cannot use, and one may be a database's URL.
std::string WithoutPasswords(std::string message, std::span<char*> words) {
  for (const std::string_view word : words) {
    if (!store::IsConnectionString(word)) continue;
    const std::string name = store::DatabaseName(word);
    for (std::size_t at = message.find(word); at != message.npos;
         at = message.find(word, at + name.size())) {
      message.replace(at, word.size(), name);
    }
  }
  return message;
}

int ComplainOfUsage(const CLI::App& app, const std::vector<Command>& commands,
                    const std::string& message, std::span<char*> typed) {
  const std::vector<CLI::App*> entered = app.get_subcommands();
  if (!entered.empty()) {
    return Complain(fmt::format("{}\nRun `memreuse {} --help` for its usage.",
                                Printable(WithoutPasswords(message, typed)),
                                entered.front()->get_name()));
  }
  const std::vector<std::string> words = app.remaining();
  if (words.empty()) {
    std::cerr << app.help();
    return kExitRefused;
  }
  std::vector<std::string_view> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.emplace_back(command.name);
  return Complain(fmt::format(
      "there is no command {}; the nearest is \"{}\"\nRun `memreuse --help` for the list.",
      Quote(WithoutPasswords(words.front(), typed)), Nearest(words.front(), names)));
}

int RunCommandLine(int argc, char** argv) {
  const std::vector<Command> commands = Commands();
  const Command* chosen = nullptr;
  CLI::App app(std::string(kProgramSummary), "memreuse");
  app.set_version_flag("--version", fmt::format("memreuse {}", Version()));
  app.get_formatter()->column_width(28);
  for (const Command& command : commands) AddCommand(app, command, chosen);
  app.require_subcommand(1);
  app.footer(
      ExamplesText({"memreuse check model.json",
                    "memreuse check graph.json --plan plan.json --format json",
                    "memreuse rules overlap", "memreuse serve"}) +
      "\n\nExit status: 0 pass; 1 the plan or a gate failed; 2 unreadable input or wrong usage;\n"
      "3 the service could not be reached, or refused.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return ComplainOfUsage(app, commands, error.what(), {argv, argv + argc});
  }
  const int status = chosen->run();
  return std::cout.flush() ? status : Complain("cannot write to standard output");
}

}  // namespace
}  // namespace memreuse

int main(int argc, char** argv) {
  try {
    return memreuse::RunCommandLine(argc, argv);
  } catch (const memreuse::InputError& error) {
    return memreuse::Complain(error.what());
  } catch (const memreuse::client::ServiceError& error) {
    memreuse::Complain(error.what());
    return memreuse::kExitUnreachable;
  } catch (const std::bad_alloc&) {
    return memreuse::Complain("there is not enough memory for this input");
  } catch (const std::exception& error) {
    return memreuse::Complain(memreuse::Printable(error.what()));
  }
}
