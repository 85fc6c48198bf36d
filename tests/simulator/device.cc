#include "tests/simulator/device.h"

#include <algorithm>

#include "tests/simulator/fused_groups.h"

namespace memreuse::simulator {

const Region* CommonLoop(const Graph& graph, KernelId a, KernelId b) {
  const Region* best = nullptr;
  for (const Region& region : graph.regions) {
    if (region.kind != RegionKind::kLoop) continue;
    if (std::min(a, b) < region.first() || std::max(a, b) >= region.end()) continue;
    if (!best || region.end() - region.first() < best->end() - best->first()) best = &region;
  }
  return best;
}

std::string Queue::Key() const {
  std::string key;
  for (const auto* signals : {&latest, &trip_before}) {
    for (const Signal& signal : *signals) key += static_cast<char>(signal.event);
  }
  for (const Value& value : values) key += static_cast<char>(value.made_as);
  return key;
}

Device::Device(const Document& document, const Machine& machine, Schedules schedules,
               Observations& seen)
    : graph_(document.graph), machine_(machine), schedules_(schedules), seen_(seen) {
  for (const auto* syncs : {&graph_.syncs, &document.plan.syncs}) {
    for (Sync sync : *syncs) {
      sync.from = LaunchOf(document.plan, sync.from).first;
      sync.to = LaunchOf(document.plan, sync.to).first;
      if (sync.from == sync.to && !sync.next_trip) continue;
      has_events_ |= sync.event.has_value();
      loops_.push_back(sync.next_trip ? CommonLoop(graph_, sync.from, sync.to) : nullptr);
      syncs_.push_back(std::move(sync));
    }
  }
}

Queue Device::Begin() const {
  Queue queue;
  for (TensorId id = 0; id < graph_.tensors.size(); ++id) queue.values.push_back({id});
  queue.own_values = queue.values;
  queue.latest.resize(syncs_.size());
  queue.trip_before.resize(syncs_.size());
  return queue;
}

void Device::Enqueue(StepRange kernels, std::vector<Machine::Use> uses, Queue& queue) {
  const std::size_t self = queue.launches.size();
  Launch launch{.kernel = static_cast<KernelId>(kernels.first),
                .trip = queue.new_trips.size(),
                .uses = std::move(uses)};
  for (std::size_t at = self; graph_.ordered_by.streams && at-- > 0;) {
    if (graph_.kernels[queue.launches[at]->kernel].stream != graph_.kernels[launch.kernel].stream)
      continue;
    launch.waits.push_back(at);
    break;
  }
  for (std::size_t sync = 0; sync < syncs_.size(); ++sync) {
    if (syncs_[sync].to != launch.kernel) continue;
    const Signal signal = loops_[sync] ? queue.trip_before[sync] : queue.latest[sync];
    if (signal.launch) WaitFor(*signal.launch, launch.kernel, queue, launch.waits);
    if (signal.event == Signal::kReplaced) seen_.broken.insert(Rule::kEventReused);
    if (signal.event == Signal::kSent) launch.events.emplace_back(sync, signal);
  }
  for (KernelId kernel = launch.kernel; kernel < kernels.end; ++kernel) {
    for (const TensorId needed : machine_.Needs(kernel)) {
      const std::optional<std::size_t> supplier = queue.values[machine_.Maker(needed)].supplier;
      if (supplier && *supplier != self) WaitFor(*supplier, launch.kernel, queue, launch.suppliers);
    }
    for (const TensorId output : graph_.kernels[kernel].outputs)
      queue.values[output] = {output, self, queue.values[output].writer};
  }
  for (const Machine::Use& use : launch.uses) {
    Value& value = queue.values[use.span.storage];
    if (use.action == Machine::Action::kWrite) value.writer = self;
    launch.values.push_back(value);
  }
  for (KernelId kernel = launch.kernel; kernel < kernels.end; ++kernel) {
    for (const TensorId id : graph_.kernels[kernel].outputs)
      queue.own_values[id] = queue.values[id];
  }
  Send(launch.kernel, queue);
  queue.launches.push_back(std::make_shared<const Launch>(std::move(launch)));
}

// A kernel in a loop has finished, for one outside that loop, when it has on every trip.
void Device::WaitFor(std::size_t awaited, KernelId waiter, const Queue& queue,
                     std::vector<std::size_t>& waits) {
  const Launch& latest = *queue.launches[awaited];
  std::size_t first_trip = latest.trip;
  for (; first_trip > 0; --first_trip) {
    const Region& loop = *queue.new_trips[first_trip - 1];
    if (loop.first() <= waiter && waiter < loop.end()) break;
  }
  for (std::size_t at = awaited + 1; at-- > 0 && queue.launches[at]->trip >= first_trip;) {
    if (queue.launches[at]->kernel == latest.kernel) waits.push_back(at);
  }
}

// Whether the kernel signals the event that another kernel signals for this sync.
bool Device::Replaces(KernelId kernel, std::size_t sync) const {
  return syncs_[sync].event && syncs_[sync].from != kernel &&
         std::ranges::any_of(syncs_, [&](const Sync& other) {
           return other.from == kernel && other.event == syncs_[sync].event;
         });
}

void Device::Send(KernelId kernel, Queue& queue) const {
  for (std::size_t sync = 0; sync < syncs_.size(); ++sync) {
    if (syncs_[sync].from == kernel) {
      queue.latest[sync] = {syncs_[sync].event ? Signal::kSent : Signal::kNeverSent,
                            queue.launches.size()};
    }
    if (!Replaces(kernel, sync)) continue;
    for (Signal* signal : {&queue.latest[sync], &queue.trip_before[sync]}) {
      if (signal->event == Signal::kSent) signal->event = Signal::kReplaced;
    }
  }
}

void Device::EnterLoop(const Region& loop, Queue& queue) const {
  for (std::size_t sync = 0; sync < syncs_.size(); ++sync) {
    if (loops_[sync] == &loop) queue.latest[sync] = queue.trip_before[sync] = {};
  }
}

void Device::NextTrip(const Region& loop, Queue& queue) const {
  for (std::size_t sync = 0; sync < syncs_.size(); ++sync) {
    if (loops_[sync] == &loop) queue.trip_before[sync] = std::exchange(queue.latest[sync], {});
  }
  if (loop.barrier) return;
  for (const Carry& carry : loop.carries) queue.values[carry.to] = queue.values[carry.from];
  if (!queue.launches.empty()) queue.new_trips.push_back(&loop);
}

void Device::LeaveLoop(const Region& loop, Queue& queue) {
  for (const Carry& carry : loop.carries) queue.values[carry.to] = queue.own_values[carry.to];
}

void Device::SkipLoop(const Region& loop, Queue& queue) {
  if (loop.barrier) return;
  for (const Carry& carry : loop.carries) queue.values[carry.from] = queue.values[carry.to];
}

void Device::Blame(const Launch& earlier, const Launch& later) {
  seen_.unordered.emplace(earlier.kernel, later.kernel);
}

void Device::Meet(const Launch& earlier, const Launch& later) {
  using Action = Machine::Action;
  for (std::size_t i = 0; i < earlier.uses.size(); ++i) {
    for (std::size_t j = 0; j < later.uses.size(); ++j) {
      const Machine::Use& first = earlier.uses[i];
      const Machine::Use& second = later.uses[j];
      const Action strongest = std::max(first.action, second.action);
      if (strongest == Action::kRead || !machine_.Share(first.span, second.span)) continue;
      const bool same_trip = earlier.trip == later.trip;
      const bool same_storage = first.span.storage == second.span.storage;
      if (strongest == Action::kUpdate &&
          (earlier.values[i].IsSameAs(later.values[j]) || (same_storage && same_trip))) {
        seen_.broken.insert(Rule::kUnsynchronized);
      } else if (!same_storage || (second.action == Action::kWrite && !same_trip)) {
        seen_.clashes.insert(std::minmax(first.span.storage, second.span.storage));
      }
      Blame(earlier, later);
    }
  }
}

// Its signal replaces each one that has been sent, and that a launch here or later has yet to take.
void Device::FinishSender(std::size_t sender, const Phases& phases, Queue& queue) {
  const auto is_lost = [&](std::size_t sync, const Signal& signal) {
    return signal.event == Signal::kSent && (!signal.launch || phases[*signal.launch] == kDone) &&
           Replaces(queue.launches[sender]->kernel, sync);
  };
  for (std::size_t waiter = 0; waiter < phases.size(); ++waiter) {
    if (phases[waiter] != kWaiting) continue;
    for (const auto& [sync, signal] : queue.launches[waiter]->events) {
      if (is_lost(sync, signal)) seen_.broken.insert(Rule::kEventReused);
    }
  }
  for (std::size_t sync = 0; sync < syncs_.size(); ++sync) {
    for (Signal* signal : {&queue.latest[sync], &queue.trip_before[sync]}) {
      if (is_lost(sync, *signal)) signal->event = Signal::kReplaced;
    }
  }
}

void Device::RequireSuppliers(const Waits& waits, const Queue& queue) {
  VisitMoves(waits, schedules_, [&](std::size_t launch, const Phases& phases) {
    for (const std::size_t supplier : queue.launches[launch]->suppliers) {
      if (phases[supplier] == kDone) continue;
      seen_.broken.insert(Rule::kUnsynchronized);
      Blame(*queue.launches[supplier], *queue.launches[launch]);
    }
  });
}

void Device::Drain(Queue& queue) {
  const std::size_t count = queue.launches.size();
  Waits waits;
  for (const auto& launch : queue.launches) waits.push_back(launch->waits);
  if (!graph_.ordered_by.data) RequireSuppliers(waits, queue);
  for (std::size_t at = 0; at < count; ++at) {
    for (const std::size_t supplier : queue.launches[at]->suppliers) waits[at].push_back(supplier);
  }
  std::vector<char> met(count * count);
  seen_.every_interleaving &=
      VisitMoves(waits, schedules_, [&](std::size_t launch, const Phases& phases) {
        if (phases[launch] == kRunning) {
          if (has_events_) FinishSender(launch, phases, queue);
          return;
        }
        for (std::size_t other = 0; other < count; ++other) {
          if (phases[other] != kRunning) continue;
          const auto [earlier, later] = std::minmax(other, launch);
          if (std::exchange(met[earlier * count + later], 1) != 0) continue;
          Meet(*queue.launches[earlier], *queue.launches[later]);
        }
      });
  queue.launches.clear();
  queue.new_trips.clear();
  for (TensorId id = 0; id < queue.values.size(); ++id) queue.values[id] = {id};
  queue.own_values = queue.values;
  for (auto* signals : {&queue.latest, &queue.trip_before}) {
    for (Signal& signal : *signals) signal.launch.reset();
  }
}

}  // namespace memreuse::simulator
