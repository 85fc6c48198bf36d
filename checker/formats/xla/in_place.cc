#include "checker/formats/xla/in_place.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "checker/formats/xla/fused_update.h"
#include "checker/formats/xla/indexing.h"
#include "checker/formats/xla/moved_elements.h"

namespace memreuse::xla {
namespace {

// Each element of the output takes a whole row of the operand, so some row is read after part of
// it has been overwritten.
bool IsContraction(std::string_view opcode) {
  return opcode == "dot" || opcode == "convolution" || opcode == "ragged-dot" ||
         opcode == "scaled-dot";
}

// The index of the output that belongs to one of `count` operands that are treated alike.
std::string OutputFor(std::uint64_t operand, std::size_t count) {
  return count == 1 ? "" : std::to_string(operand);
}

Verdict JudgeOpcode(std::string_view opcode, std::uint64_t operand) {
  if (IsContraction(opcode)) return {Safety::kUnsafe};
  if (IsElementwise(opcode)) return {};
  if (opcode == "dynamic-update-slice" && operand == 0) return {};
  if (opcode == "triangular-solve" && operand == 1) return {};
  return Unknown(fmt::format("{} is not known to work in place", opcode));
}

// Ties that follow from the opcode.
void AddOwnTies(const Instruction& instruction, std::vector<Tie>& ties) {
  const std::string_view opcode = instruction.opcode;
  const std::size_t operands = instruction.operands.size();
  const auto tie_first = [&ties](std::size_t count, bool required) {
    for (std::size_t i = 0; i < count; ++i) ties.push_back({OutputFor(i, count), i, "", required});
  };
  if (opcode == "dynamic-update-slice") tie_first(1, true);
  if (opcode == "scatter") tie_first(operands / 2, true);
  if (opcode == "set-dimension-size") tie_first(1, false);
  if (opcode == "sort" || opcode == "all-reduce" || opcode == "all-reduce-start") {
    tie_first(operands, false);
  }
  const bool permutes_into = opcode.starts_with("collective-permute") && operands == 4;
  if (permutes_into || opcode == "ragged-all-to-all") {
    ties.push_back({instruction.IsAsynchronous() ? "1" : "", 1, "", false});
  }
}

const Node& BehindBitcasts(const Computation& computation, std::size_t position) {
  while (computation.nodes[position].opcode == "bitcast") {
    position = computation.nodes[position].inputs[0];
  }
  return computation.nodes[position];
}

}  // namespace

const std::vector<Tie>& InPlaceJudge::TiesOf(const Instruction& instruction) {
  if (const auto known = ties_.find(&instruction); known != ties_.end()) return known->second;
  std::vector<Tie> ties = instruction.declared_ties;
  // On an asynchronous operation the indices may be those of the operation that it wraps.
  for (Tie& tie : ties) tie.required = !instruction.IsAsynchronous();
  AddOwnTies(instruction, ties);
  if (const Computation* fused = program_.FusedBy(instruction)) AddFusedTies(*fused, ties);
  std::erase_if(ties, [&](const Tie& tie) { return tie.operand >= instruction.operands.size(); });
  return ties_[&instruction] = std::move(ties);
}

// A fusion's output is tied where the instruction that makes it is tied to a parameter.
void InPlaceJudge::AddFusedTies(const Computation& fused, std::vector<Tie>& ties) {
  const Node& root = fused.nodes[fused.root];
  const bool tuple = root.opcode == "tuple";
  const std::vector<std::size_t> outputs = tuple ? root.inputs : std::vector{fused.root};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Node& output = BehindBitcasts(fused, outputs[i]);
    const bool direct = &output == &fused.nodes[outputs[i]];
    const bool element = output.opcode == "get-tuple-element";
    const Node& maker = element ? fused.nodes[output.inputs[0]] : output;
    for (const Tie& inner : TiesOf(maker)) {
      const Node& source = BehindBitcasts(fused, maker.inputs[inner.operand]);
      if (source.opcode != "parameter") continue;
      if (element ? inner.output_index != std::to_string(output.number)
                  : tuple && !inner.output_index.empty()) {
        continue;
      }
      const std::string index = tuple ? std::to_string(i) : element ? "" : inner.output_index;
      ties.push_back({index, source.number, inner.operand_index, inner.required && direct});
    }
  }
}

Verdict InPlaceJudge::Judge(const Instruction& instruction, std::span<const Read> reads,
                            std::string_view output_index) {
  if (instruction.RunsComputations()) return {};
  for (const Tie& tie : TiesOf(instruction)) {
    const auto is_tied = [&](const Read& read) {
      return tie.operand == read.operand && tie.operand_index == read.index;
    };
    if (tie.output_index == output_index && std::ranges::any_of(reads, is_tied))
      return JudgeTied(instruction, reads, tie);
  }
  Verdict worst;
  for (const Read& read : reads) Worsen(worst, JudgeRead(instruction, read, output_index));
  return worst;
}

// The tie itself is safe. What else the instruction does with the value may not be.
Verdict InPlaceJudge::JudgeTied(const Instruction& instruction, std::span<const Read> reads,
                                const Tie& tie) {
  if (instruction.opcode == "scatter" && reads.size() > 1)
    return Unknown("the scatter also reads the buffer that it updates");
  const Computation* fused = program_.FusedBy(instruction);
  const std::optional<std::size_t> output = fused ? fused->Output(tie.output_index) : std::nullopt;
  if (!output || !tie.operand_index.empty()) return {};
  const Node* update = &BehindBitcasts(*fused, *output);
  if (update->opcode == "get-tuple-element") update = &fused->nodes[update->inputs[0]];
  const auto position = [&](const Node* node) -> std::size_t { return node - fused->nodes.data(); };
  for (const Tie& inner : TiesOf(*update)) {
    if (&BehindBitcasts(*fused, update->inputs[inner.operand]) != fused->Parameter(tie.operand))
      continue;
    Verdict worst;
    for (const Read& read : reads) {
      const Node* parameter = fused->Parameter(read.operand);
      if (parameter == nullptr) continue;
      Worsen(worst, JudgeFusedUpdate(program_, instruction, *fused, position(parameter),
                                     position(update), inner.operand));
    }
    return worst;
  }
  return {};  // The tie is declared, so whoever wrote the fusion vouches for it.
}

Verdict InPlaceJudge::JudgeRead(const Instruction& instruction, const Read& read,
                                std::string_view output_index) {
  if (instruction.opcode == "fusion") {
    if (!read.index.empty()) return Unknown("the fusion takes it inside a tuple");
    return JudgeFusion(instruction, read.operand, output_index);
  }
  Verdict verdict = JudgeOpcode(instruction.opcode, read.operand);
  if (read.operand >= instruction.operands.size()) return verdict;
  const Instruction source = {.shape = program_.ShapeOf(instruction.operands[read.operand])};
  if (ChangesLayout(source, instruction)) verdict = Unknown("the instruction changes its layout");
  if (verdict.safety == Safety::kUnknown && MovesOperand(instruction, read))
    return {Safety::kUnsafe};
  return verdict;
}

// Takes the instruction and its operands for a small computation.
bool InPlaceJudge::MovesOperand(const Instruction& instruction, const Read& read) const {
  std::vector<Node> nodes;
  Node last = {instruction};
  for (const std::string_view operand : instruction.operands) {
    last.inputs.push_back(nodes.size());
    nodes.push_back({{.shape = program_.ShapeOf(operand)}});
  }
  nodes.push_back(std::move(last));
  return MovesElements(nodes, read.operand, nodes.size() - 1, false);
}

Verdict InPlaceJudge::JudgeFusion(const Instruction& fusion, std::uint64_t operand,
                                  std::string_view output_index) {
  const Computation* fused = program_.FusedBy(fusion);
  if (fused == nullptr) return Unknown("without the module text, the fusion's inside is unknown");
  const Path& path = PathOf(fusion, *fused, operand);
  const std::optional<std::size_t> output = fused->Output(output_index);
  if (path.verdict.safety == Safety::kUnknown && output && !path.reached.empty() &&
      MovesElements(fused->nodes, fused->parameters.at(operand), *output, fusion.kind == "kLoop")) {
    return {Safety::kUnsafe};
  }
  if (path.verdict.safety != Safety::kSafe || fused->nodes[fused->root].opcode != "tuple")
    return path.verdict;
  // An output that does not come from the operand may be written in another order than it is read.
  if (output && !output_index.empty() && path.reached[*output]) return {};
  return Unknown("it feeds another of the fusion's outputs, not this one");
}

const InPlaceJudge::Path& InPlaceJudge::PathOf(const Instruction& fusion, const Computation& fused,
                                               std::uint64_t parameter) {
  const auto [entry, is_new] = paths_.try_emplace({&fused, parameter});
  Path& path = entry->second;
  if (!is_new) return path;
  const auto start = fused.parameters.find(parameter);
  if (start == fused.parameters.end()) {
    path.verdict = Unknown("the fused computation has no such parameter");
    return path;
  }
  path.reached.assign(fused.nodes.size(), false);
  path.reached[start->second] = true;
  bool changes_layout = false;
  bool follows_layout = false;
  for (std::size_t position = start->second + 1; position < fused.nodes.size(); ++position) {
    const Node& node = fused.nodes[position];
    for (std::size_t operand = 0; operand < node.inputs.size(); ++operand) {
      if (!path.reached[node.inputs[operand]]) continue;
      path.reached[position] = true;
      Worsen(path.verdict, JudgeInside(fusion, node, operand));
      changes_layout |= ChangesLayout(fused.nodes[node.inputs[operand]], node);
      follows_layout |= !IsElementwise(node.opcode);
    }
  }
  // Among elementwise operations alone, only the layouts at the fusion's two ends are real.
  if (changes_layout &&
      (follows_layout || ChangesLayout(fused.nodes[start->second], fused.nodes[fused.root]))) {
    Worsen(path.verdict, Unknown("the fusion changes its layout"));
  }
  return path;
}

Verdict InPlaceJudge::JudgeInside(const Instruction& fusion, const Node& node,
                                  std::size_t operand) {
  if (node.Forwards() || (node.opcode == "reduce" && fusion.kind == "kInput")) return {};
  if (node.opcode == "fusion") return JudgeFusion(node, operand, "");
  return JudgeOpcode(node.opcode, operand);
}

}  // namespace memreuse::xla
