#include "checker/formats/xla/fused_update.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "checker/formats/xla/indexing.h"
#include "checker/formats/xla/moved_elements.h"
#include "checker/formats/xla/shape.h"

namespace memreuse::xla {
namespace {

// What a slice covers of one dimension. Its start is a constant, or else the named instruction's.
struct Extent {
  std::optional<std::int64_t> start;
  std::string_view dynamic_start;
  std::int64_t size = 0;
};

using Window = std::vector<Extent>;

// From best to worst.
enum class Overlap : std::uint8_t { kNone, kSame, kUnknown, kShifted };

Overlap Compare(const Extent& read, const Extent& written) {
  if (read.start && written.start) {
    if (*read.start + read.size <= *written.start || *written.start + written.size <= *read.start)
      return Overlap::kNone;
    if (*read.start != *written.start) return Overlap::kShifted;
  }
  if (read.size != written.size) return Overlap::kUnknown;
  // Single rows are the same or apart, wherever they start.
  if (read.size == 1 || (read.start && written.start)) return Overlap::kSame;
  if (read.start || written.start) return Overlap::kShifted;
  return read.dynamic_start == written.dynamic_start ? Overlap::kSame : Overlap::kUnknown;
}

Overlap Compare(const Window& read, const Window& written) {
  if (read.size() != written.size()) return Overlap::kUnknown;
  Overlap worst = Overlap::kSame;
  bool same_sizes = true;
  for (std::size_t i = 0; i < read.size(); ++i) {
    const Overlap overlap = Compare(read[i], written[i]);
    if (overlap == Overlap::kNone) return overlap;
    worst = std::max(worst, overlap);
    same_sizes &= read[i].size == written[i].size;
  }
  return same_sizes ? worst : Overlap::kUnknown;
}

class UpdateJudge {
 public:
  UpdateJudge(const Program& program, const Instruction& fusion, const Computation& fused,
              std::size_t update, std::size_t updated)
      : program_(program),
        fusion_(fusion),
        nodes_(fused.nodes),
        update_(update),
        updated_(updated),
        buffer_(ParseArrayShape(nodes_[update].shape)),
        holds_(nodes_.size()) {
    const Node& node = nodes_[update];
    if (node.opcode == "dynamic-update-slice" && node.inputs.size() > 1)
      written_ = DynamicWindow(node, nodes_[node.inputs[1]], 2);
  }

  Verdict Judge(std::size_t parameter) && {
    holds_[parameter] = Holds::kBuffer;
    for (std::size_t position = parameter + 1; position < nodes_.size(); ++position) {
      const std::vector<std::size_t>& inputs = nodes_[position].inputs;
      for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
        if (holds_[inputs[operand]] != Holds::kNothing) Follow(position, operand);
      }
    }
    if (verdict_.safety == Safety::kUnknown && first_slice_ &&
        MovesElements(nodes_, *first_slice_, nodes_[update_].inputs[1], fusion_.kind == "kLoop")) {
      return {Safety::kUnsafe};
    }
    return std::move(verdict_);
  }

 private:
  // What a node has of the buffer, element for element.
  enum class Holds : std::uint8_t { kNothing, kBuffer, kWindow };

  void Follow(std::size_t position, std::size_t operand) {
    const Node& node = nodes_[position];
    const Node& input = nodes_[node.inputs[operand]];
    const Holds held = holds_[node.inputs[operand]];
    if (position == update_ && (operand == updated_ || (written_ && operand == 1))) return;
    if (node.opcode == "bitcast" || (IsElementwise(node.opcode) && !ChangesLayout(input, node))) {
      holds_[position] = held;
    } else if (held == Holds::kBuffer && operand == 0 && written_ &&
               (node.opcode == "slice" || node.opcode == "dynamic-slice")) {
      FollowSlice(position);
    } else if (held != Holds::kWindow || node.opcode != "tuple") {
      Worsen(verdict_,
             Unknown(fmt::format("{} reads the buffer that the fusion updates", node.opcode)));
    }
  }

  void FollowSlice(std::size_t position) {
    const Node& slice = nodes_[position];
    const std::optional<ArrayShape> source = ParseArrayShape(nodes_[slice.inputs[0]].shape);
    const std::optional<Window> read =
        slice.opcode == "slice" ? StaticWindow(slice) : DynamicWindow(slice, slice, 1);
    const bool comparable = read && source && source->dimensions == buffer_->dimensions &&
                            source->minor_to_major == buffer_->minor_to_major;
    const Overlap overlap = comparable ? Compare(*read, *written_) : Overlap::kUnknown;
    if (overlap == Overlap::kNone) return;
    if (overlap == Overlap::kSame) {
      holds_[position] = Holds::kWindow;
      if (!first_slice_) first_slice_ = position;
    } else if (overlap == Overlap::kShifted && !buffer_->tiled) {
      Worsen(verdict_, {Safety::kUnsafe});
    } else {
      Worsen(verdict_, Unknown("the fusion may read other elements than it updates"));
    }
  }

  static std::optional<Window> StaticWindow(const Node& slice) {
    Window window;
    for (const SliceRange& range : SliceRanges(slice)) {
      if (range.stride != 1) return std::nullopt;
      window.push_back({.start = range.start, .size = range.limit - range.start});
    }
    return window;
  }

  // `node` has a start for each dimension, from its operand `first` on. `sized` has the extents.
  std::optional<Window> DynamicWindow(const Node& node, const Node& sized,
                                      std::size_t first) const {
    const std::optional<ArrayShape> shape = ParseArrayShape(sized.shape);
    if (!shape || !buffer_ || shape->dimensions.size() != buffer_->dimensions.size() ||
        node.inputs.size() != first + shape->dimensions.size()) {
      return std::nullopt;
    }
    Window window;
    for (std::size_t i = 0; i < shape->dimensions.size(); ++i) {
      const Instruction& start = Resolved(nodes_[node.inputs[first + i]]);
      const Index literal = NumbersIn(start.literal);
      Extent extent = {.dynamic_start = start.name, .size = shape->dimensions[i]};
      // XLA clamps a start so that the slice fits.
      const std::int64_t highest = buffer_->dimensions[i] - extent.size;
      if (highest <= 0) {
        extent.start = 0;
      } else if (literal.size() == 1) {
        extent.start = std::clamp<std::int64_t>(literal[0], 0, highest);
      }
      window.push_back(extent);
    }
    return window;
  }

  // The instruction outside the fusion that a parameter stands for.
  const Instruction& Resolved(const Node& node) const {
    if (node.opcode != "parameter" || node.number >= fusion_.operands.size()) return node;
    const std::optional<Step> step = program_.StepOf(fusion_.operands[node.number]);
    const Instruction* outer = step ? program_.steps()[*step].instruction : nullptr;
    return outer == nullptr ? node : *outer;
  }

  const Program& program_;
  const Instruction& fusion_;
  const std::vector<Node>& nodes_;
  std::size_t update_;
  std::size_t updated_;
  std::optional<ArrayShape> buffer_;
  std::optional<Window> written_;  // Only a dynamic-update-slice has one.
  std::vector<Holds> holds_;
  std::optional<std::size_t> first_slice_;  // Of those that read the written window.
  Verdict verdict_;
};

bool WritesOneElement(const Computation& fused, const Node& update) {
  if (update.opcode != "dynamic-update-slice" || update.inputs.size() < 2) return false;
  const std::optional<ArrayShape> shape = ParseArrayShape(fused.nodes[update.inputs[1]].shape);
  return shape && shape->count <= 1;
}

}  // namespace

Verdict JudgeFusedUpdate(const Program& program, const Instruction& fusion,
                         const Computation& fused, std::size_t parameter, std::size_t update,
                         std::size_t updated) {
  const Node& node = fused.nodes[update];
  if (fusion.disjoint_regions || node.disjoint_regions) return {};
  // All that is read is then read before the one write.
  if (fused.nodes[fused.root].opcode != "tuple" && WritesOneElement(fused, node)) return {};
  return UpdateJudge(program, fusion, fused, update, updated).Judge(parameter);
}

}  // namespace memreuse::xla
