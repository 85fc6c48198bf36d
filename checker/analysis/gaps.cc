#include "checker/analysis/gaps.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checker/analysis/analysis.h"
#include "checker/analysis/byte_ranges.h"
#include "checker/model/limits.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"

namespace memreuse {
namespace {

// Appends where the tensor's own bytes `part` lie in its storage.
void AppendRuns(const Analysis& analysis, TensorId id, ByteRange part,
                std::vector<ByteRange>& runs) {
  const Tensor& tensor = analysis.graph().tensors[id];
  const Window& window = analysis.aliases().WindowOf(id);
  const Bytes run = tensor.IsStrided() ? tensor.size / tensor.alias->rows : tensor.size;
  const Bytes gap = tensor.IsStrided() ? tensor.alias->stride - run : 0;
  while (!part.empty()) {
    const Bytes row = part.begin / run;
    const Bytes end = std::min(part.end, (row + 1) * run);
    const ByteRange bytes = Within(window, {part.begin + row * gap, end + row * gap}).bytes;
    if (!bytes.empty()) runs.push_back(bytes);
    part.begin = end;
  }
}

class GapCutter {
 public:
  explicit GapCutter(const Analysis& analysis)
      : analysis_(analysis), zeroed_(ZeroedBytesByStorage(analysis)) {}

  // `Item` is a live range or an access.
  template <typename Item, typename Mark>
  void Cut(std::vector<Item>& items, Mark mark) {
    std::vector<Item> cut;
    cut.reserve(items.size());
    for (Item item : items) {
      const bool strided = analysis_.graph().tensors[item.via].IsStrided();
      const auto zeroed = zeroed_.find(item.storage);
      if (!strided && zeroed == zeroed_.end()) {
        cut.push_back(item);
        continue;
      }
      std::vector<ByteRange> pieces = {item.bytes};
      if (strided) pieces = BytesOf(analysis_, item.via);
      Count(item.via, pieces.size());
      if (zeroed != zeroed_.end()) pieces = Without(pieces, zeroed->second);
      Count(item.via, zeroed == zeroed_.end() ? 0 : pieces.size());
      mark(item);
      for (const ByteRange piece : pieces) {
        item.bytes = piece;
        cut.push_back(item);
      }
    }
    items = std::move(cut);
  }

  void AddZeroed(Liveness& liveness) const {
    for (const auto& [storage, ranges] : zeroed_) {
      for (const ByteRange bytes : ranges) {
        liveness.live_ranges.push_back({.storage = storage,
                                        .via = storage,
                                        .bytes = bytes,
                                        .steps = liveness.run,
                                        .counted = false,
                                        .piece = true,
                                        .zeroed = true});
      }
    }
  }

 private:
  void Count(TensorId id, std::size_t pieces) {
    if ((pieces_ += pieces) <= kMaxPieces) return AnnounceTable(pieces_);
    throw InputError(
        fmt::format("/graph/tensors/{}", id),
        fmt::format("with {}, the rows and zeroed ranges of all tensors, counted at each use, "
                    "pass the limit of {}",
                    Quote(analysis_.graph().tensors[id].id), FormatNumber(kMaxPieces)));
  }

  const Analysis& analysis_;
  const std::map<TensorId, std::vector<ByteRange>> zeroed_;
  std::uint64_t pieces_ = 0;
};

}  // namespace

std::vector<ByteRange> BytesOf(const Analysis& analysis, TensorId tensor) {
  std::vector<ByteRange> runs;
  AppendRuns(analysis, tensor, {0, analysis.graph().tensors[tensor].size}, runs);
  return runs;
}

std::vector<ByteRange> ZeroedBytesOf(const Analysis& analysis, TensorId tensor) {
  std::vector<ByteRange> runs;
  if (const auto& zeroed = analysis.graph().tensors[tensor].zeroed) {
    for (const ByteRange part : Merged(*zeroed)) AppendRuns(analysis, tensor, part, runs);
  }
  return runs;
}

std::map<TensorId, std::vector<ByteRange>> ZeroedBytesByStorage(const Analysis& analysis) {
  std::map<TensorId, std::vector<ByteRange>> zeroed;
  for (TensorId id = 0; id < analysis.graph().tensors.size(); ++id) {
    if (!analysis.graph().tensors[id].zeroed || !analysis.IsStored(id)) continue;
    const TensorId root = analysis.aliases().WindowOf(id).root;
    for (const ByteRange bytes : ZeroedBytesOf(analysis, id)) zeroed[root].push_back(bytes);
  }
  for (auto& [storage, ranges] : zeroed) ranges = Merged(std::move(ranges));
  return zeroed;
}

void CutGaps(const Analysis& analysis, Liveness& liveness) {
  if (std::ranges::none_of(analysis.graph().tensors, &Tensor::HasGaps)) return;
  GapCutter cutter(analysis);
  cutter.Cut(liveness.live_ranges, [](LiveRange& live_range) { live_range.piece = true; });
  cutter.Cut(liveness.accesses, [](const Access&) {});
  cutter.AddZeroed(liveness);
}

}  // namespace memreuse
