#include "checker/planners/search/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "checker/planners/search/box_search.h"
#include "checker/support/text.h"

namespace memreuse::search {
namespace {

constexpr std::size_t kMaxNamedInReason = 10;

std::string Without(const ArenaModel& model) {
  std::string text;
  for (const std::string& technique : model.UnusedTechniques()) {
    text += (text.empty() ? " without " : " or ") + technique;
  }
  return text;
}

std::string NoteOn(const ArenaModel& model, const Arena& arena,
                   const SearchState::Snapshot& snapshot, bool cancelled) {
  const std::string name = Quote(arena.id);
  if (snapshot.best == snapshot.bound) return fmt::format("Arena {} is proven optimal.", name);
  if (snapshot.best < snapshot.bound)
    return fmt::format("Arena {} leaves out tensors that tight would place.", name);
  if (snapshot.best <= snapshot.own_bound)
    return fmt::format("Arena {} is the least possible{}.", name, Without(model));
  return fmt::format("Arena {} is not proven optimal: {}, and up to {} may be left to save.", name,
                     cancelled ? "the search was stopped" : "time ran out",
                     FormatCount(snapshot.best - snapshot.own_bound, "byte"));
}

// The largest first.
std::vector<TensorId> Culprits(const ArenaModel& model, const Bound& bound, Height capacity) {
  std::vector<TensorId> tensors = bound.tensors;
  if (!bound.cores.empty()) {
    for (const int core :
         NarrowCulprits(model.core_boxes(), bound.cores, capacity - model.least_over_read())) {
      tensors.push_back(model.StorageOfCore(core));
    }
  }
  const Graph& graph = model.facts().problem.graph();
  std::ranges::sort(tensors, {},
                    [&](TensorId id) { return std::pair(~graph.tensors[id].size, id); });
  tensors.erase(std::unique(tensors.begin(), tensors.end()), tensors.end());
  return tensors;
}

void Blame(const ArenaModel& model, const Bound& bound, Height capacity, PlanResult& result) {
  const Graph& graph = model.facts().problem.graph();
  const std::vector<TensorId> culprits = Culprits(model, bound, capacity);
  if (culprits.empty()) return;
  result.reason += culprits.size() == 1 ? " This tensor alone does not fit:"
                                        : fmt::format(" These {} tensors alone do not fit:",
                                                      FormatNumber(culprits.size()));
  for (const TensorId id : culprits) {
    const Tensor& tensor = graph.tensors[id];
    if (result.tensors.size() < kMaxNamedInReason) {
      result.reason += fmt::format("{} {} ({})", result.tensors.empty() ? "" : ",",
                                   Quote(tensor.id), HumanSize(tensor.size));
    }
    result.tensors.push_back(tensor.id);
  }
  if (culprits.size() > kMaxNamedInReason) {
    result.reason += fmt::format(" and {} more", FormatNumber(culprits.size() - kMaxNamedInReason));
  }
  result.reason += '.';
}

PlanStatus StatusOf(const SearchState& state) {
  const SearchState::Snapshot snapshot = state.snapshot();
  const Height capacity = state.goal().capacity;
  if (snapshot.best <= capacity) return PlanStatus::kPlanned;
  if (snapshot.bound > capacity) return PlanStatus::kCannotFit;
  return snapshot.own_bound > capacity ? PlanStatus::kTooLarge : PlanStatus::kTimedOut;
}

void ExplainMisfit(const ArenaModel& model, const Arena& arena, const SearchState& state,
                   bool cancelled, PlanResult& result) {
  const SearchState::Snapshot snapshot = state.snapshot();
  const Height capacity = state.goal().capacity;
  const std::string room =
      fmt::format("arena {} in {}", Quote(arena.id), FormatCount(capacity, "byte"));
  if (result.status == PlanStatus::kCannotFit) {
    result.reason = fmt::format("No plan can fit {}: it needs at least {}.", room,
                                FormatNumber(snapshot.bound));
    Blame(model, state.bound(), capacity, result);
  } else if (result.status == PlanStatus::kTooLarge) {
    result.reason = fmt::format("No plan can fit {}{}: it needs at least {}.", room, Without(model),
                                FormatNumber(snapshot.own_bound));
    Blame(model, state.own_bound(), capacity, result);
  } else {
    result.reason = fmt::format(
        "{} before a plan was found that fits {}. The best takes {}, and the lower bound is {}.",
        cancelled ? "The search was stopped" : "Time ran out", room, FormatNumber(snapshot.best),
        FormatNumber(snapshot.bound));
  }
}

}  // namespace

void GiveVerdict(const std::deque<ArenaModel>& models, const std::deque<SearchState>& states,
                 bool cancelled, PlanResult& result) {
  const std::vector<Arena>& arenas = models.front().facts().problem.arenas();
  result.proven_optimal = std::ranges::all_of(states, [](const SearchState& state) {
    return state.snapshot().best == state.snapshot().bound;
  });
  for (const PlanStatus status :
       {PlanStatus::kCannotFit, PlanStatus::kTooLarge, PlanStatus::kTimedOut}) {
    for (ArenaId arena = 0; arena < arenas.size(); ++arena) {
      if (StatusOf(states[arena]) != status) continue;
      result.status = status;
      return ExplainMisfit(models[arena], arenas[arena], states[arena], cancelled, result);
    }
  }
  for (ArenaId arena = 0; arena < arenas.size(); ++arena) {
    const SearchState::Snapshot snapshot = states[arena].snapshot();
    if (snapshot.best > 0)
      result.notes.push_back(NoteOn(models[arena], arenas[arena], snapshot, cancelled));
  }
}

}  // namespace memreuse::search
