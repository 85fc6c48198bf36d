#include "checker/formats/flatbuffer/graph_assembler.h"

#include <fmt/args.h>

#include <algorithm>

#include "checker/model/limits.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

std::string DistinctIds::Claim(std::string_view name) {
  std::string stem = Printable(name);
  std::uint64_t& claims = claims_[stem];
  if (++claims == 1) return stem;
  for (;; ++claims) {
    std::string id = stem + "#" + std::to_string(claims);
    if (claims_.try_emplace(id, 1).second) return id;
  }
}

GraphAssembler::GraphAssembler(Graph& graph, std::size_t file_bytes)
    : graph_(graph),
      allowance_(
          std::min<std::uint64_t>((16 << 20) + 64 * std::uint64_t{file_bytes}, kMaxInputBytes)) {}

void GraphAssembler::Spend(std::uint64_t bytes) {
  if (bytes > allowance_) {
    throw TooLargeError("",
                        "with every call and list written out, the graph is over 64 times the size "
                        "of the file, or over 2 GiB");
  }
  allowance_ -= bytes;
}

TensorId GraphAssembler::Add(Tensor tensor) {
  const std::size_t rank = tensor.shape ? tensor.shape->dimensions.size() : 0;
  Spend(sizeof tensor + tensor.id.size() + (tensor.arena ? tensor.arena->size() : 0) +
        rank * sizeof(std::uint64_t));
  tensor.id = tensor_ids_.Claim(tensor.id);
  graph_.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(graph_.tensors.size() - 1);
}

KernelId GraphAssembler::Add(Kernel kernel) {
  Spend(sizeof kernel + kernel.id.size() + kernel.op.size() +
        (kernel.inputs.size() + kernel.outputs.size()) * sizeof(TensorId));
  kernel.id = kernel_ids_.Claim(kernel.id);
  kernel.op = Printable(kernel.op);
  graph_.kernels.push_back(std::move(kernel));
  return next_kernel() - 1;
}

TensorId GraphAssembler::AddAlias(std::string id, AliasKind kind, TensorId base) {
  return Add(Tensor{
      .id = std::move(id), .size = tensor(base).size, .alias = Alias{.kind = kind, .of = base}});
}

std::string GraphAssembler::Named(std::string_view reason, const std::vector<TensorId>& tensors) {
  fmt::dynamic_format_arg_store<fmt::format_context> names;
  for (const TensorId id : tensors) names.push_back(Quote(tensor(id).id));
  return fmt::vformat(reason, names);
}

void GraphAssembler::AddUnverified(std::string_view reason, std::vector<TensorId> tensors,
                                   std::vector<KernelId> kernels) {
  graph_.unverified.push_back({Named(reason, tensors), std::move(tensors), std::move(kernels)});
}

void GraphAssembler::AddFault(Rule rule, std::string_view reason, std::string fix,
                              std::vector<TensorId> tensors, std::vector<KernelId> kernels) {
  graph_.faults.push_back(
      {rule, Named(reason, tensors), std::move(fix), std::move(tensors), std::move(kernels)});
}

}  // namespace memreuse
