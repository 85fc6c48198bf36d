// The inputs that memreuse.toml names.
#pragma once

#include <string>
#include <vector>

#include "cli/config_file.h"
#include "cli/inputs.h"

namespace memreuse {

// Throws InputError if a pattern matches nothing, or if two inputs would share a series.
std::vector<Input> InputsOfConfig(const Config& config);

// The same patterns in `folder`, another checkout of the project, where some may match nothing.
std::vector<Input> BaselinesOfConfig(const Config& config, const std::string& folder);

}  // namespace memreuse
