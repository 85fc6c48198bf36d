#include "tests/simulator/simulator.h"

#include <algorithm>
#include <map>
#include <vector>

#include "tests/simulator/declared_steps.h"
#include "tests/simulator/device.h"
#include "tests/simulator/fused_groups.h"
#include "tests/simulator/machine.h"
#include "tests/simulator/places.h"

namespace memreuse::simulator {
namespace {

// Of each loop without a barrier. Between two barriers, all such loops together go round again at
// most this often too.
constexpr int kMaxTrips = 3;

// Takes the set of executions that can reach a point of the graph to the set that can leave it.
// With a device it queues the kernels there. Without one it runs them as listed.
class Explorer {
 public:
  Explorer(const Document& document, Machine& machine, Device* device)
      : document_(document),
        graph_(document.graph),
        machine_(machine),
        device_(device),
        open_(graph_.regions.size()) {}

  void Run() {
    Executions start;
    Add({machine_.Begin(), device_ ? device_->Begin() : Queue()}, start);
    for (auto& [key, execution] : Barrier(RunSequence(0, graph_.kernels.size(), start))) {
      if (!device_) machine_.End(execution.state);
    }
  }

 private:
  struct Execution {
    State state;
    Queue queue;
  };
  using Executions = std::map<std::string, Execution>;

  // Whether it brought anything new. One with launches in its queue always does.
  bool Add(Execution execution, Executions& executions) {
    if (device_) execution.state.tags.clear();
    std::string key = execution.queue.launches.empty()
                          ? execution.state.Key() + execution.queue.Key()
                          : std::to_string(++serial_);
    if (const auto known = executions.find(key); known != executions.end()) {
      return known->second.state.AddTagsOf(execution.state);
    }
    executions.emplace(std::move(key), std::move(execution));
    return true;
  }

  template <typename Change>
  Executions Changed(Executions&& executions, const Change& change) {
    Executions changed;
    for (auto& [key, execution] : executions) {
      change(execution);
      Add(std::move(execution), changed);
    }
    return changed;
  }

  Executions Barrier(Executions executions) {
    if (!device_) return executions;
    return Changed(std::move(executions), [&](Execution& run) { device_->Drain(run.queue); });
  }

  // The outermost region that starts at `kernel` and has not been entered.
  std::optional<std::size_t> RegionAt(KernelId kernel) const {
    std::optional<std::size_t> best;
    for (std::size_t id = 0; id < graph_.regions.size(); ++id) {
      const Region& region = graph_.regions[id];
      if (open_[id] || region.first() != kernel) continue;
      if (!best || region.end() > graph_.regions[*best].end() ||
          (region.end() == graph_.regions[*best].end() && region.kind == RegionKind::kLoop)) {
        best = id;
      }
    }
    return best;
  }

  Executions RunSequence(KernelId first, KernelId end, Executions executions) {
    while (first < end) {
      if (const auto id = RegionAt(first)) {
        const Region& region = graph_.regions[*id];
        if (region.barrier) executions = Barrier(std::move(executions));
        open_[*id] = true;
        executions = region.kind == RegionKind::kLoop ? RunLoop(region, std::move(executions))
                                                      : RunBranch(region, executions);
        open_[*id] = false;
        first = region.end();
        continue;
      }
      KernelId stop = first + 1;
      while (stop < end && !RegionAt(stop)) ++stop;
      executions =
          Changed(std::move(executions), [&](Execution& run) { RunKernels(first, stop, run); });
      first = stop;
    }
    return executions;
  }

  void RunKernels(Step first, Step end, Execution& run) {
    while (first < end) {
      const StepRange launch = LaunchOf(document_.plan, first);
      if (device_) {
        device_->Enqueue(launch, machine_.Resolve(launch, run.state), run.queue);
      } else {
        machine_.Run(launch, run.state);
      }
      first = launch.end;
    }
  }

  Executions RunBranch(const Region& branch, const Executions& entering) {
    Executions leaving;
    for (const KernelSpan& arm : branch.arms) {
      for (auto& [key, run] : Barrier(RunSequence(arm.first, arm.end, entering))) {
        Add(std::move(run), leaving);
      }
    }
    return leaving;
  }

  // Goes round until no trip ends in a new state, which covers every trip count. Trips that pile up
  // in a queue never end alike, so those are counted.
  Executions RunLoop(const Region& loop, Executions entering) {
    const bool counted = device_ != nullptr && !loop.barrier;
    Executions skipping = loop.optional ? entering : Executions();
    for (auto& [key, run] : entering) {
      if (device_) device_->EnterLoop(loop, run.queue);
    }
    Executions leaving;
    for (int trip = 1; !entering.empty(); ++trip) {
      Executions ended = RunSequence(loop.first(), loop.end(), std::move(entering));
      if (loop.barrier) ended = Barrier(std::move(ended));
      entering = Executions();
      for (auto& [key, run] : ended) {
        if (!Add(run, leaving)) continue;
        if (counted && (trip == kMaxTrips || std::ssize(run.queue.new_trips) == kMaxTrips))
          continue;
        machine_.NextTrip(loop, run.state);
        if (device_) device_->NextTrip(loop, run.queue);
        Add(std::move(run), entering);
      }
    }
    for (auto& [key, run] : leaving) {
      if (device_) Device::LeaveLoop(loop, run.queue);
    }
    for (auto& [key, run] : skipping) {
      Machine::SkipLoop(loop, run.state);
      if (device_) Device::SkipLoop(loop, run.queue);
      Add(std::move(run), leaving);
    }
    return leaving;
  }

  const Document& document_;
  const Graph& graph_;
  Machine& machine_;
  Device* const device_;
  std::vector<bool> open_;
  std::uint64_t serial_ = 0;
};

RuleSet OpenRules(const Document& document, const Observations& listed, const TensorPairs& all) {
  const std::vector<Region>& regions = document.graph.regions;
  const bool barriers = std::ranges::all_of(regions, &Region::barrier);
  if (barriers && std::ranges::none_of(regions, &Region::optional)) return {};
  // What does a kernel touch, and wait for, on the trips on which its input has not been made?
  if (listed.broken.contains(Rule::kUndefinedRead))
    return {Rule::kOverlap, Rule::kRace, Rule::kUnsynchronized};
  if (barriers || listed.clashes.empty()) return {};
  // Two storages that overlap do not also race. But which of a carry's two is a value's storage?
  const Places places(document);
  const auto by_anchor = [&](const TensorPairs& pairs) {
    TensorPairs anchors;
    for (const auto& [a, b] : pairs)
      anchors.insert(std::minmax({places.AnchorOf(a), places.AnchorOf(b)}));
    return anchors;
  };
  const bool carried = by_anchor(all) != all || by_anchor(listed.clashes) != listed.clashes;
  const bool open = carried && std::ranges::includes(by_anchor(listed.clashes), by_anchor(all));
  return open ? RuleSet{Rule::kRace} : RuleSet();
}

Simulation SimulateFused(const Document& document, std::optional<Bytes> budget,
                         Schedules schedules) {
  Machine machine(document);
  Explorer(document, machine, nullptr).Run();
  const Observations listed = machine.seen();
  Observations all;
  Device device(document, machine, schedules, all);
  Explorer(document, machine, &device).Run();
  Simulation result{.broken = BrokenAddressRules(document, budget),
                    .unverified = listed.unverified || !document.graph.unverified.empty() ||
                                  DeclaredStepsAreUnverified(document),
                    .clashes = listed.clashes,
                    .unordered = all.unordered,
                    .every_interleaving = all.every_interleaving,
                    .open = OpenRules(document, listed, all.clashes)};
  result.clashes.insert(all.clashes.begin(), all.clashes.end());
  result.broken.insert(listed.broken.begin(), listed.broken.end());
  result.broken.insert(all.broken.begin(), all.broken.end());
  if (!listed.clashes.empty()) result.broken.insert(Rule::kOverlap);
  if (!std::ranges::includes(listed.clashes, all.clashes)) result.broken.insert(Rule::kRace);
  return result;
}

}  // namespace

Simulation Simulate(const Document& document, std::optional<Bytes> budget, Schedules schedules) {
  if (document.plan.fused.empty()) return SimulateFused(document, budget, schedules);
  return SimulateFused(AsFused(document), budget, schedules);
}

std::string Names(const RuleSet& rules) {
  std::string names;
  for (const Rule rule : rules) names.append(names.empty() ? "" : " ").append(RuleName(rule));
  return names;
}

}  // namespace memreuse::simulator
