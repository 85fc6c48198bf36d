#include "checker/planners/search/separations.h"

#include <algorithm>
#include <iterator>

#include "checker/analysis/in_place.h"
#include "checker/analysis/interference.h"

namespace memreuse::search {
namespace {

constexpr std::size_t kFewUses = 32;

// The distances from b's storage to a's at which these windows of them share a byte.
OpenInterval Meeting(ByteRange a, ByteRange b) {
  return {static_cast<Height>(b.begin) - static_cast<Height>(a.end),
          static_cast<Height>(b.end) - static_cast<Height>(a.begin)};
}

}  // namespace

void Unite(std::vector<OpenInterval>& ranges) {
  if (ranges.size() < 2) return;
  std::sort(ranges.begin(), ranges.end());
  std::size_t last = 0;
  for (const OpenInterval range : ranges) {
    if (range.low < ranges[last].high) {
      ranges[last].high = std::max(ranges[last].high, range.high);
    } else if (range != ranges[last]) {
      ranges[++last] = range;
    }
  }
  ranges.resize(last + 1);
}

Height LowestOutside(std::vector<OpenInterval>& ranges, Grid grid) {
  std::sort(ranges.begin(), ranges.end(),
            [](OpenInterval a, OpenInterval b) { return a.low < b.low; });
  Height offset = grid.phase;
  for (const OpenInterval range : ranges) {
    if (range.low >= offset) break;
    if (range.high > offset) offset = grid.Align(range.high);
  }
  return offset;
}

void Separations::AddOverlaps(TensorId a, TensorId b, Height shift, std::vector<OpenInterval>& out,
                              WorkBudget& budget) const {
  const Analysis& analysis = problem_.analysis();
  const auto in_place = [&](const LiveRange& writer, const LiveRange& victim, Bytes below) {
    return victim.steps.end == writer.steps.first + 1 &&
           PermissionToOverwrite(analysis, writer, victim, static_cast<Height>(below)) ==
               Permission::kProven;
  };
  const auto lead_over = [&](const LiveRange& writer, const LiveRange& victim) {
    const std::optional<Bytes> lead =
        LeadOver(problem_.graph().tensors[writer.storage], victim.via);
    return lead && in_place(writer, victim, *lead) ? std::optional<Height>(*lead) : std::nullopt;
  };
  // A cache has a live range for each of its views, and those cannot interfere with one another.
  const auto can_clash = [](const LiveRange& range) { return range.written || range.declared; };
  const std::span<const LiveRange> all_of_b = analysis.LiveRangesOf(b);
  std::vector<LiveRange> writes_of_b;
  const bool many = std::min(all_of_b.size(), analysis.LiveRangesOf(a).size()) > kFewUses;
  if (many) std::ranges::copy_if(all_of_b, std::back_inserter(writes_of_b), can_clash);
  for (const LiveRange& of_a : analysis.LiveRangesOf(a)) {
    const std::span<const LiveRange> ranges_of_b =
        many && !can_clash(of_a) ? std::span<const LiveRange>(writes_of_b) : all_of_b;
    budget.Spend(10 * ranges_of_b.size());
    for (const LiveRange& of_b : ranges_of_b) {
      if (!Interfere(of_a, of_b)) continue;
      OpenInterval clash = Meeting(of_a.bytes, of_b.bytes);
      const auto window_a = static_cast<Height>(analysis.WindowStart(of_a));
      const auto window_b = static_cast<Height>(analysis.WindowStart(of_b));
      if (const auto lead = lead_over(of_a, of_b))
        clash.low = std::max(clash.low, window_b - *lead);
      if (const auto lead = lead_over(of_b, of_a))
        clash.high = std::min(clash.high, *lead - window_a);
      const auto spare = [&](Height distance) {
        if (!clash.Holds(distance)) return;
        if (distance - clash.low > 1) out.push_back({clash.low + shift, distance + shift});
        clash.low = distance;
      };
      if (in_place(of_b, of_a, 0)) spare(-window_a);
      if (in_place(of_a, of_b, 0)) spare(window_b);
      if (clash.high - clash.low > 1) out.push_back({clash.low + shift, clash.high + shift});
    }
  }
}

void Separations::AddRaces(TensorId a, TensorId b, Height shift, std::vector<OpenInterval>& out,
                           WorkBudget& budget) const {
  if (problem_.sequential()) return;
  const std::vector<Tensor>& tensors = problem_.graph().tensors;
  const OpenInterval any = Meeting({0, tensors[a].size}, {0, tensors[b].size});
  const OpenInterval whole = {any.low + shift, any.high + shift};
  if (problem_.MayOvertake(a, b) || problem_.MayOvertake(b, a)) return out.push_back(whole);
  const bool many =
      std::min(problem_.AccessesOf(a).size(), problem_.AccessesOf(b).size()) > kFewUses;
  // Two caches have very many pairs of accesses. Mostly no distance is left for them to rule out.
  const auto settled = [&] {
    if (!many) return false;
    if (budget.Exhausted()) out.push_back(whole);
    budget.Spend(20 * out.size());
    Unite(out);
    return std::ranges::any_of(out, [&](OpenInterval range) {
      return range.low <= whole.low && whole.high <= range.high;
    });
  };
  const auto add = [&](const Access& of_a, const Access& of_b) {
    if (!MayRace(of_a, of_b, problem_.analysis().order())) return;
    const OpenInterval clash = Meeting(of_a.bytes, of_b.bytes);
    const OpenInterval shifted = {clash.low + shift, clash.high + shift};
    if (out.empty() || out.back() != shifted) out.push_back(shifted);
  };
  for (const Access& write : problem_.AccessesOf(a)) {
    if (write.kind == AccessKind::kRead) continue;
    if (settled()) return;
    budget.Spend(10 * problem_.AccessesOf(b).size());
    for (const Access& other : problem_.AccessesOf(b)) add(write, other);
  }
  for (const Access& write : problem_.AccessesOf(b)) {
    if (write.kind == AccessKind::kRead) continue;
    if (settled()) return;
    budget.Spend(10 * problem_.AccessesOf(a).size());
    for (const Access& other : problem_.AccessesOf(a)) add(other, write);
  }
}

void Separations::OfGroups(const Group& a, const Group& b, std::vector<OpenInterval>& out,
                           WorkBudget& budget, bool races) const {
  out.clear();
  for (const Member& of_a : a.members) {
    if (Apart(of_a.lifetime, b.lifetime)) continue;
    budget.Spend(20 + b.members.size());
    for (const Member& of_b : b.members) {
      if (Apart(of_a.lifetime, of_b.lifetime)) continue;
      const Height shift = static_cast<Height>(of_b.offset) - static_cast<Height>(of_a.offset);
      AddOverlaps(of_a.storage, of_b.storage, shift, out, budget);
      if (races) AddRaces(of_a.storage, of_b.storage, shift, out, budget);
    }
  }
  Unite(out);
}

}  // namespace memreuse::search
