#include "checker/formats/tflite/ethos_u/buffers.h"

#include <algorithm>
#include <map>

#include "checker/formats/tflite/model.h"

namespace memreuse::tflite::ethos_u {
namespace {

struct DrawnBuffer {
  Life life;
  Buffer buffer;
};

std::vector<DrawnBuffer> FindBuffers(const NpuCall& call, MemoryRegion region) {
  const Trace& trace = call.regions[region].trace;
  const auto end = static_cast<OperationId>(call.operations.size());
  const ByteSet kept = region == kScratch ? BytesOf(call.kept) : ByteSet();
  const ByteSet outputs = region == kScratch ? BytesOf(call.outputs) : ByteSet();
  std::vector<Resident> handed_on;
  for (const Resident& output : call.outputs) {
    if (region == kScratch && call.HandsOnInput(output)) handed_on.push_back(output);
  }
  const ByteSet untouched = BytesOf(handed_on);

  std::map<Life, Buffer> buffers = trace.overwritten;
  std::erase_if(buffers, [&](const auto& item) { return kept.Covers(item.second.span); });
  const auto add = [&](Life life, ByteRange bytes) {
    kept.ForEachGap(bytes, [&](ByteRange part) { buffers[life].Add(part); });
  };
  for (const ByteRange bytes : untouched.ranges()) add({.end = end}, bytes);
  for (const Piece& piece : trace.incoming) {
    untouched.ForEachGap(piece.bytes, [&](ByteRange part) { add(piece.life, part); });
  }
  for (const Piece& piece : trace.outgoing) {
    const Life to_the_end = {.writer = piece.life.writer, .end = end};
    Bytes next = piece.bytes.begin;
    outputs.ForEachGap(piece.bytes, [&](ByteRange inner) {
      add(to_the_end, {next, inner.begin});
      add(piece.life, inner);
      next = inner.end;
    });
    add(to_the_end, {next, piece.bytes.end});
  }
  std::vector<DrawnBuffer> drawn;
  for (const auto& [life, buffer] : buffers) {
    if (life.first() < life.end) drawn.push_back({life, buffer});
  }
  return drawn;
}

}  // namespace

void AddBuffers(const NpuCall& call, MemoryRegion region, ArenaId arena, GraphAssembler& assembler,
                std::vector<Placement>& placements) {
  std::vector<Kernel>& kernels = assembler.graph().kernels;
  for (const auto& [life, buffer] : FindBuffers(call, region)) {
    // What lies outside the region has a fault of its own, and must not make the arena grow.
    const ByteRange span = Intersect(buffer.span, call.regions[region].bytes());
    if (span.empty()) continue;
    const bool written = life.writer != kNoOperation;
    Kernel& source = kernels[written ? call.KernelOf(life.writer) : call.first];
    const TensorId id = assembler.Add(Tensor{
        .id = source.id + (written ? "/out" : "/in"),
        .size = std::min(buffer.size, span.size()),
        .unchecked = true,
        .live = std::vector<StepRange>{{call.KernelOf(life.first()), call.KernelOf(life.end)}}});
    if (written) source.outputs.push_back(id);
    if (life.last_reader < life.end) kernels[call.KernelOf(life.last_reader)].inputs.push_back(id);
    const Bytes offset = span.begin / kArenaAlignment * kArenaAlignment;
    placements.push_back({.tensor = id, .arena = arena, .offset = offset});
    if (span.end - offset > buffer.size) placements.back().size = span.end - offset;
  }
}

}  // namespace memreuse::tflite::ethos_u
