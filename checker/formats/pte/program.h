// What an ExecuTorch .pte file says about its methods, with every index known to be in range.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/formats/flatbuffer/dense_tensor.h"
#include "checker/formats/pte/backends.h"
#include "checker/formats/pte/stored_data.h"
#include "checker/model/document.h"

namespace memreuse::pte {

using ValueId = std::uint32_t;  // Into Method::values.

struct Allocation {
  std::uint32_t memory = 0;  // From 1.
  Bytes offset = 0;

  bool operator==(const Allocation&) const = default;
};

struct TensorValue {
  int scalar_type = 0;
  ElementType type;
  std::vector<std::int32_t> sizes;
  Bytes size = 0;
  std::optional<Allocation> allocation;
  std::uint32_t data_index = 0;   // 0: the file holds no data for it.
  bool data_elsewhere = false;    // Its data is in another file.
  std::optional<DataEntry> data;  // What `data_index` names, unless the file lists no data at all.
  bool dynamic = false;           // Its sizes are upper bounds.
  bool unbounded = false;
  std::string_view name;

  Bytes Elements() const { return size / type.bytes; }
  // What its address must be a multiple of.
  Bytes Alignment() const;
};

struct Value {
  Rare<TensorValue> tensor;
  Rare<std::vector<ValueId>> list;     // Of a list of tensors, the members that are present.
  Rare<std::vector<ValueId>> numbers;  // The members of a list of integers.
  std::optional<std::int64_t> number;  // Of an integer that is the same in every run.
  bool is_bool = false;
  bool is_false = false;
};

enum class InstructionKind : std::uint8_t { kKernel = 1, kDelegate, kMove, kJumpFalse, kFree };

struct Instruction {
  InstructionKind kind = InstructionKind::kKernel;
  std::string_view name;  // An operator's, or a delegate's backend.
  std::string_view overload;
  std::vector<ValueId> args;    // Of a move: from, to. Of a jump: the condition.
  std::size_t destination = 0;  // Of a jump; it may be the end.
  std::optional<DelegateSignature> signature;
};

struct Method {
  std::string name;  // Printable, and distinct in the program.
  std::vector<Value> values;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Instruction> instructions;  // All chains, one after the other.
  std::vector<Bytes> memory_sizes;        // From memory 1.

  // A list of integers, if they are the same in every run.
  std::optional<std::vector<std::int64_t>> Numbers(ValueId list) const;

  // Ids, and places in refusals: "forward/values[3]", "forward/instructions[0]".
  std::string ValueName(ValueId value) const;
  std::string InstructionName(std::size_t instruction) const;
};

// Verifies a whole .pte file, which must outlive the result. Throws InputError.
std::vector<Method> DecodeProgram(std::string_view file);

}  // namespace memreuse::pte
