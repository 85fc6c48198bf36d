#include "tests/simulator/graph_builder.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

namespace memreuse::simulator {
namespace {

// Each region multiplies the paths that the simulator must follow.
constexpr std::size_t kMaxRegionsOfLargeGraph = 5;

class GraphBuilder {
 public:
  GraphBuilder(Dice& dice, const Features& features, bool careless)
      : dice_(dice), features_(features), careless_(careless) {}

  Graph WithKernels() {
    if (features_.streams)
      stream_count_ = features_.large() ? dice_.Between(2, 5) : dice_.Between(1, 3);
    if (features_.streams && features_.kernel_keys)
      stream_count_ = std::max<StreamId>(stream_count_, 2);
    for (auto count = dice_.Between(1, 3); count > 0; --count) AddStartingTensor();
    const auto draw = [&] { return dice_.Between(features_.min_kernels, features_.max_kernels); };
    const std::int64_t one_draw = draw();
    AddSequence(std::max(one_draw, draw()), 0, false);
    for (auto count = dice_.Between(0, 2); count > 0; --count) {
      const TensorId output = Slip() ? AnyValue() : Recent();
      if (std::ranges::count(graph_.outputs, output) == 0) graph_.outputs.push_back(output);
    }
    if (Slip()) graph_.kernels[dice_.Below(graph_.kernels.size())].inputs.push_back(AnyValue());
    dice_.Shuffle(graph_.regions);
    return std::move(graph_);
  }

  Graph WithoutKernels() {
    if (dice_.Percent(30)) AddStartingTensor();
    for (auto count = dice_.Between(2, 7); count > 0; --count) {
      ready_.push_back(AddTensor(AnySize()));
      if (features_.aliases && dice_.Percent(25)) AddAlias(AliasKind::kView, Recent());
    }
    if (dice_.Percent(30)) graph_.outputs.push_back(Recent());
    return std::move(graph_);
  }

 private:
  bool Slip() { return careless_ && dice_.Percent(features_.large() ? 2 : 8); }
  Bytes AnySize() { return dice_.Percent(3) ? 0 : dice_.Pick<Bytes>({8, 8, 8, 8, 4, 4, 16, 6, 1}); }

  // Something that has been produced on every path, most often lately.
  TensorId Recent() {
    const std::size_t reach = dice_.Percent(60) ? 2 : ready_.size();
    return ready_[ready_.size() - 1 - dice_.Below(std::min(reach, ready_.size()))];
  }

  TensorId AnyValue() {
    for (;;) {
      const TensorId tensor = dice_.Below(graph_.tensors.size());
      if (!workspaces_.contains(tensor)) return tensor;
    }
  }

  TensorId AddTensor(Bytes size) {
    graph_.tensors.push_back({.id = "t" + std::to_string(graph_.tensors.size()), .size = size});
    return graph_.tensors.size() - 1;
  }

  void AddStartingTensor() {
    ready_.push_back(AddTensor(AnySize()));
    Tensor& tensor = graph_.tensors.back();
    tensor.kind = dice_.Pick({TensorKind::kInput, TensorKind::kInput, TensorKind::kInput,
                              TensorKind::kConstant, TensorKind::kState});
    tensor.preserve = tensor.kind == TensorKind::kInput && dice_.Percent(20);
  }

  TensorId AddAlias(AliasKind kind, TensorId base) {
    const Bytes room = graph_.tensors[base].size;
    const Bytes offset = dice_.Percent(55) ? 0 : dice_.Pick({room / 2, dice_.Below(room + 1)});
    Bytes size = dice_.Percent(55) ? room - offset : (room - offset + 1) / 2;
    if (Slip()) size = room - offset + dice_.Between(1, 4);
    const TensorId alias = AddTensor(size);
    graph_.tensors[alias].alias = Alias{.kind = kind, .of = base, .offset = offset};
    return alias;
  }

  void PermitInPlace(TensorId output, const Kernel& kernel) {
    if (!features_.in_place || kernel.inputs.empty() || !dice_.Percent(45)) return;
    Tensor& tensor = graph_.tensors[output];
    const TensorId input = dice_.Percent(5) ? Recent() : dice_.Pick(kernel.inputs);
    if (input == output) return;
    if (features_.imported && dice_.Percent(25)) {
      tensor.unproven_overwrite.Ensure().push_back({.of = input, .reason = "a fused kernel"});
      return;
    }
    tensor.may_overwrite.push_back(input);
    const TensorId second = dice_.Pick(kernel.inputs);
    if (second != input && second != output && dice_.Percent(50)) {
      tensor.may_overwrite.push_back(second);
    }
  }

  TensorId AddOutput(const Kernel& kernel) {
    if (features_.aliases && dice_.Percent(25)) {
      const bool listed = !kernel.inputs.empty() && dice_.Percent(60);
      const TensorId base = listed ? dice_.Pick(kernel.inputs) : Recent();
      return AddAlias(dice_.Percent(60) ? AliasKind::kRef : AliasKind::kView, base);
    }
    const TensorId output = AddTensor(AnySize());
    graph_.tensors[output].external = dice_.Percent(5);
    PermitInPlace(output, kernel);
    return output;
  }

  void AddKernel() {
    Kernel kernel{.id = "k" + std::to_string(graph_.kernels.size()), .op = "op"};
    kernel.stream = dice_.Below(stream_count_);
    kernel.opaque = features_.imported && dice_.Percent(12);
    for (int count = dice_.Pick({0, 1, 1, 1, 1, 2, 2, 3}); count > 0; --count) {
      kernel.inputs.push_back(Recent());
    }
    for (int count = dice_.Pick({0, 1, 1, 1, 1, 1, 1, 2}); count > 0; --count) {
      kernel.outputs.push_back(AddOutput(kernel));
    }
    for (int count = dice_.Pick({0, 0, 0, 0, 0, 0, 1, 1, 2}); count > 0; --count) {
      kernel.workspaces.push_back(AddTensor(AnySize()));
      workspaces_.insert(kernel.workspaces.back());
    }
    ready_before_.push_back(ready_);
    ready_.insert(ready_.end(), kernel.outputs.begin(), kernel.outputs.end());
    graph_.kernels.push_back(std::move(kernel));
    while (features_.aliases && dice_.Percent(22)) {
      ready_.push_back(AddAlias(AliasKind::kView, Recent()));
    }
  }

  bool MayStartRegion(int depth) {
    if (!features_.regions || depth >= 3) return false;
    if (!features_.large()) return true;
    return graph_.regions.size() + depth < kMaxRegionsOfLargeGraph && dice_.Percent(35);
  }

  // Returns the kernels that run on every path through the sequence.
  std::vector<KernelId> AddSequence(std::int64_t count, int depth, bool is_loop_body) {
    std::vector<KernelId> certain;
    for (std::int64_t left = count; left > 0;) {
      std::int64_t length = MayStartRegion(depth) ? dice_.Between(1, left) : 0;
      // A graph's first kernel gives its loops something to carry.
      if (graph_.kernels.empty() && dice_.Percent(70)) length = 0;
      if (length >= 2 && dice_.Percent(features_.kernel_keys ? 15 : 35)) {
        AddBranch(length, depth + 1);
      } else if (length >= 1 && !(is_loop_body && length == count) &&
                 dice_.Percent(features_.kernel_keys ? 45 : 30)) {
        for (const KernelId kernel : AddLoop(length, depth + 1)) certain.push_back(kernel);
      } else {
        length = 1;
        certain.push_back(graph_.kernels.size());
        AddKernel();
      }
      left -= length;
    }
    return certain;
  }

  std::vector<KernelId> AddLoop(std::int64_t count, int depth) {
    const std::vector<TensorId> before = ready_;
    const KernelId first = graph_.kernels.size();
    const bool barrier = !features_.kernel_keys || dice_.Percent(35);
    const bool optional =
        features_.kernel_keys && (barrier || open_loops_without_barrier_ == 0) && dice_.Percent(45);
    open_loops_without_barrier_ += barrier ? 0 : 1;
    std::vector<KernelId> certain = AddSequence(count, depth, true);
    open_loops_without_barrier_ -= barrier ? 0 : 1;
    Region loop{.arms = {{.first = first, .end = static_cast<KernelId>(graph_.kernels.size())}},
                .optional = optional,
                .barrier = barrier};
    for (int tries = dice_.Pick({0, 6, 12, 24}) * (features_.kernel_keys ? 3 : 1); tries > 0;
         --tries)
      TryCarry(before, loop);
    if (optional && !Slip()) {
      certain.clear();
      std::erase_if(ready_, [&](TensorId tensor) {
        return std::ranges::count(before, tensor) +
                   std::ranges::count(loop.carries, tensor, &Carry::from) ==
               0;
      });
      if (ready_.empty()) ready_ = before;
    }
    graph_.regions.push_back(std::move(loop));
    return certain;
  }

  void TryCarry(const std::vector<TensorId>& before, Region& loop) {
    const KernelId writer = dice_.Between(loop.first(), loop.end() - 1);
    const Kernel& reader = graph_.kernels[dice_.Between(loop.first(), writer)];
    if (graph_.kernels[writer].outputs.empty()) return;
    const TensorId from = dice_.Pick(graph_.kernels[writer].outputs);
    const TensorId to = dice_.Pick(reader.inputs.empty() ? before : reader.inputs);
    Tensor& next = graph_.tensors[from];
    const Tensor& current = graph_.tensors[to];
    if (!next.IsStorage() || !current.IsStorage() || next.size != current.size) return;
    if (std::ranges::count(before, to) == 0 || (current.MustSurvive() && !Slip())) return;
    if (carried_.contains(from) || next.external) return;
    if (std::ranges::count(loop.carries, to, &Carry::to) != 0) return;
    carried_.insert(from);
    loop.carries.push_back({.from = from, .to = to});
    if (features_.in_place && dice_.Percent(70) &&
        std::ranges::count(next.may_overwrite, to) == 0) {
      next.may_overwrite.push_back(to);
    }
    if (ready_.size() > 1 && dice_.Percent(90)) std::erase(ready_, to);
  }

  void AddBranch(std::int64_t count, int depth) {
    const std::vector<TensorId> before = ready_;
    Region branch{.kind = RegionKind::kBranch};
    std::vector<std::vector<KernelId>> certain;
    for (int arms = count >= 3 && dice_.Percent(25) ? 3 : 2; arms > 0; --arms) {
      const std::int64_t length = arms == 1 ? count : dice_.Between(1, count - arms + 1);
      const KernelId first = graph_.kernels.size();
      certain.push_back(AddSequence(length, depth, false));
      branch.arms.push_back({.first = first, .end = static_cast<KernelId>(first + length)});
      count -= length;
      ready_ = before;
    }
    if (std::ranges::none_of(certain, [](const auto& kernels) { return kernels.empty(); })) {
      if (dice_.Percent(60)) AddResultOfEachArm(certain);
      if (features_.imported && dice_.Percent(70)) TryChoice(certain);
    }
    graph_.regions.push_back(std::move(branch));
  }

  void AddResultOfEachArm(const std::vector<std::vector<KernelId>>& arms) {
    const TensorId result = AddTensor(AnySize());
    for (const std::vector<KernelId>& arm : arms) {
      const KernelId producer = dice_.Pick(arm);
      const KernelId reader = dice_.Pick(arm);
      graph_.kernels[producer].outputs.push_back(result);
      if (reader > producer) graph_.kernels[reader].inputs.push_back(result);
    }
    PermitInPlace(result, graph_.kernels[dice_.Pick(dice_.Pick(arms))]);
    ready_.push_back(result);
  }

  void TryChoice(const std::vector<std::vector<KernelId>>& arms) {
    const Bytes size = graph_.tensors[ready_before_[arms[0].back()].back()].size;
    std::vector<Binding> bindings;
    for (const std::vector<KernelId>& arm : arms) {
      std::vector<TensorId> fitting = ready_before_[arm.back()];
      std::erase_if(fitting, [&](TensorId tensor) { return graph_.tensors[tensor].size != size; });
      if (fitting.empty()) return;
      bindings.push_back(
          {.kernel = arm.back(), .of = dice_.Percent(50) ? fitting.back() : dice_.Pick(fitting)});
    }
    const TensorId result = AddTensor(size);
    for (const Binding& binding : bindings) {
      graph_.kernels[binding.kernel].outputs.push_back(result);
    }
    graph_.tensors[result].choice = std::move(bindings);
    ready_.push_back(result);
  }

  Dice& dice_;
  const Features& features_;
  const bool careless_;
  Graph graph_;
  StreamId stream_count_ = 1;
  int open_loops_without_barrier_ = 0;
  std::vector<TensorId> ready_;                      // Produced on every path so far.
  std::vector<std::vector<TensorId>> ready_before_;  // By kernel.
  std::set<TensorId> workspaces_;
  std::set<TensorId> carried_;
};

}  // namespace

Graph BuildKernels(Dice& dice, const Features& features, bool careless) {
  return GraphBuilder(dice, features, careless).WithKernels();
}

Graph BuildTensorsAlone(Dice& dice, const Features& features) {
  return GraphBuilder(dice, features, false).WithoutKernels();
}

}  // namespace memreuse::simulator
