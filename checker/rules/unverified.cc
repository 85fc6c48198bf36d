// What a document leaves in doubt: where its kernels use bytes that the other rules cannot follow.
#include <algorithm>
#include <map>

#include "checker/analysis/byte_ranges.h"
#include "checker/rules/findings.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// The outermost loop in which `reader` reads the same value on every trip, or null.
const Body* LoopThatRereads(const CheckContext& context, TensorId id, KernelId reader) {
  const ControlFlow& flow = context.analysis.flow();
  const TensorId root = context.analysis.aliases().WindowOf(id).root;
  const Body* outermost = nullptr;
  for (BodyId at = flow.BodyOf(reader); at != ControlFlow::kTop; at = flow.body(at).parent) {
    if (!flow.IsLoop(at)) continue;
    const Body& loop = flow.body(at);
    const auto inside = [&](KernelId kernel) { return kernel >= loop.first && kernel < loop.end; };
    if (std::ranges::any_of(context.analysis.Producers(root), inside)) break;
    // A carry renews the value for its own loop's trips, but not for those of a loop around it.
    if (std::ranges::count(context.graph.regions[loop.region].carries, root, &Carry::to) > 0)
      continue;
    outermost = &loop;
  }
  return outermost;
}

// How the graph uses the tensor outside its declared steps; empty if it does not.
Message UseOutsideDeclaredSteps(const CheckContext& context, TensorId id,
                                std::optional<KernelId>& user) {
  const Tensor& tensor = context.graph.tensors[id];
  std::vector<StepRange> ranges = *tensor.live;
  std::ranges::sort(ranges, {}, &StepRange::first);
  for (std::size_t i = 1; i < ranges.size(); ++i)
    ranges[i].end = std::max(ranges[i].end, ranges[i - 1].end);
  const auto outside = [&](Step step) {
    const auto range = std::ranges::upper_bound(ranges, step, {}, &StepRange::end);
    return range == ranges.end() || range->first > step;
  };
  const bool writes = tensor.IsStorage() || tensor.IsRef();
  for (const auto kernels : {writes ? context.analysis.Producers(id) : std::span<const KernelId>(),
                             context.analysis.Readers(id)}) {
    const auto kernel = std::ranges::find_if(kernels, outside);
    if (kernel == kernels.end()) continue;
    user = *kernel;
    return Say("kernel {} uses it at step {}", context.KernelName(*kernel), *kernel);
  }
  for (const KernelId reader : context.analysis.Readers(id)) {
    const Body* const loop = LoopThatRereads(context, id, reader);
    if (loop == nullptr) continue;
    Step step = loop->first;
    while (step < loop->end && !outside(step)) {
      step = std::ranges::upper_bound(ranges, step, {}, &StepRange::end)->end;
    }
    if (step >= loop->end) continue;
    user = reader;
    return Say("kernel {} reads it again on each trip of a loop", context.KernelName(reader));
  }
  const Step first = context.graph.kernels.empty() ? context.analysis.liveness().run.first + 1 : 0;
  if (tensor.InPlaceAtStart() && outside(first) && outside(first - 1))
    return "it is in place when the run starts";
  const bool outlives = context.analysis.IsGraphOutput(id) || tensor.MustSurvive();
  const Step last = context.graph.kernels.empty() ? context.analysis.liveness().run.end - 2
                                                  : std::ssize(context.graph.kernels) - 1;
  return outlives && outside(last) ? "it is needed after the run" : "";
}

void WarnOfDeclaredSteps(const CheckContext& context, Findings& findings) {
  const Graph& graph = context.graph;
  std::vector<bool> shared;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!tensor.live || tensor.size == 0 || tensor.container) continue;
    std::optional<KernelId> user;
    const Message use = UseOutsideDeclaredSteps(context, id, user);
    if (use.empty()) continue;
    if (shared.empty()) shared = context.SharedStorages();
    if (std::ranges::none_of(context.analysis.aliases().StoragesOf(id),
                             [&](const Window& window) -> bool { return shared[window.root]; })) {
      continue;
    }
    findings.Add(Rule::kUnverified, [&] {
      Finding finding =
          context.About(id,
                        Say("{} is checked only within its declared \"live\" steps, but {}",
                            context.TensorName(id), use),
                        "remove \"live\", so that the lifetime is derived from the kernels");
      if (user) finding.kernel_ids = {*user};
      return finding;
    });
  }
}

// Scratch holds nothing from one kernel to the next, or for the caller.
void WarnOfContainers(const CheckContext& context, Findings& findings) {
  const Analysis& analysis = context.analysis;
  for (TensorId id = 0; id < context.graph.tensors.size(); ++id) {
    const Tensor& tensor = context.graph.tensors[id];
    if (!tensor.container || tensor.size == 0) continue;
    if (!context.layout.AddressOf(id) && !context.layout.TiedPlaceOf(id)) continue;
    const bool handed_on = (tensor.InPlaceAtStart() || !analysis.Producers(id).empty()) &&
                           (!analysis.Readers(id).empty() || analysis.IsGraphOutput(id));
    if (!handed_on && !tensor.MustSurvive()) continue;
    findings.Add(Rule::kUnverified, [&] {
      return context.About(
          id,
          Say("{} is a container, whose bytes are not checked, but {}", context.TensorName(id),
              handed_on ? "it is given a value that is then read" : "it must outlast the run"),
          "remove \"container\" if it holds a value");
    });
  }
}

// With no kernels, nothing says how long an input without "live" is needed.
void WarnOfTimelessInputs(const CheckContext& context, Findings& findings) {
  const Graph& graph = context.graph;
  if (!graph.kernels.empty()) return;
  std::vector<bool> timeless(graph.tensors.size());
  for (TensorId id = 0; id < timeless.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    timeless[id] = tensor.kind == TensorKind::kInput && tensor.IsStorage() && tensor.size > 0 &&
                   !tensor.live && !tensor.container && !tensor.MustSurvive() &&
                   !context.analysis.IsGraphOutput(id);
  }
  if (std::ranges::count(timeless, true) == 0) return;
  const std::vector<LiveRange>& live_ranges = context.analysis.liveness().live_ranges;
  for (const LiveRange& live_range : live_ranges) {
    // A view of all of it speaks for it.
    if (live_range.declared && live_range.bytes.size() == graph.tensors[live_range.storage].size)
      timeless[live_range.storage] = false;
  }
  std::map<std::uint32_t, std::vector<ByteRange>> written;
  for (const LiveRange& live_range : live_ranges) {
    if (!live_range.declared || timeless[live_range.storage]) continue;
    const Extent extent = context.ExtentOf(live_range.storage, live_range.bytes);
    written[extent.space].push_back(extent.bytes);
  }
  for (auto& [space, ranges] : written) ranges = Merged(std::move(ranges));
  for (TensorId id = 0; id < timeless.size(); ++id) {
    if (!timeless[id]) continue;
    const Extent extent = context.ExtentOf(id, {0, graph.tensors[id].size});
    const std::vector<ByteRange>& ranges = written[extent.space];
    const auto next = std::ranges::upper_bound(ranges, extent.bytes.begin, {}, &ByteRange::end);
    if (next == ranges.end() || next->begin >= extent.bytes.end) continue;
    findings.Add(Rule::kUnverified, [&] {
      return context.About(id,
                           Say("other tensors reuse the bytes of the input {}, and nothing "
                               "says when it is last needed",
                               context.TensorName(id)),
                           "give it \"live\" steps");
    });
  }
}

// What the source itself says, as a finding.
template <typename Remark>
Finding Repeated(const Graph& graph, const Remark& remark, const Message& fix) {
  std::vector<std::string_view> ids;
  for (const TensorId id : remark.tensors) ids.emplace_back(graph.tensors[id].id);
  for (const KernelId id : remark.kernels) ids.emplace_back(graph.kernels[id].id);
  return {.message = Message::FromSource(remark.reason, ids),
          .tensor_ids = remark.tensors,
          .kernel_ids = remark.kernels,
          .fix = fix};
}

void CheckUnverified(const CheckContext& context, Findings& findings) {
  const Graph& graph = context.graph;
  for (const UnverifiedNote& note : graph.unverified) {
    findings.Add(Rule::kUnverified, [&] {
      return Repeated(graph, note, "the input cannot show this, so confirm it by other means");
    });
  }
  for (const Fault& fault : graph.faults) {
    findings.Add(fault.rule,
                 [&] { return Repeated(graph, fault, Message::FromSource(fault.fix)); });
  }
  if (context.plan.runtime && !context.plan.runtime->complete && graph.unverified.empty()) {
    findings.Add(Rule::kUnverified, [] {
      return Finding{.message = "the runtime's figures leave out needs that are unknown",
                     .fix = "confirm the arena's size on the device"};
    });
  }
  WarnOfDeclaredSteps(context, findings);
  WarnOfContainers(context, findings);
  WarnOfTimelessInputs(context, findings);
}

}  // namespace

RuleDefinition UnverifiedRule() {
  return {.rule = Rule::kUnverified,
          .summary = "the input neither proves nor refutes some sharing",
          .explanation =
              "The verdict covers only what the input shows. This warning marks what it does not, "
              "such as an output on an input of an opaque kernel, an in-place operator that is not "
              "known to be one, a use outside a tensor's declared steps, or a value kept in a "
              "container. The report's headline counts these.",
          .example = R"({"graph": {
  "tensors": [{"id": "x", "size": 64, "kind": "input"}, {"id": "y", "size": 64}],
  "kernels": [{"id": "npu", "opaque": true, "inputs": ["x"], "outputs": ["y"]}], "outputs": ["y"]},
 "plan": {"placements": [{"tensor": "x", "offset": 0}, {"tensor": "y", "offset": 16}]}})",
          .check = CheckUnverified,
          .stage = Stage::kSource};
}

}  // namespace memreuse
