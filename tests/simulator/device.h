// Runs the kernels between two barriers in the orders that streams, data and syncs allow.
//
// A launch is one kernel, or one fused group, on one trip. It may touch its bytes at any moment
// while it runs, so harm is done if two run together and one writes what the other touches. If no
// two do, every order leaves in memory what the listed order does, which the Machine judges.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "checker/model/document.h"
#include "tests/simulator/machine.h"
#include "tests/simulator/schedules.h"

namespace memreuse::simulator {

// What a sync's `from` last did.
struct Signal {
  enum Event : char { kNeverSent, kSent, kReplaced };

  Event event = kNeverSent;
  std::optional<std::size_t> launch;  // None if that is behind a barrier, or never was.
};

// What a tensor holds.
struct Value {
  TensorId made_as = 0;  // The tensor itself, unless a loop without a barrier has handed it on.
  std::optional<std::size_t> supplier;  // The launch that made it, unless that is behind a barrier.
  std::optional<std::size_t> writer;    // The same, unless declared steps hide that write.

  bool IsSameAs(const Value& other) const {
    return made_as == other.made_as && writer == other.writer;
  }
};

struct Launch {
  KernelId kernel = 0;   // The first, if it is a group.
  std::size_t trip = 0;  // How many of `Queue::new_trips` came before it.
  std::vector<Machine::Use> uses;
  std::vector<Value> values;       // By use: its storage's.
  std::vector<std::size_t> waits;  // For its stream and its syncs.
  std::vector<std::size_t> suppliers;
  std::vector<std::pair<std::size_t, Signal>> events;  // That it takes, each with its sync.
};

// The launches since the last barrier, on one path.
struct Queue {
  std::vector<std::shared_ptr<const Launch>> launches;
  std::vector<Value> values;      // By tensor.
  std::vector<Value> own_values;  // By tensor: what it holds outside the loops that carry into it.
  std::vector<Signal> latest;     // By sync.
  std::vector<Signal> trip_before;       // By sync, for those with `next_trip`.
  std::vector<const Region*> new_trips;  // Each time that a loop without a barrier went round.

  // Tells apart queues with no launches.
  std::string Key() const;
};

class Device {
 public:
  Device(const Document& document, const Machine& machine, Schedules schedules, Observations& seen);

  Queue Begin() const;
  void Enqueue(StepRange kernels, std::vector<Machine::Use> uses, Queue& queue);
  void EnterLoop(const Region& loop, Queue& queue) const;
  void NextTrip(const Region& loop, Queue& queue) const;
  static void LeaveLoop(const Region& loop, Queue& queue);
  static void SkipLoop(const Region& loop, Queue& queue);
  // A barrier: runs the launches, and empties the queue.
  void Drain(Queue& queue);

 private:
  static void WaitFor(std::size_t awaited, KernelId waiter, const Queue& queue,
                      std::vector<std::size_t>& waits);
  void Send(KernelId kernel, Queue& queue) const;
  bool Replaces(KernelId kernel, std::size_t sync) const;
  void Meet(const Launch& earlier, const Launch& later);
  void FinishSender(std::size_t sender, const Phases& phases, Queue& queue);
  void RequireSuppliers(const Waits& waits, const Queue& queue);
  void Blame(const Launch& earlier, const Launch& later);

  const Graph& graph_;
  const Machine& machine_;
  const Schedules schedules_;
  Observations& seen_;
  std::vector<Sync> syncs_;           // Between launches, each named by its first kernel.
  std::vector<const Region*> loops_;  // By sync: the loop whose next trip waits, if any.
  bool has_events_ = false;
};

// The innermost loop that holds both kernels, if any.
const Region* CommonLoop(const Graph& graph, KernelId a, KernelId b);

}  // namespace memreuse::simulator
