// What a document leaves in doubt: where its kernels use bytes that the other rules cannot follow.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/analysis/byte_ranges.h"
#include "checker/model/text.h"
#include "checker/rules/families.h"

namespace memreuse {
namespace {

// The outermost loop in which `reader` reads the same value on every trip, or null.
const Body* LoopThatRereads(const Subject& subject, TensorId id, KernelId reader) {
  const ControlFlow& flow = subject.analysis.flow();
  const TensorId root = subject.analysis.aliases().WindowOf(id).root;
  const Body* outermost = nullptr;
  for (BodyId at = flow.BodyOf(reader); at != ControlFlow::kTop; at = flow.body(at).parent) {
    if (!flow.IsLoop(at)) continue;
    const Body& loop = flow.body(at);
    const auto inside = [&](KernelId kernel) { return kernel >= loop.first && kernel < loop.end; };
    if (std::ranges::any_of(subject.analysis.Producers(root), inside) ||
        std::ranges::count(subject.graph.regions[loop.region].carries, root, &Carry::to) > 0) {
      break;
    }
    outermost = &loop;
  }
  return outermost;
}

// How the graph uses the tensor outside its declared steps; empty if it does not.
std::string UseOutsideDeclaredSteps(const Subject& subject, TensorId id,
                                    std::optional<KernelId>& user) {
  const Tensor& tensor = subject.graph.tensors[id];
  std::vector<StepRange> ranges = *tensor.live;
  std::ranges::sort(ranges, {}, &StepRange::first);
  for (std::size_t i = 1; i < ranges.size(); ++i)
    ranges[i].end = std::max(ranges[i].end, ranges[i - 1].end);
  const auto outside = [&](Step step) {
    const auto range = std::ranges::upper_bound(ranges, step, {}, &StepRange::end);
    return range == ranges.end() || range->first > step;
  };
  const bool writes = tensor.IsStorage() || tensor.IsRef();
  for (const auto kernels : {writes ? subject.analysis.Producers(id) : std::span<const KernelId>(),
                             subject.analysis.Readers(id)}) {
    const auto kernel = std::ranges::find_if(kernels, outside);
    if (kernel == kernels.end()) continue;
    user = *kernel;
    return fmt::format("kernel {} uses it at step {}", subject.KernelName(*kernel), *kernel);
  }
  for (const KernelId reader : subject.analysis.Readers(id)) {
    const Body* const loop = LoopThatRereads(subject, id, reader);
    if (loop == nullptr) continue;
    Step step = loop->first;
    while (step < loop->end && !outside(step)) {
      step = std::ranges::upper_bound(ranges, step, {}, &StepRange::end)->end;
    }
    if (step >= loop->end) continue;
    user = reader;
    return fmt::format("kernel {} reads it again on each trip of a loop",
                       subject.KernelName(reader));
  }
  const Step first = subject.graph.kernels.empty() ? subject.analysis.liveness().run.first + 1 : 0;
  if (tensor.InPlaceAtStart() && outside(first) && outside(first - 1))
    return "it is in place when the run starts";
  const bool outlives = subject.analysis.IsGraphOutput(id) || tensor.MustSurvive();
  const Step last = subject.graph.kernels.empty() ? subject.analysis.liveness().run.end - 2
                                                  : std::ssize(subject.graph.kernels) - 1;
  return outlives && outside(last) ? "it is needed after the run" : "";
}

void DoubtDeclaredSteps(const Subject& subject, Findings& findings) {
  const Graph& graph = subject.graph;
  std::vector<bool> shared;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!tensor.live || tensor.size == 0 || tensor.container) continue;
    std::optional<KernelId> user;
    const std::string use = UseOutsideDeclaredSteps(subject, id, user);
    if (use.empty()) continue;
    if (shared.empty()) shared = subject.SharedStorages();
    if (std::ranges::none_of(subject.analysis.aliases().StoragesOf(id),
                             [&](const Window& window) -> bool { return shared[window.root]; })) {
      continue;
    }
    findings.Add(Rule::kUnverified, [&] {
      Finding finding =
          subject.About(id,
                        fmt::format("{} is checked only within its declared \"live\" steps, but {}",
                                    subject.TensorName(id), use),
                        "remove \"live\", so that the lifetime is derived from the kernels");
      if (user) finding.kernels = {graph.kernels[*user].id};
      return finding;
    });
  }
}

// Scratch holds nothing from one kernel to the next, or for the caller.
void DoubtContainers(const Subject& subject, Findings& findings) {
  const Analysis& analysis = subject.analysis;
  for (TensorId id = 0; id < subject.graph.tensors.size(); ++id) {
    const Tensor& tensor = subject.graph.tensors[id];
    if (!tensor.container || tensor.size == 0) continue;
    if (!subject.layout.AddressOf(id) && !subject.layout.TiedPlaceOf(id)) continue;
    const bool handed_on = (tensor.InPlaceAtStart() || !analysis.Producers(id).empty()) &&
                           (!analysis.Readers(id).empty() || analysis.IsGraphOutput(id));
    if (!handed_on && !tensor.MustSurvive()) continue;
    findings.Add(Rule::kUnverified, [&] {
      return subject.About(
          id,
          fmt::format(
              "{} is a container, whose bytes are not checked, but {}", subject.TensorName(id),
              handed_on ? "it is given a value that is then read" : "it must outlast the run"),
          "remove \"container\" if it holds a value");
    });
  }
}

// With no kernels, nothing says how long an input without "live" is needed.
void DoubtTimelessInputs(const Subject& subject, Findings& findings) {
  const Graph& graph = subject.graph;
  if (!graph.kernels.empty()) return;
  std::vector<bool> timeless(graph.tensors.size());
  for (TensorId id = 0; id < timeless.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    timeless[id] = tensor.kind == TensorKind::kInput && tensor.IsStorage() && tensor.size > 0 &&
                   !tensor.live && !tensor.container && !tensor.MustSurvive() &&
                   !subject.analysis.IsGraphOutput(id);
  }
  if (std::ranges::count(timeless, true) == 0) return;
  const std::vector<Lease>& leases = subject.analysis.liveness().leases;
  for (const Lease& lease : leases) {
    // A view of all of it speaks for it.
    if (lease.declared && lease.bytes.size() == graph.tensors[lease.storage].size)
      timeless[lease.storage] = false;
  }
  std::map<std::uint32_t, std::vector<ByteRange>> written;
  for (const Lease& lease : leases) {
    if (!lease.declared || timeless[lease.storage]) continue;
    const Extent extent = subject.ExtentOf(lease.storage, lease.bytes);
    written[extent.space].push_back(extent.bytes);
  }
  for (auto& [space, ranges] : written) ranges = Merged(std::move(ranges));
  for (TensorId id = 0; id < timeless.size(); ++id) {
    if (!timeless[id]) continue;
    const Extent extent = subject.ExtentOf(id, {0, graph.tensors[id].size});
    const std::vector<ByteRange>& ranges = written[extent.space];
    const auto next = std::ranges::upper_bound(ranges, extent.bytes.begin, {}, &ByteRange::end);
    if (next == ranges.end() || next->begin >= extent.bytes.end) continue;
    findings.Add(Rule::kUnverified, [&] {
      return subject.About(id,
                           fmt::format("other tensors reuse the bytes of the input {}, and nothing "
                                       "says when it is last needed",
                                       subject.TensorName(id)),
                           "give it \"live\" steps");
    });
  }
}

// What the source itself says, as a finding.
template <typename Remark>
Finding Repeated(const Graph& graph, const Remark& remark, std::string fix) {
  Finding finding = {.message = Printable(remark.reason), .fix = std::move(fix)};
  for (const TensorId id : remark.tensors) finding.tensors.push_back(graph.tensors[id].id);
  for (const KernelId id : remark.kernels) finding.kernels.push_back(graph.kernels[id].id);
  return finding;
}

}  // namespace

void CheckDoubts(const Subject& subject, Findings& findings) {
  const Graph& graph = subject.graph;
  for (const Doubt& doubt : graph.unverified) {
    findings.Add(Rule::kUnverified, [&] {
      return Repeated(graph, doubt, "the input cannot show this, so confirm it by other means");
    });
  }
  for (const Fault& fault : graph.faults) {
    findings.Add(fault.rule, [&] { return Repeated(graph, fault, Printable(fault.fix)); });
  }
  DoubtDeclaredSteps(subject, findings);
  DoubtContainers(subject, findings);
  DoubtTimelessInputs(subject, findings);
}

}  // namespace memreuse
