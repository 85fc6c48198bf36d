#include "checker/formats/xla/unverified.h"

#include <fmt/core.h>

#include <set>
#include <string_view>

#include "checker/formats/xla/shape.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

void WarnOfUnjoinedValues(const Program& program, Graph& graph) {
  for (TensorId value = 0; value < program.values().size(); ++value) {
    if (program.values()[value].range || graph.tensors[value].MustSurvive()) continue;
    graph.unverified.push_back(
        {.reason = Quote(graph.tensors[value].id) + " is not scheduled, so its life is unknown",
         .tensors = {value}});
  }
  for (const Position& position : program.assignment().unallocated) {
    const std::optional<Step> step = program.StepOf(position.instruction);
    if (step && program.steps()[*step].Is("constant")) continue;
    graph.unverified.push_back(
        {.reason = Quote(position.instruction) + " has a live range but is in no allocation"});
  }
}

// An instruction that computes an array needs a value to write it to.
void WarnOfMissingValues(const Program& program, Graph& graph) {
  std::set<std::string_view> reported;
  for (const Position& position : program.assignment().unallocated)
    reported.insert(position.instruction);
  for (const Operation& operation : program.steps()) {
    const Instruction* instruction = operation.instruction;
    if (instruction == nullptr || !operation.defines.empty() || instruction->Forwards() ||
        instruction->RunsComputations() || instruction->IsAsynchronous() ||
        operation.Is("parameter") || operation.Is("constant") ||
        operation.Is("set-dimension-size")) {
      continue;
    }
    if (reported.contains(operation.name) || OwnNeed(instruction->shape).size == 0) continue;
    graph.unverified.push_back(
        {.reason = "the dump does not say where " + Quote(operation.name) + " writes its result"});
  }
}

}  // namespace

void AddUnverifiedNotes(const Program& program, Graph& graph) {
  graph.assumptions.emplace_back(
      "XLA's schedule runs in order; races between GPU streams are not modelled.");
  graph.assumptions.emplace_back(
      "Only the in-place pairs that XLA took count as allowed, in bounds and new plans too.");
  if (program.module() == nullptr) {
    graph.unverified.push_back(
        {.reason = "the module text (*after_optimizations.txt) is missing, so it was not checked "
                   "that loop carries, branch results, fused updates and donated parameters keep "
                   "one address, nor what a fusion does with an operand that it overwrites"});
  }
  if (const Assignment& plan = program.assignment(); plan.total != plan.printed_total) {
    graph.unverified.push_back(
        {.reason = fmt::format("the dump's total is {}, but its allocations add up to {}, so it "
                               "is not as XLA wrote it; the allocations' own sizes were checked",
                               FormatCount(plan.printed_total, "byte"), FormatNumber(plan.total))});
  }
  for (const Computation* computation : program.shared()) {
    graph.unverified.push_back(
        {.reason = fmt::format("the computation {} runs from several places but is scheduled "
                               "once, so only its first run was checked",
                               Quote(computation->name))});
  }
  WarnOfUnjoinedValues(program, graph);
  WarnOfMissingValues(program, graph);
}

}  // namespace memreuse::xla
