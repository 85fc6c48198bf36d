#include "checker/analysis/aliases.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "checker/model/limits.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

struct DfsFrame {
  TensorId tensor = 0;
  std::size_t next_base = 0;
};

InputError CycleError(const Graph& graph, const std::vector<DfsFrame>& path, TensorId again) {
  constexpr std::ptrdiff_t kMaxNamed = 8;
  const auto start = std::ranges::find(path, again, &DfsFrame::tensor);
  std::string names;
  for (auto visit = start; visit != path.end() && visit - start < kMaxNamed; ++visit) {
    names += Quote(graph.tensors[visit->tensor].id) + " -> ";
  }
  if (path.end() - start > kMaxNamed) names += "... -> ";
  return {fmt::format("/graph/tensors/{}", again),
          fmt::format("alias cycle: {}{}, so none of them has an address", names,
                      Quote(graph.tensors[again].id))};
}

}  // namespace

Window Within(const Window& window, ByteRange bytes) {
  const auto shifted = [&](Bytes offset) {
    return std::min(window.bytes.begin + offset, window.bytes.end);
  };
  return {window.root, {shifted(bytes.begin), shifted(bytes.end)}};
}

Aliases::Aliases(const Graph& graph)
    : graph_(&graph), windows_(graph.tensors.size()), carried_to_(graph.tensors.size()) {
  std::iota(carried_to_.begin(), carried_to_.end(), 0);
  for (const Region& region : graph.regions) {
    for (const Carry& carry : region.carries) {
      if (carried_to_[carry.from] == carry.from) carried_to_[carry.from] = carry.to;
    }
  }
  SortBasesFirst();
  for (const TensorId id : bases_first_) {
    const Tensor& tensor = graph.tensors[id];
    const Bytes offset = tensor.alias ? tensor.alias->offset : 0;
    const ByteRange bytes = {offset, offset + tensor.Span()};
    windows_[id] = tensor.alias ? Within(windows_[tensor.alias->of], bytes) : Window{id, bytes};
  }
  CheckChoiceCounts();
}

std::optional<TensorId> Aliases::BaseOf(TensorId tensor, std::size_t index) const {
  const Tensor& own = graph_->tensors[tensor];
  if (own.choice) {
    return index < own.choice->size() ? std::optional((*own.choice)[index].of) : std::nullopt;
  }
  if (index > 0) return std::nullopt;
  return own.alias ? own.alias->of : CarriedTo(tensor);
}

void Aliases::SortBasesFirst() {
  enum class Mark : std::uint8_t { kNew, kOpen, kDone };
  std::vector<Mark> marks(windows_.size(), Mark::kNew);
  std::vector<DfsFrame> path;
  bases_first_.reserve(windows_.size());
  for (TensorId start = 0; start < marks.size(); ++start) {
    if (marks[start] == Mark::kNew) path.push_back({start});
    while (!path.empty()) {
      const TensorId tensor = path.back().tensor;
      marks[tensor] = Mark::kOpen;
      const std::optional<TensorId> base = BaseOf(tensor, path.back().next_base++);
      if (!base) {
        marks[tensor] = Mark::kDone;
        bases_first_.push_back(tensor);
        path.pop_back();
      } else if (marks[*base] == Mark::kOpen) {
        throw CycleError(*graph_, path, *base);
      } else if (marks[*base] == Mark::kNew) {
        path.push_back({*base});
      }
    }
  }
}

void Aliases::CheckChoiceCounts() const {
  std::vector<std::size_t> counts;
  for (const TensorId id : bases_first_) {
    const Tensor& tensor = graph_->tensors[id];
    if (!tensor.choice) continue;
    counts.resize(windows_.size());
    for (const Binding& binding : *tensor.choice)
      counts[id] += 1 + counts[windows_[binding.of].root];
    if (counts[id] > kMaxChoices) {
      throw InputError(fmt::format("/graph/tensors/{}/choice", id),
                       fmt::format("{} passes the limit of {} choices, nested ones included",
                                   Quote(tensor.id), FormatNumber(kMaxChoices)));
    }
  }
}

std::vector<Window> Aliases::StoragesOf(TensorId tensor) const {
  std::vector<Window> windows = {windows_[tensor]};
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const Window window = windows[i];
    if (const auto& choice = graph_->tensors[window.root].choice) {
      for (const Binding& binding : *choice) {
        windows.push_back(Within(windows_[binding.of], window.bytes));
      }
    }
  }
  std::erase_if(windows,
                [this](const Window& window) { return !graph_->tensors[window.root].IsStorage(); });
  return windows;
}

std::optional<TensorId> Aliases::CarriedTo(TensorId tensor) const {
  return carried_to_[tensor] == tensor ? std::nullopt : std::optional(carried_to_[tensor]);
}

}  // namespace memreuse
