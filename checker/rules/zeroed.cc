#include "checker/rules/zeroed.h"

#include <algorithm>
#include <map>

#include "checker/analysis/byte_ranges.h"
#include "checker/analysis/gaps.h"
#include "checker/rules/findings.h"

namespace memreuse {
namespace {

// `bytes` count from the start of `storage`, on which or on whose aliases they are zeroed.
Finding DirtiedZeros(const CheckContext& context, TensorId writer, TensorId storage,
                     ByteRange bytes) {
  const Extent extent = context.ExtentOf(storage, bytes);
  const std::span<const KernelId> producers = context.analysis.Producers(writer);
  const Message name = context.TensorName(writer);
  Finding finding = context.About(writer, "", "");
  finding.tensor_ids.push_back(storage);
  finding.bytes = extent.bytes;
  finding.message = Say(
      "{} bytes {} of {}, which are cleared only once, before the first run, and must stay zero",
      producers.empty()
          ? name + " lies on"
          : Say("kernel {} writes {} over", context.KernelName(producers.front()), name),
      RangeText(bytes), context.TensorName(storage));
  if (finding.arena) {
    finding.message +=
        Say(" (bytes {} of arena {})", RangeText(extent.bytes), context.ArenaName(extent.space));
  }
  if (!producers.empty()) finding.steps = {producers.front(), Step{producers.front()} + 1};
  return finding;
}

// A storage's own kernel, or a ref's, may write what another name for those bytes has zeroed.
void CheckOwnZeros(const CheckContext& context, Findings& findings) {
  const Analysis& analysis = context.analysis;
  const std::vector<Tensor>& tensors = context.graph.tensors;
  const std::map<TensorId, std::vector<ByteRange>> zeroed = ZeroedBytesByStorage(analysis);
  for (TensorId id = 0; id < tensors.size() && !zeroed.empty(); ++id) {
    const auto zeros = zeroed.find(analysis.aliases().WindowOf(id).root);
    const auto has_steps = [](StepRange steps) { return steps.first < steps.end; };
    const bool declared = tensors[id].live && std::ranges::any_of(*tensors[id].live, has_steps);
    const bool writes = !analysis.Producers(id).empty() ||
                        (tensors[id].IsStorage() && (tensors[id].InPlaceAtStart() || declared));
    if (zeros == zeroed.end() || tensors[id].IsView() || !writes) continue;
    const std::vector<ByteRange> written =
        Without(BytesOf(analysis, id), ZeroedBytesOf(analysis, id));
    const std::vector<ByteRange> dirtied = Without(written, Without(written, zeros->second));
    if (dirtied.empty()) continue;
    findings.Add(Rule::kZeroDirtied, [&] {
      Finding finding = DirtiedZeros(context, id, zeros->first, dirtied.front());
      finding.fix = Say(R"(if they are not written, list them in the "zeroed" of {} too)",
                        context.TensorName(id));
      return finding;
    });
  }
}

}  // namespace

Finding ExplainDirtiedZeros(const CheckContext& context, const LiveRange& writer,
                            const LiveRange& zeros, FreeOffsets& free_offsets) {
  const Bytes start = context.ExtentOf(zeros.storage, {}).bytes.begin;
  const ByteRange both = Intersect(context.ExtentOf(writer.storage, writer.bytes).bytes,
                                   context.ExtentOf(zeros.storage, zeros.bytes).bytes);
  Finding finding =
      DirtiedZeros(context, writer.storage, zeros.storage, {both.begin - start, both.end - start});
  const FreeOffsets::Move move = free_offsets.For(writer.storage);
  finding.free_offset = move.offset;
  finding.fix = move.advice + ", or clear those bytes in every run";
  return finding;
}

RuleDefinition ZeroDirtiedRule() {
  return {.rule = Rule::kZeroDirtied,
          .summary = "a write lands on bytes that are cleared only once",
          .explanation =
              "A tensor's \"zeroed\" bytes are cleared before the first run and never again, so "
              "nothing may write them at any time, even while the tensor is not live. Two tensors' "
              "zeroed bytes may coincide. Such a write is not also an overlap.",
          .example = R"({"graph": {
  "tensors": [{"id": "early", "size": 64}, {"id": "padded", "size": 64, "zeroed": [[48, 64]]}],
  "kernels": [{"id": "first", "outputs": ["early"]}, {"id": "fill", "outputs": ["padded"]}],
  "outputs": ["padded"]},
 "plan": {"placements": [{"tensor": "early", "offset": 0}, {"tensor": "padded", "offset": 0}]}})",
          .check = CheckOwnZeros};
}

}  // namespace memreuse
