#include "tests/simulator/simulator.h"

#include <algorithm>
#include <map>
#include <vector>

#include "tests/simulator/declared_steps.h"
#include "tests/simulator/machine.h"
#include "tests/simulator/places.h"

namespace memreuse::simulator {
namespace {

enum class Orders : char {
  kListed,       // One kernel at a time, as listed.
  kAll,          // All that the graph allows, with every data edge assumed.
  kWithoutData,  // All that streams and syncs allow, to see whether they back the data edges.
};

// Takes the set of states that can reach a point of the graph to the set that can leave it.
class Explorer {
 public:
  Explorer(const Document& document, Orders orders, Schedules schedules)
      : graph_(document.graph),
        orders_(orders),
        schedules_(schedules),
        machine_(document, orders == Orders::kListed),
        open_(graph_.regions.size()) {
    for (KernelId kernel = 0; kernel < graph_.kernels.size(); ++kernel) {
      suppliers_.push_back(machine_.Suppliers(kernel));
      waits_.push_back(orders == Orders::kAll ? suppliers_.back() : std::vector<KernelId>());
      for (KernelId earlier = 0; earlier < kernel; ++earlier) {
        const bool same_stream = graph_.kernels[earlier].stream == graph_.kernels[kernel].stream;
        if (graph_.ordered_by.streams && same_stream) waits_[kernel].push_back(earlier);
      }
    }
    for (const Sync& sync : graph_.syncs) waits_[sync.to].push_back(sync.from);
    for (const Sync& sync : document.plan.syncs) waits_[sync.to].push_back(sync.from);
  }

  Observations Run() {
    States states;
    Add(machine_.Begin(), states);
    for (auto& [key, state] : RunSequence(0, graph_.kernels.size(), std::move(states))) {
      machine_.End(state);
    }
    return machine_.seen();
  }

  bool started_before_supplier() const { return started_before_supplier_; }

 private:
  using States = std::map<std::string, State>;

  // Whether it brought anything new.
  static bool Add(State state, States& states) {
    std::string key = state.Key();
    if (const auto known = states.find(key); known != states.end()) {
      return known->second.AddTagsOf(state);
    }
    states.emplace(std::move(key), std::move(state));
    return true;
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

  States RunSequence(KernelId first, KernelId end, States states) {
    while (first < end) {
      if (const auto id = RegionAt(first)) {
        const Region& region = graph_.regions[*id];
        open_[*id] = true;
        states = region.kind == RegionKind::kLoop ? RunLoop(region, std::move(states))
                                                  : RunBranch(region, states);
        open_[*id] = false;
        first = region.end();
        continue;
      }
      KernelId stop = first + 1;
      while (stop < end && !RegionAt(stop)) ++stop;
      states = orders_ == Orders::kListed || schedules_ == Schedules::kOneDelayed
                   ? RunBlockAsListed(first, stop, states)
                   : RunBlockInEveryOrder(first, stop, std::move(states));
      first = stop;
    }
    return states;
  }

  States RunBranch(const Region& branch, const States& entering) {
    States leaving;
    for (const KernelSpan& arm : branch.arms) {
      for (auto& [key, state] : RunSequence(arm.first, arm.end, entering)) {
        Add(std::move(state), leaving);
      }
    }
    return leaving;
  }

  // Goes round until no trip ends in a new state, which covers every trip count.
  States RunLoop(const Region& loop, States entering) {
    States leaving;
    while (!entering.empty()) {
      States ended = RunSequence(loop.first(), loop.end(), std::move(entering));
      entering = States();
      for (auto& [key, state] : ended) {
        if (!Add(state, leaving)) continue;
        machine_.NextTrip(loop, state);
        Add(std::move(state), entering);
      }
    }
    return leaving;
  }

  static bool AreDone(const std::vector<KernelId>& kernels, KernelId first, const State& state) {
    return std::ranges::all_of(
        kernels, [&](KernelId kernel) { return kernel < first || state.phase[kernel] == kDone; });
  }

  // Starts or finishes `kernel`, of the block that begins at `first`.
  void Advance(KernelId kernel, KernelId first, State& state) {
    const bool starting = state.phase[kernel] == kWaiting;
    if (orders_ == Orders::kWithoutData) {
      started_before_supplier_ |= starting && !AreDone(suppliers_[kernel], first, state);
      state.phase[kernel] = starting ? kRunning : kDone;
    } else if (starting) {
      machine_.Start(kernel, state);
    } else {
      machine_.Finish(kernel, state);
    }
  }

  void RunToCompletion(KernelId kernel, KernelId first, State& state) {
    while (state.phase[kernel] != kDone) Advance(kernel, first, state);
  }

  static void LeaveBlock(State state, States& leaving) {
    state.phase.assign(state.phase.size(), kWaiting);
    state.made_before.clear();
    Add(std::move(state), leaving);
  }

  // Holds `delayed` in the given phase while the rest of the block runs as far as it can.
  void Delay(KernelId delayed, Phase phase, KernelId first, KernelId end, State state) {
    if (phase == kRunning) Advance(delayed, first, state);
    for (KernelId kernel = delayed + 1; kernel < end; ++kernel) {
      if (AreDone(waits_[kernel], first, state)) RunToCompletion(kernel, first, state);
    }
    RunToCompletion(delayed, first, state);
  }

  bool CanBeOvertaken(KernelId delayed, KernelId first, KernelId end, const State& state) const {
    for (KernelId kernel = delayed + 1; kernel < end; ++kernel) {
      if (AreDone(waits_[kernel], first, state)) return true;
    }
    return false;
  }

  // A block is a run of kernels with no region's edge among them. Only the listed order leaves it:
  // a delay does its harm while the delayed kernel runs, or as that kernel takes its event.
  States RunBlockAsListed(KernelId first, KernelId end, const States& entering) {
    States leaving;
    for (const auto& [key, entered] : entering) {
      State state = entered;
      state.made_before = state.made;
      for (KernelId kernel = first; kernel < end; ++kernel) {
        if (orders_ != Orders::kListed && CanBeOvertaken(kernel, first, end, state)) {
          Delay(kernel, kRunning, first, end, state);
          if (machine_.WaitsForEvent(kernel)) Delay(kernel, kWaiting, first, end, state);
        }
        RunToCompletion(kernel, first, state);
      }
      LeaveBlock(std::move(state), leaving);
    }
    return leaving;
  }

  // Each round takes every state one start or one finish further, in each way that is open.
  States RunBlockInEveryOrder(KernelId first, KernelId end, States states) {
    for (auto& [key, state] : states) state.made_before = state.made;
    for (KernelId round = 0; round < 2 * (end - first); ++round) {
      States further;
      for (const auto& [key, state] : states) {
        for (KernelId kernel = first; kernel < end; ++kernel) {
          if (state.phase[kernel] == kDone || !AreDone(waits_[kernel], first, state)) continue;
          State next = state;
          Advance(kernel, first, next);
          Add(std::move(next), further);
        }
      }
      states = std::move(further);
    }
    States leaving;
    for (auto& [key, state] : states) LeaveBlock(std::move(state), leaving);
    return leaving;
  }

  const Graph& graph_;
  const Orders orders_;
  const Schedules schedules_;
  Machine machine_;
  std::vector<std::vector<KernelId>> suppliers_;
  std::vector<std::vector<KernelId>> waits_;
  std::vector<bool> open_;
  bool started_before_supplier_ = false;
};

}  // namespace

Simulation Simulate(const Document& document, std::optional<Bytes> budget, Schedules schedules) {
  const Observations listed = Explorer(document, Orders::kListed, schedules).Run();
  const Observations all = Explorer(document, Orders::kAll, schedules).Run();
  Simulation result{.broken = BrokenAddressRules(document, budget),
                    .unverified = listed.unverified || !document.graph.unverified.empty() ||
                                  DeclaredStepsAreUnverified(document),
                    .clashes = listed.clashes};
  result.clashes.insert(all.clashes.begin(), all.clashes.end());
  result.broken.insert(all.broken.begin(), all.broken.end());
  if (!listed.clashes.empty()) result.broken.insert(Rule::kOverlap);
  if (!std::ranges::includes(listed.clashes, all.clashes)) result.broken.insert(Rule::kRace);
  if (!document.graph.ordered_by.data) {
    Explorer unassumed(document, Orders::kWithoutData, schedules);
    unassumed.Run();
    if (unassumed.started_before_supplier()) result.broken.insert(Rule::kUnsynchronized);
  }
  return result;
}

Simulation Simulate(const Document& document, std::optional<Bytes> budget) {
  const bool small = document.graph.kernels.size() <= kMaxKernelsForEverySchedule;
  return Simulate(document, budget, small ? Schedules::kEvery : Schedules::kOneDelayed);
}

std::string Names(const RuleSet& rules) {
  std::string names;
  for (const Rule rule : rules) names.append(names.empty() ? "" : " ").append(RuleName(rule));
  return names;
}

}  // namespace memreuse::simulator
