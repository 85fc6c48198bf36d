#include "checker/formats/xla/instruction.h"

#include <algorithm>

namespace memreuse::xla {
namespace {

bool IsNameLetter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '.' || letter == '-';
}

// The position of the quote that closes the one at `open`, or past the end.
std::size_t ClosingQuote(std::string_view text, std::size_t open) {
  std::size_t at = open + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

std::string_view QuotedAfter(std::string_view text, std::string_view key) {
  const std::size_t found = text.find(key);
  if (found == text.npos) return {};
  const std::size_t open = found + key.size() - 1;
  return text.substr(open + 1, ClosingQuote(text, open) - open - 1);
}

// Each item ends in a name, perhaps after a comment and a shape.
void AppendNames(Scanner list, std::vector<std::string_view>& names) {
  for (list.SkipSpaces(); !list.done(); list.Skip(",")) {
    const std::string_view item = Trimmed(ScanBalanced(list, ','));
    Scanner name = list.Over(item.substr(item.find_last_of(" /") + 1));
    names.push_back(ScanName(name));
    name.ExpectEnd();
  }
}

void ReadAttribute(std::string_view key, Scanner value, Instruction& instruction) {
  if (key == "metadata") {
    instruction.metadata = ParseMetadata(value);
  } else if (key == "kind") {
    instruction.kind = value.rest();
  } else if (key == "index" && instruction.opcode == "get-tuple-element") {
    instruction.number = value.Number();
  } else if (key == "custom_call_target") {
    instruction.target = QuotedAfter(value.rest(), "\"");
  } else if (key == "output_to_operand_aliasing") {
    instruction.declared_ties = ParseTies(value);
  } else if (key == "frontend_attributes") {
    instruction.disjoint_regions =
        value.rest().find("_xla_disjoint_read_write_regions") != std::string_view::npos;
  } else if (key == "branch_computations") {
    value.Expect("{");
    AppendNames(value.Over(value.TakeUntil("}")), instruction.callees);
  } else if (key == "calls" || key == "body" || key == "condition" || key == "true_computation" ||
             key == "false_computation" || (key == "to_apply" && instruction.opcode == "call")) {
    instruction.callees.push_back(ScanName(value));
    if (key == "body") instruction.body = instruction.callees.back();
  }
}

}  // namespace

std::string_view Instruction::Attribute(std::string_view key) const {
  for (Scanner list(attributes, 0); list.Skip(", ");) {
    Scanner attribute = list.Over(ScanBalanced(list, ','));
    if (attribute.Skip(key) && attribute.Skip("=")) return attribute.rest();
  }
  return {};
}

std::string_view ScanName(Scanner& line) {
  line.Skip("%");
  const std::string_view text = line.rest();
  const std::size_t length = std::ranges::find_if_not(text, IsNameLetter) - text.begin();
  if (length == 0) throw line.Expected("a name");
  return line.Take(length);
}

std::string_view ScanIndex(Scanner& line) {
  if (!line.Skip("{")) return {};
  const std::string_view index = line.Take(line.rest().find_first_not_of("0123456789,"));
  line.Expect("}");
  return index;
}

std::string_view ScanBalanced(Scanner& line, char stop) {
  const std::string_view text = line.rest();
  std::ptrdiff_t depth = 0;
  std::size_t at = 0;
  for (; at < text.size() && depth >= 0 && (depth > 0 || text[at] != stop); ++at) {
    const char letter = text[at];
    if (letter == '"') at = ClosingQuote(text, at);
    if (letter == '(' || letter == '[' || letter == '{') ++depth;
    if (letter == ')' || letter == ']' || letter == '}') --depth;
  }
  if (depth != 0 || at > text.size()) {
    throw line.Error("its brackets or quotes do not match; is it cut off?");
  }
  return line.Take(at);
}

std::vector<Tie> ParseTies(Scanner list) {
  std::vector<Tie> ties;
  list.Expect("{");
  for (list.SkipSpaces(); !list.Skip("}"); list.SkipSpaces()) {
    Tie& tie = ties.emplace_back();
    tie.output_index = ScanIndex(list);
    list.Expect(": (");
    tie.operand = list.Number();
    list.Expect(", ");
    tie.operand_index = ScanIndex(list);
    list.TakeUntil(")");
    list.Expect(")");
    list.Skip(",");
  }
  return ties;
}

Instruction ParseInstruction(Scanner line) {
  Instruction instruction;
  instruction.root = line.Skip("ROOT ");
  instruction.name = ScanName(line);
  line.Expect(" = ");
  instruction.shape = ScanBalanced(line, ' ');
  line.Expect(" ");
  instruction.opcode = ScanName(line);
  line.Expect("(");
  Scanner operands = line.Over(ScanBalanced(line, ')'));
  line.Expect(")");
  if (instruction.opcode == "parameter") {
    instruction.number = operands.Number();
  } else if (instruction.opcode == "constant") {
    instruction.literal = operands.rest();
  } else {
    AppendNames(operands, instruction.operands);
  }
  instruction.attributes = line.rest();
  while (!line.done()) {
    line.Expect(", ");
    const std::string_view key = ScanName(line);
    line.Expect("=");
    if (line.done()) throw line.Expected("a value");
    ReadAttribute(key, line.Over(ScanBalanced(line, ',')), instruction);
  }
  return instruction;
}

}  // namespace memreuse::xla
