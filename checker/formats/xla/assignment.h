// What a dump says of the plan: allocations, the values in them, and XLA's own live ranges. The
// parts are held against each other, which is how a cut-off one shows. Views the dump's text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/formats/xla/instruction.h"
#include "checker/formats/xla/parts.h"
#include "checker/model/document.h"

namespace memreuse::xla {

struct Allocation {
  Bytes size = 0;
  std::uint64_t color = 0;  // Its memory space.
  std::optional<std::uint64_t> parameter;
  std::string_view parameter_index;
  bool constant = false;
  bool per_thread = false;
  bool live_out = false;
  bool temp = false;
  std::vector<TensorId> values;
};

struct Position {
  std::string_view instruction;
  std::string_view index;
  auto operator<=>(const Position&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Use {
  std::string_view instruction;
  std::uint64_t operand = 0;
  std::string_view index;
};

// Both ends are included, as XLA prints them.
struct Interval {
  Step first = 0;
  Step last = 0;
};

struct Value {
  Position origin;
  bool phi = false;  // It stands for whichever value control flow brings.
  std::uint64_t color = 0;
  std::size_t allocation = 0;
  Bytes size = 0;
  Bytes offset = 0;
  std::string_view shape;
  std::vector<Position> positions;  // Every name that it goes by.
  std::vector<Use> uses;
  std::optional<Instruction> definition;
  std::optional<Interval> range;

  std::string Id() const;  // "dot.3", "while.1{2}"
  bool SharesPlaceWith(const Value& other) const {
    return allocation == other.allocation && offset == other.offset && size == other.size;
  }
};

struct Assignment {
  std::vector<Allocation> allocations;
  std::vector<Value> values;  // Each becomes the tensor of its index. Without thread-local ones.
  std::vector<std::string_view> schedule;
  std::vector<Position> unallocated;  // They have a live range and nothing else.
  Bytes total = 0;                    // Of all allocations.
  Bytes printed_total = 0;
};

// Throws InputError.
Assignment ParseAssignment(const Parts& parts);

}  // namespace memreuse::xla
