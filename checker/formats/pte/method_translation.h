// One ExecuTorch method as part of a document. Methods follow each other in the list of kernels,
// and each has arenas of its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/input.h"
#include "checker/formats/pte/program.h"
#include "checker/formats/pte/value_table.h"
#include "checker/model/document.h"

namespace memreuse::pte {

// What writing a plan back needs to know of a translation.
struct MethodTensors {
  ArenaId first_arena = 0;
  std::vector<std::optional<TensorId>> of_value;  // None if nothing uses the value.
  std::string guess;                  // Unless empty: why the graph may not be the method's.
  std::vector<std::string> rejoined;  // A line for each stray reshape that was given a base.
};

// Adds to the assembler's graph and to `plan`, which has a list of placements. Throws InputError.
MethodTensors TranslateMethod(const Method& method, const ReadOptions& options,
                              GraphAssembler& assembler, Plan& plan,
                              StrayReshapes strays = StrayReshapes::kAsPlanned);

}  // namespace memreuse::pte
