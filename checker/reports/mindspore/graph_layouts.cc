#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ostream>

#include "checker/analysis/mindspore/ancestors.h"
#include "checker/analysis/mindspore/tensor_table.h"
#include "checker/reports/mindspore/kernel_range.h"
#include "checker/reports/mindspore/layouts.h"
#include "checker/support/json_writer.h"
#include "checker/support/text.h"

namespace memreuse::best_fit {
namespace {

std::uint64_t PrintedCount(const Row& row) { return row.pinned() ? 9999 : row.reads; }

std::string OperandColumns(std::span<const RowId> inputs, std::span<const RowId> outputs,
                           StreamId stream) {
  std::string text = "inputs[";
  for (const RowId row : inputs) text += fmt::format("%{}T,", row);
  text += "]\toutpus[";
  for (const RowId row : outputs) text += fmt::format("%{}T,", row);
  return text + fmt::format("]\tstreamID[@{}]\n", stream);
}

// With reuse turned off, each row's address is known by the first row that has it.
std::vector<RowId> FirstRowsAtAddress(const Analysis& analysis, const TensorTable& table) {
  std::map<std::pair<TensorId, Bytes>, RowId> first_at;
  std::vector<RowId> firsts;
  for (const Row& row : table.rows()) {
    const Window& window = analysis.aliases().WindowOf(row.tensor);
    const auto id = static_cast<RowId>(firsts.size());
    firsts.push_back(first_at.try_emplace({window.root, window.bytes.begin}, id).first->second);
  }
  return firsts;
}

}  // namespace

std::string ShortName(const Kernel& kernel) {
  const std::size_t start = kernel.id.rfind('/') + 1;
  return Printable(start == kernel.id.size() ? kernel.id : kernel.id.substr(start));
}

void WriteTensorIr(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Graph& graph = plan.document().graph;
  const KernelSpan shown = ShownKernels(graph, options);
  const TensorTable table(plan.analysis());
  out << "all_tensor_refs:\nindex:\tsize:\trefcount:\ttype:\n";
  for (RowId id = 0; id < table.rows().size() && out; ++id) {
    const Row& row = table.rows()[id];
    out << fmt::format("%{}T\t#{}S\t{}C\t{}t\n", id, graph.tensors[row.tensor].size,
                       PrintedCount(row), static_cast<int>(row.kind));
  }
  out << "kernel_def exc_order:\n";
  for (KernelId id = shown.first; id < shown.end && out; ++id) {
    out << fmt::format("${}\t{}\t{:d}\t", id, ShortName(graph.kernels[id]),
                       table.IsCommunication(id))
        << OperandColumns(table.Inputs(id), table.Outputs(id), graph.kernels[id].stream);
  }
}

void WriteTensorIrJson(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Graph& graph = plan.document().graph;
  const KernelSpan shown = ShownKernels(graph, options);
  const TensorTable table(plan.analysis());
  JsonWriter json(out, 2);
  json.BeginObject().Field("version", 1).Key("tensors").BeginArray();
  for (RowId id = 0; id < table.rows().size() && out; ++id) {
    const Row& row = table.rows()[id];
    json.BeginObject().Field("index", id).Field("id", graph.tensors[row.tensor].id);
    json.Field("size", graph.tensors[row.tensor].size).Field("reads", row.reads);
    json.Field("pinned", row.pinned()).Field("type", static_cast<int>(row.kind)).EndObject();
  }
  json.EndArray().Key("kernels").BeginArray();
  for (KernelId id = shown.first; id < shown.end && out; ++id) {
    json.BeginObject().Field("step", id).Field("id", graph.kernels[id].id);
    json.Field("stream", graph.kernels[id].stream)
        .Field("communication", table.IsCommunication(id));
    json.Field("inputs", std::vector(table.Inputs(id).begin(), table.Inputs(id).end()));
    json.Field("outputs", std::vector(table.Outputs(id).begin(), table.Outputs(id).end()));
    json.EndObject();
  }
  json.EndArray().EndObject();
  out << '\n';
}

void WriteNormalIr(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Graph& graph = plan.document().graph;
  const KernelSpan shown = ShownKernels(graph, options);
  const TensorTable table(plan.analysis());
  const std::vector<RowId> firsts = FirstRowsAtAddress(plan.analysis(), table);
  std::vector<std::uint64_t> reads(firsts.size());
  for (RowId id = 0; id < firsts.size(); ++id) reads[firsts[id]] += table.rows()[id].reads;
  out << "all_tensor_refs:\nindex:\tsize:\trefcount:\n";
  for (RowId id = 0; id < firsts.size() && out; ++id) {
    out << fmt::format("%{}T\t#{}S\t{}C\n", id, graph.tensors[table.rows()[firsts[id]].tensor].size,
                       reads[firsts[id]]);
  }
  out << "kernel_def exc_order:\n";
  std::vector<std::optional<KernelId>> last_writer(firsts.size());
  for (KernelId id = shown.first; id < shown.end && out; ++id) {
    std::vector<RowId> outputs;
    for (const RowId row : table.Outputs(id)) {
      outputs.push_back(firsts[row]);
      last_writer[firsts[row]] = id;
    }
    std::vector<RowId> inputs;
    for (const RowId row : table.Inputs(id)) {
      if (last_writer[firsts[row]] != id) inputs.push_back(firsts[row]);
    }
    out << fmt::format("${}\t{}\t", id, ShortName(graph.kernels[id]))
        << OperandColumns(inputs, outputs, graph.kernels[id].stream);
  }
}

void WriteDependence(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Graph& graph = plan.document().graph;
  const KernelSpan shown = ShownKernels(graph, options);
  std::vector<std::string> lines;
  lines.reserve(graph.kernels.size());
  for (const Kernel& kernel : graph.kernels) lines.push_back(Printable(kernel.id) + '\n');
  Ancestors ancestors(plan.analysis());
  for (KernelId id = shown.first; id < shown.end && out; ++id) {
    std::string section = fmt::format("[{}] {}", id, lines[id]);
    for (const KernelId ancestor : ancestors.Of(id)) section += lines[ancestor];
    out << section << "\n\n";
  }
}

}  // namespace memreuse::best_fit
