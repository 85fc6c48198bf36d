// memreuse.toml, which `check` and `submit` read when they are given no FILE. docs/config.md
// describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inputs.h"

namespace memreuse {

// One [[input]].
struct ConfigEntry {
  std::string origin;  // "memreuse.toml: line 4", of its `path`.
  std::string pattern;
  std::string series;
  InputOptions options;  // Its files are still relative to the folder of memreuse.toml.
};

struct Config {
  std::string path;  // From the working folder.
  std::string server;
  std::string project;
  std::vector<ConfigEntry> entries;

  std::string Folder() const;
};

// The path of the file in the working folder, or of the nearest above it.
std::optional<std::string> FindConfig();

// Reads that file. The options in `typed` whose names
// are in `given` replace the file's. Throws InputError, also if there is none.
Config ReadConfig(InputOptions typed, const std::vector<std::string>& given);

}  // namespace memreuse
