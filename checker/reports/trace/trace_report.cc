#include "checker/reports/trace/trace_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <tuple>

#include "checker/analysis/provenance.h"
#include "checker/analysis/syncs.h"
#include "checker/reports/mindspore/kernel_range.h"
#include "checker/support/json_writer.h"

namespace memreuse {
namespace {

// A stretch of steps in which a storage is needed.
struct TraceStay {
  Address address;
  TensorId storage = 0;
  StepRange steps;
};

class TraceWriter {
 public:
  TraceWriter(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out)
      : plan_(plan),
        graph_(plan.document().graph),
        kernels_(ShownKernels(graph_, options)),
        steps_(options.kernels ? StepRange{kernels_.first, kernels_.end}
                               : plan.analysis().liveness().run),
        origin_(plan.analysis().liveness().run.first),
        out_(out),
        json_(out, 2) {}

  void Write() {
    json_.BeginObject().Key("traceEvents").BeginArray();
    WriteKernels();
    WriteSyncs();
    for (ArenaId arena = 0; arena < plan_.usage().size(); ++arena) WriteLiveBytes(arena);
    WriteTensors();
    json_.EndArray().EndObject();
    out_ << '\n';
  }

 private:
  static constexpr std::uint64_t kKernelProcess = 1;
  static std::uint64_t ProcessOf(ArenaId arena) { return std::uint64_t{arena} + 2; }

  JsonWriter& Begin(std::string_view phase, std::string_view name, std::uint64_t process,
                    std::uint64_t thread, Step step) {
    json_.BeginObject().Field("ph", phase).Field("name", name).Field("pid", process);
    return json_.Field("tid", thread).Field("ts", step - origin_);
  }

  void Name(std::string_view what, std::uint64_t process, std::uint64_t thread,
            std::string_view name) {
    Begin("M", what, process, thread, origin_).Key("args").BeginObject();
    json_.Field("name", name).EndObject().EndObject();
  }

  // Viewers want thread ids that no process has, and that fit 32 bits.
  std::uint64_t NewThread(std::uint64_t process, std::string_view name) {
    const std::uint64_t thread = ProcessOf(0) + plan_.usage().size() + thread_count_++;
    Name("thread_name", process, thread, name);
    return thread;
  }

  void WriteTensorIds(std::string_view key, const std::vector<TensorId>& tensors) {
    json_.Key(key).BeginArray();
    for (const TensorId tensor : tensors) json_.Value(graph_.tensors[tensor].id);
    json_.EndArray();
  }

  // As text, which viewers can search and group by.
  void WriteProvenance(const Provenance& provenance) {
    if (provenance.location) json_.Field("location", LocationText(*provenance.location));
    if (!provenance.scope.empty()) json_.Field("scope", provenance.scope);
  }

  void WriteKernels() {
    if (kernels_.first == kernels_.end) return;
    Name("process_name", kKernelProcess, kKernelProcess, "kernels");
    for (KernelId id = kernels_.first; id < kernels_.end; ++id)
      threads_[graph_.kernels[id].stream] = 0;
    for (auto& [stream, thread] : threads_)
      thread = NewThread(kKernelProcess, fmt::format("stream {}", stream));
    for (KernelId id = kernels_.first; id < kernels_.end && out_; ++id) {
      const Kernel& kernel = graph_.kernels[id];
      Begin("X", kernel.id, kKernelProcess, threads_[kernel.stream], id).Field("dur", 1);
      json_.Field("cat", "kernel")
          .Key("args")
          .BeginObject()
          .Field("step", id)
          .Field("op", kernel.op);
      WriteTensorIds("inputs", kernel.inputs);
      WriteTensorIds("outputs", kernel.outputs);
      WriteTensorIds("workspaces", kernel.workspaces);
      WriteProvenance(ProvenanceOf(kernel));
      json_.EndObject().EndObject();
    }
  }

  void WriteSyncs() {
    std::uint64_t flow = 0;
    for (const Sync& sync : AllSyncs(graph_, plan_.document().plan)) {
      // The trace shows one trip, and a viewer draws no flow that leads backwards.
      if (sync.next_trip || sync.from < kernels_.first || sync.to >= kernels_.end) continue;
      const std::string name = sync.event ? fmt::format("event {}", *sync.event) : "sync";
      ++flow;
      for (const auto& [phase, kernel] : {std::pair("s", sync.from), std::pair("f", sync.to)}) {
        Begin(phase, name, kKernelProcess, threads_[graph_.kernels[kernel].stream], kernel);
        json_.Field("cat", "sync").Field("id", flow).Field("bp", "e").EndObject();
      }
    }
  }

  void WriteLiveBytes(ArenaId arena) {
    const std::uint64_t process = ProcessOf(arena);
    Name("process_name", process, process, "arena " + plan_.document().plan.arenas[arena].id);
    const std::vector<LivePoint>& points = plan_.usage()[arena].live_bytes;
    for (std::size_t i = 0; i < points.size() && points[i].step <= steps_.end && out_; ++i) {
      if (i + 1 < points.size() && points[i + 1].step <= steps_.first) continue;
      Begin("C", "live", process, process, std::max(points[i].step, steps_.first));
      json_.Key("args").BeginObject().Field("bytes", points[i].bytes).EndObject().EndObject();
    }
  }

  std::vector<TraceStay> GatherStays() const {
    std::vector<TraceStay> pieces;
    for (const LiveRange& live_range : plan_.analysis().liveness().live_ranges) {
      const StepRange steps = {std::max(live_range.steps.first, steps_.first),
                               std::min(live_range.steps.end, steps_.end)};
      const std::optional<Address> address = plan_.layout().AddressOf(live_range.storage);
      if (address && steps.first < steps.end)
        pieces.push_back({*address, live_range.storage, steps});
    }
    std::ranges::sort(pieces, {}, [](const TraceStay& stay) {
      return std::tuple(stay.address.arena, stay.address.offset, stay.storage, stay.steps.first);
    });
    std::vector<TraceStay> stays;
    for (const TraceStay& piece : pieces) {
      if (!stays.empty() && stays.back().storage == piece.storage &&
          stays.back().steps.end >= piece.steps.first) {
        stays.back().steps.end = std::max(stays.back().steps.end, piece.steps.end);
      } else {
        stays.push_back(piece);
      }
    }
    std::ranges::stable_sort(stays, {}, [](const TraceStay& stay) {
      return std::tuple(stay.address.arena, stay.address.offset, stay.steps.first);
    });
    return stays;
  }

  // Slices of one thread must not overlap, so tensors that share an offset and a step, as in-place
  // pairs do, get a further row.
  void WriteTensors() {
    std::optional<Address> address;
    std::multimap<Step, std::uint64_t> rows;  // By the step from which each is free.
    for (const TraceStay& stay : GatherStays()) {
      if (!out_) return;
      if (address != stay.address) rows.clear();
      address = stay.address;
      const std::uint64_t process = ProcessOf(stay.address.arena);
      const bool fits = !rows.empty() && rows.begin()->first <= stay.steps.first;
      const std::uint64_t thread =
          fits ? rows.extract(rows.begin()).mapped()
               : NewThread(process, fmt::format("offset {}", stay.address.offset));
      rows.emplace(stay.steps.end, thread);
      const Tensor& tensor = graph_.tensors[stay.storage];
      Begin("X", tensor.id, process, thread, stay.steps.first)
          .Field("dur", stay.steps.end - stay.steps.first);
      json_.Field("cat", "tensor").Key("args").BeginObject().Field("offset", stay.address.offset);
      json_.Field("size", tensor.size).Field("kind", KindName(tensor.kind));
      WriteProvenance(ProvenanceOf(plan_.analysis(), stay.storage));
      json_.EndObject().EndObject();
    }
  }

  const CheckedPlan& plan_;
  const Graph& graph_;
  KernelSpan kernels_;
  StepRange steps_;
  Step origin_;  // Viewers drop what comes before time 0.
  std::ostream& out_;
  JsonWriter json_;
  std::map<StreamId, std::uint64_t> threads_;
  std::uint64_t thread_count_ = 0;
};

}  // namespace

void WriteTrace(const CheckedPlan& plan, const ReportOptions& options, std::ostream& out) {
  TraceWriter(plan, options, out).Write();
}

}  // namespace memreuse
