#include "cli/client/series_names.h"

#include <cctype>
#include <filesystem>
#include <map>

namespace memreuse::client {
namespace {

// "module_0007.jit_step..."
bool IsDumpFile(const std::filesystem::path& path) {
  constexpr std::string_view kStart = "module_";
  const std::string name = path.filename().string();
  return name.starts_with(kStart) &&
         std::isdigit(static_cast<unsigned char>(name[kStart.size()])) != 0;
}

// From the working folder, because CI puts that somewhere else each time.
std::string PortablePath(const std::filesystem::path& path) {
  std::error_code error;
  return path.lexically_proximate(std::filesystem::current_path(error)).lexically_normal().string();
}

}  // namespace

std::vector<std::string> SeriesNames(const std::vector<NamedInput>& inputs,
                                     const std::string& prefix) {
  std::map<std::string, int> graphs;
  for (const NamedInput& input : inputs) ++graphs[input.graph_name];
  std::map<std::string, int> taken;
  std::vector<std::string> names;
  for (const auto& [path, graph_name] : inputs) {
    const bool by_graph = !graph_name.empty() && (graphs[graph_name] == 1 || IsDumpFile(path));
    std::string name = prefix.empty() ? "" : prefix + "/";
    name += by_graph ? graph_name : PortablePath(path);
    if (const int number = ++taken[name]; number > 1) name += "#" + std::to_string(number);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace memreuse::client
