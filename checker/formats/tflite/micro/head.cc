#include "checker/formats/tflite/micro/head.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>

#include "checker/analysis/max_tree.h"
#include "checker/support/input_error.h"

namespace memreuse::tflite::micro {
namespace {

constexpr std::uint64_t kMaxLivePairs = 50'000'000;

// Time counts operators and calls. Both ends are included, and 0, which comes before everything,
// stands for an end that the runtime never sets.
struct HeadBuffer {
  Bytes size = 0;  // Rounded up.
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::optional<Bytes> offset;
  bool in_head = true;
};

// One buffer for each tensor of each subgraph, then one for each request for scratch.
class HeadBuffers {
 public:
  HeadBuffers(const Model& model, const Footprint& footprint) : model_(model) {
    for (const Subgraph& subgraph : model.subgraphs) AddTensors(subgraph);
    for (const std::vector<OperatorNeeds>& operators : footprint.operators) {
      std::vector<std::size_t>& starts = first_scratch_.emplace_back();
      for (const OperatorNeeds& needs : operators) {
        starts.push_back(buffers_.size());
        for (const Bytes size : needs.scratch) buffers_.push_back({RoundUp(size, kArenaAlignment)});
      }
      starts.push_back(buffers_.size());
    }
    MarkLifetimes(0);
  }

  std::vector<HeadBuffer>& all() { return buffers_; }
  HeadBuffer& tensor(Index subgraph, Index index) {
    return buffers_[first_tensor_[subgraph] + index];
  }
  std::span<HeadBuffer> scratch(Index subgraph, std::size_t op) {
    const std::vector<std::size_t>& starts = first_scratch_[subgraph];
    return std::span(buffers_).subspan(starts[op], starts[op + 1] - starts[op]);
  }

 private:
  void AddTensors(const Subgraph& subgraph) {
    first_tensor_.push_back(buffers_.size());
    for (const ModelTensor& tensor : subgraph.tensors) {
      HeadBuffer& buffer = buffers_.emplace_back();
      buffer.size = RoundUp(tensor.Size().value_or(0), kArenaAlignment);
      if (tensor.offset != kRuntimePlaced) buffer.offset = tensor.offset;
      buffer.in_head =
          tensor.is_variable ? buffer.offset.has_value() : !tensor.has_data && buffer.size > 0;
    }
    for (const Operator& op : subgraph.operators) {
      // Its Prepare points the handle at the kernel's own data.
      if (op.name == "VAR_HANDLE" && !op.outputs.empty())
        buffers_[first_tensor_.back() + op.outputs.front()].in_head = false;
    }
  }

  void Create(HeadBuffer& buffer) const {
    if (buffer.first == 0) buffer.first = now_;
    buffer.last = now_;
  }

  void MarkLifetimes(Index index) {
    const Subgraph& subgraph = model_.subgraphs[index];
    ++now_;
    for (const Index input : subgraph.inputs) Create(tensor(index, input));
    for (const Index input : subgraph.scratch_inputs) Create(tensor(index, input));
    for (std::size_t i = 0; i < subgraph.operators.size(); ++i) {
      const Operator& op = subgraph.operators[i];
      ++now_;
      for (const Index output : op.outputs) Create(tensor(index, output));
      for (HeadBuffer& buffer : scratch(index, i)) Create(buffer);
      for (const Index callee : op.subgraphs) {
        if (!op.has_old_code) MarkLifetimes(callee);
      }
      for (const std::optional<Index> operand : op.operands) {
        if (operand) tensor(index, *operand).last = now_;
      }
      for (const Index output : op.outputs) tensor(index, output).last = now_;
      for (HeadBuffer& buffer : scratch(index, i)) buffer.last = now_;
    }
    for (const Index output : subgraph.outputs) Create(tensor(index, output));
  }

  const Model& model_;
  std::vector<HeadBuffer> buffers_;
  std::vector<std::size_t> first_tensor_;
  std::vector<std::vector<std::size_t>> first_scratch_;
  std::uint64_t now_ = 0;
};

Bytes LowestGap(std::vector<ByteRange>& taken, Bytes size) {
  std::ranges::sort(taken, {}, &ByteRange::begin);
  Bytes offset = 0;
  for (const ByteRange bytes : taken) {
    if (bytes.begin >= offset + size) break;
    offset = std::max(offset, bytes.end);
  }
  return offset;
}

// Gives every buffer in the head an offset, and returns the highest end.
Bytes PlaceGreedily(std::vector<HeadBuffer>& buffers) {
  std::vector<HeadBuffer*> by_start;
  for (HeadBuffer& buffer : buffers) {
    if (buffer.in_head) by_start.push_back(&buffer);
  }
  std::ranges::sort(by_start, {}, &HeadBuffer::first);
  // Offline buffers first, then by size; of two of one size, the later in the model.
  std::vector<std::size_t> order(by_start.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t i) {
    return std::tuple(by_start[i]->offset.has_value(), by_start[i]->size, by_start[i]);
  });

  MaxTree placed_until(by_start.size());
  std::vector<ByteRange> taken;
  std::uint64_t pairs = 0;
  Bytes end = 0;
  for (const std::size_t i : order) {
    HeadBuffer& buffer = *by_start[i];
    if (!buffer.offset) {
      const auto later = std::ranges::upper_bound(by_start, buffer.last, {}, &HeadBuffer::first);
      taken.clear();
      placed_until.ForEachAbove(0, later - by_start.begin(), buffer.first, [&](std::size_t other) {
        const Bytes offset = by_start[other]->offset.value_or(0);
        taken.push_back({offset, offset + by_start[other]->size});
      });
      if ((pairs += taken.size()) > kMaxLivePairs) {
        throw TooLargeError("", "over 50 million pairs of the model's tensors are live together");
      }
      buffer.offset = LowestGap(taken, buffer.size);
    }
    end = std::max(end, *buffer.offset + buffer.size);
    if (end > kMaxNumber / 2) throw TooLargeError("", "the model needs an arena of over 4 PiB");
    placed_until.Set(i, buffer.last + 1);
  }
  return end;
}

}  // namespace

Head LayOutHead(const Model& model, const Footprint& footprint) {
  HeadBuffers buffers(model, footprint);
  Head head{.size = PlaceGreedily(buffers.all())};
  for (Index subgraph = 0; subgraph < model.subgraphs.size(); ++subgraph) {
    auto& offsets = head.offsets.emplace_back();
    for (Index index = 0; index < model.subgraphs[subgraph].tensors.size(); ++index) {
      const HeadBuffer& buffer = buffers.tensor(subgraph, index);
      offsets.push_back(buffer.in_head ? buffer.offset : std::nullopt);
    }
    auto& scratch = head.scratch.emplace_back(footprint.operators[subgraph].size());
    for (std::size_t op = 0; op < scratch.size(); ++op) {
      const std::vector<Bytes>& sizes = footprint.operators[subgraph][op].scratch;
      for (std::size_t i = 0; i < sizes.size(); ++i)
        scratch[op].push_back({sizes[i], buffers.scratch(subgraph, op)[i].offset.value_or(0)});
    }
  }
  return head;
}

Bytes ArenaBytes(const Head& head, const Footprint& footprint) {
  const Bytes least = std::max(head.size + footprint.tail_bytes, footprint.startup_bytes);
  return RoundUp(least + footprint.margin_bytes, kArenaAlignment);
}

}  // namespace memreuse::tflite::micro
