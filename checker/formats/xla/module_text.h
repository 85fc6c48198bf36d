// The HLO module that a dump's plan is for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "checker/formats/xla/instruction.h"

namespace memreuse::xla {

// An instruction in its computation. It comes after its operands.
struct Node : Instruction {
  std::vector<std::size_t> inputs;  // The operands, as positions in the computation.
  std::vector<std::size_t> users;
};

struct Computation {
  std::string_view name;
  std::vector<Node> nodes;
  std::size_t root = 0;
  std::unordered_map<std::uint64_t, std::size_t> parameters;  // By number.
  std::size_t depth = 0;  // Of the computations that it calls, one inside another.

  const Node* Parameter(std::uint64_t number) const;  // Null if there is none.
  // The node that computes the result at `index`: an operand of a root tuple, else the root.
  std::optional<std::size_t> Output(std::string_view index) const;
};

class Module {
 public:
  // Throws InputError. Calls form no cycle, and nest no deeper than kMaxRegionDepth.
  explicit Module(std::string_view text);

  std::string_view name() const { return name_; }
  // Whether each computation lists its instructions in the order in which they run.
  bool scheduled() const { return scheduled_; }
  const Computation& entry() const { return computations_[entry_]; }
  const Computation* Find(std::string_view name) const;  // Not null for a callee of this module.
  // Results that take the place of a donated parameter, whose number is the tie's operand.
  const std::vector<Tie>& donations() const { return donations_; }
  const StackFrames& frames() const { return frames_; }

 private:
  void ReadHeader(Scanner line);
  Computation ReadComputation(Scanner opening, Lines& lines) const;

  std::string_view name_;
  bool scheduled_ = false;
  std::vector<Tie> donations_;
  StackFrames frames_;
  std::vector<Computation> computations_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::size_t entry_ = 0;
};

}  // namespace memreuse::xla
