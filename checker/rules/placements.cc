// Whether each tensor has a place, and one that meets its constraints.
#include <algorithm>
#include <unordered_map>

#include "checker/analysis/congruence.h"
#include "checker/rules/findings.h"
#include "checker/rules/pair_set.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

void CheckAssigned(const CheckContext& context, Findings& findings) {
  const Graph& graph = context.graph;
  std::unordered_map<TensorId, TensorId> output_in;  // By the storage that has to hold it.
  for (const TensorId output : graph.outputs) {
    if (graph.tensors[output].size == 0) continue;
    for (const Window& window : context.analysis.aliases().StoragesOf(output)) {
      output_in.emplace(context.layout.AnchorOf(window.root), output);
    }
  }
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (context.layout.AnchorOf(id) != id || !context.LacksPlace(id) || tensor.size == 0 ||
        !context.analysis.IsStored(id))
      continue;
    const auto output = output_in.find(id);
    findings.Add(output == output_in.end() ? Rule::kUnassigned : Rule::kOutputUnassigned, [&] {
      const std::span<const KernelId> producers = context.analysis.Producers(id);
      const bool workspace = context.analysis.IsWorkspace(id);
      Message message = Say("{}{} ({}) has no place in the plan", workspace ? "the workspace " : "",
                            context.TensorName(id), FormatCount(tensor.size, "byte"));
      if (output != output_in.end()) {
        message += output->second == id
                       ? ", though it is a graph output"
                       : ", though it holds the graph output " + context.TensorName(output->second);
      } else if (!producers.empty()) {
        message += Say(", though kernel {} writes it", context.KernelName(producers.front()));
      }
      Finding finding =
          context.About(id, message,
                        workspace ? "add a placement for it, or a workspace slot with its index"
                                  : "add a placement for it, or mark it \"external\" if the caller "
                                    "supplies its storage");
      if (output != output_in.end() && output->second != id)
        finding.tensor_ids.push_back(output->second);
      return finding;
    });
  }
}

void CheckReservation(const CheckContext& context, TensorId id, Findings& findings) {
  const Placement* placement = context.layout.PlacementOf(id);
  const Bytes size = context.graph.tensors[id].size;
  if (placement == nullptr || placement->size.value_or(size) >= size) return;
  findings.Add(Rule::kTooSmall, [&] {
    return context.About(
        id,
        Say("{} needs {}, but its placement reserves only {}", context.TensorName(id),
            FormatCount(size, "byte"), FormatNumber(*placement->size)),
        "reserve " + FormatCount(size, "byte") + " for it");
  });
}

// An arena's alignment binds its storages. A view is a window, and has only its own.
void CheckAlignment(const CheckContext& context, TensorId id, Address address, Findings& findings) {
  const Tensor& tensor = context.graph.tensors[id];
  const bool own = address.offset % tensor.alignment != 0;
  const bool anchors = context.layout.AnchorOf(id) == id;
  const Bytes alignment =
      own || !anchors ? tensor.alignment : context.plan.arenas[address.arena].alignment;
  if (address.offset % alignment == 0) return;
  findings.Add(Rule::kMisaligned, [&] {
    return context.About(
        id,
        Say("{} is at {}, which is not a multiple of {} alignment, {}", context.TensorName(id),
            context.AddressText(address), own ? "its" : "the arena's", alignment),
        Say("move {} so that it starts at a multiple of {}", anchors ? "it" : "its base",
            alignment));
  });
}

// Where the tensor starts, in an arena or in storage that the caller provides.
Extent StartOf(const CheckContext& context, TensorId id) {
  const Window& window = context.analysis.aliases().WindowOf(id);
  return context.ExtentOf(window.root, {window.bytes.begin, window.bytes.begin});
}

// The caller chooses where a storage outside the plan lies, but one address must suit all in it.
void CheckAlignmentsOutside(const CheckContext& context, Findings& findings) {
  std::unordered_map<std::uint32_t, std::pair<Congruence, TensorId>> spaces;
  for (const TensorId id : context.analysis.aliases().bases_first()) {
    const Tensor& tensor = context.graph.tensors[id];
    if (tensor.alignment == 1 || tensor.size == 0 || context.layout.AddressOf(id) ||
        context.LacksPlace(id))
      continue;
    const Extent start = StartOf(context, id);
    auto& space = spaces.try_emplace(start.space, Congruence(), id).first->second;
    if (space.first.Require(start.bytes.begin, tensor.alignment)) continue;
    findings.Add(Rule::kMisaligned, [&] {
      Finding finding = context.About(
          id,
          Say("{} needs an alignment of {}, which it cannot have together with {} and what else is "
              "in their storage, wherever the caller puts that",
              context.TensorName(id), tensor.alignment, context.TensorName(space.second)),
          "correct its offset or the alignments");
      finding.tensor_ids.push_back(space.second);
      return finding;
    });
  }
}

void CheckArena(const CheckContext& context, TensorId id, Address address, Findings& findings) {
  const Rare<std::string>& wanted = context.graph.tensors[id].arena;
  if (!wanted || *wanted == context.plan.arenas[address.arena].id) return;
  findings.Add(Rule::kWrongArena, [&] {
    const bool exists = std::ranges::count(context.plan.arenas, *wanted, &Arena::id) > 0;
    return context.About(
        id,
        Say("{} must be in arena {}, but is in {}", context.TensorName(id), Message::Name(*wanted),
            context.ArenaName(address.arena)),
        exists ? "place it in " + Message::Name(*wanted)
               : Say("add the arena {} to the plan, and place it there", Message::Name(*wanted)));
  });
}

// The caller can put two storages back to back, but cannot move windows on one.
void CheckNeighboursOutside(const CheckContext& context, TensorId before, TensorId after,
                            PairSet& reported, Findings& findings) {
  const Extent first = StartOf(context, before);
  const Extent second = StartOf(context, after);
  const Bytes expected = first.bytes.begin + context.layout.ReservedSize(before);
  if (first.space != second.space || second.bytes.begin == expected ||
      !reported.Insert(before, after))
    return;
  findings.Add(Rule::kNotContiguous, [&] {
    Finding finding = context.About(
        after,
        Say("{} must follow {} directly, at byte {} of the storage that they share, but is at byte "
            "{}",
            context.TensorName(after), context.TensorName(before), expected, second.bytes.begin),
        R"(correct the views' offsets, or the "contiguous" list)");
    finding.tensor_ids.push_back(before);
    return finding;
  });
}

void CheckNeighbours(const CheckContext& context, TensorId before, TensorId after,
                     PairSet& reported, Findings& findings) {
  const std::optional<Address> first = context.layout.AddressOf(before);
  const std::optional<Address> second = context.layout.AddressOf(after);
  if (context.LacksPlace(before) || context.LacksPlace(after)) return;
  if (!first && !second) return CheckNeighboursOutside(context, before, after, reported, findings);
  std::optional<Address> expected = first;
  if (first) {
    expected->offset = RoundUp(first->offset + context.layout.ReservedSize(before),
                               context.plan.arenas[first->arena].alignment);
  }
  if (second == expected || !reported.Insert(before, after)) return;
  findings.Add(Rule::kNotContiguous, [&] {
    const Message name = context.TensorName(after);
    const Message fault =
        first && second
            ? Say("at {}, but is at {}", context.AddressText(*expected),
                  context.AddressText(*second))
            : Say("but {} is outside the plan", context.TensorName(first ? after : before));
    Finding finding = context.About(
        after, Say("{} must follow {} directly, {}", name, context.TensorName(before), fault),
        first ? Say("place {} at {}", name, context.AddressText(*expected))
              : "place both, back to back");
    finding.tensor_ids.push_back(before);
    return finding;
  });
}

void CheckContiguity(const CheckContext& context, Findings& findings) {
  PairSet reported;
  for (const std::vector<TensorId>& group : context.graph.contiguous) {
    std::optional<TensorId> before;
    for (const TensorId id : group) {
      if (context.graph.tensors[id].size == 0) continue;
      if (before) CheckNeighbours(context, *before, id, reported, findings);
      before = id;
    }
  }
}

void CheckPlacements(const CheckContext& context, Findings& findings) {
  CheckAssigned(context, findings);
  for (TensorId id = 0; id < context.graph.tensors.size(); ++id) {
    if (context.graph.tensors[id].size == 0) continue;
    CheckReservation(context, id, findings);
    const std::optional<Address> address = context.layout.AddressOf(id);
    if (!address) continue;
    CheckAlignment(context, id, *address, findings);
    CheckArena(context, id, *address, findings);
  }
  CheckAlignmentsOutside(context, findings);
  CheckContiguity(context, findings);
}

}  // namespace

RuleDefinition OutputUnassignedRule() {
  return {.rule = Rule::kOutputUnassigned,
          .summary = "a graph output has no place",
          .explanation =
              "The storage of a graph output, its own or its base's, is neither placed nor "
              "\"external\", so the caller has nowhere to read it from.",
          .example = R"({"graph": {
  "tensors": [{"id": "y", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["y"]}], "outputs": ["y"]},
 "plan": {"placements": []}})",
          .check = CheckPlacements};
}

RuleDefinition UnassignedRule() {
  return {
      .rule = Rule::kUnassigned,
      .summary = "a tensor has no place",
      .explanation =
          "Every non-empty intermediate needs a placement or a workspace slot, unless it is an "
          "alias or \"external\". An output that nobody reads is still written, and needs one too.",
      .example = R"({"graph": {
  "tensors": [{"id": "values", "size": 64}, {"id": "indices", "size": 64}],
  "kernels": [{"id": "topk", "outputs": ["values", "indices"]}], "outputs": ["values"]},
 "plan": {"placements": [{"tensor": "values", "offset": 0}]}})"};
}

RuleDefinition TooSmallRule() {
  return {.rule = Rule::kTooSmall,
          .summary = "a placement reserves less than its tensor needs",
          .explanation =
              "The planner's own idea of the size, the placement's \"size\", is below the "
              "tensor's. The other rules use the tensor's.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "shape": [8, 8], "dtype": "u8"}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0, "size": 32}]}})"};
}

RuleDefinition MisalignedRule() {
  return {
      .rule = Rule::kMisaligned,
      .summary = "an address is not a multiple of its alignment",
      .explanation =
          "A placed tensor has to meet its own alignment and its arena's. A view or ref has to "
          "meet only its own. In a storage outside the plan, some address must suit all of them.",
      .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64, "alignment": 32}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 16}]}})"};
}

RuleDefinition WrongArenaRule() {
  return {.rule = Rule::kWrongArena,
          .summary = "a tensor is not in the arena that it must be in",
          .explanation =
              "The tensor's \"arena\" names the memory that its kernels can reach, and the plan "
              "puts it in another.",
          .example = R"({"graph": {
  "tensors": [{"id": "a", "size": 64, "arena": "sram"}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"arenas": [{"id": "dram"}, {"id": "sram"}], "placements": [{"tensor": "a", "offset": 0}]}})"};
}

RuleDefinition NotContiguousRule() {
  return {.rule = Rule::kNotContiguous,
          .summary = "tensors that must lie back to back do not",
          .explanation =
              "Each member of a \"contiguous\" list starts at the end of the one before, or of its "
              "reservation, rounded up to the arena's alignment. Empty members are skipped.",
          .example = R"({"graph": {"contiguous": [["a", "b"]],
  "tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["a", "b"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 128}]}})"};
}

}  // namespace memreuse
