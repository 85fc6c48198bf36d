#include "checker/planners/graph_engine/translation.h"

#include <algorithm>
#include <map>

#include "checker/analysis/hints.h"
#include "checker/analysis/syncs.h"

namespace memreuse::ge {
namespace {

// What gets a block of its own: a group, or a member of a kernel's contiguous inputs.
struct Unit {
  GroupId group = 0;
  const Lifetime* lifetime = nullptr;
  Bytes size = 0;
  std::optional<BufferId> buffer;
  std::optional<Step> last_read;
};

class Translator {
 public:
  Translator(const Problem& problem, bool pools)
      : problem_(problem),
        analysis_(problem.analysis()),
        source_(problem.graph()),
        pools_(pools),
        batches_(BatchesOf(analysis_)),
        padded_inputs_(source_.kernels.size()),
        padded_outputs_(source_.kernels.size()),
        split_(problem.groups().size()),
        buffer_of_(source_.tensors.size()) {
    for (const Kernel& kernel : source_.kernels) hints_.push_back(HintsOf(kernel));
    for (const auto& list : source_.contiguous) FindUserOf(list);
    FormUnits();
    ListSteps();
  }

  Translation Run() {
    std::map<StreamId, std::uint32_t> streams;
    for (const Kernel& kernel : source_.kernels) streams.emplace(kernel.stream, streams.size());
    graph_.stream_count = std::max<std::uint32_t>(1, static_cast<std::uint32_t>(streams.size()));
    graph_.space_count = static_cast<ArenaId>(problem_.arenas().size());
    const FlatLists<std::size_t> starting = UnitsBy([](StepRange steps) { return steps.first; });
    const FlatLists<std::size_t> ending = UnitsBy([](StepRange steps) { return steps.end - 1; });
    for (const Step step : steps_) {
      const auto id = static_cast<NodeId>(graph_.nodes.size());
      step_ = step;
      graph_.nodes.emplace_back();
      if (IsKernel(step)) {
        node().stream = streams[source_.kernels[step].stream];
        AddKernel(static_cast<KernelId>(step));
      } else if (step == analysis_.liveness().run.first) {
        AddStart();
      } else if (step == analysis_.liveness().run.end - 1) {
        node().kind = NodeKind::kOutput;
        for (const TensorId output : source_.outputs) Read(output);
      }
      for (const std::size_t unit : starting[id]) StartIfUnwritten(units_[unit]);
      for (const std::size_t unit : ending[id]) KeepUntilNow(units_[unit]);
    }
    for (const Edge edge : SyncEdges(source_, problem_.document().plan))
      graph_.nodes[NodeAt(edge.to)].after.push_back(NodeAt(edge.from));
    return Finish();
  }

 private:
  Node& node() { return graph_.nodes.back(); }
  bool IsKernel(Step step) const { return step >= 0 && step < std::ssize(source_.kernels); }
  NodeId NodeAt(Step step) const {
    return static_cast<NodeId>(std::ranges::lower_bound(steps_, step) - steps_.begin());
  }

  // Whether the list is all that ties its group together, and holds ordinary kernel outputs.
  bool IsPlain(const std::vector<TensorId>& list, const Group& group) const {
    if (!SuitsAnyBlock(group) ||
        !std::ranges::equal(list, group.members, {}, {}, &Member::storage)) {
      return false;
    }
    Bytes offset = 0;
    for (const Member& member : group.members) {
      const std::span<const KernelId> producers = analysis_.Producers(member.storage);
      if (member.offset != offset || member.lifetime.empty() || producers.size() != 1 ||
          member.lifetime.steps.first != producers.front() ||
          analysis_.IsWorkspace(member.storage)) {
        return false;
      }
      offset += Up(member.size);
    }
    return true;
  }

  // Finds the kernel whose inputs or outputs the list is. A communication kernel has first claim.
  void FindUserOf(const std::vector<TensorId>& list) {
    const std::optional<Position> at = list.empty() ? std::nullopt : problem_.Find(list.front());
    if (!at || !IsPlain(list, problem_.groups()[at->group])) return;
    const KernelId producer = analysis_.Producers(list.front()).front();
    std::optional<KernelId> reader;
    for (const KernelId id : analysis_.Readers(list.front())) {
      if (source_.kernels[id].inputs != list) continue;
      if (!reader || (hints_[id].communication && !hints_[*reader].communication)) reader = id;
    }
    if (source_.kernels[producer].outputs == list && (!reader || hints_[producer].communication)) {
      padded_outputs_[producer] = true;
    } else if (reader) {
      padded_inputs_[*reader] = true;
      split_[at->group] = true;
    }
  }

  void FormUnits() {
    for (GroupId id = 0; id < problem_.groups().size(); ++id) {
      const Group& group = problem_.groups()[id];
      first_unit_.push_back(units_.size());
      if (split_[id] || (group.members.size() == 1 && SuitsAnyBlock(group))) {
        for (const Member& member : group.members) {
          units_.push_back({id, &member.lifetime, source_.tensors[member.storage].size});
        }
      } else {
        units_.push_back(
            {id, &group.lifetime, group.size + (SuitsAnyBlock(group) ? 0 : group.alignment - 1)});
      }
    }
  }

  void ListSteps() {
    const StepRange run = analysis_.liveness().run;
    for (Step step = 0; IsKernel(step); ++step) steps_.push_back(step);
    if (std::ranges::any_of(source_.tensors, &Tensor::InPlaceAtStart)) steps_.push_back(run.first);
    if (!source_.outputs.empty()) steps_.push_back(run.end - 1);
    for (const Unit& unit : units_) {
      if (!unit.lifetime->empty())
        steps_.insert(steps_.end(), {unit.lifetime->steps.first, unit.lifetime->steps.end - 1});
    }
    std::ranges::sort(steps_);
    steps_.erase(std::unique(steps_.begin(), steps_.end()), steps_.end());
  }

  FlatLists<std::size_t> UnitsBy(Step (*step_of)(StepRange)) const {
    return {steps_.size(), [&](auto add) {
              for (std::size_t i = 0; i < units_.size(); ++i) {
                if (!units_[i].lifetime->empty())
                  add(NodeAt(step_of(units_[i].lifetime->steps)), i);
              }
            }};
  }

  Unit* UnitOf(TensorId tensor) {
    const std::optional<Position> at = problem_.Find(tensor);
    if (!at) return nullptr;
    Unit& unit = units_[first_unit_[at->group] + (split_[at->group] ? at->member : 0)];
    return unit.lifetime->empty() ? nullptr : &unit;
  }

  BufferId AddBuffer(Bytes size, const Unit* unit, std::vector<BufferId>& list) {
    Buffer buffer{
        .node = static_cast<NodeId>(graph_.nodes.size() - 1), .size = size, .raw_size = size};
    if (unit != nullptr) {
      buffer.space = problem_.groups()[unit->group].arena;
      const StepRange steps = unit->lifetime->steps;
      buffer.outlives_batch = !IsKernel(steps.first) || !IsKernel(steps.end - 1) ||
                              batches_[steps.first] != batches_[steps.end - 1];
    }
    graph_.buffers.push_back(buffer);
    lifetimes_.push_back(unit != nullptr ? unit->lifetime : nullptr);
    list.push_back(static_cast<BufferId>(graph_.buffers.size() - 1));
    return list.back();
  }

  void TakeHints(TensorId tensor, BufferId id) {
    const TensorHints hints = HintsOf(source_.tensors[tensor]);
    Buffer& buffer = graph_.buffers[id];
    buffer.raw_size = std::min(buffer.size, hints.raw_size.value_or(buffer.size));
    buffer.pinned = hints.pinned;
    buffer.atomic = hints.atomic;
    buffer.reuse = !hints.no_reuse;
    buffer_of_[tensor] = id;
  }

  void AddStart() {
    node().kind = NodeKind::kInput;
    for (TensorId id = 0; id < source_.tensors.size(); ++id) {
      const Tensor& tensor = source_.tensors[id];
      if (tensor.kind == TensorKind::kInput && tensor.IsStorage() && UnitOf(id) == nullptr) {
        buffer_of_[id] = AddBuffer(tensor.size, nullptr, node().outputs);
      }
    }
  }

  void AddKernel(KernelId id) {
    const Kernel& kernel = source_.kernels[id];
    const KernelHints& hints = hints_[id];
    if (hints.atomic_clean) node().kind = NodeKind::kAtomicClean;
    node().padded_outputs = padded_outputs_[id];
    node().no_reuse = hints.no_reuse;
    node().hold = hints.hold;
    node().atomic = hints.atomic;
    node().pooled = pools_ && hints.buffer_pool;
    node().batch = batches_[id];
    node().scope = hints.thread_scope;
    for (const TensorId input : kernel.inputs) Read(input);
    if (padded_inputs_[id]) {
      node().contiguous_inputs = Packing::kPadded;
    } else if (hints.packed_inputs && std::ranges::all_of(kernel.inputs, [&](TensorId input) {
                 return UnitOf(input) == UnitOf(kernel.inputs.front());
               })) {
      node().contiguous_inputs = Packing::kPacked;
    }
    for (const TensorId output : kernel.outputs) AddOutput(output);
    for (const TensorId workspace : kernel.workspaces) AddWorkspace(workspace);
  }

  std::optional<BufferId> OwnBuffer(TensorId tensor) const {
    return buffer_of_[analysis_.MadeWith(tensor)];
  }

  void Read(TensorId tensor) {
    const std::optional<BufferId> own = OwnBuffer(tensor);
    if (own) node().inputs.emplace_back(own);
    for (const Window& window : analysis_.aliases().StoragesOf(tensor)) {
      Unit* unit = UnitOf(window.root);
      if (unit == nullptr || !unit->buffer || (own && lifetimes_[*own] != unit->lifetime)) continue;
      if (!own) node().inputs.emplace_back(unit->buffer);
      unit->last_read = step_;
    }
  }

  void AddOutput(TensorId id) {
    const Tensor& tensor = source_.tensors[id];
    Unit* unit = UnitOf(id);
    if (tensor.choice) return;
    if (unit == nullptr) {
      if (!source_.tensors[analysis_.aliases().WindowOf(id).root].choice) {
        buffer_of_[id] = AddBuffer(tensor.size, nullptr, node().outputs);
      }
    } else if (tensor.IsStorage()) {
      if (unit->buffer || unit->lifetime->steps.first != step_) return;
      unit->buffer = AddBuffer(unit->size, unit, node().outputs);
      TakeHints(id, *unit->buffer);
    } else if (const std::optional<BufferId> base = OwnBuffer(tensor.alias->of);
               base && lifetimes_[*base] == unit->lifetime &&
               std::ranges::count(node().inputs, base) > 0) {
      const BufferId alias = AddBuffer(tensor.size, unit, node().outputs);
      graph_.buffers[alias].alias = base;
      TakeHints(id, alias);
    }
  }

  void AddWorkspace(TensorId id) {
    Unit* unit = UnitOf(id);
    if (unit == nullptr || unit->buffer || unit->lifetime->steps != StepRange{step_, step_ + 1})
      return;
    unit->buffer = AddBuffer(unit->size, unit, node().workspaces);
    TakeHints(id, *unit->buffer);
  }

  // Such a buffer may be one step long, and reads itself then, lest it count as never read.
  void StartIfUnwritten(Unit& unit) {
    if (unit.buffer) return;
    unit.buffer = AddBuffer(unit.size, &unit, node().outputs);
    node().padded_outputs = false;
    if (unit.lifetime->steps.end == step_ + 1) node().inputs.emplace_back(unit.buffer);
  }

  void KeepUntilNow(const Unit& unit) {
    if (unit.lifetime->steps.first < step_ && unit.last_read != step_)
      node().inputs.push_back(unit.buffer);
  }

  Translation Finish() {
    graph_.precedes = [&problem = problem_, lives = std::move(lifetimes_)](BufferId a, BufferId b) {
      return problem.Precedes(*lives[a], *lives[b]);
    };
    Translation translation{.graph = std::move(graph_)};
    translation.buffers.resize(problem_.groups().size());
    for (const Unit& unit : units_) {
      if (unit.buffer) translation.buffers[unit.group].push_back(*unit.buffer);
    }
    return translation;
  }

  const Problem& problem_;
  const Analysis& analysis_;
  const Graph& source_;
  bool pools_;
  std::vector<Batch> batches_;
  std::vector<KernelHints> hints_;
  std::vector<bool> padded_inputs_;
  std::vector<bool> padded_outputs_;
  std::vector<bool> split_;  // By group.
  std::vector<Unit> units_;
  std::vector<std::size_t> first_unit_;
  std::vector<Step> steps_;  // By node.
  std::vector<std::optional<BufferId>> buffer_of_;
  std::vector<const Lifetime*> lifetimes_;  // By buffer.
  NodeGraph graph_;
  Step step_ = 0;
};

}  // namespace

std::vector<Batch> BatchesOf(const Analysis& analysis) {
  std::vector<std::pair<KernelId, KernelId>> arms;
  for (const Region& region : analysis.graph().regions) {
    if (region.kind != RegionKind::kBranch) continue;
    for (const KernelSpan& arm : region.arms) arms.emplace_back(arm.first, arm.end);
  }
  std::ranges::sort(arms, [](const auto& a, const auto& b) {
    return std::pair(a.first, b.second) < std::pair(b.first, a.second);
  });
  std::vector<Batch> batches(analysis.graph().kernels.size());
  Batch count = 0;
  for (const auto& [first, end] : arms) {
    if (batches[first] == 0) std::fill(batches.begin() + first, batches.begin() + end, ++count);
  }
  return batches;
}

Translation Translate(const Problem& problem, bool pools) {
  return Translator(problem, pools).Run();
}

}  // namespace memreuse::ge
