// Adds tensors and kernels to a graph under names from a binary file, which may repeat and may hold
// any bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "checker/model/document.h"

namespace memreuse {

// Hands out printable ids. A name that is taken becomes "NAME#2", then "NAME#3".
class DistinctIds {
 public:
  std::string Claim(std::string_view name);

 private:
  std::unordered_map<std::string, std::uint64_t> claims_;
};

class GraphAssembler {
 public:
  // A file can name one list, or call one subgraph, any number of times, so the graph's size is
  // held in proportion to `file_bytes`.
  GraphAssembler(Graph& graph, std::size_t file_bytes);

  // Both make the id distinct, and throw InputError if the graph grows too large.
  TensorId Add(Tensor tensor);
  KernelId Add(Kernel kernel);
  // Adds a view or ref of the whole of `base`.
  TensorId AddAlias(std::string id, AliasKind kind, TensorId base);
  // Adds an `unverified` warning. In `reason`, {0} is the first of `tensors`, and so on.
  void AddUnverified(std::string_view reason, std::vector<TensorId> tensors,
                     std::vector<KernelId> kernels = {});
  // Adds an error that only the file shows, with `reason` as above.
  void AddFault(Rule rule, std::string_view reason, std::string fix, std::vector<TensorId> tensors,
                std::vector<KernelId> kernels = {});
  // Counts `bytes` of other work or memory towards the same limit.
  void Spend(std::uint64_t bytes);

  Graph& graph() { return graph_; }
  Tensor& tensor(TensorId id) { return graph_.tensors[id]; }
  KernelId next_kernel() const { return static_cast<KernelId>(graph_.kernels.size()); }

 private:
  std::string Named(std::string_view reason, const std::vector<TensorId>& tensors);

  Graph& graph_;
  DistinctIds tensor_ids_;
  DistinctIds kernel_ids_;
  std::uint64_t allowance_;
};

}  // namespace memreuse
