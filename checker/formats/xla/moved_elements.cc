#include "checker/formats/xla/moved_elements.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "checker/formats/xla/indexing.h"
#include "checker/formats/xla/shape.h"
#include "checker/support/bytes.h"

namespace memreuse::xla {
namespace {

// Paths that fork and join would double a node's elements each time.
constexpr std::size_t kMaxElementsPerNode = 4;

// Both ends, the middle, and one step along each dimension from either end.
std::set<std::int64_t> Probes(const ArrayShape& shape) {
  std::set<std::int64_t> probes = {0, shape.count / 3, shape.count / 2, shape.count - 1};
  std::int64_t stride = 1;
  for (const std::int64_t dimension : shape.minor_to_major) {
    if (stride < shape.count) probes.insert({stride, shape.count - 1 - stride});
    stride *= shape.dimensions[dimension];
  }
  return probes;
}

// The order of a tiled array's elements in memory is not worked out.
std::optional<ArrayShape> PlainShape(const Node& node) {
  std::optional<ArrayShape> shape = ParseArrayShape(node.shape);
  const bool plain = shape && !shape->tiled && static_cast<Bytes>(shape->count) < kMaxNumber;
  return plain ? shape : std::nullopt;
}

class Tracer {
 public:
  Tracer(std::span<const Node> nodes, std::size_t source, std::size_t output,
         bool through_reductions)
      : nodes_(nodes), source_(source), output_(output), reached_(output + 1) {
    for (std::size_t i = 0; i <= output; ++i) {
      shapes_.push_back(PlainShape(nodes[i]));
      const bool fed =
          std::ranges::any_of(nodes[i].inputs, [&](std::size_t input) { return reached_[input]; });
      reached_[i] =
          shapes_[i] && (i == source || fed) && (through_reductions || nodes[i].opcode != "reduce");
    }
  }

  bool FindsMove() const {
    if (!reached_[output_]) return false;
    const ArrayShape& shape = *shapes_[output_];
    if (shape.count < 2 || shape.count != shapes_[source_]->count) return false;
    return std::ranges::any_of(Probes(shape), [&](std::int64_t position) {
      return std::ranges::any_of(SourcesOf(shape.IndexAt(position)), [&](const Index& index) {
        return shapes_[source_]->PositionOf(index) != position;
      });
    });
  }

 private:
  std::set<Index> SourcesOf(const Index& element) const {
    std::vector<std::set<Index>> wanted(output_ + 1);
    wanted[output_] = {element};
    for (std::size_t i = output_; i > source_; --i) {
      if (!wanted[i].empty()) PassBack(i, wanted);
    }
    return wanted[source_];
  }

  void PassBack(std::size_t position, std::vector<std::set<Index>>& wanted) const {
    const Node& node = nodes_[position];
    std::vector<const ArrayShape*> shapes;
    shapes.reserve(node.inputs.size());
    for (const std::size_t input : node.inputs)
      shapes.push_back(shapes_[input] ? &*shapes_[input] : nullptr);
    for (std::size_t operand = 0; operand < node.inputs.size(); ++operand) {
      std::set<Index>& elements = wanted[node.inputs[operand]];
      if (!reached_[node.inputs[operand]]) continue;
      for (const Index& index : wanted[position]) {
        for (Index& read : ElementsRead(node, *shapes_[position], shapes, operand, index)) {
          if (elements.size() < kMaxElementsPerNode) elements.insert(std::move(read));
        }
      }
    }
  }

  std::span<const Node> nodes_;
  std::size_t source_;
  std::size_t output_;
  std::vector<std::optional<ArrayShape>> shapes_;
  std::vector<bool> reached_;  // From the source, through nodes whose shapes are known.
};

}  // namespace

bool MovesElements(std::span<const Node> nodes, std::size_t source, std::size_t output,
                   bool through_reductions) {
  return source < output && Tracer(nodes, source, output, through_reductions).FindsMove();
}

}  // namespace memreuse::xla
