// Finds the user's source files on this machine, for the reports that quote or point at them.
#pragma once

#include <functional>
#include <string>

#include "checker/reports/source_lines.h"

namespace memreuse {

// A relative name is looked for in this folder, the repository's root and beside `input`. So is
// each tail of an absolute name that does not exist, as when another machine built the model.
SourceFinder SourcesNear(const std::string& input);

// An absolute name as the path from the repository's root, if the file is at hand and is found
// again by that path. Any other name as it is.
std::string RepositoryPath(const std::string& name, const SourceFinder& find);
void UseRepositoryPaths(Graph& graph, const SourceFinder& find);
// The same for names that a service gives.
std::function<std::string(const std::string&)> RepositoryPaths();

}  // namespace memreuse
