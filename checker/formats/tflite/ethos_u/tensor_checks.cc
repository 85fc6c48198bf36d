#include <fmt/core.h>

#include <algorithm>

#include "checker/formats/tflite/ethos_u/checks.h"
#include "checker/support/text.h"

namespace memreuse::tflite::ethos_u {
namespace {

// Where the operation may start and end, if it is to read or write just these bytes.
ByteRange WithDmaPadding(const Operation& operation, ByteRange bytes) {
  return {bytes.begin, bytes.end + (operation.is_dma ? kDmaGranule - 1 : 0)};
}

// Whether a copy reads these bytes only because its length was rounded up.
bool IsDmaPadding(const NpuCall& call, const RegionUse& use, OperationId reader, ByteRange bytes) {
  const Operation& operation = call.operations[reader];
  if (!operation.is_dma) return false;
  const ByteRange source = operation.reads.front().footprint.span();
  return source.size() % kDmaGranule == 0 && use.base + source.end - bytes.begin < kDmaGranule;
}

// NHWC results that are still there at the end, of which no byte was read, and that no tensor
// names.
ByteSet UnclaimedResults(const NpuCall& call, const ByteSet& claimed) {
  std::vector<ByteRange> ranges;
  for (const Piece& piece : call.scratch().outgoing) {
    const std::optional<Operand>& write = call.operations[piece.life.writer].write;
    if (call.scratch().result_is_read[piece.life.writer] || (write && write->bricks)) continue;
    claimed.ForEachGap(piece.bytes, [&](ByteRange gap) { ranges.push_back(gap); });
  }
  return ByteSet(std::move(ranges));
}

std::optional<ByteRange> RangeOfSize(const ByteSet& set, Bytes size) {
  for (const ByteRange range : set.ranges()) {
    if (size > 0 && (range.size() == size || range.size() == RoundUp(size, kDmaGranule)))
      return range;
  }
  return std::nullopt;
}

}  // namespace

void TensorChecker::Check(const NpuCall& call) {
  ReportUnfinished(call.first);
  if (!call.understood) {
    for (const Resident& resident : call.kept) unfinished_.erase(resident.storage);
    return;
  }
  assembler_.Spend(call.inputs.size() *
                   (call.outputs.size() + call.scratch().incoming_reads.size()));
  call_is_faulty_ = std::ranges::any_of(
      call.regions, [](const RegionUse& use) { return use.highest_end > use.size; });
  CheckReads(call, kScratch);
  CheckReads(call, kFastScratch);
  for (const Resident& input : call.inputs) CheckInputFit(call, input);
  CheckKept(call);
  CheckOutputs(call);
}

void TensorChecker::CheckReads(const NpuCall& call, MemoryRegion region) {
  std::vector<ByteRange> ranges;
  for (const Resident& input : call.inputs) {
    if (region != kScratch) break;
    HolesOf(input.storage).ForEachGap(input.bytes, [&](ByteRange part) { ranges.push_back(part); });
  }
  const ByteSet given(std::move(ranges));
  const RegionUse& use = call.regions[region];
  OperationId reader = kNoOperation;
  Buffer unwritten;  // What the first such reader finds.
  for (const Piece& piece : use.trace.incoming) {
    given.ForEachGap(Intersect(piece.bytes, use.bytes()), [&](ByteRange gap) {
      if (piece.first_reader > reader || IsDmaPadding(call, use, piece.first_reader, gap)) return;
      if (piece.first_reader < reader) unwritten = {};
      reader = piece.first_reader;
      unwritten.Add(gap);
    });
  }
  if (reader == kNoOperation) return;
  std::string reason =
      fmt::format("{} reads {} in {} of {} that nothing has written for it",
                  OperationText(graph_, call, reader), FormatCount(unwritten.size, "byte"),
                  BytesText(unwritten.span), region == kScratch ? "the arena" : "fast scratch");
  std::optional<TensorId> culprit;
  if (const Resident* input =
          region == kScratch ? LikeliestMovedInput(call, unwritten.span) : nullptr) {
    culprit = input->storage;
    reason += fmt::format("; the input {} is not where the NPU {} it", Place(*input),
                          unfinished_.contains(*culprit) ? "writes" : "reads");
  }
  Report(Rule::kUndefinedRead, std::move(reason), culprit, call.KernelOf(reader));
}

// One with holes there, else the one of which the NPU leaves the largest share unread.
const Resident* TensorChecker::LikeliestMovedInput(const NpuCall& call, ByteRange unwritten) {
  const Resident* likeliest = nullptr;
  double least_share = 1;
  for (const Resident& input : call.inputs) {
    if (unfinished_.contains(input.storage) && Contains(input.bytes, unwritten)) return &input;
    Bytes read = 0;
    for (const Piece& piece : Visit(call.scratch().incoming, input.bytes)) {
      read += Intersect(piece.bytes, input.bytes).size();
    }
    double share = static_cast<double>(read) / static_cast<double>(input.bytes.size());
    if (blamed_.contains(input.storage)) share = 0;
    if (share >= least_share) continue;
    least_share = share;
    likeliest = &input;
  }
  return likeliest;
}

// Every byte that is read has a value by now, but inputs may have changed places.
void TensorChecker::CheckInputFit(const NpuCall& call, const Resident& input) {
  if (call_is_faulty_ || input.is_state) return;
  bool used = false;
  for (const IncomingRead& read : call.scratch().incoming_reads) {
    if (!Contains(input.bytes, {read.span.begin, read.span.begin + 1})) continue;
    used = true;
    if (Contains(WithDmaPadding(call.operations[read.reader], input.bytes), read.span)) continue;
    return Report(
        Rule::kUndefinedRead,
        fmt::format("{} reads {} as one operand, so the input {} is not where the NPU "
                    "reads it",
                    OperationText(graph_, call, read.reader), BytesText(read.span), Place(input)),
        input.storage, call.KernelOf(read.reader));
  }
  if (used || unfinished_.contains(input.storage)) return;
  const auto output = std::ranges::find(call.outputs, input.bytes, &Resident::bytes);
  if (output != call.outputs.end() && Visit(call.scratch().outgoing, input.bytes).empty()) return;
  if (!warned_.insert(input.storage).second) return;
  graph_.unverified.push_back(
      {.reason = fmt::format("no command of {} reads its input {}, so that may not be its place",
                             Quote(graph_.kernels[call.first].id), Place(input)),
       .tensors = {input.storage},
       .kernels = {call.first}});
}

// An output that covers a kept tensor is left to the overlap rule, which names both.
void TensorChecker::CheckKept(const NpuCall& call) {
  std::vector<Resident> writable = call.outputs;
  std::ranges::copy_if(call.inputs, std::back_inserter(writable), &Resident::is_state);
  const ByteSet allowed = BytesOf(writable);
  for (const Resident& kept : call.kept) {
    OperationId writer = kNoOperation;
    Buffer lost;
    const auto note_writes = [&](ByteRange part) {
      for (const Piece& piece : Visit(call.scratch().outgoing, part)) {
        writer = std::min(writer, piece.life.writer);
        lost.Add(Intersect(piece.bytes, part));
      }
    };
    assembler_.Spend(allowed.ranges().size());
    HolesOf(kept.storage).ForEachGap(kept.bytes, [&](ByteRange part) {
      allowed.ForEachGap(part, note_writes);
    });
    if (lost.size == 0) continue;
    Report(Rule::kOverlap,
           fmt::format("{} is still needed after {}, but the NPU writes {} of it, in {}; one "
                       "writer is {}",
                       Place(kept), Quote(graph_.kernels[call.first].id),
                       FormatCount(lost.size, "byte"), BytesText(lost.span),
                       OperationText(graph_, call, writer)),
           kept.storage, call.KernelOf(writer));
  }
}

void TensorChecker::CheckOutputs(const NpuCall& call) {
  std::vector<Resident> named = call.outputs;
  named.insert(named.end(), call.kept.begin(), call.kept.end());
  const ByteSet claimed = BytesOf(named);
  const ByteSet unclaimed = UnclaimedResults(call, claimed);
  for (const Resident& output : call.outputs) {
    assembler_.Spend(call.kept.size() + unclaimed.ranges().size());
    if (std::ranges::count(call.kept, output.storage, &Resident::storage) > 0) continue;
    // An inner buffer may fit an output exactly. The real result is then left over.
    Bytes reused = call.HandsOnInput(output) ? output.bytes.size() : 0;
    if (reused == 0) {
      Unfinished& entry =
          unfinished_[output.storage] = {output, call.first, ByteSet({output.bytes})};
      if (const auto place = RangeOfSize(unclaimed, output.bytes.size())) {
        entry.hint = fmt::format("; a result of its size is left at {}", BytesText(*place));
      }
    }
    for (const Piece& piece : Visit(call.scratch().outgoing, output.bytes)) {
      if (!call.scratch().result_is_read[piece.life.writer]) continue;
      reused += Intersect(piece.bytes, output.bytes).size();
    }
    if (const auto place = RangeOfSize(unclaimed, reused); place && output.due) {
      Report(Rule::kUndefinedRead,
             fmt::format("the output {} is not where the NPU writes it: {} leaves a result at {} "
                         "that nothing reads",
                         Place(output), Quote(graph_.kernels[call.first].id), BytesText(*place)),
             output.storage, call.first);
    }
  }
  for (const Resident& resident : named) Fill(call, resident.storage);
  CheckLastResult(call, claimed);
}

void TensorChecker::Fill(const NpuCall& call, TensorId storage) {
  const auto found = unfinished_.find(storage);
  if (found == unfinished_.end()) return;
  Unfinished& entry = found->second;
  std::vector<ByteRange> holes;
  for (ByteRange hole : entry.holes.ranges()) {
    for (const Piece& piece : Visit(call.scratch().outgoing, hole)) {
      if (entry.output.due) CheckOutputFit(call, entry.output, piece.life.writer);
      holes.push_back({hole.begin, piece.bytes.begin});
      hole.begin = piece.bytes.end;
    }
    holes.push_back(hole);
  }
  entry.holes = ByteSet(std::move(holes));
  if (entry.holes.ranges().empty()) unfinished_.erase(found);
}

// What the CPU reads is in NHWC order, and is all that its writers write.
void TensorChecker::CheckOutputFit(const NpuCall& call, const Resident& output,
                                   OperationId writer) {
  const Operation& operation = call.operations[writer];
  if (!operation.write || blamed_.contains(output.storage)) return;
  const Bytes base = call.regions[kScratch].base;
  const ByteRange offsets = operation.write->footprint.span();
  const ByteRange span = {base + offsets.begin, base + offsets.end};
  if (!operation.write->bricks && Contains(WithDmaPadding(operation, output.bytes), span)) return;
  Report(Rule::kUndefinedRead,
         fmt::format("the output {} is not where the NPU writes it: it gets bytes of another "
                     "buffer, which {} writes at {}{}{}",
                     Place(output), OperationText(graph_, call, writer), BytesText(span),
                     operation.write->bricks ? " in the NPU's own layout" : "",
                     unfinished_.at(output.storage).hint),
         output.storage, call.KernelOf(writer));
}

// Other results may go unread, as a slice can skip them, but the last one is there for an output.
void TensorChecker::CheckLastResult(const NpuCall& call, const ByteSet& claimed) {
  if (call_is_faulty_ || call.operations.empty()) return;
  // These are judged later, when they are read.
  const auto pending = [&](const Resident& output) {
    return !output.due || unfinished_.contains(output.storage);
  };
  if (std::ranges::any_of(call.outputs, pending)) return;
  const OperationId last = call.operations.size() - 1;
  const std::vector<Piece>& pieces = call.scratch().outgoing;
  const auto piece =
      std::ranges::find(pieces, last, [](const Piece& at) { return at.life.writer; });
  if (piece == pieces.end() || claimed.Covers({piece->bytes.begin, piece->bytes.begin + 1})) return;
  Report(Rule::kUndefinedRead,
         fmt::format("an output of {} is not where the NPU writes it: none holds the last result, "
                     "which {} leaves at byte {}",
                     Quote(graph_.kernels[call.first].id), OperationText(graph_, call, last),
                     piece->bytes.begin),
         std::nullopt, call.KernelOf(last));
}

void TensorChecker::ReportUnfinished(Step before) {
  assembler_.Spend(unfinished_.size());
  std::erase_if(unfinished_, [&](const auto& item) {
    const Unfinished& entry = item.second;
    if (!entry.output.due || *entry.output.due >= before) return false;
    Buffer holes;
    for (const ByteRange hole : entry.holes.ranges()) holes.Add(hole);
    Report(Rule::kUndefinedRead,
           fmt::format("the output {} is not where the NPU writes it: {} leaves {} of it "
                       "unwritten, in {}{}",
                       Place(entry.output), Quote(graph_.kernels[entry.producer].id),
                       FormatCount(holes.size, "byte"), BytesText(holes.span), entry.hint),
           item.first, entry.producer);
    return true;
  });
}

const ByteSet& TensorChecker::HolesOf(TensorId storage) const {
  static const ByteSet none;
  const auto found = unfinished_.find(storage);
  if (found == unfinished_.end()) return none;
  assembler_.Spend(found->second.holes.ranges().size());
  return found->second.holes;
}

// Any number of tensors can lie on the same pieces, so each visit is paid for.
std::span<const Piece> TensorChecker::Visit(std::span<const Piece> pieces, ByteRange bytes) {
  pieces = PiecesIn(pieces, bytes);
  assembler_.Spend(1 + pieces.size());
  return pieces;
}

std::string TensorChecker::Place(const Resident& resident) const {
  return fmt::format("{} at {}", Quote(graph_.tensors[resident.storage].id),
                     BytesText(resident.bytes));
}

void TensorChecker::Report(Rule rule, std::string reason, std::optional<TensorId> culprit,
                           KernelId kernel) {
  call_is_faulty_ = true;
  if (culprit && !blamed_.insert(*culprit).second) return;
  Fault& fault = graph_.faults.emplace_back(
      Fault{.rule = rule, .reason = std::move(reason), .kernels = {kernel}});
  if (culprit) fault.tensors = {*culprit};
}

}  // namespace memreuse::tflite::ethos_u
