// ONNX and PyTorch models, which the adapters of the Python package turn into documents.
// `python -m memreuse` starts this program with its interpreter in MEMREUSE_PYTHON.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace memreuse {

bool ReadsFrameworkModels();  // Whether there is an interpreter.

// The document of the model at `path`, with `dims` as --dim takes them. Nothing if the file is no
// such model, or if there is no interpreter. Throws InputError.
std::optional<std::string> ReadFrameworkModel(const std::string& path,
                                              const std::vector<std::string>& dims);

}  // namespace memreuse
