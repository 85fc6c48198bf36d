#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <ostream>

#include "checker/analysis/mindspore/tensor_table.h"
#include "checker/reports/mindspore/kernel_range.h"
#include "checker/reports/mindspore/layouts.h"
#include "checker/reports/mindspore/snapshots.h"
#include "checker/support/json_writer.h"

namespace memreuse::best_fit {
namespace {

// The text layouts know one memory, so the arenas lie end to end. The last entry is their sum.
std::vector<Bytes> ArenaStarts(const CheckedPlan& plan) {
  std::vector<Bytes> starts = {0};
  for (const ArenaReport& arena : plan.report().arenas)
    starts.push_back(starts.back() + arena.size);
  return starts;
}

std::vector<std::string> ShortNames(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.kernels.size());
  for (const Kernel& kernel : graph.kernels) names.push_back(ShortName(kernel));
  return names;
}

void WriteBlockJson(const Document& document, const Membuf& block, JsonWriter& json) {
  json.BeginObject().Field("arena", document.plan.arenas[block.arena].id);
  json.Field("offset", block.bytes.begin).Field("size", block.bytes.size());
  json.Field("busy", block.busy).Field("tag", block.tag);
  if (block.tensor) json.Field("tensor", document.graph.tensors[*block.tensor].id);
  if (block.owner) json.Field("owner", document.graph.kernels[*block.owner].id);
  json.Field("reuse_type", static_cast<int>(block.reuse)).EndObject();
}

}  // namespace

void WriteMembuf(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Graph& graph = plan.document().graph;
  const KernelSpan shown = ShownKernels(graph, options);
  const Totals& totals = plan.report().totals;
  out << fmt::format(
      "Total static size:\t{}\nGraph inputs size:\t{}\nValue nodes size:\t{}\n"
      "Total dynamic size:\t{}\nTotal workspace size:\t{}\n",
      totals.static_bytes(), totals.input_bytes, totals.constant_bytes, totals.dynamic_bytes,
      totals.workspace_bytes);
  if (shown.first == shown.end) return;
  const std::vector<Bytes> starts = ArenaStarts(plan);
  const std::vector<std::string> names = ShortNames(graph);
  out << fmt::format("After reuse size:\t{}\n\n", starts.back());
  Bytes most_used = 0;
  std::string used;
  std::string allocated;
  ForEachSnapshot(plan, options, Moment::kDone, [&](const Snapshot& snapshot) {
    std::string text = names[snapshot.kernel] +
                       "\nmem_num\tstream_id\tstatus\ttensor_idex\tmem_size\tmem_head\tmem_tail\t"
                       "mem_type\tused_kernel\n";
    std::size_t number = 0;
    for (const Membuf& block : snapshot.blocks) {
      fmt::format_to(std::back_inserter(text),
                     "&{}\tstreamID[@{}]\t#{:d}\t%{}T\t{}\t{}\t\t{}\t\t{}\t{}\n", number++,
                     block.owner ? graph.kernels[*block.owner].stream : 0, block.busy, block.tag,
                     block.bytes.size(), starts[block.arena] + block.bytes.begin,
                     starts[block.arena] + block.bytes.end, static_cast<int>(block.reuse),
                     block.owner ? std::string_view(names[*block.owner]) : "");
    }
    out << text
        << fmt::format("curr real used size: \t{}\ncurr allocated size: \t{}\n\n\n", snapshot.used,
                       snapshot.allocated);
    most_used = std::max(most_used, snapshot.used);
    used += fmt::format("{}\t", snapshot.used);
    allocated += fmt::format("{}\t", snapshot.allocated);
    return out.good();
  });
  out << fmt::format("theoretical optimal size: {}\n", most_used) << "each node used size: \n"
      << used << "\n\neach node allocated size: \n"
      << allocated << "\n\n";
}

void WriteMembufJson(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Document& document = plan.document();
  ShownKernels(document.graph, options);  // A bad range is refused before any output.
  const Totals& totals = plan.report().totals;
  JsonWriter json(out, 2);
  json.BeginObject().Field("version", 1);
  json.Field("planner", options.planner.empty() ? std::nullopt : std::optional(options.planner));
  json.Key("totals").BeginObject().Field("static_bytes", totals.static_bytes());
  json.Field("input_bytes", totals.input_bytes).Field("constant_bytes", totals.constant_bytes);
  json.Field("dynamic_bytes", totals.dynamic_bytes)
      .Field("workspace_bytes", totals.workspace_bytes);
  json.EndObject().Key("arenas").BeginArray();
  for (const ArenaReport& arena : plan.report().arenas) {
    json.BeginObject().Field("id", arena.id).Field("size", arena.size).EndObject();
  }
  json.EndArray().Key("kernels").BeginArray();
  ForEachSnapshot(plan, options, Moment::kDone, [&](const Snapshot& snapshot) {
    const Kernel& kernel = document.graph.kernels[snapshot.kernel];
    json.BeginObject()
        .Field("step", snapshot.kernel)
        .Field("id", kernel.id)
        .Field("stream", kernel.stream);
    json.Field("used_bytes", snapshot.used).Field("allocated_bytes", snapshot.allocated);
    json.Key("blocks").BeginArray();
    for (const Membuf& block : snapshot.blocks) WriteBlockJson(document, block, json);
    json.EndArray().EndObject();
    return out.good();
  });
  json.EndArray().EndObject();
  out << '\n';
}

void WriteNewMembuf(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  const Graph& graph = plan.document().graph;
  const std::vector<Bytes> starts = ArenaStarts(plan);
  const std::vector<std::string> names = ShortNames(graph);
  const TensorTable table(plan.analysis());
  const FlatLists<KernelId> readers(table.rows().size(), [&](auto add) {
    for (KernelId kernel = 0; kernel < graph.kernels.size(); ++kernel) {
      for (const RowId row : table.Inputs(kernel)) add(row, kernel);
    }
  });
  ForEachSnapshot(plan, options, Moment::kGrown, [&](const Snapshot& snapshot) {
    std::string text = fmt::format(
        "op_idx:${}\t{}\tstreamID[@{}]\n"
        "mem_num\tstatus\ttensor_idex\tmem_size\tmem_head\tmem_tail\tFromOp\tToOp\n",
        snapshot.kernel, names[snapshot.kernel], graph.kernels[snapshot.kernel].stream);
    std::size_t number = 0;
    for (const Membuf& block : snapshot.blocks) {
      fmt::format_to(std::back_inserter(text), "&{}\t\t#{:d}\t%{}T\t{}\t{}\t{}\t", number++,
                     block.busy, block.tag, block.bytes.size(),
                     starts[block.arena] + block.bytes.begin,
                     starts[block.arena] + block.bytes.end);
      if (block.tag < 0) continue;
      const auto row = static_cast<RowId>(block.tag);
      text.append(names[table.rows()[row].producer]).append(",\t");
      for (const KernelId reader : readers[row]) text.append(names[reader]).append(",");
      if (!readers[row].empty()) text += '\n';
    }
    return (out << text << '\n').good();
  });
}

}  // namespace memreuse::best_fit
