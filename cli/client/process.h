// Runs another program and takes its output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memreuse::client {

struct ProgramOutput {
  int wait_status = 0;  // As waitpid() gives it: 0 for success.
  std::string text;
};

enum class ErrorOutput : std::uint8_t { kDropped, kInText, kShown };

// The first argument is the program, looked for on the PATH. It gets no shell and no standard
// input. Nothing, if it cannot be started.
std::optional<ProgramOutput> RunProgram(std::vector<std::string> arguments, ErrorOutput errors);

}  // namespace memreuse::client
