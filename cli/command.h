// A subcommand, described as data. Only main.cc meets the argument parser, which is slow to build.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace memreuse {

enum ExitStatus : int {
  kExitPass = 0,
  kExitFail = 1,         // The plan or a gate failed.
  kExitRefused = 2,      // Unreadable input or wrong usage.
  kExitUnreachable = 3,  // The service could not be reached, or refused.
};

struct Option {
  std::string names;  // "-o,--output"; without dashes, a positional argument.
  // Where the value goes. What is there beforehand is the default. A bool makes a flag, and a
  // vector an option that may be repeated.
  std::variant<bool*, std::string*, std::uint64_t*, double*, std::vector<std::string>*> target;
  std::string value_name;  // "FILE"
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
  std::string environment;     // A variable that supplies the value if the option is not given.
  bool refuses_empty = false;  // Where an unset variable in a script would widen what is done.
};

// A row of Commands(), in commands.cc.
struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;  // Whole command lines.
  std::vector<Option> options;
  // Returns the exit status. An InputError that escapes is printed, and gives kExitRefused. It
  // owns the options' targets, usually through a shared_ptr.
  std::function<int()> run;
  std::vector<Command> subcommands;  // In place of `run`.
  // If set, it gets the `names` of each option that was typed or taken from its variable.
  std::vector<std::string>* given = nullptr;
};

}  // namespace memreuse
