#include "checker/analysis/provenance.h"

namespace memreuse {
namespace {

template <typename T>
const T* OwnOrProducers(const Analysis& analysis, TensorId id, Rare<T> Tensor::*own,
                        Rare<T> Kernel::*producers) {
  const Graph& graph = analysis.graph();
  if (const Rare<T>& value = graph.tensors[id].*own) return &*value;
  for (const KernelId producer : analysis.Producers(analysis.MadeWith(id))) {
    if (const Rare<T>& value = graph.kernels[producer].*producers) return &*value;
  }
  return nullptr;
}

}  // namespace

const Location* LocationOf(const Analysis& analysis, TensorId tensor) {
  return OwnOrProducers(analysis, tensor, &Tensor::location, &Kernel::location);
}

std::string_view ScopeOf(const Analysis& analysis, TensorId tensor) {
  const std::string* scope = OwnOrProducers(analysis, tensor, &Tensor::scope, &Kernel::scope);
  return scope == nullptr ? std::string_view() : *scope;
}

Provenance ProvenanceOf(const Analysis& analysis, TensorId tensor) {
  Provenance provenance = {.scope = std::string(ScopeOf(analysis, tensor))};
  if (const Location* location = LocationOf(analysis, tensor)) provenance.location = *location;
  return provenance;
}

Provenance ProvenanceOf(const Kernel& kernel) {
  Provenance provenance;
  if (kernel.location) provenance.location = *kernel.location;
  if (kernel.scope) provenance.scope = *kernel.scope;
  return provenance;
}

}  // namespace memreuse
