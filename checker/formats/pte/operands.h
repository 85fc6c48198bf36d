// Which values an instruction reads and which it writes. The file gives one list of arguments and
// leaves the rest to the exporter's conventions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/pte/program.h"

namespace memreuse::pte {

enum class Effect : std::uint8_t {
  kWrites,    // Fills its results.
  kUpdates,   // Changes its first argument, for which its result then stands.
  kViews,     // Its result stands for its first argument.
  kAppends,   // Fills one slice of its result, on each trip of a `map`.
  kMoves,     // As kViews, but each arm of a `cond` may choose another argument.
  kDelegate,  // Its results are some of the last of `reads`; the file does not say how many.
};

// Only tensors, with lists written out.
struct Operands {
  Effect effect = Effect::kWrites;
  std::vector<ValueId> reads;
  std::vector<ValueId> results;
  bool results_in_doubt = false;  // An out variant whose results are not its out parameters.
};

// The tensors among `values` and in their lists.
std::vector<ValueId> TensorsAmong(const Method& method, std::span<const ValueId> values,
                                  GraphAssembler& assembler);

// For each instruction. With kUpdates, kViews or kMoves there is a read, and exactly one result.
// Throws InputError.
std::vector<Operands> FindOperands(const Method& method, GraphAssembler& assembler);

}  // namespace memreuse::pte
