// Holds what the NPU's commands read and write against the places of the model's tensors.
//
// The commands name no tensors, so a tensor that has moved shows only by its traces: bytes that are
// read but were never given a value, an output that is not written, or one that is written as no
// output would be.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/tflite/ethos_u/npu_call.h"

namespace memreuse::tflite::ethos_u {

// Adds a fault for each region that is too small, and one for writes to flash.
void CheckRegions(std::span<const NpuCall> calls, Graph& graph);

// Adds the other faults, and blames a tensor at most once.
class TensorChecker {
 public:
  explicit TensorChecker(GraphAssembler& assembler)
      : assembler_(assembler), graph_(assembler.graph()) {}

  // Calls come in the order of their kernels.
  void Check(const NpuCall& call);
  void Finish() { ReportUnfinished(INT64_MAX); }

 private:
  // An output with bytes that nothing has written yet. Vela lists a concatenation as an output of
  // the first operator that writes a part of it, and later operators fill in the rest.
  struct Unfinished {
    Resident output;
    KernelId producer = 0;
    ByteSet holes;
    std::string hint;
  };

  void CheckReads(const NpuCall& call, MemoryRegion region);
  const Resident* LikeliestMovedInput(const NpuCall& call, ByteRange unwritten);
  void CheckInputFit(const NpuCall& call, const Resident& input);
  void CheckKept(const NpuCall& call);
  void CheckOutputs(const NpuCall& call);
  void Fill(const NpuCall& call, TensorId storage);
  void CheckOutputFit(const NpuCall& call, const Resident& output, OperationId writer);
  void CheckLastResult(const NpuCall& call, const ByteSet& claimed);
  void ReportUnfinished(Step before);

  const ByteSet& HolesOf(TensorId storage) const;
  std::span<const Piece> Visit(std::span<const Piece> pieces, ByteRange bytes);
  std::string Place(const Resident& resident) const;
  void Report(Rule rule, std::string reason, std::optional<TensorId> culprit, KernelId kernel);

  GraphAssembler& assembler_;
  Graph& graph_;
  std::map<TensorId, Unfinished> unfinished_;
  std::set<TensorId> blamed_;
  std::set<TensorId> warned_;
  bool call_is_faulty_ = false;
};

}  // namespace memreuse::tflite::ethos_u
