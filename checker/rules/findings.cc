#include "checker/rules/findings.h"

#include <algorithm>
#include <iterator>

#include "checker/analysis/provenance.h"

namespace memreuse {
namespace {

// The first that has a location, or else the first that has a scope.
Provenance ProvenanceOfParties(const Analysis& analysis, const Finding& finding) {
  Provenance best;
  const auto consider = [&](Provenance each) {
    if (!best.location && (each.location || best.empty())) best = std::move(each);
  };
  for (const TensorId id : finding.tensor_ids) consider(ProvenanceOf(analysis, id));
  for (const KernelId id : finding.kernel_ids) consider(ProvenanceOf(analysis.graph().kernels[id]));
  return best;
}

void NoteFusedKernels(const Analysis& analysis, Finding& finding) {
  const std::vector<Kernel>& kernels = analysis.graph().kernels;
  for (const KernelId id : finding.kernel_ids) {
    const StepRange group = analysis.fusion().GroupOf(id);
    if (group.end - group.first == 1) continue;
    const Message note =
        Say("kernels {} to {} are fused, and run as one", Message::Name(kernels[group.first].id),
            Message::Name(kernels[group.end - 1].id));
    if (std::ranges::count(finding.notes, note) == 0) finding.notes.push_back(note);
  }
}

}  // namespace

bool Findings::HasErrors() const {
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    if (IsError(Rules()[i].rule) && tallies_[i].count > 0) return true;
  }
  return false;
}

void Findings::MoveInto(const Analysis& analysis, Report& report) {
  const Graph& graph = analysis.graph();
  std::vector<std::size_t> quotas(tallies_.size());
  std::size_t left = max_shown_;
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    if (IsError(Rules()[i].rule))
      quotas[i] = std::min({tallies_[i].shown.size(), left, std::size_t{1}});
    left -= quotas[i];
  }
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    Tally& tally = tallies_[i];
    if (tally.count == 0) continue;
    report.counts.push_back({Rules()[i].rule, tally.count, tally.at_least});
    const std::size_t more = std::min(tally.shown.size() - quotas[i], left);
    left -= more;
    std::move(tally.shown.begin(), tally.shown.begin() + quotas[i] + more,
              std::back_inserter(report.findings));
  }
  for (Finding& finding : report.findings) {
    for (const TensorId id : finding.tensor_ids) finding.tensors.push_back(graph.tensors[id].id);
    for (const KernelId id : finding.kernel_ids) finding.kernels.push_back(graph.kernels[id].id);
    NoteFusedKernels(analysis, finding);
    finding.provenance = ProvenanceOfParties(analysis, finding);
  }
  report.assumptions = std::move(assumptions_);
}

}  // namespace memreuse
