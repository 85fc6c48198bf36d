// One line of HLO. Everything here views the dump's text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "checker/formats/text/scanner.h"
#include "checker/formats/xla/metadata.h"

namespace memreuse::xla {

// An output that has the address of an operand. An index is a path into a tuple, without its
// braces: "", "1" or "1,0".
struct Tie {
  std::string output_index;
  std::uint64_t operand = 0;
  std::string operand_index;
  bool required = true;  // False where only some versions or back ends insist on it.
};

struct Instruction {
  std::string_view name;
  std::string_view shape;
  std::string_view opcode;
  std::vector<std::string_view> operands;
  std::vector<std::string_view> callees;  // Without reducers and comparators.
  std::vector<Tie> declared_ties;
  std::uint64_t number = 0;     // A parameter's, or the element that get-tuple-element takes.
  std::string_view kind;        // A fusion's.
  std::string_view target;      // A custom call's.
  std::string_view body;        // A loop's; also among the callees.
  std::string_view literal;     // A constant's.
  std::string_view attributes;  // All of them: ", dimensions={1,0}, ..."
  Metadata metadata;
  bool root = false;
  bool disjoint_regions = false;  // Its author vouches that what it updates is not read again.

  std::string_view Attribute(std::string_view key) const;  // Empty if it has none.

  // Whether the instructions that it runs are scheduled before it, and do its reading and writing.
  bool RunsComputations() const {
    return opcode == "while" || opcode == "conditional" || opcode == "call";
  }
  // Whether it only gives its operands another name.
  bool Forwards() const {
    return opcode == "tuple" || opcode == "get-tuple-element" || opcode == "bitcast" ||
           opcode == "opt-barrier" || opcode == "add-dependency" || opcode == "domain";
  }
  bool IsAsynchronous() const {
    return opcode.ends_with("-start") || opcode.ends_with("-update") || opcode.ends_with("-done");
  }
};

// All of these throw InputError.
Instruction ParseInstruction(Scanner line);
std::string_view ScanName(Scanner& line);   // Drops a leading %.
std::string_view ScanIndex(Scanner& line);  // "" if no brace follows.
std::vector<Tie> ParseTies(Scanner list);   // "{{0}: (1, {}), ...}"
// Up to the first `stop` outside brackets and strings, which stays; else all that is left.
std::string_view ScanBalanced(Scanner& line, char stop);

}  // namespace memreuse::xla
