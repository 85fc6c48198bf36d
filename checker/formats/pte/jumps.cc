#include "checker/formats/pte/jumps.h"

#include <fmt/core.h>

#include "checker/model/limits.h"
#include "checker/support/input_error.h"

namespace memreuse::pte {
namespace {

class JumpStructurer {
 public:
  explicit JumpStructurer(const Method& method)
      : method_(method), varies_(method.values.size()), jumps_back_(method.instructions.size()) {
    for (const ValueId input : method.inputs) varies_[input] = true;
    for (std::size_t i = 0; i < method.instructions.size(); ++i) {
      const Instruction& instruction = method.instructions[i];
      if (instruction.kind != InstructionKind::kJumpFalse) {
        for (const ValueId arg : instruction.args) varies_[arg] = true;
      } else if (instruction.destination <= i) {
        jumps_back_[instruction.destination].push_back(i);
      }
    }
  }

  std::vector<Statement> Block(std::size_t first, std::size_t end, std::size_t depth) {
    if (depth > kMaxRegionDepth) {
      throw InputError(method_.InstructionName(first),
                       fmt::format("control flow nests more than {} deep", kMaxRegionDepth));
    }
    std::vector<Statement> block;
    for (std::size_t at = first; at < end; at = block.back().end) {
      if (!jumps_back_[at].empty()) {
        block.push_back(Loop(at, end, depth));
      } else if (method_.instructions[at].kind == InstructionKind::kJumpFalse) {
        block.push_back(Branch(at, end, depth));
      } else {
        block.push_back({at, at + 1});
      }
    }
    return block;
  }

 private:
  bool AlwaysJumps(std::size_t at) const {
    const Instruction& jump = method_.instructions[at];
    return jump.kind == InstructionKind::kJumpFalse && method_.values[jump.args[0]].is_false &&
           !varies_[jump.args[0]];
  }

  [[noreturn]] void Refuse(std::size_t jump) const {
    throw InputError(method_.InstructionName(jump),
                     fmt::format("this JumpFalseCall to instruction {} is not supported, as it is "
                                 "part of neither a cond nor a loop",
                                 method_.instructions[jump].destination));
  }

  Statement Loop(std::size_t first, std::size_t limit, std::size_t depth) {
    const std::size_t last = jumps_back_[first].back();
    jumps_back_[first].pop_back();
    if (last >= limit) Refuse(last);
    Statement loop{first, last + 1, RegionKind::kLoop};
    loop.bodies.push_back(Block(first, last, depth + 1));
    const std::vector<Statement>& body = loop.bodies[0];
    if (AlwaysJumps(last) && (body.empty() || !Exits(body.back().first, last))) Refuse(last);
    return loop;
  }

  // Whether `at` is the test of a `while`, whose last instruction is `last`.
  bool Exits(std::size_t at, std::size_t last) const {
    const Instruction& jump = method_.instructions[at];
    return jump.kind == InstructionKind::kJumpFalse && jump.destination == last + 1 &&
           AlwaysJumps(last) && method_.instructions[last].destination <= at;
  }

  Statement Branch(std::size_t first, std::size_t limit, std::size_t depth) {
    const std::size_t otherwise =
        Exits(first, limit) ? limit : method_.instructions[first].destination;
    if (otherwise <= first || otherwise > limit) Refuse(first);
    const std::size_t skip = otherwise - 1;
    const bool has_else =
        skip > first && AlwaysJumps(skip) && method_.instructions[skip].destination > skip;
    const std::size_t end = has_else ? method_.instructions[skip].destination : otherwise;
    if (end < otherwise || end > limit) Refuse(skip);
    Statement branch{first, end, RegionKind::kBranch};
    branch.bodies.push_back(Block(first + 1, has_else ? skip : otherwise, depth + 1));
    branch.bodies.push_back(Block(otherwise, end, depth + 1));
    return branch;
  }

  const Method& method_;
  std::vector<bool> varies_;                          // By value: whether anything could change it.
  std::vector<std::vector<std::size_t>> jumps_back_;  // By destination, innermost first.
};

}  // namespace

std::vector<Statement> StructureJumps(const Method& method) {
  return JumpStructurer(method).Block(0, method.instructions.size(), 0);
}

}  // namespace memreuse::pte
