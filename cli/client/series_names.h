// The series of each plan that one command submits.
#pragma once

#include <string>
#include <vector>

namespace memreuse::client {

struct NamedInput {
  std::string path;
  std::string graph_name;
};

// Distinct names that stay the same from build to build, since two plans in one series and commit
// would look like a planner that is not deterministic. Each is its graph's name if that is enough,
// else its path. A dump's file names are renumbered, so its namesakes become NAME, NAME#2 and so
// on. A `prefix` and a slash go in front.
std::vector<std::string> SeriesNames(const std::vector<NamedInput>& inputs,
                                     const std::string& prefix);

}  // namespace memreuse::client
