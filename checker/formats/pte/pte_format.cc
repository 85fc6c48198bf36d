#include <algorithm>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/input.h"
#include "checker/formats/pte/method_translation.h"
#include "checker/formats/pte/program.h"
#include "checker/support/text.h"

namespace memreuse {
namespace pte {
namespace {

void NoteAssumptions(const std::vector<Method>& methods, Graph& graph) {
  if (std::ranges::any_of(graph.tensors, &Tensor::IsView)) {
    graph.assumptions.emplace_back(
        "A tensor that no instruction writes, with the address, size and type of an earlier one, "
        "is a reshape of it.");
  }
  const auto delegates = [](const Method& method) {
    return std::ranges::count(method.instructions, InstructionKind::kDelegate, &Instruction::kind) >
           0;
  };
  if (std::ranges::any_of(methods, delegates)) {
    graph.assumptions.emplace_back(
        "Delegates touch only their arguments; the memory that they plan for themselves is not in "
        "the file.");
  }
}

// ReadInput() notes those operators that are declared with their overload.
void NoteDeclaredOperators(const ReadOptions& options, Graph& graph) {
  for (const std::string& op : options.in_place_ops) {
    const auto overloads = [stem = op + "."](const Kernel& kernel) {
      return kernel.op.starts_with(stem);
    };
    if (std::ranges::none_of(graph.kernels, overloads)) continue;
    graph.assumptions.push_back("The user declares that every overload of " + Quote(op) +
                                " can run in place.");
  }
}

Document ReadProgram(const Source& source, const ReadOptions& options) {
  std::string decoded;
  const std::string_view file = FlatbufferIn(source.bytes(), kIdentifierStem, decoded);
  const std::vector<Method> methods = DecodeProgram(file);
  Document document;
  document.plan.arenas.clear();
  document.plan.placements.emplace();
  GraphAssembler assembler(document.graph, file.size());
  for (const Method& method : methods) TranslateMethod(method, options, assembler, document.plan);
  if (document.plan.arenas.empty()) document.plan.arenas = Plan().arenas;
  NoteAssumptions(methods, document.graph);
  NoteDeclaredOperators(options, document.graph);
  return document;
}

}  // namespace
}  // namespace pte

Format PteFormat() {
  return {
      .name = "pte",
      .summary = "ExecuTorch program, as a .pte file or a C array",
      .recognise =
          [](std::string_view bytes) { return HoldsFlatbuffer(bytes, pte::kIdentifierStem); },
      .read = pte::ReadProgram,
  };
}

}  // namespace memreuse
