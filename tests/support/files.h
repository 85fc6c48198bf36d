// Where tests find their files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace memreuse {

// A file of this repository, such as "examples/attention.json".
std::filesystem::path SourcePath(const std::string& relative);

// A file of the corpus that MEMREUSE_CORPUS names, such as "data/xla". None if it is not set.
std::optional<std::filesystem::path> CorpusPath(const std::string& relative);

// Declares `name` as CorpusPath(relative), or skips the test and says why. End the suite's name in
// "Corpus", so that CTest runs it apart and only it shows as Skipped.
#define MEMREUSE_CORPUS_OR_SKIP(name, relative)                            \
  if (!CorpusPath(relative)) GTEST_SKIP() << "MEMREUSE_CORPUS is not set"; \
  const std::filesystem::path name = *CorpusPath(relative)

std::string Slurp(const std::filesystem::path& path);

// A new empty folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string Path(const std::string& name = "") const { return (path_ / name).string(); }
  // Returns the new file's path.
  std::string Write(const std::string& name, const std::string& bytes) const;

 private:
  std::filesystem::path path_;
};

}  // namespace memreuse
