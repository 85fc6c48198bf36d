#include "checker/formats/tflite/call_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/model/limits.h"
#include "checker/support/input_error.h"

namespace memreuse::tflite {
namespace {

class CallMeasurer {
 public:
  // What one call of a subgraph comes to, with every call inside it written out.
  struct Extent {
    std::uint64_t entries = 0;  // Operators and their operands.
    std::size_t depth = 0;
  };

  explicit CallMeasurer(const Model& model)
      : model_(model), extents_(model.subgraphs.size()), running_(model.subgraphs.size()) {}

  Extent Measure(Index index, std::size_t depth) {
    const std::string place = fmt::format("subgraphs[{}]", index);
    if (running_[index]) throw InputError(place, "recursion is not supported");
    if (depth + extents_[index].depth > kMaxRegionDepth) {
      throw InputError(place, fmt::format("calls nest more than {} deep", kMaxRegionDepth));
    }
    if (extents_[index].entries > 0) return extents_[index];
    running_[index] = true;
    const Subgraph& subgraph = model_.subgraphs[index];
    Extent extent{
        1 + subgraph.inputs.size() + subgraph.scratch_inputs.size() + subgraph.outputs.size(), 1};
    for (const Operator& op : subgraph.operators) {
      extent.entries += 1 + op.operands.size() + op.outputs.size();
      for (const Index callee : op.subgraphs) {
        const Extent inner = Measure(callee, depth + 1);
        extent = {extent.entries + inner.entries, std::max(extent.depth, inner.depth + 1)};
      }
      if (extent.entries > (1 << 20) + 16 * std::uint64_t{model_.file_bytes}) {
        throw TooLargeError(place, "with every call written out, it is far larger than the file");
      }
    }
    running_[index] = false;
    return extents_[index] = extent;
  }

 private:
  const Model& model_;
  std::vector<Extent> extents_;
  std::vector<bool> running_;
};

}  // namespace

void RequireBoundedCalls(const Model& model) {
  CallMeasurer measurer(model);
  for (Index index = 0; index < model.subgraphs.size(); ++index) measurer.Measure(index, 0);
}

std::vector<Index> UncalledSubgraphs(const Model& model) {
  std::vector<bool> has_caller(model.subgraphs.size());
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Operator& op : subgraph.operators) {
      for (const Index callee : op.subgraphs) has_caller[callee] = true;
    }
  }
  std::vector<Index> uncalled;
  for (Index index = 1; index < has_caller.size(); ++index) {
    if (!has_caller[index]) uncalled.push_back(index);
  }
  return uncalled;
}

}  // namespace memreuse::tflite
