#include "checker/diff/labelled_graph.h"

#include <algorithm>
#include <tuple>

namespace memreuse::diff {

StepRange DeclaredSpan(const Tensor& tensor) {
  if (!tensor.live || tensor.live->empty()) return {};
  StepRange span = tensor.live->front();
  for (const StepRange& steps : *tensor.live) {
    span = {std::min(span.first, steps.first), std::max(span.end, steps.end)};
  }
  return span;
}

LabelledGraph::LabelledGraph(const Analysis& analysis) : graph_(analysis.graph()) {
  ListSources(analysis);
  AddEdges(analysis);
  LabelNodes();
  signatures_.push_back(Neighbours());
  for (const Signature label : {Signature::kExact, Signature::kLoose})
    signatures_.push_back(Ancestors(label));
  for (const Signature label : {Signature::kExact, Signature::kLoose})
    signatures_.push_back(Descendants(label));
}

std::string_view LabelledGraph::NameOf(NodeId node) const {
  return node < first_kernel() ? graph_.tensors[sources_[node]].id
                               : graph_.kernels[node - first_kernel()].id;
}

void LabelledGraph::ListSources(const Analysis& analysis) {
  for (TensorId tensor = 0; tensor < graph_.tensors.size(); ++tensor) {
    if (analysis.Producers(tensor).empty()) sources_.push_back(tensor);
  }
  if (!graph_.kernels.empty()) return;
  std::vector<std::tuple<Step, Step, Bytes, TensorId>> lives;
  lives.reserve(sources_.size());
  for (const TensorId tensor : sources_) {
    const StepRange span = DeclaredSpan(graph_.tensors[tensor]);
    lives.emplace_back(span.first, span.end, graph_.tensors[tensor].size, tensor);
  }
  std::sort(lives.begin(), lives.end());
  for (std::size_t i = 0; i < lives.size(); ++i) sources_[i] = std::get<3>(lives[i]);
}

void LabelledGraph::AddEdges(const Analysis& analysis) {
  std::vector<Edge> producers(graph_.tensors.size());
  for (NodeId node = 0; node < first_kernel(); ++node) producers[sources_[node]] = {node, 0};
  for (NodeId node = first_kernel(); node < size(); ++node) {
    std::uint32_t port = 0;
    for (const TensorId output : graph_.kernels[node - first_kernel()].outputs) {
      producers[output] = {node, port++};
    }
  }
  const auto each_edge = [&](auto visit) {
    for (NodeId node = first_kernel(); node < size(); ++node) {
      std::uint32_t operand = 0;
      for (const TensorId input : graph_.kernels[node - first_kernel()].inputs) {
        const auto edge = [&](Edge producer) {
          visit(producer.node, node, static_cast<std::uint32_t>(Mix(producer.port, operand)));
        };
        edge(producers[input]);
        if (analysis.MadeWith(input) != input) edge(producers[analysis.MadeWith(input)]);
        ++operand;
      }
    }
  };
  in_edges_ = FlatLists<Edge>(size(), [&](auto add) {
    each_edge([&](NodeId from, NodeId to, std::uint32_t port) { add(to, Edge{from, port}); });
  });
  out_edges_ = FlatLists<Edge>(size(), [&](auto add) {
    each_edge([&](NodeId from, NodeId to, std::uint32_t port) { add(from, Edge{to, port}); });
  });
}

void LabelledGraph::LabelNodes() {
  std::vector<Hash> exact;
  std::vector<Hash> loose;
  for (const TensorId source : sources_) {
    const Tensor& tensor = graph_.tensors[source];
    const StepRange span = graph_.kernels.empty() ? DeclaredSpan(tensor) : StepRange{};
    loose.push_back(Mix(tensor.kind, tensor.IsStorage()));
    exact.push_back(Mix(loose.back(), tensor.size, span.end - span.first));
  }
  for (const Kernel& kernel : graph_.kernels) {
    loose.push_back(HashText(kernel.op));
    // Without its inputs' sizes, which would make the kernel after an inserted one look new too.
    Hash hash = Mix(loose.back(), kernel.inputs.size());
    for (const auto* tensors : {&kernel.outputs, &kernel.workspaces}) {
      hash = Mix(hash, tensors->size());
      for (const TensorId tensor : *tensors) hash = Mix(hash, graph_.tensors[tensor].size);
    }
    exact.push_back(hash);
  }
  signatures_.push_back(std::move(exact));
  signatures_.push_back(std::move(loose));
}

std::vector<Hash> LabelledGraph::Ancestors(Signature label) const {
  std::vector<Hash> hashes = signatures_[static_cast<int>(label)];
  for (NodeId node = 0; node < size(); ++node) {
    for (const Edge& edge : InEdges(node)) {
      hashes[node] = Mix(hashes[node], hashes[edge.node], edge.port);
    }
  }
  return hashes;
}

// A sum, because the order of the readers is the scheduler's choice.
Hash LabelledGraph::WithSuccessors(NodeId node, const std::vector<Hash>& hashes) const {
  Hash sum = 0;
  for (const Edge& edge : OutEdges(node)) sum += Mix(hashes[edge.node], edge.port);
  return Mix(hashes[node], sum);
}

std::vector<Hash> LabelledGraph::Descendants(Signature label) const {
  std::vector<Hash> hashes = signatures_[static_cast<int>(label)];
  for (NodeId node = size(); node-- > 0;) hashes[node] = WithSuccessors(node, hashes);
  return hashes;
}

std::vector<Hash> LabelledGraph::Neighbours() const {
  constexpr int kDepth = 3;
  std::vector<Hash> hashes = signatures_[static_cast<int>(Signature::kExact)];
  for (NodeId node = 0; node < size(); ++node) {
    for (const Edge& edge : InEdges(node))
      hashes[node] = Mix(hashes[node], Of(Signature::kExact, edge.node));
  }
  for (int round = 0; round < kDepth; ++round) {
    for (NodeId node = 0; node < size(); ++node) hashes[node] = WithSuccessors(node, hashes);
  }
  return hashes;
}

}  // namespace memreuse::diff
