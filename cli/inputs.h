// From the paths that a user gives to the plans that they stand for.
#pragma once

#include <string>
#include <vector>

#include "checker/operations/load.h"
#include "checker/rules/check.h"
#include "cli/client/series_names.h"
#include "cli/command.h"
#include "cli/files.h"

namespace memreuse {

// The options that may differ from input to input. Each is also a key of memreuse.toml.
struct InputOptions {
  std::string plan;
  std::string baseline;
  std::vector<std::string> exclude;
  CheckArguments check;
  ReadOptions read;
};
// Appends --plan and --baseline, which only `check` takes.
void AddOtherFileOptions(InputOptions& target, std::vector<Option>& options);
// Appends the rest.
void AddInputOptions(InputOptions& target, std::vector<Option>& options);

struct Input {
  std::string path;        // A file, a module's buffer assignment, or "-".
  std::string place;       // The same from the working folder, or from memreuse.toml's.
  std::string inner_path;  // The same from the innermost folder that holds all that was given.
  bool in_folder = false;  // It was found in a folder, not named.
  std::string fault;       // Unless empty, why it cannot be read.
  InputOptions options;
  std::string origin;  // Where memreuse.toml names it, if it does.
  std::string series;  // Its series, or what that starts with if it ends in a slash.

  std::string Read() const;  // Throws InputError.
  client::NamedInput Identify(const CheckedPlan& plan) const;
  // The place that its signature would have, for an input that cannot be read.
  std::string UnnumberedPlace() const;
};

// A folder gives what checker/formats/folder.h says, and several files of one module give one
// input. Places are from `home` if that is given, and inner paths too. Throws InputError, also for
// a folder that holds nothing to check.
std::vector<Input> FindInputs(const std::vector<std::string>& paths, const InputOptions& options,
                              const std::string& home = "");

// Leaves out those that their `exclude` matches. With `warn`, standard error is told of a pattern
// that matches none. Throws InputError if nothing is left.
std::vector<Input> WithoutExcluded(std::vector<Input> inputs, bool warn = true);

std::vector<std::string> PathsOf(const std::vector<Input>& inputs);

}  // namespace memreuse
