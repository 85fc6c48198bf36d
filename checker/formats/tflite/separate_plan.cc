#include "checker/formats/tflite/separate_plan.h"

#include <algorithm>
#include <utility>

#include "checker/analysis/layout.h"
#include "checker/formats/tflite/runtime_model.h"

namespace memreuse::tflite {
namespace {

// False also if the plan has a fault that its offsets alone would not show.
bool IsOfflinePlan(const Document& document, const Translation& original) {
  const Plan& plan = document.plan;
  if (!plan.placements || plan.arenas.size() > 1 || !plan.syncs.empty() ||
      !plan.workspace_slots.empty()) {
    return false;
  }
  const Analysis analysis(document);
  const Layout layout(analysis, plan);
  const Bytes limit = std::min<Bytes>(layout.ArenaSize(0), INT32_MAX);
  const auto is_sound = [&](TensorId id, TensorId first_instance) {
    const Tensor& tensor = document.graph.tensors[id];
    if (!tensor.IsStorage() || tensor.size == 0) return true;
    const Placement* const own = layout.PlacementOf(id);
    if (own == nullptr) return tensor.external || tensor.InPlaceAtStart() || id != first_instance;
    return own->size.value_or(tensor.size) >= tensor.size && own->offset + tensor.size <= limit &&
           own->offset % plan.arenas.front().alignment == 0 &&
           layout.AddressOf(id) == layout.AddressOf(first_instance);
  };
  return std::ranges::all_of(original.tensors, [&](const std::vector<TensorId>& instances) {
    return std::ranges::all_of(instances, [&](TensorId id) { return is_sound(id, instances[0]); });
  });
}

}  // namespace

Document WithSeparatePlan(Document document, Plan plan) {
  const Translation original = document.runtime_model->Translate();
  document.plan = std::move(plan);
  if (IsOfflinePlan(document, original)) {
    return WithOfflinePlan(document, document.runtime_model->OffsetsOf(original, document));
  }
  document.runtime_model = nullptr;
  for (const TensorId id : original.scratch) document.graph.tensors[id].external = true;
  document.graph.assumptions.clear();
  document.graph.unverified.push_back(
      {.reason = "the plan is not one offset for each tensor in one arena, so TFLite Micro cannot "
                 "follow it, and what that runtime adds was not counted"});
  return document;
}

}  // namespace memreuse::tflite
