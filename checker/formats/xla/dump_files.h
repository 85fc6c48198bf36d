// The files of an XLA dump on disk. A module's files share a stem that ends in
// "after_optimizations": STEM-buffer-assignment.txt, STEM-buffer-assignment-values.txt,
// STEM-live-range.txt and STEM.txt, each perhaps with ".gz" or ".zst" after it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memreuse::xla {

// The files of one module, in the order in which they are joined.
struct ModuleFiles {
  std::vector<std::string> parts;
  std::string fault;  // Unless empty, why it cannot be read: the first part is not the assignment.
};

// The modules that these paths make up, sorted. It goes by their names, and opens no file. A dump
// that has only protos gives one, with a fault.
std::vector<ModuleFiles> GroupModules(const std::vector<std::string>& paths);

// "jit_step" for a path whose last part is "module_0007.jit_step.cpu_after_optimizations.txt". None
// unless XLA numbered it so. The number changes from build to build.
std::optional<std::string> NumberedModuleName(const std::string& path);

// The buffer-assignment file of each module in and below `folder`, sorted. Throws InputError if the
// folder cannot be listed, or if a module has a fault.
std::vector<std::string> ModulesIn(const std::string& folder);

// The buffer-assignment file of the module that the file at `path` is part of. None if it is not
// named like a part, or if either file is missing.
std::optional<std::string> ModuleOf(const std::string& path);

// Adds the file called `name` to the `text` of its module, decompressed. Throws InputError.
void AppendPart(const std::string& name, std::string bytes, std::uint64_t max_bytes,
                std::string& text);

// All the files of a module, decompressed and concatenated. `module` comes from one of the above.
// Throws InputError.
std::string LoadModule(const std::string& module);

}  // namespace memreuse::xla
