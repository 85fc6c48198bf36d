#include "checker/planners/reorder/verifier.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "checker/planners/reorder/hidden_effects.h"
#include "checker/support/text.h"

namespace memreuse::reorder {
namespace {

// A hash of everything that was seen, in order.
class Observations {
 public:
  void Note(std::uint64_t fact) {
    hash_ = (hash_ ^ fact ^ 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
    hash_ ^= hash_ >> 29;
  }
  bool operator==(const Observations&) const = default;

 private:
  std::uint64_t hash_ = 0;
};

// Kernels go by their step in the listed order, which `names` gives for each step of this one.
class PaperRun {
 public:
  PaperRun(const Document& document, const std::vector<KernelId>& names,
           const std::vector<bool>& hidden)
      : graph_(document.graph),
        names_(names),
        origins_(graph_.tensors.size()),
        cells_(graph_.tensors.size()),
        writers_(graph_.tensors.size()),
        makers_(graph_.tensors.size(), kNobody),
        seen_(names.size() + 1) {
    JoinCarries();
    NoteStructure(document.plan);
    KernelId last_effect = kNobody;
    for (KernelId step = 0; step < names.size(); ++step) {
      const KernelId name = names[step];
      if (hidden[name]) seen_[name].Note(std::exchange(last_effect, name));
      RunKernel(graph_.kernels[step], name, hidden[name]);
    }
    const auto caller = static_cast<KernelId>(names.size());
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) Touch(id, {0, kAll}, caller, false);
  }

  // By kernel, and then the caller, who may look at any byte.
  const std::vector<Observations>& seen() const { return seen_; }

 private:
  static constexpr KernelId kNobody = ~KernelId{0};
  static constexpr Bytes kAll = ~Bytes{0};

  // Where a tensor's bytes lie in the first base that is no view or ref.
  struct Origin {
    TensorId base = 0;
    ByteRange bytes;
    TensorId named = 0;  // The nearest tensor on the way there that a kernel makes.
  };

  static ByteRange PartOf(ByteRange whole, ByteRange part) {
    return Intersect(whole, {whole.begin + part.begin, whole.begin + part.end});
  }

  const Origin& OriginOf(TensorId tensor) {
    std::vector<TensorId> chain;
    for (TensorId id = tensor; !origins_[id]; id = graph_.tensors[id].alias->of) {
      const Tensor& own = graph_.tensors[id];
      if (own.alias) chain.push_back(id);
      if (own.alias) continue;
      origins_[id] = {id, {0, own.size}, id};
      break;
    }
    for (; !chain.empty(); chain.pop_back()) {
      const TensorId id = chain.back();
      const Tensor& own = graph_.tensors[id];
      const Origin base = origins_[own.alias->of].value();
      const Bytes offset = own.alias->offset;
      origins_[id] = {base.base, PartOf(base.bytes, {offset, offset + own.Span()}),
                      made_.contains(id) ? id : base.named};
    }
    return origins_[tensor].value();
  }

  // A carry's two ends are one cell, in which every write destroys all.
  void JoinCarries() {
    for (const Kernel& kernel : graph_.kernels) {
      for (const TensorId output : kernel.outputs) {
        if (graph_.tensors[output].alias) made_.insert(output);
      }
    }
    std::map<TensorId, std::vector<TensorId>> partners;
    for (const Region& region : graph_.regions) {
      for (const Carry& carry : region.carries) {
        partners[OriginOf(carry.from).base].push_back(OriginOf(carry.to).base);
        partners[OriginOf(carry.to).base].push_back(OriginOf(carry.from).base);
      }
    }
    for (const auto& [cell, ignored] : partners) {
      for (std::vector<TensorId> open = {cell}; !open.empty();) {
        const TensorId id = open.back();
        open.pop_back();
        if (cells_[id]) continue;
        cells_[id] = cell;
        open.insert(open.end(), partners.at(id).begin(), partners.at(id).end());
      }
    }
  }

  // Each kernel sees its stream, its stretch between the edges of regions, its place in a fused
  // group, and its syncs. The ends of a sync between streams see what their stream has run so far.
  void NoteStructure(const Plan& plan) {
    std::set<KernelId> edges = {0};
    for (const Region& region : graph_.regions) {
      for (const KernelSpan& arm : region.arms) edges.insert({arm.first, arm.end});
    }
    std::vector<std::uint64_t> run_before(names_.size());
    std::map<StreamId, std::uint64_t> streams;
    for (KernelId step = 0; step < names_.size(); ++step) {
      const StreamId stream = graph_.kernels[step].stream;
      seen_[names_[step]].Note(stream);
      seen_[names_[step]].Note(*std::prev(edges.upper_bound(step)));
      std::uint64_t mark = (names_[step] + std::uint64_t{1}) * 0x9e3779b97f4a7c15;
      mark ^= mark >> 31;
      run_before[step] = streams[stream] += mark * mark;
    }
    for (const std::vector<KernelId>& group : plan.fused) {
      for (const KernelId step : group) {
        seen_[names_[step]].Note(names_[group.front()]);
        seen_[names_[step]].Note(step - group.front());
      }
    }
    for (const std::vector<Sync>* syncs : {&graph_.syncs, &plan.syncs}) {
      for (const Sync& sync : *syncs) {
        Observations& waiter = seen_[names_[sync.to]];
        waiter.Note(names_[sync.from]);
        waiter.Note(sync.next_trip || sync.from < sync.to ? 1 : 0);
        if (graph_.kernels[sync.from].stream == graph_.kernels[sync.to].stream) continue;
        waiter.Note(run_before[sync.from]);
        waiter.Note(run_before[sync.to]);
      }
    }
  }

  void RunKernel(const Kernel& kernel, KernelId name, bool hidden) {
    const auto see_maker = [&](TensorId id) { seen_[name].Note(makers_[OriginOf(id).named]); };
    const auto touch = [&](TensorId id, bool writes) {
      seen_[name].Note(id);
      TouchThrough(id, {0, graph_.tensors[id].Span()}, name, writes, hidden);
    };
    for (const TensorId input : kernel.inputs) {
      see_maker(input);
      touch(input, false);
    }
    for (const TensorId workspace : kernel.workspaces) touch(workspace, true);
    for (const TensorId output : kernel.outputs) {
      const Tensor& tensor = graph_.tensors[output];
      if (tensor.alias) see_maker(tensor.alias->of);
      if (tensor.choice) {
        for (const Binding& binding : *tensor.choice) {
          if (names_[binding.kernel] == name) see_maker(binding.of);
        }
      }
      if (!tensor.IsView() && !tensor.choice) touch(output, true);
      makers_[output] = name;
    }
  }

  // A chosen tensor may stand for any of its bindings.
  void TouchThrough(TensorId tensor, ByteRange part, KernelId name, bool writes, bool hidden) {
    for (std::vector<std::pair<TensorId, ByteRange>> open = {{tensor, part}}; !open.empty();) {
      const Origin origin = OriginOf(open.back().first);
      const ByteRange bytes = PartOf(origin.bytes, open.back().second);
      open.pop_back();
      const Tensor& base = graph_.tensors[origin.base];
      if (base.choice) {
        for (const Binding& binding : *base.choice) open.emplace_back(binding.of, bytes);
      } else if (!bytes.empty()) {
        Touch(origin.base, bytes, name, writes || (hidden && IsExposedToEffects(base)));
      }
    }
  }

  // A writer too sees whose bytes it replaces.
  void Touch(TensorId storage, ByteRange bytes, KernelId name, bool writes) {
    if (cells_[storage]) bytes = {0, kAll};
    std::map<Bytes, KernelId>& writers = writers_[cells_[storage].value_or(storage)];
    if (writers.empty()) writers[0] = kNobody;
    const auto end = writers.lower_bound(bytes.end);
    for (auto run = std::prev(writers.upper_bound(bytes.begin)); run != end; ++run) {
      seen_[name].Note(std::max(run->first, bytes.begin));
      seen_[name].Note(run->second);
    }
    if (!writes) return;
    writers.try_emplace(bytes.end, std::prev(end)->second);
    writers.erase(writers.lower_bound(bytes.begin), writers.find(bytes.end));
    writers[bytes.begin] = name;
  }

  const Graph& graph_;
  const std::vector<KernelId>& names_;
  std::set<TensorId> made_;  // The views and refs that a kernel lists as an output.
  // These four are by tensor.
  std::vector<std::optional<Origin>> origins_;
  std::vector<std::optional<TensorId>> cells_;
  std::vector<std::map<Bytes, KernelId>> writers_;  // From each offset on.
  std::vector<KernelId> makers_;
  std::vector<Observations> seen_;
};

}  // namespace

std::optional<std::string> FindChangeOfMeaning(const Document& listed, const Document& reordered,
                                               const std::vector<bool>& hidden) {
  const std::vector<Kernel>& kernels = listed.graph.kernels;
  std::unordered_map<std::string_view, KernelId> steps;
  for (KernelId step = 0; step < kernels.size(); ++step) steps[kernels[step].id] = step;
  std::vector<KernelId> names;
  for (const Kernel& kernel : reordered.graph.kernels) {
    const auto step = steps.extract(kernel.id);
    if (step.empty()) return "kernel " + Quote(kernel.id) + " is new";
    names.push_back(step.mapped());
  }
  if (!steps.empty()) return "a kernel is missing";
  std::vector<KernelId> own_names(names.size());
  std::iota(own_names.begin(), own_names.end(), 0);
  const std::vector<Observations> before = PaperRun(listed, own_names, hidden).seen();
  const std::vector<Observations> after = PaperRun(reordered, names, hidden).seen();
  const auto changed = static_cast<std::size_t>(
      std::mismatch(before.begin(), before.end(), after.begin()).first - before.begin());
  if (changed == before.size()) return std::nullopt;
  return (changed == kernels.size() ? "the caller" : "kernel " + Quote(kernels[changed].id)) +
         " would not find what it did";
}

}  // namespace memreuse::reorder
