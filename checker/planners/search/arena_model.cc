#include "checker/planners/search/arena_model.h"

#include <algorithm>
#include <cassert>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

namespace memreuse::search {
namespace {

// Ties blocks to the hulls of the inputs that they may overwrite, where all else in them allows it.
class InPlaceBundler {
 public:
  InPlaceBundler(const ArenaModel& model, const std::vector<Box>& hulls, WorkBudget& budget)
      : model_(model),
        budget_(budget),
        bundles_{.boxes = hulls},
        guests_(hulls.size()),
        depths_(hulls.size()) {
    for (int block = 0; block < model.count(); ++block) bundles_.locations.push_back({block, 0});
  }

  Height SizeOfBundle(int block) const {
    return bundles_.boxes[bundles_.locations[block].box].size;
  }

  // Puts `block` at `distance` from `input`. It may lie below the bundle's start, if the bundle
  // then stays smaller than `limit`.
  bool Tie(int block, int input, Height distance, Height limit) {
    const int host = bundles_.locations[input].box;
    const Height offset = bundles_.locations[input].offset + distance;
    if (bundles_.locations[block].box != block || !guests_[block].empty() || host == block)
      return false;
    Box& box = bundles_.boxes[host];
    const Box& own = model_.hull(block);
    const Height depth = std::max(depths_[host], -offset);
    const Height size = std::max(box.size - depths_[host], offset + own.size) + depth;
    if (own.first < box.first || (depth > depths_[host] && size >= limit)) return false;
    const std::optional<Grid> grid = CommonGrid(box.grid, own.grid, offset);
    if (!grid || Clashes(block, host, offset)) return false;
    std::vector<int>& guests = guests_[host];
    const Step step = model_.group(block).lifetime.steps.first;
    if (step < latest_) return false;
    latest_ = step;
    std::erase_if(guests, [&](int guest) { return model_.hull(guest).end <= step; });
    if (std::ranges::any_of(guests, [&](int guest) { return Clashes(block, guest, offset); })) {
      return false;
    }
    guests.push_back(block);
    box = {box.first, std::max(box.end, own.end), size, *grid};
    depths_[host] = depth;
    bundles_.locations[block] = {host, offset};
    return true;
  }

  Bundles Finish() && {
    std::vector<Box> kept;
    std::vector<int> renamed(guests_.size());
    for (int block = 0; block < model_.count(); ++block) {
      if (bundles_.locations[block].box != block) continue;
      renamed[block] = static_cast<int>(kept.size());
      Grid& grid = kept.emplace_back(bundles_.boxes[block]).grid;
      grid.phase = ((grid.phase - depths_[block]) % grid.step + grid.step) % grid.step;
    }
    for (Bundles::Location& location : bundles_.locations)
      location = {renamed[location.box], location.offset + depths_[location.box]};
    bundles_.boxes = std::move(kept);
    return std::move(bundles_);
  }

 private:
  // The host's offsets that also suit a guest at `offset` in it, if one grid lies within the other.
  static std::optional<Grid> CommonGrid(Grid host, Grid guest, Height offset) {
    guest.phase = ((guest.phase - offset) % guest.step + guest.step) % guest.step;
    if (host.step < guest.step) std::swap(host, guest);
    if (host.step % guest.step != 0 || host.phase % guest.step != guest.phase) return std::nullopt;
    return host;
  }

  bool Clashes(int block, int other, Height offset) {
    model_.facts().separations.OfGroups(model_.group(block), model_.group(other), ranges_, budget_);
    const Height distance = offset - bundles_.locations[other].offset;
    return std::ranges::any_of(ranges_, [&](OpenInterval range) { return range.Holds(distance); });
  }

  const ArenaModel& model_;
  WorkBudget& budget_;
  Bundles bundles_;
  // By host, those that may still be there. Blocks are tied in the order of their first steps.
  std::vector<std::vector<int>> guests_;
  // By host, how far its guests reach below it. Until Finish(), offsets and grids are the host's.
  std::vector<Height> depths_;
  Step latest_ = std::numeric_limits<Step>::min();
  std::vector<OpenInterval> ranges_;
};

// Whether no plan can have the members closer together.
bool IsCompact(const Graph& graph, const Group& group, Bytes arena_alignment) {
  Bytes end = 0;
  for (const Member& member : group.members) {
    if (member.offset > RoundUp(end, arena_alignment)) return false;
    end = std::max(end, member.offset + graph.tensors[member.storage].size);
  }
  return end == group.size;
}

// The live ranges whose bytes are all written at their first step. Any two of these, of two
// storages, that meet in time must not share a byte, in-place permissions aside.
std::vector<LiveRange> WrittenRanges(std::span<const LiveRange> all) {
  std::vector<LiveRange> live_ranges(all.begin(), all.end());
  std::ranges::sort(live_ranges, {}, [](const LiveRange& live_range) {
    return std::tuple(live_range.steps.first, ~live_range.bytes.size(), !live_range.written,
                      live_range.bytes.begin, live_range.steps.end, live_range.via,
                      live_range.dies);
  });
  std::vector<LiveRange> written;
  const LiveRange* write = nullptr;
  for (const LiveRange& live_range : live_ranges) {
    if (write != nullptr && write->steps.first != live_range.steps.first) write = nullptr;
    if (write == nullptr && live_range.written) write = &live_range;
    if (live_range.written ||
        (write != nullptr && Intersect(write->bytes, live_range.bytes) == live_range.bytes)) {
      written.push_back(live_range);
    }
  }
  return written;
}

}  // namespace

GraphFacts::GraphFacts(const Problem& of)
    : problem(of),
      separations(of),
      groups(of.arenas().size()),
      in_place(of.arenas().size()),
      block_of(of.groups().size(), -1),
      overwritable(of.graph().tensors.size()),
      contiguous(of.arenas().size()) {
  std::vector<int> blocks(groups.size(), 0);
  for (GroupId id = 0; id < of.groups().size(); ++id) {
    const Group& group = of.groups()[id];
    groups[group.arena].push_back(id);
    if (!group.lifetime.empty() && group.size > 0) block_of[id] = blocks[group.arena]++;
  }
  const auto arena_of = [&](Position position) { return of.groups()[position.group].arena; };
  for (const InPlaceOption& option : of.InPlaceOptions()) {
    if (const auto position = of.Find(option.output))
      in_place[arena_of(*position)].push_back(option);
  }
  for (const std::vector<TensorId>& list : of.graph().contiguous) {
    for (const TensorId id : list) {
      if (const auto position = of.Find(id)) contiguous[arena_of(*position)] = true;
    }
  }
  unproven = std::ranges::any_of(of.graph().kernels, &Kernel::opaque);
  for (const Tensor& tensor : of.graph().tensors) {
    for (const TensorId input : tensor.may_overwrite) overwritable[input] = true;
    if (tensor.shifted_overwrite) {
      for (const ShiftedOverwrite& entry : *tensor.shifted_overwrite) overwritable[entry.of] = true;
    }
    if (!tensor.unproven_overwrite) continue;
    unproven = true;
    for (const UnprovenOverwrite& entry : *tensor.unproven_overwrite) overwritable[entry.of] = true;
  }
}

ArenaModel::ArenaModel(const GraphFacts& facts, ArenaId arena)
    : facts_(facts), arena_(arena), own_floor_(static_cast<Height>(facts.problem.FloorOf(arena))) {
  for (const GroupId id : facts.groups[arena]) {
    const Group& group = facts.problem.groups()[id];
    RaiseFloor(group);
    if (group.over_read > 0) over_reading_.push_back(id);
    if (facts.block_of[id] < 0) continue;
    blocks_.push_back(id);
    hulls_.push_back({group.lifetime.steps.first, group.lifetime.settled,
                      static_cast<Height>(group.size), GridOf(group)});
    for (const Member& member : group.members) AddCores(group, member);
  }
  FindLeastOverRead();
  cores_.emplace(core_boxes_);
  plain_ = hulls_ == core_boxes_ && std::ranges::all_of(blocks_, [&](GroupId id) {
             const Group& group = facts.problem.groups()[id];
             return group.members.size() == 1 &&
                    static_cast<Height>(group.over_read) == least_over_read_;
           });
  in_place_loads_ = HullLoadsAt(facts.in_place[arena]);
}

void ArenaModel::FindLeastOverRead() {
  if (facts_.problem.FloorOf(arena_) > 0 || facts_.groups[arena_].empty()) return;
  least_over_read_ = kNoLimit;
  for (const GroupId id : facts_.groups[arena_]) {
    for (const Member& member : facts_.problem.groups()[id].members) {
      const Bytes past = member.reach - std::min(member.reach, member.size);
      least_over_read_ = std::min(least_over_read_, static_cast<Height>(past));
    }
  }
}

Height ArenaModel::SizeOf(const Packing& packing) const {
  Height size = std::max(packing.height, own_floor_) + least_over_read_;
  for (const GroupId id : over_reading_) {
    const Group& group = facts_.problem.groups()[id];
    const int block = facts_.block_of[id];
    const Height offset = block < 0 ? static_cast<Height>(group.phase) : packing.offsets[block];
    size = std::max(size, offset + static_cast<Height>(group.size + group.over_read));
  }
  return size;
}

void ArenaModel::RaiseFloor(const Group& group) {
  own_floor_ = std::max(own_floor_, static_cast<Height>(group.phase + group.size));
  const auto raise = [&](Bytes size, std::span<const Member> members) {
    if (static_cast<Height>(size) <= floor_) return;
    floor_ = static_cast<Height>(size);
    floor_tensors_.clear();
    for (const Member& member : members) floor_tensors_.push_back(member.storage);
  };
  const Graph& graph = facts_.problem.graph();
  for (const Member& member : group.members)
    raise(graph.tensors[member.storage].size, {&member, 1});
  if (IsCompact(graph, group, facts_.problem.arenas()[arena_].alignment))
    raise(group.size, group.members);
}

// At each step a storage gives at most one core: the window of one of its live ranges.
void ArenaModel::AddCores(const Group& group, const Member& member) {
  const Graph& graph = facts_.problem.graph();
  Grid grid = GridOf(group);
  if (group.members.size() > 1) {
    grid = {static_cast<Height>(std::max(graph.tensors[member.storage].alignment,
                                         facts_.problem.arenas()[arena_].alignment))};
  }
  ByteRange last_window;
  for (const LiveRange& live_range :
       WrittenRanges(facts_.problem.analysis().LiveRangesOf(member.storage))) {
    const Step last = live_range.steps.end - 1;
    const bool opaque = last >= 0 && last < std::ssize(graph.kernels) && graph.kernels[last].opaque;
    const Step end =
        live_range.dies && (opaque || facts_.overwritable[live_range.via]) ? last : last + 1;
    const Step first = last_window.empty()
                           ? live_range.steps.first
                           : std::max(live_range.steps.first, core_boxes_.back().end);
    if (first >= end) continue;
    assert(!live_range.bytes.empty());  // `last_window` is empty only before the first core.
    if (live_range.bytes == last_window && first == core_boxes_.back().end) {
      core_boxes_.back().end = end;
      continue;
    }
    last_window = live_range.bytes;
    const Height phase = (grid.phase + static_cast<Height>(live_range.bytes.begin)) % grid.step;
    core_boxes_.push_back(
        {first, end, static_cast<Height>(live_range.bytes.size()), {grid.step, phase}});
    core_storages_.push_back(member.storage);
  }
}

std::vector<Height> ArenaModel::HullLoadsAt(std::span<const InPlaceOption> options) const {
  std::vector<Height> loads(options.size() + 1, 0);
  const auto index = [&](Step step) {
    return std::ranges::lower_bound(options, step, {}, &InPlaceOption::step) - options.begin();
  };
  for (const Box& hull : hulls_) {
    loads[index(hull.first)] += hull.size;
    loads[index(hull.end)] -= hull.size;
  }
  std::partial_sum(loads.begin(), loads.end(), loads.begin());
  return loads;
}

Bundles ArenaModel::TieHulls(Height target, unsigned percent, Random& random,
                             WorkBudget& budget) const {
  const Problem& problem = facts_.problem;
  const std::vector<InPlaceOption>& options = facts_.in_place[arena_];
  const auto offset_of = [&](Position at) {
    return static_cast<Height>(problem.groups()[at.group].members[at.member].offset);
  };
  budget.Spend(300 * blocks_.size());
  InPlaceBundler bundler(*this, hulls_, budget);
  // A tie costs a pass over the host's live ranges. So much is allowed even with no budget left.
  const std::uint64_t allowed = budget.spent() + 10'000'000 + 1000 * options.size();
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (budget.spent() > allowed && budget.Exhausted()) break;
    const std::optional<Position> output = problem.Find(options[i].output);
    const std::optional<Position> input = problem.Find(options[i].storage);
    if (!output || !input) continue;
    const int block = facts_.block_of[output->group];
    const int host = facts_.block_of[input->group];
    if (block < 0 || host < 0) continue;
    // A bundle is as high as its largest block all along, so unequal ones waste room elsewhere.
    const bool equal = bundler.SizeOfBundle(host) == hulls_[block].size;
    const bool needed =
        in_place_loads_[i] > target && (equal || percent == 100 || !random.OneIn(4));
    if (!needed && !(equal && random.Below(100) < percent)) continue;
    const Height step = std::max(hulls_[block].grid.step, hulls_[host].grid.step);
    const Height lead = Grid{step}.Align(static_cast<Height>(options[i].lead));
    // Along a chain of shifted permissions a bundle drifts downwards, so it is cut where keeping
    // the two apart costs no more.
    bundler.Tie(block, host,
                offset_of(*input) + static_cast<Height>(options[i].covered.begin) -
                    offset_of(*output) - lead,
                options[i].lead == 0 ? 0 : std::max(target + 1, in_place_loads_[i]));
  }
  return std::move(bundler).Finish();
}

std::vector<std::string> ArenaModel::UnusedTechniques() const {
  std::vector<std::string> techniques;
  if (!facts_.problem.sequential()) techniques.emplace_back("more syncs");
  if (facts_.contiguous[arena_]) techniques.emplace_back("padding inside contiguous lists");
  if (facts_.unproven) techniques.emplace_back("in-place running that is not proven safe");
  if (facts_.problem.FloorOf(arena_) > 0) techniques.emplace_back("moving containers");
  return techniques;
}

}  // namespace memreuse::search
