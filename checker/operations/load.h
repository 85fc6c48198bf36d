// From a file's bytes to the input of an operation. Like all of this layer it opens no file, and
// throws InputError for what it cannot understand.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "checker/formats/input.h"
#include "checker/support/input_error.h"

namespace memreuse {

struct InputFile {
  std::string name;  // Errors start with it, unless it is empty.
  std::string bytes;
};

struct LoadedInput {
  std::string name;  // "graph.json", or "graph.json with plan.json".
  std::string_view format;
  // The unwrapped file, where a plan is written back by editing it: a C array, or an ExecuTorch
  // program. Else null.
  std::shared_ptr<const Source> source;
  ReadOptions options;
  Document document;
};

// `plan` replaces the plan in `file`.
LoadedInput Load(InputFile file, ReadOptions options, std::optional<InputFile> plan = std::nullopt);

// `error`, with `name` in front of its place unless it is there already.
InputError WithName(const std::string& name, const InputError& error);

// Returns what `action` does. An InputError gets `name`, unless that is empty.
template <typename Action>
auto InFile(const std::string& name, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    if (name.empty()) throw;
    throw WithName(name, error);
  }
}

}  // namespace memreuse
