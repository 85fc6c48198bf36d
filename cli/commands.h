// The table of subcommands.
#pragma once

#include <string_view>
#include <vector>

#include "cli/command.h"

namespace memreuse {

inline constexpr std::string_view kProgramSummary =
    "Checks static memory plans of ML compilers, and shows where the bytes go.";

// In the order of --help.
std::vector<Command> Commands();

}  // namespace memreuse
