// Which outputs of an instruction must, or may, take the address of an operand.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "checker/formats/xla/program.h"
#include "checker/formats/xla/verdict.h"

namespace memreuse::xla {

// Remembers what it has learnt of each fused computation.
class InPlaceJudge {
 public:
  explicit InPlaceJudge(const Program& program) : program_(program) {}

  const std::vector<Tie>& TiesOf(const Instruction& instruction);

  // Whether the output at `output_index` can be written over the value that `reads` name, given
  // that the two have one address and size. A fusion is judged by the path of that operand through
  // it, never by its kind.
  Verdict Judge(const Instruction& instruction, std::span<const Read> reads,
                std::string_view output_index);

 private:
  // Where one parameter of a fused computation goes.
  struct Path {
    Verdict verdict;
    std::vector<bool> reached;  // By node.
  };

  Verdict JudgeTied(const Instruction& instruction, std::span<const Read> reads, const Tie& tie);
  Verdict JudgeRead(const Instruction& instruction, const Read& read,
                    std::string_view output_index);
  bool MovesOperand(const Instruction& instruction, const Read& read) const;
  void AddFusedTies(const Computation& fused, std::vector<Tie>& ties);
  const Path& PathOf(const Instruction& fusion, const Computation& fused, std::uint64_t parameter);
  Verdict JudgeInside(const Instruction& fusion, const Node& node, std::size_t operand);
  Verdict JudgeFusion(const Instruction& fusion, std::uint64_t operand,
                      std::string_view output_index);

  const Program& program_;
  std::unordered_map<const Instruction*, std::vector<Tie>> ties_;
  std::map<std::pair<const Computation*, std::uint64_t>, Path> paths_;
};

}  // namespace memreuse::xla
