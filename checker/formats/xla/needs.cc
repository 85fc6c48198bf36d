#include "checker/formats/xla/needs.h"

#include <algorithm>
#include <optional>
#include <string>

namespace memreuse::xla {
namespace {

void Raise(Need& need, Need other) {
  need = {std::max(need.size, other.size), std::max(need.alignment, other.alignment)};
}

// Whether it is a tuple with more than 4 bytes an element. A large one may be a TPU's, and padded.
bool ShowsWidePointers(const Value& value) {
  constexpr Bytes kMaxUnpadded = 128;
  if (!value.shape.starts_with('(') || value.size > kMaxUnpadded) return false;
  const Bytes narrow = OwnNeed(value.shape).size;
  return narrow > 0 && value.size > narrow;
}

}  // namespace

std::vector<Need> FindNeeds(const Program& program) {
  const bool wide_pointers = std::ranges::any_of(program.values(), ShowsWidePointers);
  std::vector<Need> needs;
  for (const Value& value : program.values()) {
    Need& need = needs.emplace_back(OwnNeed(value.shape));
    if (wide_pointers && value.shape.starts_with('(')) need.size *= 2;
    need.size = std::max(need.size, value.size);
  }
  const auto use_as = [&](std::string_view name, std::string_view shape) {
    ForEachNeed(shape, [&](const std::string& index, Need need) {
      if (const auto value = program.ValueAt(name, index)) Raise(needs[*value], need);
    });
  };
  // A fusion's code follows the shapes inside it. Those of tuples repeat their elements'.
  const auto fused_as = [&](std::string_view name, const Node* inside) {
    if (inside != nullptr && ParseArrayShape(inside->shape)) use_as(name, inside->shape);
  };
  for (const Operation& operation : program.steps()) {
    if (operation.instruction == nullptr) continue;
    use_as(operation.name, operation.instruction->shape);
    const Computation* fused = program.FusedBy(*operation.instruction);
    if (fused == nullptr) continue;
    fused_as(operation.name, &fused->nodes[fused->root]);
    const std::vector<std::string_view>& operands = operation.instruction->operands;
    for (std::size_t i = 0; i < operands.size(); ++i) fused_as(operands[i], fused->Parameter(i));
  }
  return needs;
}

}  // namespace memreuse::xla
