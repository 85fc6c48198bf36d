// What `attrs` tell single planners; docs/planners.md lists the keys. No hint can make a plan
// unsafe. A flag counts only if it is `true`, since `attrs` are free-form and the word may be the
// user's own; any other hint of the wrong shape throws InputError.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

struct PoolHint {
  std::uint64_t id = 0;
  Bytes size = 0;
};

struct KernelHints {
  bool communication = false;  // Also for the ops that MindSpore knows as such.
  bool no_reuse = false;
  bool hold = false;
  bool atomic = false;
  bool atomic_clean = false;
  bool packed_inputs = false;
  std::optional<std::uint64_t> thread_scope;
  std::optional<PoolHint> buffer_pool;
};

struct TensorHints {
  bool summary = false;
  bool no_reuse = false;
  bool pinned = false;
  bool atomic = false;
  std::optional<Bytes> raw_size;
};

KernelHints HintsOf(const Kernel& kernel);
TensorHints HintsOf(const Tensor& tensor);
std::vector<std::vector<StreamId>> StreamGroupsOf(const Graph& graph);

}  // namespace memreuse
