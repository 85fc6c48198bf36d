#include "checker/formats/xla/allocation_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "checker/formats/xla/shape.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

std::string PurposeOf(const Allocation& allocation) {
  if (allocation.temp) return "temporary memory";
  if (allocation.constant) return "the allocation of a constant";
  if (!allocation.parameter) return allocation.live_out ? "an output" : "temporary memory";
  const std::string_view index = allocation.parameter_index;
  return fmt::format("the allocation of parameter {}{}", *allocation.parameter,
                     index.empty() ? "" : fmt::format("{{{}}}", index));
}

class FaultFinder {
 public:
  FaultFinder(const Program& program, Graph& graph)
      : program_(program), graph_(graph), blamed_(program.values().size()) {}

  void Find() {
    for (const TensorId value : graph_.outputs) CheckResult(value);
    for (TensorId value = 0; value < program_.values().size(); ++value) CheckSource(value);
    for (const Allocation& allocation : program_.assignment().allocations) CheckGuests(allocation);
    if (program_.module() != nullptr) CheckResultsHavePlaces();
  }

 private:
  const Allocation& AllocationOf(TensorId value) const {
    return program_.assignment().allocations[program_.values()[value].allocation];
  }

  void Blame(TensorId value, Rule rule, const std::string& what, std::string fix) {
    if (graph_.tensors[value].size == 0 || blamed_[value]) return;
    blamed_[value] = true;
    graph_.faults.push_back({.rule = rule,
                             .reason = Quote(graph_.tensors[value].id) + ' ' + what,
                             .fix = std::move(fix),
                             .tensors = {value}});
  }

  // One that passes its allocation's end has a finding already.
  bool IsInBounds(TensorId value) const {
    return program_.values()[value].offset + graph_.tensors[value].size <= AllocationOf(value).size;
  }

  void RequireStart(TensorId value, std::string_view role) {
    const Bytes offset = program_.values()[value].offset;
    if (offset == 0 || !IsInBounds(value)) return;
    Blame(value, Rule::kAliasAddress,
          fmt::format("is at offset {}, but {} is at the start of its allocation",
                      FormatNumber(offset), role),
          "move it to offset 0");
  }

  void CheckResult(TensorId value) {
    const Allocation& allocation = AllocationOf(value);
    if (allocation.live_out && !allocation.temp) return RequireStart(value, "a result");
    Blame(value, Rule::kWrongArena,
          fmt::format("is a result, but lies in {}, which the caller does not get back",
                      PurposeOf(allocation)),
          "give it an allocation that is marked maybe-live-out");
  }

  // No instruction writes a parameter or a constant. Other memory spaces than the default one are
  // filled in ways of their own.
  void CheckSource(TensorId id) {
    const Value& value = program_.values()[id];
    const Allocation& allocation = AllocationOf(id);
    // XLA may move all temporary memory into another space, and leave the values' colors.
    if (value.color != allocation.color && (value.color != 0 || !allocation.temp)) {
      Blame(id, Rule::kWrongArena,
            fmt::format("belongs in memory space {}, but its allocation is in {}", value.color,
                        allocation.color),
            "give it an allocation of its own color");
    }
    const Operation* maker = program_.MakerOf(id);
    if (maker == nullptr || value.phi || allocation.color != 0) return;
    const bool constant = maker->Is("constant");
    if (!constant && !(maker->Is("parameter") && maker->InEntry())) return;
    const std::string role =
        constant ? "a constant" : fmt::format("parameter {}", maker->instruction->number);
    const bool at_home = constant ? allocation.constant
                                  : allocation.parameter == maker->instruction->number &&
                                        allocation.parameter_index == value.origin.index;
    if (at_home && !allocation.temp) return RequireStart(id, role);
    Blame(id, Rule::kWrongArena,
          fmt::format("is {}, but lies in {}, where nothing puts its bytes", role,
                      PurposeOf(allocation)),
          "give it an allocation of its own");
  }

  // The caller's buffer is as large as the parameter, whatever size the dump gives its allocation.
  void CheckGuests(const Allocation& allocation) {
    if ((!allocation.parameter && !allocation.constant) || allocation.color != 0) return;
    Bytes provided = 0;
    for (const TensorId value : allocation.values) {
      const Tensor& tensor = graph_.tensors[value];
      if (tensor.InPlaceAtStart()) provided = std::max(provided, tensor.size);
    }
    for (const TensorId value : allocation.values) {
      const Tensor& tensor = graph_.tensors[value];
      const Bytes end = program_.values()[value].offset + tensor.size;
      if (tensor.InPlaceAtStart() || end <= provided || !IsInBounds(value)) continue;
      Blame(value, Rule::kOutOfBounds,
            fmt::format("ends at {} in {}, whose buffer has only {}", FormatNumber(end),
                        PurposeOf(allocation), FormatCount(provided, "byte")),
            "move it to temporary memory or an output");
    }
  }

  // A thread-local result is not among the values.
  void CheckResultsHavePlaces() {
    const Computation& entry = program_.module()->entry();
    const Node& root = entry.nodes[entry.root];
    ForEachNeed(root.shape, [&](const std::string& index, Need need) {
      if (need.size == 0 || program_.ValueAt(root.name, index)) return;
      graph_.faults.push_back(
          {.rule = Rule::kOutputUnassigned,
           .reason = fmt::format("the result {} is in no allocation that outlives the run",
                                 Quote(Value{.origin = {root.name, index}}.Id())),
           .fix = "give it an allocation that is marked maybe-live-out",
           .kernels = {static_cast<KernelId>(*program_.StepOf(root.name))}});
    });
  }

  const Program& program_;
  Graph& graph_;
  std::vector<bool> blamed_;  // One fault for a value is enough.
};

}  // namespace

void AddAllocationFaults(const Program& program, Graph& graph) {
  FaultFinder(program, graph).Find();
}

}  // namespace memreuse::xla
