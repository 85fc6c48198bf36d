#include "checker/planners/offline_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "checker/support/text.h"

namespace memreuse {
namespace {

using tflite::micro::Target;

// One for all targets, one for each, and two with scratch on top.
constexpr std::size_t kMaxSearches = 1 + tflite::micro::kTargets.size() + 2;
// An alignment that no other offset in a model can meet.
constexpr Bytes kOnlyOffsetZero = Bytes{1} << 31;

// What one target makes of a plan.
struct DeviceFigures {
  RuntimeArena runtime;
  bool safe = false;
};

std::vector<DeviceFigures> FiguresOnDevice(const RuntimeModel& model) {
  std::vector<DeviceFigures> figures;
  for (const Target target : model.targets()) {
    const Document document = model.On(target).Read();
    figures.push_back({document.plan.runtime.value_or(RuntimeArena()),
                       Check(document, {.max_findings = 0}).passed});
  }
  return figures;
}

Bytes SumOfArenas(const std::vector<DeviceFigures>& figures) {
  return std::transform_reduce(figures.begin(), figures.end(), Bytes{0}, std::plus(),
                               [](const DeviceFigures& each) { return each.runtime.arena_bytes; });
}

void TurnOver(Bytes arena_size, Document& document) {
  for (Placement& placement : document.plan.placements.value()) {
    const Bytes end = placement.offset + document.graph.tensors[placement.tensor].size;
    placement.offset = arena_size - std::min(end, arena_size);
  }
}

// One plan has to serve targets whose kernels want different scratch, and the runtime may place
// that better or worse than a planner foresaw. So this tries several plans, and keeps the smallest
// of those that harm no target.
class OfflineSearch {
 public:
  OfflineSearch(const Planner& planner, const RuntimeModel& model, PlanOptions options)
      : planner_(planner),
        model_(model),
        options_(std::move(options)),
        targets_(model.targets()),
        before_(FiguresOnDevice(model)) {
    for (const Target target : targets_) {
      const Document& graph = graphs_.emplace_back(GraphFor({&target, 1})).document;
      const CheckedPlan checked(graph, {.max_findings = 0});
      bounds_.push_back(checked.usage().front().lower_bound);
      // A copy between subgraphs can be skipped in more ways than the bound knows.
      bounds_hold_ =
          bounds_hold_ && std::ranges::count(graph.graph.kernels, "call", &Kernel::op) <=
                              std::ranges::count(graph.graph.kernels, "CALL_ONCE", &Kernel::op);
    }
    options_.time_limit_seconds /= static_cast<double>(targets_.size() == 1 ? 1 : kMaxSearches);
  }

  PlanResult Run(const Document& document) {
    if (PlanResult result = Search(GraphFor(targets_)); !result.document) return result;
    for (std::size_t i = 0; i < targets_.size() && !AtBounds(); ++i) Search(graphs_[i]);
    if (!AtBounds()) SearchWithScratchOnTop(bounds_);
    if (!AtBounds()) SearchWithScratchOnTop(HeadsBefore());
    if (!AtBounds()) TryPresentLayouts();
    if (after_.empty()) {
      return {
          .status = PlanStatus::kGraphFault,
          .reason = "No offline plan was found that is safe once the runtime has placed the rest."};
    }
    PlanResult result{.document = WithOfflinePlan(document, std::move(best_))};
    result.proven_optimal = bounds_hold_ && AtBounds() && after_.front().runtime.complete;
    for (std::size_t i = 0; i < targets_.size(); ++i) result.notes.push_back(NoteOn(i));
    if (std::ranges::all_of(before_, &DeviceFigures::safe) &&
        SumOfArenas(after_) >= SumOfArenas(before_)) {
      result.notes.emplace_back("Nothing is gained: the model needed no more as it was.");
    }
    if (!after_.front().runtime.complete) {
      result.notes.emplace_back(
          "No room is kept for needs that are unknown, so compare both models on the device.");
    }
    return result;
  }

 private:
  tflite::Translation GraphFor(std::span<const Target> targets) const {
    return model_.GraphToPlan(targets, tflite::Reshapes::kAllViews);
  }

  PlanResult Search(const tflite::Translation& graph, bool upside_down = false) {
    std::vector<Bytes> key;
    for (const Tensor& tensor : graph.document.graph.tensors)
      key.insert(key.end(), {tensor.size, tensor.alignment});
    if (!searched_.insert(std::move(key)).second) return {};
    PlanResult result = RunPlanner(planner_, graph.document, options_);
    if (!result.document) return result;
    const Bytes size = result.report.arenas.front().size;
    if (upside_down && size >= kOnlyOffsetZero) return result;
    if (upside_down) TurnOver(size, *result.document);
    Try(model_.OffsetsOf(graph, *result.document));
    return result;
  }

  // Aims at a head of goals[i] on target i. The tensors must then stay below the least goal, and a
  // target with a higher one has the difference free on top. A kernel that wants 100 bytes on a
  // target with 70 free needs only the 30 below them kept clear. A planner cannot be told "at the
  // top", but a vast alignment means "at the bottom", and its plan can be turned over.
  void SearchWithScratchOnTop(const std::vector<Bytes>& goals) {
    const Bytes least = std::ranges::min(goals);
    tflite::Translation graph = graphs_.front();
    std::vector<TensorId> at_bottom;
    for (const TensorId id : graph.scratch) {
      Bytes whole = 0;
      Bytes below = 0;
      for (std::size_t i = 0; i < goals.size(); ++i) {
        const Bytes wanted = graphs_[i].document.graph.tensors[id].size;
        whole = std::max(whole, wanted);
        below = std::max(below, wanted - std::min(wanted, goals[i] - least));
      }
      Tensor& scratch = graph.document.graph.tensors[id];
      scratch.size = below;
      if (below == 0 || below == whole) continue;
      scratch.alignment = kOnlyOffsetZero;
      at_bottom.push_back(id);
    }
    if (at_bottom.size() > 1) graph.document.graph.same_address.push_back(std::move(at_bottom));
    Search(graph, /*upside_down=*/true);
  }

  std::vector<Bytes> HeadsBefore() const {
    std::vector<Bytes> heads;
    heads.reserve(before_.size());
    for (const DeviceFigures& figures : before_) heads.push_back(figures.runtime.head_bytes);
    return heads;
  }

  // Each target's present layout, made an offline plan. If each harms another target, then only the
  // offsets on which they agree, which changes none of them; with the inputs, if that does no harm.
  void TryPresentLayouts() {
    std::vector<OfflinePlan> layouts;
    for (const Target target : targets_) {
      const tflite::Translation present = model_.On(target).Translate();
      Try(layouts.emplace_back(model_.OffsetsOf(present, present.document)));
    }
    OfflinePlan agreed = layouts.front();
    for (const OfflinePlan& layout : layouts) {
      for (std::size_t i = 0; i < agreed.size(); ++i) {
        if (layout[i] != agreed[i]) agreed[i] = tflite::kRuntimePlaced;
      }
    }
    const std::vector<tflite::Index> inputs = model_.Decode().subgraphs.front().inputs;
    for (const OfflinePlan& layout : layouts) {
      OfflinePlan with_inputs = agreed;
      for (const tflite::Index input : inputs) with_inputs[input] = layout[input];
      Try(with_inputs);
    }
    Try(agreed);
  }

  void Try(const OfflinePlan& plan) {
    if (!tried_.insert(plan).second) return;
    std::vector<DeviceFigures> figures = FiguresOnDevice(model_.With(plan));
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (!figures[i].safe ||
          (before_[i].safe && figures[i].runtime.head_bytes > before_[i].runtime.head_bytes)) {
        return;
      }
    }
    if (!after_.empty() && SumOfArenas(figures) >= SumOfArenas(after_)) return;
    best_ = plan;
    after_ = std::move(figures);
  }

  bool AtBound(std::size_t target) const {
    return !after_.empty() && after_[target].runtime.head_bytes <= bounds_[target];
  }
  bool AtBounds() const {
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (!AtBound(i)) return false;
    }
    return true;
  }

  std::string NoteOn(std::size_t target) const {
    const RuntimeArena& before = before_[target].runtime;
    const RuntimeArena& after = after_[target].runtime;
    const auto change = [](Bytes from, Bytes to) {
      return from == to
                 ? "stays at " + FormatCount(to, "byte")
                 : fmt::format("goes from {} to {}", FormatNumber(from), FormatCount(to, "byte"));
    };
    const std::string quality = !bounds_hold_ || !after.complete ? ""
                                : AtBound(target)
                                    ? ", which is optimal"
                                    : "; its lower bound is " + FormatNumber(bounds_[target]);
    return fmt::format("On {} the head {}{}. The arena {}{}.", after.target,
                       change(before.head_bytes, after.head_bytes), quality,
                       change(before.arena_bytes, after.arena_bytes),
                       after.complete ? "" : ", plus what is unverified");
  }

  const Planner& planner_;
  const RuntimeModel& model_;
  PlanOptions options_;
  const std::vector<Target> targets_;
  // These four are by target; `after_` is empty until a plan has been accepted.
  const std::vector<DeviceFigures> before_;
  std::vector<DeviceFigures> after_;
  std::vector<tflite::Translation> graphs_;
  std::vector<Bytes> bounds_;
  bool bounds_hold_ = true;
  OfflinePlan best_;
  std::set<std::vector<Bytes>> searched_;  // Graphs, by their tensors' sizes and alignments.
  std::set<OfflinePlan> tried_;
};

}  // namespace

PlanResult PlanOffline(const Planner& planner, const Document& document,
                       const PlanOptions& options) {
  const RuntimeModel& model = *document.runtime_model;
  PlanOptions inner = options;
  inner.capacities.clear();
  if (planner.searches) return OfflineSearch(planner, model, inner).Run(document);
  const tflite::Translation graph = model.GraphToPlan(model.targets(), tflite::Reshapes::kAllViews);
  PlanResult result = RunPlanner(planner, graph.document, inner);
  if (!result.document) return result;
  return {.document = WithOfflinePlan(document, model.OffsetsOf(graph, *result.document))};
}

bool IsSafeOnAllTargets(const RuntimeModel& model) {
  return std::ranges::all_of(FiguresOnDevice(model), &DeviceFigures::safe);
}

const Planner& RuntimePlanner() {
  static const Planner planner = {
      .name = "tflm",
      .summary = "TFLite Micro's own planner, as it lays out a model with no offline plan",
      .plan = [](const Document& document, const PlanOptions& /*options*/) {
        const std::size_t count = document.runtime_model->Translate().tensors.size();
        return PlanResult{
            .document = WithOfflinePlan(document, OfflinePlan(count, tflite::kRuntimePlaced))};
      }};
  return planner;
}

}  // namespace memreuse
