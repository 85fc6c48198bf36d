#include "checker/formats/tflite/runtime_remarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "checker/support/text.h"

namespace memreuse::tflite {
namespace {

class RuntimeRemarks {
 public:
  RuntimeRemarks(const Model& model, Translation& translation, RuntimeArena& runtime)
      : model_(model),
        translation_(translation),
        graph_(translation.document.graph),
        runtime_(runtime) {
    for (const Subgraph& subgraph : model.subgraphs) {
      first_tensor_.push_back(tensors_.size());
      for (const ModelTensor& tensor : subgraph.tensors) tensors_.push_back(&tensor);
    }
  }

  void AddAssumptions() {
    graph_.assumptions.push_back(fmt::format(
        "The figures are for {}, with target {} and an arena that starts at a multiple of 16.",
        runtime_.version, runtime_.target));
    std::size_t offline = 0;
    std::size_t online = 0;
    bool placed_variable = false;
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const std::optional<TensorId> id = IdOf(i);
      if (!id || graph_.tensors[*id].external || graph_.tensors[*id].kind == TensorKind::kConstant)
        continue;
      ++(tensors_[i]->offset == kRuntimePlaced ? online : offline);
      placed_variable = placed_variable || tensors_[i]->is_variable;
    }
    if (online > 0) {
      graph_.assumptions.push_back(
          offline == 0 ? "The model has no offline plan, so its tensors lie where TFLite Micro's "
                         "planner puts them."
                       : fmt::format("TFLite Micro's planner places the {} with offset -1.",
                                     FormatCount(online, "tensor")));
    }
    if (placed_variable) {
      graph_.assumptions.emplace_back(
          "A variable with an offset is safe only on this target: the runtime may put another "
          "target's scratch on it.");
    }
    if (translation_.document.plan.arenas.size() > 1) {
      graph_.assumptions.emplace_back(
          "The runtime also reserves room for fast scratch in its own arena, wherever the firmware "
          "has the NPU find it.");
    }
  }

  // One warning for all operators of one name and reason.
  void AddUnknownNeeds(const micro::Footprint& footprint) {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<KernelId>> unknown;
    for (Index subgraph = 0; subgraph < model_.subgraphs.size(); ++subgraph) {
      const std::vector<Operator>& operators = model_.subgraphs[subgraph].operators;
      for (std::size_t op = 0; op < operators.size(); ++op) {
        const std::string& reason = footprint.operators[subgraph][op].unknown;
        if (reason.empty()) continue;
        unknown[{operators[op].name, reason}].push_back(translation_.kernels[subgraph][op]);
      }
    }
    for (const auto& [what, kernels] : unknown) {
      LeaveOut({.reason = fmt::format("the arena may need more for {} ({}): {}", Quote(what.first),
                                      FormatCount(kernels.size(), "operator"), what.second),
                .kernels = kernels});
    }
  }

  void AddShapeWarnings(std::span<const micro::ShapeWarning> shapes) {
    for (const micro::ShapeWarning& warning : shapes) {
      const std::optional<TensorId> id = IdOf(first_tensor_[warning.subgraph] + warning.tensor);
      if (!id) continue;
      LeaveOut({.reason = fmt::format("the stored shape of {} may not be its real one: {}",
                                      NameOf(*id), warning.reason),
                .tensors = {*id}});
    }
  }

  void AddTensorWarnings() {
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const ModelTensor& source = *tensors_[i];
      const std::optional<TensorId> id = IdOf(i);
      if (!id || source.has_data) continue;
      if (ElementOf(source.type).bytes == 0) {
        LeaveOut({.reason = fmt::format("{} is of type {}, which has no static size, so it is left "
                                        "to the runtime and not counted",
                                        NameOf(*id), TypeName(source.type)),
                  .tensors = {*id}});
      } else if (source.offset > 0 && source.offset % kArenaAlignment != 0 &&
                 !graph_.tensors[*id].external) {
        translation_.document.plan.arenas.front().alignment = 1;
        graph_.unverified.push_back(
            {.reason =
                 fmt::format("the offset of {} is not a multiple of 16. TFLite Micro takes it "
                             "as given, and the file does not say whether the kernels can "
                             "work with it",
                             NameOf(*id)),
             .tensors = {*id}});
      }
    }
  }

  // The runtime decides whether a variable goes into the tail by the plan's entry at the variable's
  // index, counted within its subgraph. Past the first subgraph, that is another tensor's entry.
  void AddLostVariables() {
    for (Index subgraph = 1; subgraph < model_.subgraphs.size(); ++subgraph) {
      const std::vector<ModelTensor>& tensors = model_.subgraphs[subgraph].tensors;
      for (Index index = 0; index < tensors.size(); ++index) {
        const std::optional<TensorId> id = IdOf(first_tensor_[subgraph] + index);
        if (!id || !tensors[index].is_variable || tensors[index].offset != kRuntimePlaced ||
            tensors_[index]->offset == kRuntimePlaced) {
          continue;
        }
        graph_.faults.push_back(
            {.rule = Rule::kUnassigned,
             .reason = fmt::format("the variable {} gets no memory: TFLite Micro looks it up as "
                                   "entry {} of the offline plan, which is the offset of {}",
                                   NameOf(*id), index, Quote(tensors_[index]->name)),
             .fix = fmt::format("set entry {} of the plan to -1, as `memreuse fix` does", index),
             .tensors = {*id}});
      }
    }
  }

 private:
  std::optional<TensorId> IdOf(std::size_t tensor) const {
    const std::vector<TensorId>& instances = translation_.tensors[tensor];
    return instances.empty() ? std::nullopt : std::optional(instances.front());
  }
  std::string NameOf(TensorId id) const { return Quote(graph_.tensors[id].id); }

  void LeaveOut(UnverifiedNote note) {
    graph_.unverified.push_back(std::move(note));
    runtime_.complete = false;
  }

  const Model& model_;
  Translation& translation_;
  Graph& graph_;
  RuntimeArena& runtime_;
  std::vector<const ModelTensor*> tensors_;  // In the order of a plan's offsets.
  std::vector<std::size_t> first_tensor_;    // By subgraph.
};

}  // namespace

void AddRuntimeRemarks(const Model& model, const micro::Footprint& footprint,
                       std::span<const micro::ShapeWarning> shapes, Translation& translation) {
  RuntimeRemarks remarks(model, translation, translation.document.plan.runtime.value());
  remarks.AddAssumptions();
  remarks.AddUnknownNeeds(footprint);
  remarks.AddShapeWarnings(shapes);
  remarks.AddTensorWarnings();
  remarks.AddLostVariables();
}

}  // namespace memreuse::tflite
