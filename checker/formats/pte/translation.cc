#include "checker/formats/pte/translation.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/pte/shared_state.h"
#include "checker/support/text.h"

namespace memreuse::pte {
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

void NoteDeclaredOperators(const ReadOptions& options, Graph& graph) {
  for (const std::string& op : options.in_place_ops) {
    bool overloads = false;
    bool named = false;
    bool permitted = false;
    for (const Kernel& kernel : graph.kernels) {
      if (op.empty() || (kernel.op != op && !kernel.op.starts_with(op + "."))) continue;
      (kernel.op == op ? named : overloads) = true;
      permitted |= std::ranges::any_of(kernel.outputs, [&](TensorId id) {
        return graph.tensors[id].IsRef() || !graph.tensors[id].may_overwrite.empty();
      });
    }
    if (!named && !overloads) continue;
    graph.assumptions.push_back(fmt::format(
        "The user declares that {}{} can run in place{}.", overloads ? "every overload of " : "",
        Quote(op), permitted ? "" : ", but no call of it here can, so that is ignored"));
  }
}

}  // namespace

Translation Translate(std::string_view program, const ReadOptions& options, StrayReshapes strays) {
  Translation translation{.methods = DecodeProgram(program)};
  Document& document = translation.document;
  document.plan.arenas.clear();
  document.plan.placements.emplace();
  GraphAssembler assembler(document.graph, program.size());
  for (const Method& method : translation.methods) {
    translation.tensors.push_back(
        TranslateMethod(method, options, assembler, document.plan, strays));
  }
  if (document.plan.arenas.empty()) document.plan.arenas = Plan().arenas;
  CheckSharedState(translation, assembler);
  NoteAssumptions(translation.methods, document.graph);
  NoteDeclaredOperators(options, document.graph);
  return translation;
}

}  // namespace memreuse::pte
