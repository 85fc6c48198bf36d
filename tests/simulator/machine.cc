#include "tests/simulator/machine.h"

#include <algorithm>

#include "tests/simulator/declared_steps.h"
#include "tests/simulator/fused_groups.h"

namespace memreuse::simulator {
Machine::Machine(const Document& document)
    : graph_(document.graph),
      plan_(document.plan),
      producers_(graph_.tensors.size()),
      used_(graph_.tensors.size()) {
  const Places places(document);
  const auto kernel_count = static_cast<Step>(graph_.kernels.size());
  outer_steps_.insert(kernel_count);
  for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
    const Tensor& tensor = graph_.tensors[id];
    places_.push_back(places.Of(id));
    carried_to_.push_back(places.CarriedTo(id));
    used_[id] = tensor.IsRef() || tensor.MustSurvive() || Lists(graph_.outputs, id);
    if (!tensor.live) continue;
    declared_.push_back(id);
    for (const StepRange& steps : *tensor.live) {
      if (steps.first < 0 || steps.first > kernel_count) outer_steps_.insert(steps.first);
    }
  }
  for (KernelId id = 0; id < graph_.kernels.size(); ++id) {
    const Kernel& kernel = graph_.kernels[id];
    for (const TensorId input : kernel.inputs) used_[input] = true;
    for (const TensorId output : kernel.outputs) producers_[output].push_back(id);
    for (const TensorId workspace : kernel.workspaces) producers_[workspace].push_back(id);
    needs_.push_back(FindNeeds(id));
  }
  for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
    if (graph_.tensors[id].zeroed) AddZeros(id);
  }
}

std::vector<TensorId> Machine::FindNeeds(KernelId kernel) const {
  std::vector<TensorId> needs = graph_.kernels[kernel].inputs;
  for (const TensorId id : graph_.kernels[kernel].outputs) {
    const Tensor& output = graph_.tensors[id];
    if (output.alias) needs.push_back(output.alias->of);
    if (!output.choice) continue;
    for (const Binding& binding : *output.choice) {
      if (binding.kernel == kernel) needs.push_back(binding.of);
    }
  }
  return needs;
}

TensorId Machine::Maker(TensorId tensor) const {
  const Tensor& described = graph_.tensors[tensor];
  return described.IsView() && producers_[tensor].empty() ? Maker(described.alias->of) : tensor;
}

std::vector<KernelId> Machine::Suppliers(KernelId kernel) const {
  std::vector<KernelId> suppliers;
  for (const TensorId needed : needs_[kernel]) {
    for (const KernelId producer : producers_[Maker(needed)]) {
      if (producer < kernel) suppliers.push_back(producer);
    }
  }
  return suppliers;
}

bool Machine::IsProduced(TensorId tensor, const State& state) const {
  return state.made[Maker(tensor)] != 0;
}

bool Machine::IsDeclaredAt(TensorId tensor, Step step) const {
  return simulator::IsDeclaredAt(graph_.tensors[tensor], step);
}

// A fused group is one kernel, so a step of one member is a step of all.
bool Machine::IsDeclaredInLaunch(TensorId tensor, Step step) const {
  const StepRange launch = LaunchOf(plan_, step);
  for (step = launch.first; step < launch.end; ++step) {
    if (IsDeclaredAt(tensor, step)) return true;
  }
  return false;
}

std::vector<Machine::Use> Machine::Uses(KernelId kernel, const State& state) const {
  std::vector<Use> uses;
  const auto add = [&](TensorId tensor, Action action) {
    const std::optional<Span> span = Locate(tensor, state);
    if (!span || (graph_.tensors[tensor].live && !IsDeclaredAt(tensor, kernel))) return;
    if (action == Action::kWrite || state.made[span->holder] != 0) uses.push_back({*span, action});
  };
  for (const TensorId input : graph_.kernels[kernel].inputs) {
    if (IsProduced(input, state)) add(input, Action::kRead);
  }
  for (const TensorId id : graph_.kernels[kernel].outputs) {
    const Tensor& output = graph_.tensors[id];
    if (output.IsStorage()) add(id, Action::kWrite);
    if (output.IsRef()) add(id, Action::kUpdate);
  }
  for (const TensorId id : graph_.kernels[kernel].workspaces) add(id, Action::kWrite);
  return uses;
}

// Whether tags tell what a use of it finds. A declared life is judged by Hold().
bool Machine::IsTagged(TensorId tensor) const { return !graph_.tensors[tensor].live; }

Machine::Permit Machine::PermitFor(Step step, TensorId output, const Span& input) const {
  const Tensor& written = graph_.tensors[output];
  const bool input_is_declared = !IsTagged(input.tensor);
  const bool already_live =
      written.live && IsDeclaredAt(output, step - 1) && IsDeclaredAt(output, step);
  if (!written.IsStorage() || already_live || FusedGroupOf(plan_, step)) return Permit::kNone;
  if (input_is_declared && IsDeclaredAt(input.tensor, step + 1)) return Permit::kNone;
  const Kernel* kernel =
      step >= 0 && step < std::ssize(graph_.kernels) ? &graph_.kernels[step] : nullptr;
  const bool made_here = kernel && Lists(kernel->outputs, output);
  const bool by_kernel = made_here && Lists(kernel->inputs, input.tensor);
  // Between lifetimes alone, the step that ends one and begins the other stands for the kernel.
  const auto began = [step](StepRange steps) {
    return steps.first < step && steps.first < steps.end;
  };
  const bool made_earlier =
      std::ranges::any_of(producers_[output], [step](Step at) { return at < step; });
  const bool by_steps = !made_earlier && written.live && IsDeclaredAt(output, step) &&
                        std::ranges::none_of(*written.live, began) && input_is_declared;
  if (!by_kernel && !by_steps) return Permit::kNone;
  if (written.shifted_overwrite) {
    for (const ShiftedOverwrite& shifted : *written.shifted_overwrite) {
      const bool leads = places_[output]->offset + shifted.lead <= input.place.offset;
      if (shifted.of == input.tensor && leads) return Permit::kProven;
    }
  }
  if (places_[output] == input.place) {
    if (Lists(written.may_overwrite, input.tensor)) return Permit::kProven;
    if (written.unproven_overwrite) {
      for (const UnprovenOverwrite& unproven : *written.unproven_overwrite) {
        if (unproven.of == input.tensor) return Permit::kUnproven;
      }
    }
  }
  return by_kernel && kernel->opaque ? Permit::kUnproven : Permit::kNone;
}

// The two are known to share bytes.
bool Machine::RunsInPlace(Step step, TensorId output, const Span& input) {
  const Permit permit = PermitFor(step, output, input);
  seen_.unverified |= permit == Permit::kUnproven;
  return permit != Permit::kNone;
}

void Machine::Clash(TensorId a, TensorId b) { seen_.clashes.insert(std::minmax(a, b)); }

// Then the two name one value, which a ref of `to` is free to update.
bool Machine::IsHandedOnTo(TensorId from, TensorId to, const State& state) const {
  return state.carried[from] == kHandedOn &&
         (carried_to_[from] == to || IsHandedOnTo(*carried_to_[from], to, state));
}

// The kernel of a storage or a ref leaves alone only what that very tensor has zeroed.
void Machine::DirtyZeros(const Span& span, Action action, bool own_only) {
  if (zeros_.empty()) return;
  const TensorId writer = action == Action::kUpdate ? span.tensor : span.storage;
  Runs written = RowsOf(span);
  for (const Span& zeros : zeros_) {
    if (writer == span.tensor ? zeros.tensor == writer : zeros.storage == writer)
      CutOut(zeros.bytes, written);
  }
  for (const Span& zeros : zeros_) {
    const auto is_hit = [&](ByteRange run) { return !Intersect(run, zeros.bytes).empty(); };
    // A declared view writes nothing of its own storage.
    if (zeros.storage == span.storage ? writer != span.tensor : own_only) continue;
    if (zeros.place.space == span.place.space && std::ranges::any_of(written, is_hit))
      seen_.broken.insert(Rule::kZeroDirtied);
  }
}

void Machine::Write(const Span& span, Action action, State& state, std::optional<Step> held_at) {
  DirtyZeros(span, action);
  for (TensorId victim = 0; victim < graph_.tensors.size(); ++victim) {
    if (state.made[victim] == 0) continue;
    if (!graph_.tensors[victim].IsStorage() && state.carried[victim] != kLeftBehind) continue;
    const std::optional<Span> other = Locate(victim, state);
    if (!other || other->storage == span.storage || !Share(span, *other)) continue;
    if (action == Action::kUpdate && IsHandedOnTo(victim, span.storage, state)) continue;
    if (held_at && RunsInPlace(*held_at, victim, span)) continue;
    for (const ByteRange& bytes : Shared(span, *other)) {
      state.AddTag({victim, other->storage, span.storage, bytes.begin, bytes.end});
    }
  }
}

// Of a storage with declared steps, only what undeclared aliases use is written by its producer.
// That includes a choice that will be bound to it only later.
void Machine::WriteStorage(TensorId storage, State& state) {
  if (IsTagged(storage)) {
    if (const auto span = Locate(storage, state)) Write(*span, Action::kWrite, state);
    return;
  }
  if (!producers_[storage].empty() || graph_.tensors[storage].InPlaceAtStart())
    DirtyZeros(SpanOfStorage(storage), Action::kWrite, /*own_only=*/true);
  for (TensorId alias = 0; alias < graph_.tensors.size(); ++alias) {
    if (!IsTagged(alias) || !used_[alias]) continue;
    for (const Span& span : PossibleSpans(alias)) {
      if (span.storage == storage || IsReadOnNextTrip(span, storage)) {
        Write({alias, storage, storage, span.place, span.bytes}, Action::kWrite, state);
      }
    }
  }
}

// Whether `span` is a name under which a later trip, or what follows the loop, reads `carried`.
bool Machine::IsReadOnNextTrip(const Span& span, TensorId carried) const {
  const Tensor& tensor = graph_.tensors[span.tensor];
  for (const Region& region : graph_.regions) {
    for (const Carry& carry : region.carries) {
      const bool skipped = region.optional && carry.to == carried && carry.from == span.storage;
      if (!skipped && (carry.from != carried || carry.to != span.storage)) continue;
      if (tensor.MustSurvive() || Lists(graph_.outputs, span.tensor)) return true;
      for (KernelId id = skipped ? region.end() : region.first(); id < graph_.kernels.size();
           ++id) {
        const Kernel& kernel = graph_.kernels[id];
        if (Lists(kernel.inputs, span.tensor) ||
            (tensor.IsRef() && Lists(kernel.outputs, span.tensor)))
          return true;
      }
    }
  }
  return false;
}

void Machine::Inspect(const Span& span, const State& state, std::optional<Step> finishing) {
  for (const Tag& tag : state.tags) {
    const auto is_hit = [&](ByteRange run) {
      return !Intersect(run, {tag.begin, tag.end}).empty();
    };
    if (tag.victim != span.holder || std::ranges::none_of(BytesOf(span), is_hit)) continue;
    // Declared steps replace a tensor's own life, but not that of a value carried into it.
    if (!IsTagged(span.tensor) && (tag.value == span.storage || !IsTagged(tag.value))) continue;
    if (!finishing || !RunsInPlace(*finishing, tag.writer, span)) Clash(tag.value, tag.writer);
  }
}

void Machine::Hold(Step step, State& state) {
  const auto takes_over = [&](const Span& starting, const Span& ending) {
    return !IsDeclaredAt(starting.tensor, step - 1) && RunsInPlace(step, starting.storage, ending);
  };
  std::vector<Span> held;
  for (const TensorId tensor : declared_) {
    const std::optional<Span> span = Locate(tensor, state);
    if (!span || !IsDeclaredInLaunch(tensor, step)) continue;
    Write(*span, Action::kWrite, state, step);
    for (const Span& other : held) {
      if (other.storage == span->storage || !Share(other, *span)) continue;
      if (takes_over(*span, other) || takes_over(other, *span)) continue;
      Clash(other.storage, span->storage);
    }
    held.push_back(*span);
  }
}

State Machine::Begin() {
  State state{.made = std::string(graph_.tensors.size(), 0),
              .carried = std::string(graph_.tensors.size(), kUntouched)};
  std::vector<TensorId> present;
  for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.InPlaceAtStart() || (tensor.live && producers_[id].empty())) state.made[id] = 1;
    if (state.made[id] != 0 && tensor.IsStorage()) present.push_back(id);
  }
  for (const TensorId id : present) WriteStorage(id, state);
  for (const TensorId id : present) {
    if (const auto span = Locate(id, state)) Inspect(*span, state);
  }
  for (const Step step : outer_steps_) {
    if (step < 0) Hold(step, state);
  }
  return state;
}

// Returns its outputs and workspaces.
std::vector<TensorId> Machine::Produce(KernelId kernel, State& state) const {
  std::vector<TensorId> results = graph_.kernels[kernel].outputs;
  for (const TensorId id : graph_.kernels[kernel].workspaces) results.push_back(id);
  for (const TensorId id : results) {
    state.made[id] = 1;
    state.carried[id] = kUntouched;
    state.ClearTags(id);
    const auto& choice = graph_.tensors[id].choice;
    for (std::size_t i = 0; choice && i < choice->size(); ++i) {
      if ((*choice)[i].kernel == kernel) state.made[id] = static_cast<char>(i + 1);
    }
  }
  return results;
}

std::vector<Machine::Use> Machine::Start(KernelId kernel, State& state) {
  for (const TensorId needed : needs_[kernel]) {
    const std::optional<Span> span = Locate(needed, state);
    if (!IsProduced(needed, state) || (span && state.made[span->holder] == 0)) {
      seen_.broken.insert(Rule::kUndefinedRead);
    }
  }
  for (const TensorId input : graph_.kernels[kernel].inputs) {
    if (IsTagged(input)) continue;
    if (const auto span = Locate(input, state)) Inspect(*span, state);
  }
  std::vector<Use> uses = Uses(kernel, state);
  for (const Use& use : uses) {
    if (use.action != Action::kWrite) Inspect(use.span, state);
  }
  for (const TensorId id : Produce(kernel, state)) {
    if (graph_.tensors[id].IsStorage()) WriteStorage(id, state);
    if (!graph_.tensors[id].IsRef()) continue;
    if (const auto span = Locate(id, state)) DirtyZeros(*span, Action::kUpdate);
  }
  for (const Use& use : uses) {
    if (use.action == Action::kUpdate && IsTagged(use.span.tensor))
      Write(use.span, use.action, state);
  }
  Hold(kernel, state);
  return uses;
}

void Machine::Run(StepRange kernels, State& state) {
  std::vector<Use> uses;
  for (Step kernel = kernels.first; kernel < kernels.end; ++kernel) {
    for (const Use& use : Start(kernel, state)) uses.push_back(use);
  }
  for (const Use& use : uses) {
    Inspect(use.span, state,
            use.action == Action::kRead ? std::optional<Step>(kernels.first) : std::nullopt);
  }
}

std::vector<Machine::Use> Machine::Resolve(StepRange kernels, State& state) const {
  std::vector<Use> uses;
  for (Step kernel = kernels.first; kernel < kernels.end; ++kernel) {
    for (const Use& use : Uses(kernel, state)) uses.push_back(use);
    Produce(kernel, state);
  }
  return uses;
}

// A view is a window on bytes, and follows a carry. A choice is a branch's result, and does not.
void Machine::LeaveChoicesBehind(TensorId to, State& state) const {
  std::vector<TensorId> choices;
  for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
    if (!graph_.tensors[id].choice) continue;
    if (const auto span = Locate(id, state); span && span->holder == to) choices.push_back(id);
  }
  for (const TensorId choice : choices) {
    state.carried[choice] = kLeftBehind;
    state.CopyTags(to, choice);
  }
}

void Machine::NextTrip(const Region& loop, State& state) const {
  for (const Carry& carry : loop.carries) {
    LeaveChoicesBehind(carry.to, state);
    state.carried[carry.from] = kHandedOn;
    state.made[carry.to] = state.made[carry.from];
    state.ClearTags(carry.to);
    state.CopyTags(carry.from, carry.to);
  }
}

void Machine::SkipLoop(const Region& loop, State& state) {
  for (const Carry& carry : loop.carries) {
    state.made[carry.from] = state.made[carry.to];
    state.carried[carry.from] = kUntouched;
    state.ClearTags(carry.from);
    state.CopyTags(carry.to, carry.from);
  }
}

void Machine::End(State& state) {
  for (const Step step : outer_steps_) {
    if (step >= 0) Hold(step, state);
  }
  for (TensorId id = 0; id < graph_.tensors.size(); ++id) {
    if (!graph_.tensors[id].MustSurvive() && !Lists(graph_.outputs, id)) continue;
    if (state.made[Maker(id)] == 0) {
      seen_.broken.insert(Rule::kUndefinedRead);
    } else if (const auto span = Locate(id, state)) {
      Inspect(*span, state);
    }
  }
}

}  // namespace memreuse::simulator
