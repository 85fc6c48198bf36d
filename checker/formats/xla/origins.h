// Where each instruction and value comes from in the user's program.
//
// What XLA made itself has no metadata, and borrows: a fusion from what it fuses, a copy from what
// it copies, anything else from its first reader, then from an operand, then from the loop or
// branch around it. An element of a tuple has the origin of the instruction that computes it.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "checker/formats/xla/metadata.h"
#include "checker/formats/xla/program.h"
#include "checker/model/document.h"

namespace memreuse::xla {

struct Origin {
  Frame frame;
  std::string_view op_name;

  bool known() const { return !frame.file.empty(); }
  bool operator==(const Origin&) const = default;
  // The model's scopes; where it has none, the Python function.
  std::string ScopeName() const;
};

class Origins {
 public:
  // `program` must outlive this.
  explicit Origins(const Program& program);

  const Origin& OfValue(TensorId value) const;
  // Gives each kernel its location and scope, and each tensor that does not share its producer's.
  void Annotate(Graph& graph) const;

 private:
  Origin Own(const Instruction& instruction) const;
  const std::vector<Origin>& Inside(const Computation& fused);
  Origin OfOperand(std::string_view name) const;
  Origin OfElement(const Instruction& instruction, std::string_view index);
  void TakeOwn(Step step);
  void BorrowFromReaders();
  void BorrowFromSurroundings(Step step);
  bool IsEntryParameter(Step step) const;

  const Program& program_;
  std::vector<Origin> steps_;
  std::vector<Origin> values_;  // Unknown where it is that of the value's instruction.
  std::unordered_map<const Computation*, std::vector<Origin>> insides_;  // By node.
};

}  // namespace memreuse::xla
