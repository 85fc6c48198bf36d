// What one kernel does to memory, and what it finds there, as the kernels run in the listed order.
//
// A write tags the bytes of every other value that it lands on with the writer's name. Producing a
// value clears its tags. A kernel writes as it starts, and looks for foreign tags on what it reads
// both as it starts and as it finishes, and on what it owns as it finishes; that covers every
// moment in between. A fused group finishes once, after all its members have started.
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
  KernelPairs unordered;
  RuleSet broken;
  bool unverified = false;
  bool every_interleaving = true;
};

class Machine {
 public:
  enum class Action : char { kRead, kUpdate, kWrite };
  // The bytes that a tensor stands for at one moment.
  struct Span {
    TensorId tensor = 0;
    TensorId storage = 0;
    TensorId holder = 0;  // The victim of the tags that harm it; as a rule, the storage.
    Place place;
    ByteRange bytes;  // From the first to the last, with any gaps.
  };
  struct Use {
    Span span;
    Action action = Action::kRead;
  };

  explicit Machine(const Document& document);

  State Begin();
  // `kernels` are one kernel or one fused group.
  void Run(StepRange kernels, State& state);
  // What they would touch. It notes what they make, but neither writes nor reads.
  std::vector<Use> Resolve(StepRange kernels, State& state) const;
  void NextTrip(const Region& loop, State& state) const;
  static void SkipLoop(const Region& loop, State& state);
  void End(State& state);

  // What the kernel reads or makes an alias of.
  const std::vector<TensorId>& Needs(KernelId kernel) const { return needs_[kernel]; }
  // The tensor itself, or the base of a view that has no kernel.
  TensorId Maker(TensorId tensor) const;
  // The kernels listed earlier that produce what this one needs.
  std::vector<KernelId> Suppliers(KernelId kernel) const;
  bool Share(const Span& a, const Span& b) const { return !Shared(a, b).empty(); }
  const Observations& seen() const { return seen_; }

 private:
  enum class Permit : char { kNone, kUnproven, kProven };
  using Runs = std::vector<ByteRange>;

  std::vector<TensorId> FindNeeds(KernelId kernel) const;
  bool IsProduced(TensorId tensor, const State& state) const;
  bool IsDeclaredAt(TensorId tensor, Step step) const;
  bool IsDeclaredInLaunch(TensorId tensor, Step step) const;
  std::optional<Span> Locate(TensorId tensor, const State& state) const;
  std::vector<Span> PossibleSpans(TensorId tensor) const;
  Span SpanOfStorage(TensorId storage) const;
  Span Narrow(Span base, TensorId alias) const;
  std::vector<Use> Uses(KernelId kernel, const State& state) const;
  bool IsTagged(TensorId tensor) const;
  void AddZeros(TensorId tensor);
  static void CutOut(ByteRange hole, Runs& runs);
  Runs RowsOf(const Span& span) const;
  Runs BytesOf(const Span& span) const;
  Runs Shared(const Span& a, const Span& b) const;
  Permit PermitFor(Step step, TensorId output, const Span& input) const;
  bool RunsInPlace(Step step, TensorId output, const Span& input);

  std::vector<TensorId> Produce(KernelId kernel, State& state) const;
  std::vector<Use> Start(KernelId kernel, State& state);
  void DirtyZeros(const Span& span, Action action, bool own_only = false);
  void WriteStorage(TensorId storage, State& state);
  bool IsHandedOnTo(TensorId from, TensorId to, const State& state) const;
  bool IsReadOnNextTrip(const Span& span, TensorId carried) const;
  void Write(const Span& span, Action action, State& state,
             std::optional<Step> held_at = std::nullopt);
  void Inspect(const Span& span, const State& state, std::optional<Step> finishing = std::nullopt);
  void LeaveChoicesBehind(TensorId to, State& state) const;
  void Hold(Step step, State& state);
  void Clash(TensorId a, TensorId b);

  const Graph& graph_;
  const Plan& plan_;
  std::vector<std::optional<Place>> places_;
  std::vector<std::vector<KernelId>> producers_;
  std::vector<std::vector<TensorId>> needs_;
  std::vector<std::optional<TensorId>> carried_to_;
  std::vector<TensorId> declared_;
  std::vector<bool> used_;      // A kernel or the caller reads it.
  std::vector<Span> zeros_;     // A run of zeroed bytes each.
  std::set<Step> outer_steps_;  // Before and after the kernels, where declared lives may meet.
  Observations seen_;
};

}  // namespace memreuse::simulator
