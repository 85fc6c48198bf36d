// Faults that a method's file shows and its graph cannot: a shape that is smaller than its kernel's
// result, data that is shorter than its tensor, a kernel that is given one value to read and write.
#pragma once

#include <cstddef>
#include <unordered_map>

#include "checker/formats/flatbuffer/graph_assembler.h"
#include "checker/formats/pte/operands.h"
#include "checker/formats/pte/program.h"
#include "checker/formats/pte/result_sizes.h"
#include "checker/formats/pte/value_table.h"

namespace memreuse::pte {

// What is found about an instruction is attributed to the assembler's next kernel.
class MethodChecks {
 public:
  MethodChecks(const Method& method, ValueTable& values, GraphAssembler& assembler)
      : method_(method), values_(values), assembler_(assembler) {}

  // `call` writes `result`, which holds something already. The user may have `declared` that it
  // runs in place.
  void CheckRewrite(const Instruction& call, const Operands& operands, ValueId result,
                    bool declared);
  // For every call in order, once its results have tensors.
  void CheckSizes(const Instruction& call, const Operands& operands);
  void CheckFree(std::size_t instruction, bool in_branch);
  // After the last instruction.
  void CheckValues();

 private:
  const TensorValue& source(ValueId value) const { return *method_.values[value].tensor; }
  void CheckSize(const Instruction& call, const Operands& operands, const ResultSize& made,
                 ValueId result);
  void CheckRows(const Instruction& call, const Operands& operands);
  void CheckData(ValueId value, TensorId tensor);
  void AddTooSmall(ValueId result, Bytes needed);

  const Method& method_;
  ValueTable& values_;
  GraphAssembler& assembler_;
  std::unordered_map<ValueId, Bytes> trips_;  // By the value that counts a loop's trips.
};

}  // namespace memreuse::pte
