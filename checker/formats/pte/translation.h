// A whole ExecuTorch program as a document.
#pragma once

#include <string_view>
#include <vector>

#include "checker/formats/input.h"
#include "checker/formats/pte/method_translation.h"
#include "checker/formats/pte/program.h"
#include "checker/model/document.h"

namespace memreuse::pte {

struct Translation {
  std::vector<Method> methods;
  std::vector<MethodTensors> tensors;  // For each method.
  Document document;
};

// `program` is a .pte file, and must outlive the result. Throws InputError.
Translation Translate(std::string_view program, const ReadOptions& options,
                      StrayReshapes strays = StrayReshapes::kAsPlanned);

}  // namespace memreuse::pte
