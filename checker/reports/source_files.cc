#include "checker/reports/source_files.h"

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "checker/formats/input.h"
#include "checker/support/input_error.h"

namespace memreuse {
namespace {

using SourcePath = std::filesystem::path;

std::optional<SourcePath> RepositoryAround(SourcePath folder) {
  for (std::error_code ignored; folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::filesystem::exists(folder / ".git", ignored)) return folder;
  }
  return std::nullopt;
}

class SourceFiles {
 public:
  explicit SourceFiles(const std::string& input) {
    std::error_code ignored;
    const SourcePath here = std::filesystem::current_path(ignored);
    root_ = RepositoryAround(here).value_or(here);
    folders_ = {here, root_, (here / input).parent_path()};
  }

  const SourceFile* Find(const std::string& name) {
    const auto [entry, is_new] = files_.try_emplace(name);
    if (is_new) {
      if (const std::optional<SourcePath> path = Locate(name)) entry->second = Open(*path);
    }
    return entry->second ? &*entry->second : nullptr;
  }

 private:
  std::optional<SourcePath> Locate(const std::string& name) const {
    constexpr std::size_t kMaxPath = 4096;
    if (name.size() > kMaxPath) return std::nullopt;
    // An installed library's linear.py is not the repository's.
    const bool try_tails = name.starts_with('/') && name.find("-packages/") == std::string::npos;
    for (std::string tail = name;; tail.erase(0, tail.find('/') + 1)) {
      for (const SourcePath& folder : folders_) {
        std::error_code ignored;
        if (std::filesystem::is_regular_file(folder / tail, ignored))
          return std::filesystem::canonical(folder / tail, ignored);
      }
      if (!try_tails || tail.find('/') == std::string::npos) return std::nullopt;
    }
  }

  SourcePath FromRoot(const SourcePath& path) const {
    SourcePath relative = path.lexically_relative(root_);
    if (!relative.empty() && *relative.begin() != "..") return relative;
    const std::optional<SourcePath> root = RepositoryAround(path.parent_path());
    return root ? path.lexically_relative(*root) : path;
  }

  std::optional<SourceFile> Open(const SourcePath& path) const {
    constexpr std::uintmax_t kMaxSourceBytes = 4 << 20;
    std::error_code ignored;
    const std::uintmax_t size = std::filesystem::file_size(path, ignored);
    try {
      return SourceFile{FromRoot(path), size > 0 && size <= kMaxSourceBytes ? ReadFile(path) : ""};
    } catch (const InputError&) {
      return std::nullopt;  // A file that cannot be read is not at hand.
    }
  }

  SourcePath root_;
  std::vector<SourcePath> folders_;
  std::map<std::string, std::optional<SourceFile>> files_;
};

}  // namespace

SourceFinder SourcesNear(const std::string& input) {
  // Most inputs name no source, and to find the repository costs as much as a small check.
  return [input, files = std::make_shared<std::optional<SourceFiles>>()](const std::string& name) {
    if (!*files) files->emplace(input);
    return (*files)->Find(name);
  };
}

std::string RepositoryPath(const std::string& name, const SourceFinder& find) {
  const SourceFile* file = name.starts_with('/') ? find(name) : nullptr;
  const SourceFile* again = file != nullptr ? find(file->path) : nullptr;
  return again != nullptr && again->path == file->path ? file->path : name;
}

void UseRepositoryPaths(Graph& graph, const SourceFinder& find) {
  const auto shorten = [&](Rare<Location>& location) {
    if (location) location->file = RepositoryPath(location->file, find);
  };
  for (Tensor& tensor : graph.tensors) shorten(tensor.location);
  for (Kernel& kernel : graph.kernels) shorten(kernel.location);
}

std::function<std::string(const std::string&)> RepositoryPaths() {
  return [find = SourcesNear(".")](const std::string& name) { return RepositoryPath(name, find); };
}

}  // namespace memreuse
