// Follows every byte of one region through an operator's operations: which writes it, and which
// read that value. The commands alone decide this, wherever the model's tensors lie.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "checker/formats/tflite/ethos_u/commands.h"
#include "checker/formats/tflite/ethos_u/work_budget.h"
#include "checker/model/document.h"

namespace memreuse::tflite::ethos_u {

using OperationId = std::uint32_t;
inline constexpr OperationId kNoOperation = UINT32_MAX;

// How long a value holds its bytes: during the operations [first(), end).
struct Life {
  OperationId writer = kNoOperation;  // None: it was there when the operator started.
  OperationId last_reader = kNoOperation;
  // Past the last use. Where that operation writes the same bytes, they count as its result's.
  OperationId end = 0;

  OperationId first() const { return writer == kNoOperation ? 0 : writer; }
  bool operator==(const Life&) const = default;
  bool operator<(const Life& other) const {
    return std::tie(writer, last_reader, end) <
           std::tie(other.writer, other.last_reader, other.end);
  }
};

// Adjacent bytes with one history.
struct Piece {
  ByteRange bytes;
  Life life;
  OperationId first_reader = kNoOperation;
};

// All the bytes with one life, which may be strided.
struct Buffer {
  Bytes size = 0;
  ByteRange span;

  void Add(ByteRange bytes);
};

// The part of one operand that no earlier operation has written.
struct IncomingRead {
  OperationId reader = 0;
  ByteRange span;
  bool bricks = false;
};

struct Trace {
  std::vector<Piece> incoming;         // Read before any write. Rising and disjoint.
  std::vector<Piece> outgoing;         // The last value of every written byte. Rising and disjoint.
  std::map<Life, Buffer> overwritten;  // The values that are in neither list.
  std::vector<IncomingRead> incoming_reads;
  std::vector<bool> result_is_read;  // By operation: some byte of it, by some later operation.

  // Turns offsets into addresses, for a region that starts at `base`.
  void MoveBy(Bytes base);
};

// Takes time in proportion to the runs, times a logarithm. Throws NotUnderstood over the budget.
Trace TraceRegion(std::span<const Operation> operations, MemoryRegion region, WorkBudget& budget);

// The pieces that have a byte in `bytes`, of a rising and disjoint list.
std::span<const Piece> PiecesIn(std::span<const Piece> pieces, ByteRange bytes);

}  // namespace memreuse::tflite::ethos_u
