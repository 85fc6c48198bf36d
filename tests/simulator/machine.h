// What one kernel's start or finish does to memory, and what the kernel finds there.
//
// A write tags the bytes of every other value that it lands on with the writer's name. Producing a
// value clears its tags. A kernel writes as it starts, and looks for foreign tags on what it reads
// both as it starts and as it finishes, and on what it owns as it finishes; that covers every
// moment in between.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "checker/model/document.h"
#include "tests/simulator/places.h"
#include "tests/simulator/state.h"

namespace memreuse::simulator {

// What went wrong in any of the executions so far.
struct Observations {
  TensorPairs clashes;  // Of storages.
  RuleSet broken;
  bool unverified = false;
};

class Machine {
 public:
  // Declared lives are steps of the listed order, so they are held only if `listed_order`.
  Machine(const Document& document, bool listed_order);

  State Begin();
  void Start(KernelId kernel, State& state);
  void Finish(KernelId kernel, State& state);
  void NextTrip(const Region& loop, State& state) const;
  void End(State& state);

  // The kernels listed earlier that produce what this one reads or makes an alias of.
  std::vector<KernelId> Suppliers(KernelId kernel) const;
  bool WaitsForEvent(KernelId kernel) const;
  const Observations& seen() const { return seen_; }

 private:
  enum Signal : char { kNeverSent, kSent, kReplaced };
  enum class Action : char { kRead, kUpdate, kWrite };
  enum class Permit : char { kNone, kUnproven, kProven };
  // The bytes that a tensor stands for at one moment.
  struct Span {
    TensorId tensor = 0;
    TensorId storage = 0;
    TensorId holder = 0;  // The victim of the tags that harm it; as a rule, the storage.
    Place place;
    ByteRange bytes;
  };
  struct Use {
    Span span;
    Action action = Action::kRead;
  };

  std::vector<TensorId> Needs(KernelId kernel) const;
  TensorId Maker(TensorId tensor) const;
  bool IsProduced(TensorId tensor, KernelId reader, const State& state) const;
  bool IsDeclaredAt(TensorId tensor, Step step) const;
  std::optional<Span> Locate(TensorId tensor, const State& state) const;
  std::vector<Span> PossibleSpans(TensorId tensor) const;
  Span SpanOfStorage(TensorId storage) const;
  Span Narrow(Span base, TensorId alias) const;
  std::vector<Use> Uses(KernelId kernel, const State& state) const;
  bool IsTagged(TensorId tensor) const;
  static bool Share(const Span& a, const Span& b);
  Permit PermitFor(Step step, TensorId output, const Span& input) const;
  bool RunsInPlace(Step step, TensorId output, const Span& input);

  void Produce(KernelId kernel, State& state);
  void WriteStorage(TensorId storage, State& state);
  bool IsHandedOnTo(TensorId from, TensorId to, const State& state) const;
  bool IsReadOnNextTrip(const Span& span, TensorId carried) const;
  void Write(const Span& span, Action action, State& state,
             std::optional<Step> held_at = std::nullopt);
  void Inspect(const Span& span, const State& state, std::optional<Step> finishing = std::nullopt);
  void LeaveChoicesBehind(TensorId to, State& state) const;
  void Hold(Step step, State& state);
  void MeetRunning(KernelId kernel, const State& state);
  void Clash(TensorId a, TensorId b);

  const Graph& graph_;
  const bool listed_order_;
  std::vector<std::optional<Place>> places_;
  std::vector<std::vector<KernelId>> producers_;
  std::vector<std::vector<TensorId>> needs_;
  std::vector<std::optional<TensorId>> carried_to_;
  std::vector<TensorId> declared_;
  std::vector<bool> partly_declared_;  // It, or an alias of it, has declared steps.
  std::vector<bool> used_;             // A kernel or the caller reads it.
  std::vector<Sync> event_syncs_;
  std::set<Step> outer_steps_;  // Before and after the kernels, where declared lives may meet.
  Observations seen_;
};

}  // namespace memreuse::simulator
