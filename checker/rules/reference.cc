#include "checker/rules/reference.h"

#include <array>

namespace memreuse {
namespace {

constexpr std::array<RuleReference, kRuleCount> kReferences = {{
    {Rule::kOverlap, "a write lands on bytes that are still needed",
     "With the kernels run one by one in the listed order, through any arm and any number of "
     "trips, a kernel writes an output or a workspace onto bytes that a later kernel, the same "
     "kernel or the caller still needs. An output may cover an input of its own kernel only if it "
     "lists it in \"may_overwrite\", starts at exactly its address, and is its last reader.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
  "kernels": [{"id": "conv", "outputs": ["a"]},
              {"id": "pool", "inputs": ["a"], "outputs": ["b"]},
              {"id": "add", "inputs": ["a", "b"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 32}]}})"},
    {Rule::kRace, "the same bytes are reused by kernels that nothing orders",
     "The plan is safe in the listed order, but the streams, syncs and data edges allow another "
     "order in which a write lands on bytes that are still in use. Such a plan fails only now and "
     "then. The finding names the two kernels, the sync that would order them, and a free offset.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
  "kernels": [{"id": "load", "outputs": ["a"]},
              {"id": "send", "stream": 1, "inputs": ["a"]},
              {"id": "fill", "outputs": ["b"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 0}]}})"},
    {Rule::kUnsynchronized, "a data edge or a ref update is not backed by the order",
     "Under \"ordered_by\": [\"streams\"], a kernel needs a tensor from another stream and no "
     "chain "
     "of syncs orders the two; the other rules then assume that edge. In any mode, it is also "
     "broken when a ref update is unordered with another read or update of the same bytes.",
     R"({"graph": {"ordered_by": ["streams"],
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "load", "outputs": ["a"]}, {"id": "use", "stream": 1, "inputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})"},
    {Rule::kEventReused, "an event id is signalled again before its wait is over",
     "A hardware event carries one signal at a time. Another kernel may signal the same id only "
     "if it is, or is ordered after, each kernel that waits for the earlier signal.",
     R"({"graph": {
  "tensors": [],
  "kernels": [{"id": "fetch1", "stream": 1}, {"id": "use1"},
              {"id": "fetch2", "stream": 1}, {"id": "use2"}]},
 "plan": {"placements": [], "syncs": [{"from": "fetch1", "to": "use1", "event": 0},
                                      {"from": "fetch2", "to": "use2", "event": 0}]}})"},
    {Rule::kUndefinedRead, "a tensor is needed before any kernel has produced it",
     "On some path, a kernel reads a tensor or makes an alias of it, a loop carries it, or the "
     "caller takes it as an output, before a kernel has produced it. No plan can mend this; the "
     "fault is in the graph or its order.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "use", "inputs": ["a"]}, {"id": "make", "outputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})"},
    {Rule::kAliasAddress, "an alias is placed elsewhere than its base dictates",
     "A view, a ref output and a carried value take their address from their base, and the members "
     "of a \"same_address\" group share one. A placement that disagrees means that the runtime "
     "reads or updates the wrong bytes. For a view, ref or carry, the other rules use the dictated "
     "address.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "r", "size": 64, "ref": {"of": "a"}}],
  "kernels": [{"id": "make", "outputs": ["a"]}, {"id": "assign", "outputs": ["r"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "r", "offset": 64}]}})"},
    {Rule::kAliasBounds, "a view or ref reaches past its base",
     "Its offset plus its size is more than its base's size, so it covers bytes that belong to "
     "something else. The other rules cut it off at the base's end.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "v", "size": 64, "view": {"of": "a", "offset": 32}}],
  "kernels": [{"id": "make", "outputs": ["a"]}, {"id": "use", "inputs": ["v"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})"},
    {Rule::kRefReadOnly, "a ref updates a constant or a preserved input",
     "A ref output changes its origin's bytes, and these have to be the same after the run as "
     "before it. A weight that is meant to change is of kind \"state\".",
     R"({"graph": {
  "tensors": [{"id": "w", "size": 64, "kind": "constant"},
              {"id": "r", "size": 64, "ref": {"of": "w"}}],
  "kernels": [{"id": "assign", "outputs": ["r"]}]},
 "plan": {"placements": []}})"},
    {Rule::kOutputUnassigned, "a graph output has no place",
     "The storage of a graph output, its own or its base's, is neither placed nor \"external\", so "
     "the caller has nowhere to read it from.",
     R"({"graph": {
  "tensors": [{"id": "y", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["y"]}], "outputs": ["y"]},
 "plan": {"placements": []}})"},
    {Rule::kUnassigned, "a tensor has no place",
     "Every non-empty intermediate needs a placement or a workspace slot, unless it is an alias or "
     "\"external\". An output that nobody reads is still written, and needs one too.",
     R"({"graph": {
  "tensors": [{"id": "values", "size": 64}, {"id": "indices", "size": 64}],
  "kernels": [{"id": "topk", "outputs": ["values", "indices"]}], "outputs": ["values"]},
 "plan": {"placements": [{"tensor": "values", "offset": 0}]}})"},
    {Rule::kWorkspaceTooSmall, "a workspace slot is smaller than its largest user",
     "Each kernel's i-th workspace starts at slot i, unless it is placed itself. The slot has to "
     "hold the largest of them. The report's slot maxima give the sizes needed.",
     R"({"graph": {
  "tensors": [{"id": "small", "size": 64}, {"id": "large", "size": 256}],
  "kernels": [{"id": "conv1", "workspaces": ["small"]}, {"id": "conv2", "workspaces": ["large"]}]},
 "plan": {"placements": [], "workspace_slots": [{"index": 0, "offset": 0, "size": 64}]}})"},
    {Rule::kTooSmall, "a placement reserves less than its tensor needs",
     "The planner's own idea of the size, the placement's \"size\", is below the tensor's. The "
     "other rules use the tensor's.",
     R"({"graph": {
  "tensors": [{"id": "a", "shape": [8, 8], "dtype": "u8"}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0, "size": 32}]}})"},
    {Rule::kOutOfBounds, "something ends past its arena's size",
     "A tensor, a reservation or a workspace slot ends beyond the \"size\" that the plan allocates "
     "for its arena.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"arenas": [{"id": "main", "size": 64}], "placements": [{"tensor": "a", "offset": 16}]}})"},
    {Rule::kOverCapacity, "an arena is larger than its memory",
     "The arena's size, declared or taken from its highest end, exceeds its \"capacity\". The "
     "finding says whether the lower bound leaves room for a plan that fits.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"arenas": [{"id": "sram", "capacity": 48}], "placements": [{"tensor": "a", "offset": 0}]}})"},
    {Rule::kMisaligned, "an address is not a multiple of its alignment",
     "A placed tensor has to meet its own alignment and its arena's. A view or ref has to meet "
     "only its own.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64, "alignment": 32}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 16}]}})"},
    {Rule::kWrongArena, "a tensor is not in the arena that it must be in",
     "The tensor's \"arena\" names the memory that its kernels can reach, and the plan puts it in "
     "another.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64, "arena": "sram"}],
  "kernels": [{"id": "make", "outputs": ["a"]}]},
 "plan": {"arenas": [{"id": "dram"}, {"id": "sram"}], "placements": [{"tensor": "a", "offset": 0}]}})"},
    {Rule::kNotContiguous, "tensors that must lie back to back do not",
     "Each member of a \"contiguous\" list starts at the end of the one before, or of its "
     "reservation, rounded up to the arena's alignment. Empty members are skipped.",
     R"({"graph": {"contiguous": [["a", "b"]],
  "tensors": [{"id": "a", "size": 64}, {"id": "b", "size": 64}],
  "kernels": [{"id": "make", "outputs": ["a", "b"]}]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 128}]}})"},
    {Rule::kOverBudget, "an arena is larger than its budget",
     "The arena's size exceeds a --budget. A budget without an arena's name applies to each arena "
     "that has none of its own.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 2048}],
  "kernels": [{"id": "make", "outputs": ["a"]}], "outputs": ["a"]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}]}})",
     "1KiB"},
    {Rule::kUnverified, "the input neither proves nor refutes some sharing",
     "The verdict covers only what the input shows. This warning marks what it does not, such as "
     "an "
     "output on an input of an opaque kernel, an in-place operator that is not known to be one, a "
     "use outside a tensor's declared steps, or a value kept in a container. The report's headline "
     "counts these.",
     R"({"graph": {
  "tensors": [{"id": "x", "size": 64, "kind": "input"}, {"id": "y", "size": 64}],
  "kernels": [{"id": "npu", "opaque": true, "inputs": ["x"], "outputs": ["y"]}], "outputs": ["y"]},
 "plan": {"placements": [{"tensor": "x", "offset": 0}, {"tensor": "y", "offset": 16}]}})"},
    {Rule::kUnusedTensor, "a tensor takes space and is never used",
     "A placed intermediate that no kernel touches; a placed input, constant or state of 1 KiB or "
     "more that none reads; or an unread output of at least 1 KiB and a quarter of the peak.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 64}, {"id": "stale", "size": 4096}],
  "kernels": [{"id": "make", "outputs": ["a"]}], "outputs": ["a"]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "stale", "offset": 64}]}})"},
    {Rule::kIdleAtPeak, "a large tensor is held idle across the peak",
     "A tensor of at least 1 KiB and a quarter of the peak is live through eight or more kernels "
     "in "
     "a row that do not use it, and the peak is among them. Another schedule, or recomputing it, "
     "would lower the bound itself.",
     R"({"graph": {
  "tensors": [{"id": "early", "size": 4096}, {"id": "t", "size": 4096}],
  "kernels": [{"id": "make", "outputs": ["early"]}, {"id": "k1", "workspaces": ["t"]},
              {"id": "k2"}, {"id": "k3"}, {"id": "k4"}, {"id": "k5"}, {"id": "k6"}, {"id": "k7"},
              {"id": "k8"}, {"id": "use", "inputs": ["early"]}]},
 "plan": {"placements": [{"tensor": "early", "offset": 0}, {"tensor": "t", "offset": 4096}]}})"},
    {Rule::kMissedInPlace, "an in-place permission at the peak is not used",
     "At the peak, an output may overwrite an input that dies there, but the plan gives it other "
     "bytes. It is reported if that costs at least 1 KiB and a twentieth of the peak, and the "
     "lower "
     "bound is below the peak.",
     R"({"graph": {
  "tensors": [{"id": "a", "size": 4096}, {"id": "b", "size": 4096, "may_overwrite": ["a"]}],
  "kernels": [{"id": "conv", "outputs": ["a"]}, {"id": "relu", "inputs": ["a"], "outputs": ["b"]}],
  "outputs": ["b"]},
 "plan": {"placements": [{"tensor": "a", "offset": 0}, {"tensor": "b", "offset": 4096}]}})"},
}};

}  // namespace

std::span<const RuleReference> RuleReferences() { return kReferences; }

}  // namespace memreuse
