#include "checker/formats/xla/module_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "checker/model/limits.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

void CheckArity(const Instruction& instruction, const Scanner& line) {
  const std::string_view opcode = instruction.opcode;
  const bool calls = opcode == "fusion" || instruction.RunsComputations();
  const bool loop = opcode == "while";
  const bool reads = loop || opcode == "bitcast" || opcode == "get-tuple-element";
  if ((calls && instruction.callees.empty()) || (loop && instruction.body.empty()) ||
      (reads && instruction.operands.empty())) {
    throw line.Error(Quote(instruction.name) + " lacks an operand or a computation to run");
  }
}

}  // namespace

const Node* Computation::Parameter(std::uint64_t number) const {
  const auto found = parameters.find(number);
  return found == parameters.end() ? nullptr : &nodes[found->second];
}

std::optional<std::size_t> Computation::Output(std::string_view index) const {
  if (nodes[root].opcode != "tuple" || index.empty()) return root;
  std::size_t element = nodes[root].inputs.size();
  std::from_chars(index.data(), index.data() + index.size(), element);
  if (element >= nodes[root].inputs.size()) return std::nullopt;
  return nodes[root].inputs[element];
}

Module::Module(std::string_view text) {
  Lines lines(text, "module text");
  ReadHeader(lines.Next());
  frames_ = StackFrames(lines);
  bool has_entry = false;
  while (!lines.done()) {
    Scanner opening = lines.Next();
    if (opening.Skip("ENTRY ")) {
      has_entry = true;
      entry_ = computations_.size();
    }
    computations_.push_back(ReadComputation(opening, lines));
    if (!by_name_.emplace(computations_.back().name, computations_.size() - 1).second) {
      throw opening.Error(Quote(computations_.back().name) + " is defined twice");
    }
  }
  if (!has_entry) throw lines.Scan().Expected("the ENTRY computation");
}

const Computation* Module::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &computations_[found->second];
}

void Module::ReadHeader(Scanner line) {
  line.Expect("HloModule ");
  name_ = line.TakeUntil(",");
  while (line.Skip(", ")) {
    Scanner attribute = line.Over(ScanBalanced(line, ','));
    scheduled_ |= attribute.rest() == "is_scheduled=true";
    if (attribute.Skip("input_output_alias=")) donations_ = ParseTies(attribute);
  }
  line.ExpectEnd();
}

Computation Module::ReadComputation(Scanner opening, Lines& lines) const {
  if (!opening.rest().ends_with('{')) throw opening.Expected("a computation");
  Computation computation{.name = ScanName(opening)};
  std::unordered_map<std::string_view, std::size_t> position_of;
  bool has_root = false;
  while (!lines.text().starts_with('}')) {
    if (lines.done()) throw lines.Scan().Expected("the end of " + Quote(computation.name));
    const Scanner line = lines.Next();
    const std::size_t position = computation.nodes.size();
    Node node{ParseInstruction(line)};
    CheckArity(node, line);
    for (const std::string_view operand : node.operands) {
      const auto input = position_of.find(operand);
      if (input == position_of.end()) throw line.Error(Quote(operand) + " is not defined above");
      node.inputs.push_back(input->second);
      computation.nodes[input->second].users.push_back(position);
    }
    for (const std::string_view name : node.callees) {
      const Computation* callee = Find(name);
      if (callee == nullptr) throw line.Error(Quote(name) + " is not defined above");
      if (node.opcode == "fusion" && callee->parameters.size() != node.operands.size())
        throw line.Error(Quote(name) + " does not have one parameter for each operand");
      computation.depth = std::max(computation.depth, callee->depth + 1);
    }
    if (computation.depth > kMaxRegionDepth) {
      throw line.Error(fmt::format("computations nest more than {} deep", kMaxRegionDepth));
    }
    if (!position_of.emplace(node.name, position).second) {
      throw line.Error(Quote(node.name) + " is defined twice");
    }
    if (node.opcode == "parameter" && !computation.parameters.emplace(node.number, position).second)
      throw line.Error(Quote(node.name) + " has the number of another parameter");
    if (node.root && has_root) throw line.Error(Quote(computation.name) + " has a second ROOT");
    if (node.root) computation.root = position;
    has_root |= node.root;
    computation.nodes.push_back(std::move(node));
  }
  if (!has_root) throw lines.Scan().Error(Quote(computation.name) + " has no ROOT instruction");
  for (std::size_t number = 0; number < computation.parameters.size(); ++number) {
    if (computation.parameters.contains(number)) continue;
    throw lines.Scan().Error(fmt::format("{} lacks parameter {}", Quote(computation.name), number));
  }
  lines.Advance();
  return computation;
}

}  // namespace memreuse::xla
