// Which bytes of which storage each tensor stands for. A storage is a tensor that is no view, ref
// or choice.
#pragma once

#include <optional>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

struct Window {
  TensorId root = 0;  // The end of the chain of views and refs: a storage, or a chosen tensor.
  ByteRange bytes;    // From the root's start, cut off at each base's end. With any gaps.
};

// The part `bytes` of `window`, counted from the window's start and cut off at its end.
Window Within(const Window& window, ByteRange bytes);

class Aliases {
 public:
  // Throws InputError on a cycle.
  explicit Aliases(const Graph& graph);

  const Window& WindowOf(TensorId tensor) const { return windows_[tensor]; }
  // The windows on storages that `tensor` may stand for: its own, or one for each choice.
  std::vector<Window> StoragesOf(TensorId tensor) const;
  // For a carried value, the tensor whose address it takes.
  std::optional<TensorId> CarriedTo(TensorId tensor) const;
  // Every tensor, each after those that it takes its bytes or its address from.
  const std::vector<TensorId>& bases_first() const { return bases_first_; }

 private:
  std::optional<TensorId> BaseOf(TensorId tensor, std::size_t index) const;
  void SortBasesFirst();
  void CheckChoiceCounts() const;

  const Graph* graph_;
  std::vector<Window> windows_;
  std::vector<TensorId> carried_to_;  // Its own id if it is not carried.
  std::vector<TensorId> bases_first_;
};

}  // namespace memreuse
