#include "checker/formats/tflite/ethos_u/residents.h"

#include <algorithm>

#include "checker/analysis/analysis.h"
#include "checker/analysis/layout.h"

namespace memreuse::tflite::ethos_u {
namespace {

class ResidentFinder {
 public:
  ResidentFinder(const Document& document, std::span<const NpuCall> calls)
      : graph_(document.graph),
        analysis_(document),
        layout_(analysis_, document.plan),
        cpu_reads_(graph_.tensors.size()),
        npu_reads_(graph_.tensors.size()) {
    std::vector<bool> on_npu(graph_.kernels.size());
    for (const NpuCall& call : calls) on_npu[call.first] = true;
    for (KernelId kernel = 0; kernel < graph_.kernels.size(); ++kernel) {
      for (const TensorId id : graph_.kernels[kernel].inputs) {
        if (on_npu[kernel]) {
          npu_reads_[StorageOf(id)] = true;
        } else {
          cpu_reads_[StorageOf(id)].push_back(kernel);
        }
      }
    }
    for (const TensorId id : graph_.outputs) cpu_reads_[StorageOf(id)].push_back(RunEnd());
  }

  std::size_t LiveRangeCount() const { return analysis_.liveness().live_ranges.size(); }

  void Find(NpuCall& call) const {
    RegionUse& scratch = call.regions[kScratch];
    if (scratch.tensor)
      scratch.base = layout_.AddressOf(*scratch.tensor).value_or(Address()).offset;
    scratch.trace.MoveBy(scratch.base);
    for (const TensorId id : call.input_ids) Add(id, call.inputs);
    for (const TensorId id : graph_.kernels[call.last()].outputs) Add(id, call.outputs);
    for (Resident& output : call.outputs) output.due = DueStep(output.storage, call.last());
    for (const LiveRange& live_range : analysis_.liveness().live_ranges) {
      const Step held_from = live_range.steps.first + (live_range.written ? 1 : 0);
      if (held_from > Step{call.first} || live_range.steps.end <= Step{call.first} + 1) continue;
      if (call.kept.empty() || call.kept.back().storage != live_range.storage) {
        Add(live_range.storage, call.kept);
      }
    }
  }

 private:
  Step RunEnd() const { return std::ssize(graph_.kernels); }
  TensorId StorageOf(TensorId id) const { return analysis_.aliases().WindowOf(id).root; }

  void Add(TensorId id, std::vector<Resident>& residents) const {
    const std::optional<Address> address = layout_.AddressOf(id);
    const Bytes size = graph_.tensors[id].size;
    if (!address || address->arena != 0 || size == 0) return;
    residents.push_back({.storage = StorageOf(id),
                         .bytes = {address->offset, address->offset + size},
                         .is_state = graph_.tensors[StorageOf(id)].kind == TensorKind::kState});
  }

  std::optional<Step> DueStep(TensorId storage, Step written) const {
    const std::vector<Step>& reads = cpu_reads_[storage];
    if (reads.empty() && npu_reads_[storage]) return std::nullopt;
    const auto next = std::ranges::upper_bound(reads, written);
    return next == reads.end() ? written : *next;
  }

  const Graph& graph_;
  Analysis analysis_;
  Layout layout_;
  std::vector<std::vector<Step>> cpu_reads_;  // By storage, rising. The caller's is the run's end.
  std::vector<bool> npu_reads_;
};

}  // namespace

void FindResidents(const Document& document, std::span<NpuCall> calls, GraphAssembler& assembler) {
  const ResidentFinder finder(document, calls);
  for (NpuCall& call : calls) {
    finder.Find(call);
    const std::size_t residents = call.inputs.size() + call.outputs.size() + call.kept.size();
    assembler.Spend(finder.LiveRangeCount() + residents * sizeof(Resident));
  }
}

}  // namespace memreuse::tflite::ethos_u
