// What a folder stands for. The command and the page both ask here, so that they check the same
// plans.
//
// At any depth, these count: each module of an XLA dump, each .tflite, .lite and .pte file, and
// each .json, .csv, .tsv and .ir file that is not plainly other data. Any may end in .gz or .zst.
// The rest of a dump does not count, nor does a hidden file, nor anything but a dump in a hidden
// folder, node_modules or __MACOSX. A model in C source counts only if it is named itself.
#pragma once

#include <string>
#include <vector>

namespace memreuse {

struct FolderInput {
  // Joined with line ends, they are one input, which goes by the first. Only a module has several.
  std::vector<std::string> files;
  bool may_be_other_data = false;  // It counts unless IsOtherData() holds for its bytes.
  std::string fault;               // Unless empty, why the input is unreadable.
};

// `paths` are those of all the folder's files, relative to it, with "/" between their parts. The
// result is sorted by first file. It opens no file.
std::vector<FolderInput> InputsOfFolder(const std::vector<std::string>& paths);

// Whether a file was never meant as a plan, as package.json or a table of timings: well-formed JSON
// with none of a document's keys, or text that no reader recognises. An empty or damaged file is
// not, so that a plan which was cut short is refused, not passed over.
bool IsOtherData(std::string bytes);

// The relative paths of the files in and below `folder`. Links to folders are not followed, and a
// dangling link is listed. Throws InputError.
std::vector<std::string> FilesBelow(const std::string& folder);

struct FolderPlans {
  std::vector<FolderInput> plans;        // Their paths start with the folder's.
  std::vector<std::string> passed_over;  // Other data under a name that a plan might have.
  std::vector<std::string> models;  // .onnx and .pt2 files, which only the Python package reads.
};

// All of the above, for a folder on this machine. Throws InputError.
FolderPlans PlansInFolder(const std::string& folder);

// A file's bytes or, if it is part of a dump's module, the whole module's. Throws InputError.
std::string ReadWithSiblings(const std::string& path);

}  // namespace memreuse
