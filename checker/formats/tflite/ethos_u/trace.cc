#include "checker/formats/tflite/ethos_u/trace.h"

#include <algorithm>
#include <iterator>

namespace memreuse::tflite::ethos_u {
namespace {

class RegionTracer {
 public:
  RegionTracer(std::size_t operation_count, WorkBudget& budget) : budget_(budget) {
    trace_.result_is_read.resize(operation_count);
  }

  void Read(OperationId id, const Operand& operand) {
    Buffer incoming;
    auto at = pieces_.begin();
    for (const ByteRange run : operand.footprint.Runs(budget_)) {
      at = Seek(at, run.begin);
      for (Bytes next = run.begin; next < run.end; ++at) {
        at = Isolate(at, {next, run.end});
        Piece& piece = at->second;
        piece.first_reader = std::min(piece.first_reader, id);
        piece.life.last_reader = id;
        piece.life.end = id + 1;
        if (piece.life.writer == kNoOperation) {
          incoming.Add(piece.bytes);
        } else {
          trace_.result_is_read[piece.life.writer] = true;
        }
        next = piece.bytes.end;
      }
    }
    if (incoming.size > 0) trace_.incoming_reads.push_back({id, incoming.span, operand.bricks});
  }

  void Write(OperationId id, const Operand& operand) {
    auto at = pieces_.begin();
    for (const ByteRange run : operand.footprint.Runs(budget_)) {
      at = Seek(at, run.begin);
      while (at != pieces_.end() && at->second.bytes.begin < run.end) {
        at = Isolate(at, {std::max(run.begin, at->second.bytes.begin), run.end});
        Retire(at->second, id);
        at = pieces_.erase(at);
      }
      Insert(at, {.bytes = run, .life = {.writer = id, .end = id + 1}});
    }
  }

  Trace Finish() && {
    // These are kept until the whole model has been read.
    budget_.Spend(4 * (pieces_.size() + trace_.incoming.size()));
    for (const auto& [end, piece] : pieces_) {
      (piece.life.writer == kNoOperation ? trace_.incoming : trace_.outgoing).push_back(piece);
    }
    std::ranges::sort(trace_.incoming, {}, [](const Piece& piece) { return piece.bytes.begin; });
    return std::move(trace_);
  }

 private:
  using Pieces = std::map<Bytes, Piece>;  // By their ends.

  // The first piece that ends after `address`. Runs rise, so it is often the one in hand.
  Pieces::iterator Seek(Pieces::iterator at, Bytes address) {
    return at == pieces_.end() || at->first > address ? at : pieces_.upper_bound(address);
  }

  Pieces::iterator Insert(Pieces::iterator before, const Piece& piece) {
    WorkBudget::Hold(pieces_.size() + trace_.incoming.size());
    return pieces_.emplace_hint(before, piece.bytes.end, piece);
  }

  // Returns a piece that starts where `bytes` do and lies within them, which it cuts from `at`, the
  // first to end after that start, or makes in the gap before it.
  Pieces::iterator Isolate(Pieces::iterator at, ByteRange bytes) {
    budget_.Spend(1);
    if (at == pieces_.end()) return Insert(at, {.bytes = bytes});
    ByteRange& held = at->second.bytes;
    if (held.begin > bytes.begin) {
      return Insert(at, {.bytes = {bytes.begin, std::min(bytes.end, held.begin)}});
    }
    const auto cut_off_front = [&](Bytes address) {
      Piece front = at->second;
      front.bytes.end = held.begin = address;
      return Insert(at, front);
    };
    if (held.begin < bytes.begin) cut_off_front(bytes.begin);
    return held.end > bytes.end ? cut_off_front(bytes.end) : at;
  }

  void Retire(Piece piece, OperationId overwriter) {
    piece.life.end = std::min(piece.life.end, overwriter);
    if (piece.life.writer == kNoOperation) return trace_.incoming.push_back(piece);
    const auto [buffer, is_new] = trace_.overwritten.try_emplace(piece.life);
    if (is_new) budget_.Spend(WorkBudget::kRecord);
    buffer->second.Add(piece.bytes);
  }

  WorkBudget& budget_;
  Pieces pieces_;
  Trace trace_;
};

}  // namespace

void Buffer::Add(ByteRange bytes) {
  span = {size == 0 ? bytes.begin : std::min(span.begin, bytes.begin),
          std::max(span.end, bytes.end)};
  size += bytes.size();
}

void Trace::MoveBy(Bytes base) {
  const auto move = [&](ByteRange& bytes) { bytes = {base + bytes.begin, base + bytes.end}; };
  for (Piece& piece : incoming) move(piece.bytes);
  for (Piece& piece : outgoing) move(piece.bytes);
  for (auto& [life, buffer] : overwritten) move(buffer.span);
  for (IncomingRead& read : incoming_reads) move(read.span);
}

Trace TraceRegion(std::span<const Operation> operations, MemoryRegion region, WorkBudget& budget) {
  RegionTracer tracer(operations.size(), budget);
  for (OperationId id = 0; id < operations.size(); ++id) {
    for (const Operand& operand : operations[id].reads) {
      if (operand.region == region) tracer.Read(id, operand);
    }
    const std::optional<Operand>& write = operations[id].write;
    if (write && write->region == region) tracer.Write(id, *write);
  }
  return std::move(tracer).Finish();
}

std::span<const Piece> PiecesIn(std::span<const Piece> pieces, ByteRange bytes) {
  if (bytes.empty()) return {};
  const auto first = std::ranges::partition_point(
      pieces, [&](const Piece& piece) { return piece.bytes.end <= bytes.begin; });
  const auto last = std::ranges::partition_point(
      pieces, [&](const Piece& piece) { return piece.bytes.begin < bytes.end; });
  return {first, last};
}

}  // namespace memreuse::tflite::ethos_u
