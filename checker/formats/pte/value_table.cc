#include "checker/formats/pte/value_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/formats/pte/arenas.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

constexpr std::size_t kCallerUse = SIZE_MAX;

bool HasInitialData(const TensorValue& tensor) {
  return tensor.data_index > 0 || tensor.data_elsewhere;
}

// The exporter numbers weights and buffers first, then the inputs, then all that instructions make.
ValueId FirstAfterBuffers(const Method& method, std::span<const Operands> operands) {
  if (!method.inputs.empty()) return std::ranges::min(method.inputs);
  auto first = static_cast<ValueId>(method.values.size());
  std::set<ValueId> filled;
  for (const Operands& each : operands) {
    for (const ValueId result : each.results) {
      // One copy into itself may update a buffer; a loop's carry has a second.
      const bool fills = each.effect == Effect::kUpdates && each.reads[0] == result;
      if (!fills || !filled.insert(result).second) first = std::min(first, result);
    }
    if (each.effect != Effect::kDelegate || each.reads.empty()) continue;
    // Results are numbered one after the other, so all of the last such run may be results.
    auto start = each.reads.end() - 1;
    while (start != each.reads.begin() && *(start - 1) + 1 == *start) --start;
    first = std::min(first, *start);
  }
  return first;
}

}  // namespace

ValueTable::ValueTable(const Method& method, std::span<const Operands> operands,
                       GraphAssembler& assembler, Plan& plan, StrayReshapes strays)
    : method_(method),
      assembler_(assembler),
      plan_(plan),
      strays_(strays),
      first_arena_(static_cast<ArenaId>(plan.arenas.size())),
      facts_(method.values.size()) {
  AddArenas();
  GatherFacts(operands);
  AddStartingValues(FirstAfterBuffers(method, operands));
}

void ValueTable::AddArenas() {
  assembler_.Spend(method_.memory_sizes.size() * (sizeof(Arena) + method_.name.size()));
  const std::vector<Bytes> alignments = AlignmentsOf(method_);
  for (std::size_t i = 0; i < method_.memory_sizes.size(); ++i) {
    plan_.arenas.push_back({.id = fmt::format("{}/{}", method_.name, i + 1),
                            .size = method_.memory_sizes[i],
                            .alignment = alignments[i]});
  }
}

void ValueTable::GatherFacts(std::span<const Operands> operands) {
  for (ValueId value = 1; value < facts_.size(); ++value) {
    facts_[value].ordinal = facts_[value - 1].ordinal + (method_.values[value - 1].tensor ? 1 : 0);
  }
  const auto use = [&](ValueId value, std::size_t instruction, bool writes) {
    if (facts_[value].uses == 0) {
      facts_[value].written_first = writes;
      facts_[value].first_use = instruction;
    }
    facts_[value].last_use = instruction;
    ++facts_[value].uses;
  };
  for (std::size_t i = 0; i < operands.size(); ++i) {
    for (const ValueId& value : operands[i].reads) {
      const bool is_result =
          operands[i].effect == Effect::kDelegate && &value == &operands[i].reads.back();
      use(value, i, is_result);
    }
    for (const ValueId value : operands[i].results) {
      use(value, i, /*writes=*/true);
      facts_[value].written = true;
    }
    if (operands[i].effect == Effect::kUpdates) facts_[operands[i].reads[0]].written = true;
  }
  for (const ValueId value : TensorsAmong(method_, method_.outputs, assembler_)) {
    use(value, kCallerUse, /*writes=*/false);
  }
  // A result that stands for an argument repeats that argument's name and data index.
  for (const Operands& each : operands) {
    if (each.effect != Effect::kUpdates && each.effect != Effect::kViews &&
        each.effect != Effect::kMoves) {
      continue;
    }
    if (each.results[0] != each.reads[0]) facts_[each.results[0]].rebound = true;
  }
}

void ValueTable::AddStartingValues(ValueId first_made) {
  const std::vector<ValueId> inputs = TensorsAmong(method_, method_.inputs, assembler_);
  for (const ValueId input : inputs) {
    if (!TensorOf(input)) AddOwner(input, TensorKind::kInput);
  }
  for (ValueId value = 0; value < facts_.size(); ++value) {
    const Facts& facts = facts_[value];
    if (!method_.values[value].tensor || facts.tensor || facts.rebound) continue;
    const TensorValue& tensor = source(value);
    const bool marked = HasInitialData(tensor) || !tensor.name.empty();
    if (!tensor.allocation) {
      if (!marked || facts.uses == 0) continue;
      AddOwner(value, HasInitialData(tensor) ? TensorKind::kConstant : TensorKind::kState);
    } else if (IsState(value, first_made)) {
      AddOwner(value, TensorKind::kState);
    }
  }
}

bool ValueTable::IsState(ValueId value, ValueId first_made) const {
  const TensorValue& tensor = source(value);
  const bool marked = HasInitialData(tensor) || !tensor.name.empty();
  if (value >= first_made) return marked && !RepeatsState(value);
  // With no input between them, the reshapes of buffers follow the buffers directly.
  const std::optional<ValueId> base = method_.inputs.empty() ? ViewedValue(value) : std::nullopt;
  if (base && RepeatsState(value) && source(*base).sizes != tensor.sizes) return false;
  return marked || !facts_[value].written_first;
}

bool ValueTable::RepeatsState(ValueId value) const {
  const std::optional<ValueId> base = ViewedValue(value);
  return base && source(*base).data_index == source(value).data_index &&
         (source(value).name.empty() || source(*base).name == source(value).name);
}

bool ValueTable::Coincide(ValueId a, ValueId b) const {
  return TensorOf(a) && TensorOf(b) && facts_[a].origin == facts_[b].origin;
}

bool ValueTable::LiesOnEarlierTensor(ValueId value) const {
  const std::optional<Range> range = RangeOf(value);
  if (!range) return false;
  const auto [memory, offset, size, type] = *range;
  const auto found = viewable_.lower_bound({memory, offset, size, 0});
  return found != viewable_.end() && std::get<0>(found->first) == memory &&
         std::get<1>(found->first) == offset;
}

void ValueTable::AddGuess(std::string_view reason, std::vector<TensorId> tensors,
                          std::vector<KernelId> kernels) {
  assembler_.AddUnverified(reason, std::move(tensors), std::move(kernels));
  NoteGuess(assembler_.graph().unverified.back().reason);
}

void ValueTable::NoteGuess(std::string reason) {
  if (first_guess_.empty()) first_guess_ = std::move(reason);
}

std::optional<ValueTable::Range> ValueTable::RangeOf(ValueId value) const {
  const TensorValue& tensor = source(value);
  if (!tensor.allocation || tensor.size == 0) return std::nullopt;
  return Range{tensor.allocation->memory, tensor.allocation->offset, tensor.size,
               tensor.scalar_type};
}

void ValueTable::Place(TensorId tensor, ValueId value) {
  const std::optional<Allocation>& allocation = source(value).allocation;
  if (!allocation || !plan_.placements) return;
  const ArenaId arena = first_arena_ + allocation->memory - 1;
  plan_.placements->push_back({.tensor = tensor, .arena = arena, .offset = allocation->offset});
  assembler_.tensor(tensor).arena = plan_.arenas[arena].id;
  facts_[value].placed = true;
}

void ValueTable::Bind(ValueId value, TensorId tensor, ValueId origin) {
  facts_[value].tensor = tensor;
  facts_[value].origin = origin;
  facts_[origin].needed_until = std::max(facts_[origin].needed_until, facts_[value].last_use);
  if (const std::optional<Range> range = RangeOf(value)) {
    viewable_[*range].insert(value);
    viewable_log_.push_back(value);
  }
}

void ValueTable::Forget(std::size_t mark) {
  for (; viewable_log_.size() > mark; viewable_log_.pop_back()) {
    const ValueId value = viewable_log_.back();
    const std::optional<Range> range = RangeOf(value);
    if (range && !facts_[value].outlives_arm) viewable_[*range].erase(value);
  }
}

TensorId ValueTable::AddOwner(ValueId value, TensorKind kind) {
  const TensorValue& from = source(value);
  Tensor tensor = DenseTensor(from.sizes, from.type);
  tensor.id =
      from.name.empty() ? method_.ValueName(value) : fmt::format("{}/{}", method_.name, from.name);
  tensor.kind = kind;
  if (from.allocation) tensor.alignment = from.Alignment();
  tensor.external = !from.allocation && kind != TensorKind::kConstant;
  const TensorId id = assembler_.Add(std::move(tensor));
  Place(id, value);
  facts_[value].outlives_arm = kind != TensorKind::kIntermediate;
  Bind(value, id, value);
  return id;
}

TensorId ValueTable::AddStorage(ValueId value) {
  const TensorId id = AddOwner(value, TensorKind::kIntermediate);
  const TensorValue& from = source(value);
  if (!from.allocation && from.size > 0 && !from.unbounded && LastUse(value) != kCallerUse) {
    assembler_.AddUnverified(
        "{0} has no planned memory, and is not an input or output for which the caller could "
        "supply some",
        {id});
  }
  return id;
}

TensorId ValueTable::AddWorkspace(ValueId value) {
  const std::size_t mark = Mark();
  const TensorId id = AddStorage(value);
  Forget(mark);  // It holds no data to take a view of.
  return id;
}

TensorId ValueTable::AddAlias(ValueId value, AliasKind kind, ValueId base) {
  const TensorId id = assembler_.AddAlias(method_.ValueName(value), kind, Read(base));
  const ValueId origin = facts_[base].origin;
  facts_[origin].aliased = true;
  facts_[value].displaced = facts_[base].displaced || RangeOf(value) != RangeOf(base);
  facts_[value].placed = RangeOf(value) == RangeOf(base);
  Bind(value, id, origin);
  return id;
}

TensorId ValueTable::AddWindow(ValueId value, ValueId base, Bytes offset) {
  const TensorId id = assembler_.Add(
      Tensor{.id = method_.ValueName(value),
             .size = source(value).size,
             .alias = Alias{.kind = AliasKind::kRef, .of = Read(base), .offset = offset}});
  facts_[facts_[base].origin].aliased = true;
  facts_[value].placed = true;
  Bind(value, id, value);
  return id;
}

TensorId ValueTable::AddBinding(ValueId value, ValueId base) {
  const TensorId of = Read(base);
  if (!TensorOf(value)) {
    Bind(value, assembler_.Add(Tensor{.id = method_.ValueName(value)}), value);
    facts_[value].outlives_arm = true;
  }
  const TensorId id = Read(value);
  Tensor& chosen = assembler_.tensor(id);
  chosen.choice.Ensure().push_back({.kernel = assembler_.next_kernel(), .of = of});
  chosen.size = std::max(chosen.size, assembler_.tensor(of).size);
  facts_[facts_[base].origin].aliased = true;
  if (facts_[base].displaced || RangeOf(value) != RangeOf(base)) facts_[value].displaced = true;
  return id;
}

// A view has its base's range and type, and a later number.
std::optional<ValueId> ValueTable::ViewedValue(ValueId value) const {
  const std::optional<Range> range = RangeOf(value);
  const auto found = range ? viewable_.find(*range) : viewable_.end();
  if (found == viewable_.end()) return std::nullopt;
  const auto later = found->second.lower_bound(value);
  if (later == found->second.begin()) return std::nullopt;
  return *std::prev(later);
}

bool ValueTable::NeverRead(ValueId value) const {
  const Facts& facts = facts_[value];
  const bool is_input = assembler_.tensor(facts.tensor.value_or(0)).kind == TensorKind::kInput;
  return facts.origin == value && !facts.aliased && facts.uses <= (is_input ? 0U : 1U);
}

TensorId ValueTable::AddElidedView(ValueId value, ValueId base) {
  // The runtime takes a view's address as planned, even where it has bound the base to other bytes.
  const bool stray = facts_[base].displaced || RangeOf(value) != RangeOf(base);
  if (stray && strays_ == StrayReshapes::kAsPlanned) return AddStorage(value);
  const ValueId origin = facts_[base].origin;
  const TensorId id = AddAlias(value, AliasKind::kView, base);
  if (assembler_.tensor(Read(origin)).choice) TieArms(origin);
  if (stray) {
    rejoined_.push_back(fmt::format("put the reshape {} where {} is",
                                    Quote(assembler_.tensor(id).id),
                                    Quote(assembler_.tensor(Read(base)).id)));
  } else {
    NoteRival(id, origin);
  }
  return id;
}

// An earlier tensor at the range of `origin` could be the view's base instead.
void ValueTable::NoteRival(TensorId view, ValueId origin) {
  const std::optional<ValueId> rival = ViewedValue(origin);
  if (!rival) return;
  if (NeverRead(*rival)) {
    return AddGuess(
        "{0} was taken as a reshape of {1}. It could be one of {2}, which nothing else reads and "
        "{1} overwrites",
        {view, Read(origin), Read(*rival)});
  }
  const Facts& later = facts_[origin];
  const Tensor& base = assembler_.tensor(Read(origin));
  const bool overlap = later.written_first && base.IsStorage() && base.may_overwrite.empty() &&
                       !facts_[*rival].displaced &&
                       facts_[facts_[*rival].origin].needed_until >= later.first_use;
  if (!overlap) return;
  NoteGuess(fmt::format("{} is a reshape of {} or of {}, which overlap",
                        Quote(assembler_.tensor(view).id), Quote(base.id),
                        Quote(assembler_.tensor(Read(*rival)).id)));
}

// The exporter drops a kernel whose result is not used. So a result that nothing reads, under any
// name, has lost its reshape.
std::optional<TensorId> ValueTable::Rejoin(ValueId value) {
  if (strays_ != StrayReshapes::kRejoined || !RangeOf(value)) return std::nullopt;
  assembler_.Spend(facts_.size());
  std::map<Range, ValueId> last_reshapes;
  std::vector<ValueId> unread;
  for (ValueId other = 0; other < facts_.size(); ++other) {
    const std::optional<Range> range = method_.values[other].tensor ? RangeOf(other) : std::nullopt;
    if (!range || source(other).size != source(value).size ||
        source(other).scalar_type != source(value).scalar_type) {
      continue;
    }
    if (!facts_[other].written_first && !TensorOf(other)) last_reshapes[*range] = other;
    if (other < value && TensorOf(other) && facts_[other].written_first && NeverRead(other))
      unread.push_back(other);
  }
  std::erase_if(unread, [&](ValueId other) {
    return last_reshapes[RangeOf(other).value_or(Range())] > other;
  });
  if (unread.size() != 1) return std::nullopt;
  return AddElidedView(value, unread[0]);
}

// A reshape has one planned address, so whichever arm runs must leave its result there.
void ValueTable::TieArms(ValueId chosen) {
  if (std::exchange(facts_[chosen].tied, true)) return;
  std::set<TensorId> seen;
  std::vector<TensorId> group;
  for (std::vector<TensorId> open = {Read(chosen)}; !open.empty();) {
    const TensorId id = open.back();
    open.pop_back();
    if (!seen.insert(id).second) continue;
    assembler_.Spend(sizeof id);
    const Tensor& tensor = assembler_.tensor(id);
    if (tensor.IsStorage()) group.push_back(id);
    if (tensor.alias) open.push_back(tensor.alias->of);
    if (!tensor.choice) continue;
    for (const Binding& binding : *tensor.choice) open.push_back(binding.of);
  }
  if (group.size() > 1) assembler_.graph().same_address.push_back(std::move(group));
}

std::optional<TensorId> ValueTable::Recognise(ValueId value) {
  if (facts_[value].tensor) return facts_[value].tensor;
  if (!source(value).allocation) {
    if (source(value).size > 0) return std::nullopt;
    return AddOwner(value, TensorKind::kConstant);  // It stands for an omitted argument.
  }
  if (const std::optional<ValueId> base = ViewedValue(value)) return AddElidedView(value, *base);
  if (facts_[value].written) return AddOwner(value, TensorKind::kState);
  return Rejoin(value);
}

TensorId ValueTable::Read(ValueId value) {
  if (const std::optional<TensorId> tensor = Recognise(value)) return *tensor;
  return AddWorkspace(value);
}

// `value` is new, and is followed by the result `next`. Results are numbered one after the other.
bool ValueTable::IsDelegateInput(ValueId value, ValueId next, std::size_t instruction) {
  const std::optional<ValueId> base = ViewedValue(value);
  const bool adjacent = facts_[value].ordinal + 1 == facts_[next].ordinal;
  const bool read_later = LastUse(value) > instruction;
  if (!base) {
    if (!adjacent || (facts_[value].written && method_.inputs.empty())) return true;
    if (method_.inputs.empty() && !read_later) {
      AddGuess(fmt::format("the file does not say whether value {} is state that a delegate reads "
                           "or its result; it was taken as a result",
                           value),
               {}, {assembler_.next_kernel()});
    }
    return false;
  }
  const ValueId origin = facts_[*base].origin;
  const bool base_is_live = assembler_.tensor(Read(origin)).kind == TensorKind::kState ||
                            (facts_[origin].needed_until >= instruction && !NeverRead(origin));
  // A reshape comes with another shape, and need not come just before the results.
  const bool may_be_result =
      adjacent || (base_is_live && source(value).sizes == source(*base).sizes);
  if (!may_be_result || (!read_later && NeverRead(origin) && !base_is_live)) return true;
  if (base_is_live || !read_later || NeverRead(origin)) {
    AddGuess(fmt::format("the file does not say whether a delegate reads value {} as a reshape of "
                         "{{0}} or writes it as a result; it was taken as {}",
                         value, base_is_live ? "a reshape" : "a result"),
             {Read(*base)}, {assembler_.next_kernel()});
  }
  return base_is_live;
}

std::size_t ValueTable::CountDelegateResults(std::span<const ValueId> arguments,
                                             std::size_t instruction) {
  if (arguments.empty()) return 0;
  std::size_t first = arguments.size() - 1;
  for (; first > 0 && !TensorOf(arguments[first]); --first) {
    const ValueId value = arguments[first - 1];
    if (TensorOf(value) || (first == 1 && !method_.inputs.empty() && ViewedValue(value))) break;
    if (IsDelegateInput(value, arguments[first], instruction)) break;
  }
  return arguments.size() - first;
}

void ValueTable::AddUnusedAllocations() {
  for (ValueId value = 0; value < facts_.size(); ++value) {
    if (!method_.values[value].tensor || facts_[value].placed || !RangeOf(value)) continue;
    Tensor tensor{.id = method_.ValueName(value), .size = source(value).size, .container = true};
    Place(assembler_.Add(std::move(tensor)), value);
  }
}

}  // namespace memreuse::pte
