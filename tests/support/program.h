// Runs the real `memreuse`. A suite that does so depends on the target `memreuse`.
#pragma once

#include <string>
#include <vector>

namespace memreuse {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

std::string ProgramPath();

// Runs `command`, whose first word is looked up on PATH, with `input` as standard input.
Outcome RunCommand(const std::vector<std::string>& command, const std::string& input = "");

Outcome RunMemreuse(std::vector<std::string> arguments, const std::string& input = "");

// Tests talk to loopback only, which a proxy in the environment would break. Every test program
// that can run a command does this before main().
void ClearProxyVariables();

}  // namespace memreuse
