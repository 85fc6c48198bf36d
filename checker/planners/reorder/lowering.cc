#include "checker/planners/reorder/lowering.h"

#include <optional>
#include <utility>

#include "checker/planners/reorder/dependences.h"
#include "checker/planners/reorder/segments.h"

namespace memreuse::reorder {
namespace {

void SortDistinct(std::vector<TaskId>& tasks) {
  std::sort(tasks.begin(), tasks.end());
  tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
}

class Lowerer {
 public:
  explicit Lowerer(const Problem& problem)
      : problem_(problem),
        analysis_(problem.analysis()),
        graph_(problem.graph()),
        count_(static_cast<KernelId>(graph_.kernels.size())),
        fences_(count_ + 1) {}

  Lowering Run(const Plan& plan, const Restrictions& restrictions) && {
    AddTasks(restrictions.fixed);
    const Dependences dependences = FindDependences(analysis_, plan, restrictions.hidden);
    result_.bounds_hold = result_.bounds_hold && dependences.exact;
    for (const Edge edge : dependences.edges) {
      if (task_of_[edge.from] != task_of_[edge.to])
        tasks()[task_of_[edge.to]].predecessors.push_back(task_of_[edge.from]);
    }
    for (Task& task : tasks()) SortDistinct(task.predecessors);
    const FlatLists<Access> accesses(graph_.tensors.size(), [this](auto add) {
      for (const Access& access : analysis_.liveness().accesses) add(access.storage, access);
    });
    for (TensorId id = 0; id < graph_.tensors.size(); ++id) AddBuffers(id, accesses[id]);
    for (KernelId id = 0; id < count_; ++id) AddPermissions(id);
    return std::move(result_);
  }

 private:
  // The live ranges of one segment of a storage, together.
  struct Life {
    std::optional<Step> first;
    bool lasts = false;  // To the end of the run.
    std::vector<TaskId> users;
  };

  std::vector<Task>& tasks() { return result_.graph.tasks; }

  std::optional<std::size_t> ArenaOf(TensorId tensor) const {
    const std::optional<Position> position = problem_.Find(tensor);
    if (!position) return std::nullopt;
    return std::min<std::size_t>(problem_.groups()[position->group].arena, Load::kArenas - 1);
  }

  void AddTasks(const std::vector<bool>& fixed) {
    std::vector<bool> edges(count_ + 1);
    for (const Region& region : graph_.regions) {
      for (const KernelSpan& arm : region.arms) edges[arm.first] = edges[arm.end] = true;
    }
    for (KernelId id = 0; id < count_; ++id) {
      if (fixed[id]) edges[id] = edges[id + 1] = true;
    }
    std::optional<TaskId> last_fence;
    const auto add = [&](KernelId first) {
      result_.first_kernels.push_back(first);
      tasks().emplace_back();
      if (last_fence) tasks().back().predecessors.push_back(*last_fence);
      return static_cast<TaskId>(tasks().size() - 1);
    };
    for (KernelId id = 0; id <= count_; ++id) {
      if (edges[id]) {
        const TaskId fence = add(id);
        for (TaskId before = last_fence.value_or(0); before < fence; ++before)
          tasks()[fence].predecessors.push_back(before);
        fences_[id] = last_fence = fence;
        result_.bounds_hold = false;
      }
      if (id < count_)
        task_of_.push_back(analysis_.fusion().FirstOf(id) == id ? add(id) : task_of_.back());
    }
    result_.first_kernels.push_back(count_);
  }

  void AddBuffers(TensorId storage, std::span<const Access> accesses) {
    const std::optional<std::size_t> arena = ArenaOf(storage);
    const std::span<const LiveRange> ranges = analysis_.LiveRangesOf(storage);
    if (!arena || ranges.empty()) return;
    const Segments segments(ranges);
    const Tensor& tensor = graph_.tensors[storage];
    if (!segments.exact() || tensor.unchecked || std::ranges::any_of(ranges, &LiveRange::piece))
      result_.bounds_hold = false;
    std::vector<Life> lives(segments.count());
    for (const LiveRange& range : ranges) {
      for (auto [i, end] = segments.Under(range.bytes); i < end && range.counted; ++i)
        Extend(range, lives[i]);
    }
    for (const Access& access : accesses) {
      for (auto [i, end] = segments.Under(access.bytes); i < end; ++i)
        lives[i].users.push_back(task_of_[access.kernel]);
    }
    for (std::size_t i = 0; i < lives.size(); ++i)
      AddBuffer(storage, *arena, static_cast<std::int64_t>(segments.SizeOf(i)), lives[i]);
  }

  // What a loop keeps alive is freed at its end, whichever kernel comes last.
  void Extend(const LiveRange& range, Life& life) const {
    life.first = std::min(life.first.value_or(range.steps.first), range.steps.first);
    const Step end = range.steps.end;
    life.lasts = life.lasts || end > count_;
    if (end <= 0 || end > count_) return;
    life.users.push_back(range.dies ? task_of_[end - 1] : fences_[end].value_or(task_of_[end - 1]));
  }

  void AddBuffer(TensorId storage, std::size_t arena, std::int64_t size, Life& life) {
    if (!life.first || *life.first >= count_ || (life.users.empty() && !life.lasts)) return;
    const Step first = *life.first;
    (first < 0 ? result_.graph.initial : tasks()[task_of_[first]].takes)[arena] += size;
    if (life.lasts) return;
    if (first >= 0) life.users.push_back(task_of_[first]);
    SortDistinct(life.users);
    const auto id = static_cast<BufferId>(storages_.size());
    for (const TaskId user : life.users) tasks()[user].uses.push_back({id});
    storages_.push_back(storage);
    result_.graph.buffers.push_back({size, arena, std::move(life.users)});
  }

  // This grants no less than the checker does, which keeps the bounds true. Permissions that are
  // not proven are left out, since no planner takes them.
  void AddPermissions(KernelId id) {
    const Kernel& kernel = graph_.kernels[id];
    if (kernel.opaque) result_.bounds_hold = false;
    if (analysis_.fusion().IsFused(id)) return;
    Task& task = tasks()[task_of_[id]];
    std::vector<TensorId> victims;
    for (const TensorId output : kernel.outputs) {
      const Tensor& tensor = graph_.tensors[output];
      if (tensor.unproven_overwrite || tensor.shifted_overwrite) result_.bounds_hold = false;
      const std::optional<std::size_t> arena = ArenaOf(output);
      if (!arena || !tensor.IsStorage()) continue;
      Bytes most = 0;
      const auto allow = [&](TensorId input, Bytes lead) {
        if (ArenaOf(input) != arena) return;
        victims.push_back(analysis_.aliases().WindowOf(input).root);
        most = std::max(most, tensor.size - std::min(lead, tensor.size));
      };
      for (const TensorId input : tensor.may_overwrite) allow(input, 0);
      if (tensor.shifted_overwrite) {
        for (const ShiftedOverwrite& entry : *tensor.shifted_overwrite) allow(entry.of, entry.lead);
      }
      task.in_place[*arena] =
          std::min(task.in_place[*arena] + static_cast<std::int64_t>(most), task.takes[*arena]);
    }
    std::sort(victims.begin(), victims.end());
    for (Use& use : task.uses)
      use.overwritable = std::ranges::binary_search(victims, storages_[use.buffer]);
  }

  const Problem& problem_;
  const Analysis& analysis_;
  const Graph& graph_;
  const KernelId count_;
  std::vector<std::optional<TaskId>> fences_;  // By the kernel that follows.
  std::vector<TaskId> task_of_;                // By kernel.
  std::vector<TensorId> storages_;             // By buffer.
  Lowering result_;
};

}  // namespace

std::vector<KernelId> Lowering::KernelsIn(const TaskOrder& order) const {
  std::vector<KernelId> kernels;
  for (const TaskId task : order) {
    for (KernelId id = first_kernels[task]; id < first_kernels[task + 1]; ++id)
      kernels.push_back(id);
  }
  return kernels;
}

Lowering Lower(const Problem& problem, const Plan& plan, const Restrictions& restrictions) {
  return Lowerer(problem).Run(plan, restrictions);
}

}  // namespace memreuse::reorder
