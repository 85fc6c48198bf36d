// A graph's tensors as MindSpore numbers them: one row for each kernel output, in execution order.
// A view has no row, as MindSpore drops its no-op kernels: whoever reads it reads its base.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/support/flat_lists.h"

namespace memreuse::best_fit {

using RowId = std::uint32_t;

// The values are those that the tensor IR prints.
enum class RowKind : std::uint8_t {
  kCommon = 0,
  kRefOrigin = 1,
  kRefOutput = 2,
  kCommunicationInput = 3,  // One of several.
  kCommunication = 4,       // Gets guards.
  kSummary = 5,
};

struct Row {
  TensorId tensor = 0;
  KernelId producer = 0;  // The first, if several arms produce it.
  std::uint64_t reads = 0;
  RowKind kind = RowKind::kCommon;

  bool pinned() const { return kind == RowKind::kRefOrigin || kind == RowKind::kSummary; }
};

class TensorTable {
 public:
  explicit TensorTable(const Analysis& analysis);

  const std::vector<Row>& rows() const { return rows_; }
  // Its own row or, for a view, its base's. None for what no kernel writes.
  std::optional<RowId> RowOf(TensorId tensor) const { return row_of_[tensor]; }
  // With repeats. A chosen tensor gives a row for each storage that it may stand for.
  std::span<const RowId> Inputs(KernelId kernel) const { return inputs_[kernel]; }
  std::span<const RowId> Outputs(KernelId kernel) const { return outputs_[kernel]; }
  bool IsCommunication(KernelId kernel) const { return is_communication_[kernel]; }
  // What stands for it in a block list: its row, or -1000 (n + 1) for the n-th workspace.
  std::optional<std::int64_t> TagOf(TensorId tensor) const;

 private:
  void NumberRows(const Analysis& analysis);
  void ListOperands(const Analysis& analysis);
  void SetKinds(const Graph& graph);

  std::vector<Row> rows_;
  std::vector<std::optional<RowId>> row_of_;
  std::vector<std::optional<std::uint32_t>> workspace_of_;
  FlatLists<RowId> inputs_;
  FlatLists<RowId> outputs_;
  std::vector<bool> is_communication_;
};

}  // namespace memreuse::best_fit
