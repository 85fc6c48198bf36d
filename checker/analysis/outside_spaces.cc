#include "checker/analysis/outside_spaces.h"

#include <algorithm>
#include <map>

#include "checker/analysis/layout.h"

namespace memreuse {
namespace {

// Windows this far apart are out of bounds anyway, and sums of distances must not wrap round.
constexpr std::int64_t kFarthestTie = std::int64_t{1} << 61;

struct AnchorTie {
  TensorId anchor = 0;
  std::int64_t distance = 0;  // From the start of another anchor to its own.
};

std::map<TensorId, std::vector<AnchorTie>> OutsideTies(const Graph& graph, const Layout& layout) {
  std::map<TensorId, std::vector<AnchorTie>> ties;
  for (const std::vector<TensorId>& group : graph.same_address) {
    std::optional<TensorId> first;
    for (const TensorId id : group) {
      const Tensor& anchor = graph.tensors[layout.AnchorOf(id)];
      if (graph.tensors[id].size == 0 || layout.AddressOf(id) || !anchor.IsStorage() ||
          !(anchor.external || anchor.InPlaceAtStart())) {
        continue;
      }
      if (!first) first = id;
      if (layout.AnchorOf(*first) == layout.AnchorOf(id)) continue;
      const std::int64_t distance = static_cast<std::int64_t>(layout.OffsetInAnchor(*first)) -
                                    static_cast<std::int64_t>(layout.OffsetInAnchor(id));
      ties[layout.AnchorOf(*first)].push_back({layout.AnchorOf(id), distance});
      ties[layout.AnchorOf(id)].push_back({layout.AnchorOf(*first), -distance});
    }
  }
  return ties;
}

}  // namespace

std::unordered_map<TensorId, OutsidePlace> TieOutsideAnchors(const Graph& graph,
                                                             const Layout& layout) {
  const auto ties = OutsideTies(graph, layout);
  std::unordered_map<TensorId, OutsidePlace> places;
  for (const auto& entry : ties) {
    const TensorId space = entry.first;
    if (!places.emplace(space, OutsidePlace{space}).second) continue;
    std::vector<AnchorTie> members = {{space, 0}};
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const AnchorTie& tie : ties.at(members[i].anchor)) {
        if (!places.emplace(tie.anchor, OutsidePlace{space}).second) continue;
        members.push_back({tie.anchor, std::clamp(members[i].distance + tie.distance, -kFarthestTie,
                                                  kFarthestTie)});
      }
    }
    const std::int64_t lowest = std::ranges::min(members, {}, &AnchorTie::distance).distance;
    for (const AnchorTie& member : members) places[member.anchor].offset = member.distance - lowest;
  }
  return places;
}

}  // namespace memreuse
