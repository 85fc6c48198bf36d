#include "checker/planners/graph_engine/block_plan.h"

#include <fmt/core.h>

#include "checker/planners/graph_engine/blocks.h"
#include "checker/planners/graph_engine/ceilings.h"
#include "checker/planners/graph_engine/translation.h"
#include "checker/planners/refused_keys.h"
#include "checker/support/text.h"

namespace memreuse::ge {
namespace {

BlockLayout ChooseLayout(const NodeGraph& graph, Grading grading, std::vector<std::string>& notes) {
  const std::vector<Bytes> sample = SampleSizes(graph);
  if (grading == Grading::kMax) return LayOutBlocks(graph, MaxCeilings(sample));
  BlockLayout binary = LayOutBlocks(graph, BinaryCeilings(sample));
  if (!binary.exhaustive) {
    notes.emplace_back(
        "There were too many blocks to try every pair for nesting, so GraphEngine's own "
        "binary-block may need less.");
  }
  if (grading == Grading::kBinary) return binary;
  BlockLayout max = LayOutBlocks(graph, MaxCeilings(sample));
  const bool binary_wins = binary.Sum() <= max.Sum();
  notes.push_back(
      fmt::format("The blocks take {} with binary-block and {} with max-block; chose {}.",
                  FormatCount(binary.Sum(), "byte"), FormatNumber(max.Sum()),
                  binary_wins ? "binary-block" : "max-block"));
  return binary_wins ? std::move(binary) : std::move(max);
}

// None if a member has no block, or recycling and nesting have pulled the members apart.
std::optional<Bytes> OffsetInLayout(const Group& group, const std::vector<BufferId>& buffers,
                                    const BlockLayout& layout) {
  const std::optional<Bytes> start = layout.offsets[buffers.front()];
  if (!start) return std::nullopt;
  for (std::size_t i = 1; i < buffers.size(); ++i) {
    if (layout.offsets[buffers[i]] != *start + group.members[i].offset) return std::nullopt;
  }
  return group.Align(*start);
}

Bytes Append(const Group& group, Bytes guard, std::vector<Bytes>& totals) {
  const Bytes offset = group.Align(totals[group.arena] + guard);
  totals[group.arena] = Up(offset + group.size) + guard;
  return offset;
}

}  // namespace

BlockPlan PlaceInBlocks(const Problem& problem, Grading grading, bool pools,
                        const PlanOptions& options) {
  Translation translation = Translate(problem, pools);
  translation.graph.cancelled = [&] { return options.cancelled(); };
  const NodeGraph& graph = translation.graph;
  BlockPlan plan{.notes = problem.notes()};
  const BlockLayout layout = ChooseLayout(graph, grading, plan.notes);
  plan.totals = layout.totals;
  plan.offsets.resize(problem.groups().size());
  for (GroupId id = 0; id < problem.groups().size(); ++id) {
    const Group& group = problem.groups()[id];
    const std::vector<BufferId>& buffers = translation.buffers[id];
    plan.offsets[id] = buffers.empty() ? group.Align(0) : OffsetInLayout(group, buffers, layout);
    if (plan.offsets[id]) continue;
    const Node& writer = graph.nodes[graph.buffers[buffers.front()].node];
    if (writer.kind == NodeKind::kInput || writer.pooled) continue;
    plan.offsets[id] = Append(group, buffers.size() > 1 ? kGrain : 0, plan.totals);
  }
  for (GroupId id = 0; id < problem.groups().size(); ++id) {
    const Group& group = problem.groups()[id];
    if (const std::optional<Bytes>& offset = plan.offsets[id]) {
      plan.totals[group.arena] = std::max(plan.totals[group.arena], Up(*offset + group.size));
    }
  }
  return plan;
}

PlanResult CompletePlan(const Problem& problem, BlockPlan plan) {
  std::vector<Bytes> offsets;
  Bytes appended = 0;
  for (GroupId id = 0; id < problem.groups().size(); ++id) {
    const Group& group = problem.groups()[id];
    const std::optional<Bytes>& offset = plan.offsets[id];
    offsets.push_back(offset ? *offset : Append(group, 0, plan.totals));
    if (!offset) appended += Up(group.size);
  }
  if (appended > 0) {
    plan.notes.push_back(
        fmt::format("What is in place at the start takes {} more, which GraphEngine counts apart.",
                    FormatCount(appended, "byte")));
  }
  return {.document = problem.Apply(offsets, plan.totals), .notes = std::move(plan.notes)};
}

PlanResult PlanWithBlocks(const Document& document, Grading grading, const PlanOptions& options) {
  RefuseKeysThatChangeLifetimes(document);
  const Problem problem(document, kProblemOptions);
  BlockPlan plan = PlaceInBlocks(problem, grading, false, options);
  return options.cancelled() ? CancelledResult() : CompletePlan(problem, std::move(plan));
}

}  // namespace memreuse::ge
