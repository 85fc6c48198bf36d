// The tensor IR of MindSpore's first planner (memreuse_N.ir), and normal_mem.ir, which differs in
// having no kinds. Both hold a graph and no plan.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "checker/formats/input.h"
#include "checker/formats/mindspore/node_line.h"
#include "checker/support/text.h"

namespace memreuse {
namespace mindspore {
namespace {

constexpr std::string_view kTensorIrOpening = "all_tensor_refs:";

class TensorIrReader {
 public:
  Document Read(std::string_view text) && {
    Lines lines(text);
    lines.Next().Expect(kTensorIrOpening);
    lines.Next().Expect("index:");
    while (lines.text().starts_with('%')) ReadRow(lines.Next());
    lines.Next().Expect("kernel_def exc_order:");
    std::vector<NodeLine> nodes;
    while (!lines.done()) {
      nodes.push_back(ParseNodeLine(lines.Next(), nodes.size()));
      for (const Label label : nodes.back().outputs)
        rows_[Find(label, nodes.back())].printed = true;
    }
    for (const NodeLine& node : nodes) ReadKernel(node);
    CheckComplete();
    for (const Kernel& kernel : graph().kernels) LinkRefs(kernel, kRefOutput);
    for (const Kernel& kernel : graph().kernels) LinkRefs(kernel, kRefOrigin);
    AddParameterOrigins();
    graph().assumptions.emplace_back(
        "Tensor IR shows no workspaces, parameters or graph outputs; a tensor is free after its "
        "last reader.");
    return std::move(document_);
  }

 private:
  // The `type` column. Tensors of communication kernels have 3 or 4, whatever else they are.
  static constexpr std::uint64_t kCommon = 0;
  static constexpr std::uint64_t kRefOrigin = 1;
  static constexpr std::uint64_t kRefOutput = 2;
  static constexpr std::uint64_t kSummary = 5;
  static constexpr std::uint64_t kPinnedCount = 9999;

  struct TensorRow {
    Scanner place;
    std::uint64_t count = 0;
    std::optional<std::uint64_t> type;
    std::uint64_t readers = 0;
    bool printed = false;  // Among some kernel's outputs.
    bool produced = false;
    bool has_ref = false;
  };

  Graph& graph() { return document_.graph; }

  void ReadRow(Scanner line) {
    const auto id = static_cast<TensorId>(rows_.size());
    if (id >= kMaxTensors) throw line.Error("there are over " + FormatCount(id, "tensor"));
    const Label label = ScanLabel(line);
    if (!id_of_.emplace(label, id).second) throw line.Error(label.Id() + " is listed twice");
    Tensor tensor{.id = label.Id(), .size = ScanField(line, "#", "S")};
    TensorRow row{.place = line, .count = ScanField(line, "", "C")};
    if (!line.done()) row.type = ScanField(line, "", "t");
    line.ExpectEnd();
    if (row.type == kSummary) {
      tensor.attrs = std::string(R"({"summary":true})");
      graph().outputs.push_back(id);
    }
    graph().tensors.push_back(std::move(tensor));
    rows_.push_back(row);
  }

  TensorId Find(Label label, const NodeLine& node) const {
    const auto found = id_of_.find(label);
    if (found == id_of_.end()) throw node.place.Error(label.Id() + " is not among the tensors");
    return found->second;
  }

  void ReadKernel(const NodeLine& node) {
    Kernel kernel = KernelOf(node, names_);
    for (const Label label : node.inputs) {
      kernel.inputs.push_back(Find(label, node));
      ++rows_[kernel.inputs.back()].readers;
    }
    for (const Label label : node.outputs) {
      TensorId output = Find(label, node);
      if (rows_[output].produced) {
        // normal_mem.ir prints a ref output under its origin's number, though it has its own row.
        // Otherwise this is another arm of a branch, which keeps the tensor alive as a reader does.
        if (rows_[output].type || next_row_ == rows_.size() || rows_[next_row_].printed ||
            rows_[next_row_].produced) {
          kernel.inputs.push_back(output);
          continue;
        }
        graph().tensors[next_row_].alias = Alias{.kind = AliasKind::kRef, .of = output};
        output = next_row_;
      }
      rows_[output].produced = true;
      next_row_ = output + 1;
      kernel.outputs.push_back(output);
    }
    graph().kernels.push_back(std::move(kernel));
  }

  void CheckComplete() {
    if (graph().kernels.empty()) throw InputError("", "the file lists no kernels; is it cut off?");
    for (TensorId id = 0; id < rows_.size(); ++id) {
      const TensorRow& row = rows_[id];
      const bool unread = row.type && row.count != kPinnedCount && row.readers < row.count;
      if (row.produced && !unread) continue;
      throw row.place.Error(fmt::format("{} lacks {}; is the file cut off?", graph().tensors[id].id,
                                        row.produced ? "a reader that it counts" : "a producer"));
    }
  }

  // The file marks both ends of a ref but does not pair them, so an output takes the first input
  // that can be its origin. The middle of a chain is marked only as an origin.
  void LinkRefs(const Kernel& kernel, std::uint64_t output_type) {
    std::vector<TensorId> origins;
    for (const TensorId input : kernel.inputs) {
      const std::uint64_t type = rows_[input].type.value_or(kCommon);
      const bool open = type == kRefOrigin && !rows_[input].has_ref;
      if (output_type == kRefOrigin ? open : type != kCommon && type != kRefOutput) {
        origins.push_back(input);
      }
    }
    std::ranges::stable_sort(origins, {}, [this](TensorId id) { return rows_[id].type; });
    for (const TensorId output : kernel.outputs) {
      if (rows_[output].type != output_type) continue;
      const auto origin = std::ranges::find_if(origins, [&](TensorId input) {
        return input < output && graph().tensors[input].size >= graph().tensors[output].size;
      });
      if (origin == origins.end()) continue;
      graph().tensors[output].alias = Alias{.kind = AliasKind::kRef, .of = *origin};
      rows_[*origin].has_ref = true;
      origins.erase(origin);
    }
  }

  // A ref output with no origin among the tensors updates a parameter.
  void AddParameterOrigins() {
    for (TensorId id = 0; id < rows_.size(); ++id) {
      Tensor& ref = graph().tensors[id];
      if (rows_[id].type != kRefOutput || ref.alias) continue;
      const auto origin = static_cast<TensorId>(graph().tensors.size());
      ref.alias = Alias{.kind = AliasKind::kRef, .of = origin};
      Tensor parameter{
          .id = ref.id + ".origin", .size = ref.size, .kind = TensorKind::kState, .external = true};
      graph().tensors.push_back(std::move(parameter));
    }
  }

  Document document_;
  std::vector<TensorRow> rows_;
  std::map<Label, TensorId> id_of_;
  std::unordered_set<std::string> names_;
  TensorId next_row_ = 0;
};

bool IsTensorIr(std::string_view bytes) { return Lines(bytes).text() == kTensorIrOpening; }

Document ReadTensorIr(const Source& source, const ReadOptions& /*options*/) {
  return TensorIrReader().Read(source.bytes());
}

}  // namespace
}  // namespace mindspore

Format TensorIrFormat() {
  return {.name = "tensor-ir",
          .summary = "MindSpore tensor IR",
          .recognise = mindspore::IsTensorIr,
          .read = mindspore::ReadTensorIr};
}

}  // namespace memreuse
