// Which elements of an operand an instruction reads for one element of its output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "checker/formats/xla/instruction.h"
#include "checker/formats/xla/shape.h"

namespace memreuse::xla {

bool IsElementwise(std::string_view opcode);

// Whether an elementwise `user` puts an element elsewhere than `source` has it.
bool ChangesLayout(const Instruction& source, const Instruction& user);

// One dimension of a static slice.
struct SliceRange {
  std::int64_t start = 0;
  std::int64_t limit = 0;
  std::int64_t stride = 1;
};

std::vector<SliceRange> SliceRanges(const Instruction& slice);

// Some of the elements of operand number `operand` that the output's element `index` is made from,
// or is for some value of a dynamic index. None where that is not known. `shapes` has the
// operands'.
std::vector<Index> ElementsRead(const Instruction& instruction, const ArrayShape& output,
                                const std::vector<const ArrayShape*>& shapes, std::size_t operand,
                                const Index& index);

}  // namespace memreuse::xla
