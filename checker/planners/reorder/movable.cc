#include "checker/planners/reorder/movable.h"

#include <stdexcept>

#include "checker/formats/tflite/runtime_model.h"
#include "checker/formats/tflite/tflite_writer.h"
#include "checker/planners/reorder/hidden_effects.h"
#include "checker/planners/reorder/verifier.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::reorder {
namespace {

void RequireDerivedLifetimes(const Graph& graph) {
  for (const Tensor& tensor : graph.tensors) {
    if (!tensor.live) continue;
    throw InputError("", "the kernels cannot be reordered, because the lifetime of " +
                             Quote(tensor.id) +
                             " is only declared: it holds for the listed order, and does not say "
                             "which kernels depend on which");
  }
  if (!graph.ordered_by.streams) {
    throw InputError("",
                     "the kernels cannot be reordered, because a parallel executor ignores the "
                     "order in which they are listed");
  }
}

}  // namespace

Document WithKernelOrder(Document document, std::span<const KernelId> order) {
  Graph& graph = document.graph;
  std::vector<KernelId> steps(order.size());
  std::vector<Kernel> kernels;
  kernels.reserve(order.size());
  for (const KernelId old : order) {
    steps[old] = static_cast<KernelId>(kernels.size());
    kernels.push_back(std::move(graph.kernels[old]));
  }
  graph.kernels = std::move(kernels);
  const auto renumber = [&](std::vector<KernelId>& list) {
    for (KernelId& id : list) id = steps[id];
  };
  for (std::vector<Sync>* syncs : {&graph.syncs, &document.plan.syncs}) {
    for (Sync& sync : *syncs) {
      sync.from = steps[sync.from];
      sync.to = steps[sync.to];
    }
  }
  for (Tensor& tensor : graph.tensors) {
    if (!tensor.choice) continue;
    for (Binding& binding : *tensor.choice) binding.kernel = steps[binding.kernel];
  }
  for (UnverifiedNote& note : graph.unverified) renumber(note.kernels);
  for (Fault& fault : graph.faults) renumber(fault.kernels);
  for (std::vector<KernelId>& group : document.plan.fused) renumber(group);
  return document;
}

MovableKernels::MovableKernels(const Document& document) : document_(document) {
  if (const auto& model = document.runtime_model) {
    tflite::RequireReorderable(model->Write());
    model_ = model->GraphToPlan(model->targets(), tflite::Reshapes::kAllViews);
  }
  RequireDerivedLifetimes(graph().graph);
  restrictions_.hidden = FindHiddenEffects(graph().graph);
  restrictions_.fixed.assign(restrictions_.hidden.size(), model_.has_value());
  if (model_) RestrictOperators();
}

// Only the main subgraph's operators move, and of those only the ones that are a single kernel.
void MovableKernels::RestrictOperators() {
  using enum tflite::OperatorKind;
  const tflite::Model model = document_.runtime_model->Decode();
  const tflite::Subgraph& main = model.subgraphs.front();
  for (std::size_t i = 0; i < main.operators.size(); ++i) {
    const tflite::Operator& op = main.operators[i];
    const KernelId kernel = model_.value().kernels.front()[i];
    restrictions_.fixed[kernel] = op.kind != kPlain && op.kind != kCustom && op.kind != kReshape;
    const auto is_variable = [&](tflite::Index input) { return main.tensors[input].is_variable; };
    // Two operators may name one tensor as their scratch or intermediate.
    if (op.kind == kCustom || std::ranges::any_of(op.inputs, is_variable) || !op.scratch.empty() ||
        !op.intermediates.empty()) {
      restrictions_.hidden[kernel] = true;
    }
  }
}

Document MovableKernels::InOrder(std::span<const KernelId> order) const {
  Document reordered = WithKernelOrder(graph(), order);
  if (const auto change = FindChangeOfMeaning(graph(), reordered, restrictions_.hidden))
    throw std::logic_error("reordering changed what the graph computes, which is a bug: " +
                           *change);
  if (!model_) return reordered;
  const std::vector<KernelId>& firsts = model_->kernels.front();
  std::vector<tflite::Index> operators;
  for (const KernelId kernel : order) {
    const auto first = std::lower_bound(firsts.begin(), firsts.end(), kernel);
    if (first != firsts.end() && *first == kernel)
      operators.push_back(static_cast<tflite::Index>(first - firsts.begin()));
  }
  return WithOperatorOrder(document_, operators);
}

}  // namespace memreuse::reorder
