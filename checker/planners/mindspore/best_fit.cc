#include "checker/planners/mindspore/best_fit.h"

#include <algorithm>
#include <queue>
#include <tuple>

#include "checker/analysis/hints.h"
#include "checker/analysis/mindspore/ancestors.h"
#include "checker/analysis/mindspore/tensor_table.h"
#include "checker/planners/occupants.h"

namespace memreuse::best_fit {
namespace {

constexpr Bytes kGuard = 512;

// Within a step, inputs go first, by slot. Workspaces wait for the next kernel.
enum class Phase : std::uint8_t { kInput, kOther, kWorkspace };

struct ReleaseTime {
  Step step = 0;
  Phase phase = Phase::kOther;
  std::size_t order = 0;

  bool operator<(const ReleaseTime& other) const {
    return std::tie(step, phase, order) < std::tie(other.step, other.phase, other.order);
  }
};

struct Request {
  std::optional<GroupId> group;  // None for a ref that upstream gives a block it never uses.
  ArenaId arena = 0;
  TensorId tensor = 0;
  Bytes size = 0;
  Bytes lead = 0;  // The guard in front, which `size` includes.
  bool guarded = false;
  std::optional<ReleaseTime> due;  // None: never released.
};

class Walk {
 public:
  Walk(const Problem& problem, const Observer& observer)
      : problem_(problem),
        graph_(problem.graph()),
        observer_(observer),
        table_(problem.analysis()),
        stream_groups_(StreamGroupsOf(graph_)),
        ancestors_(problem.analysis()),
        claimed_(problem.groups().size()),
        last_read_(table_.rows().size()),
        lists_(problem.arenas().size()),
        occupants_(problem.arenas().size(), Occupants(problem)) {
    for (const Group& group : problem.groups()) outcome_.offsets.push_back(group.Align(0));
    for (KernelId kernel = 0; kernel < graph_.kernels.size(); ++kernel) {
      std::size_t slot = 0;
      for (const RowId row : table_.Inputs(kernel))
        last_read_[row] = {kernel, Phase::kInput, slot++};
    }
  }

  Outcome Run() {
    std::vector<std::pair<Step, GroupId>> starts;
    for (GroupId id = 0; id < problem_.groups().size(); ++id) {
      const Lifetime& lifetime = problem_.groups()[id].lifetime;
      if (!lifetime.empty()) starts.emplace_back(lifetime.steps.first, id);
    }
    std::ranges::sort(starts);
    auto next = starts.begin();
    const auto take_until = [&](Step end) {
      std::vector<GroupId> groups;
      for (; next != starts.end() && next->first < end; ++next) groups.push_back(next->second);
      return groups;
    };
    for (const GroupId id : take_until(0)) PlaceOutsideKernels(id);
    for (KernelId kernel = 0; kernel < graph_.kernels.size(); ++kernel) {
      if (!RunKernel(kernel, take_until(Step{kernel} + 1))) return outcome_;
    }
    for (const GroupId id : take_until(INT64_MAX)) PlaceOutsideKernels(id);
    for (const MembufList& list : lists_) outcome_.sizes.push_back(list.size());
    return std::move(outcome_);
  }

 private:
  void PlaceOutsideKernels(GroupId id) {
    kernel_.reset();
    step_ = problem_.groups()[id].lifetime.steps.first;
    ReleaseBefore({step_, Phase::kInput});
    PlaceAlone(RequestFor(id, problem_.groups()[id].members.front().storage));
  }

  bool RunKernel(KernelId kernel, const std::vector<GroupId>& starting) {
    kernel_ = kernel;
    step_ = kernel;
    ReleaseBefore({step_, Phase::kInput});
    grown_ = false;
    PlaceOutputs(kernel);
    if (grown_ && observer_ && !observer_(kernel, Moment::kGrown, lists_)) return false;
    for (const TensorId workspace : graph_.kernels[kernel].workspaces) {
      if (const auto id = GroupStartingWith(workspace)) PlaceAlone(RequestFor(*id, workspace));
    }
    for (const GroupId id : starting) {
      if (!claimed_[id]) PlaceAlone(RequestFor(id, problem_.groups()[id].members.front().storage));
    }
    ReleaseBefore({step_, Phase::kWorkspace});
    return !observer_ || observer_(kernel, Moment::kDone, lists_);
  }

  std::optional<GroupId> GroupStartingWith(TensorId tensor) const {
    const std::optional<Position> at = problem_.Find(tensor);
    if (!at || claimed_[at->group] || !graph_.tensors[tensor].IsStorage()) return std::nullopt;
    const Lifetime& lifetime = problem_.groups()[at->group].lifetime;
    return lifetime.empty() || lifetime.steps.first == step_ ? std::optional(at->group)
                                                             : std::nullopt;
  }

  // Postpones `request` until upstream would release the row.
  void KeepFor(RowId id, Request& request) const {
    const Row& row = table_.rows()[id];
    const std::string& op = graph_.kernels[row.producer].op;
    if (row.pinned() || (row.reads == 0 && (op == "BatchNorm" || op == "BatchNormGrad"))) {
      request.due.reset();
    } else if (request.due && row.reads > 0 && last_read_[id].step >= request.due->step) {
      request.due = last_read_[id];
    }
    request.guarded |= row.kind == RowKind::kCommunication;
  }

  Request RequestFor(GroupId id, TensorId leader) {
    claimed_[id] = true;
    const Group& group = problem_.groups()[id];
    const bool aligned = kGuard % group.alignment == 0 && group.phase == 0;
    const Step last = group.lifetime.empty() ? step_ : group.lifetime.steps.end - 1;
    const bool workspace = problem_.analysis().IsWorkspace(leader);
    Request request{
        .group = id,
        .arena = group.arena,
        .tensor = leader,
        .size =
            RoundUp(std::max<Bytes>(group.size, 1) + (aligned ? 0 : group.alignment - 1), kGuard),
        .due = ReleaseTime{last, workspace ? Phase::kWorkspace : Phase::kOther, requests_++}};
    for (const Member& member : group.members) {
      if (const auto row = table_.RowOf(member.storage)) KeepFor(*row, request);
    }
    return request;
  }

  std::optional<Request> RequestForOutput(RowId id) {
    const Row& row = table_.rows()[id];
    if (const auto group = GroupStartingWith(row.tensor)) return RequestFor(*group, row.tensor);
    const Tensor& tensor = graph_.tensors[row.tensor];
    if (!tensor.IsRef() || row.kind == RowKind::kRefOutput || row.producer != kernel_) {
      return std::nullopt;
    }
    const std::optional<Position> origin = problem_.Find(row.tensor);
    Request request{.arena = origin ? problem_.groups()[origin->group].arena : 0,
                    .tensor = row.tensor,
                    .size = Pad(tensor.size),
                    .due = ReleaseTime{step_, Phase::kOther, requests_++}};
    KeepFor(id, request);
    return request;
  }

  void PlaceOutputs(KernelId kernel) {
    std::vector<Request> requests;
    for (const RowId row : table_.Outputs(kernel)) {
      if (const auto request = RequestForOutput(row)) requests.push_back(*request);
    }
    const auto elsewhere = [&](const Request& r) { return r.arena != requests.front().arena; };
    if (!table_.IsCommunication(kernel) || requests.empty() ||
        std::ranges::any_of(requests, elsewhere)) {
      for (const Request& request : requests) PlaceAlone(request);
      return;
    }
    Bytes wanted = 2 * kGuard;
    for (const Request& request : requests) wanted += request.guarded ? request.size : 0;
    requests.front().lead = kGuard;
    requests.front().size += requests.size() == 1 ? 2 * kGuard : kGuard;
    Bytes needed = 0;
    for (const Request& request : requests) needed += request.size;
    PlaceTogether(requests, std::max(wanted, needed));
  }

  void PlaceAlone(Request request) {
    if (request.guarded) {
      request.lead = kGuard;
      request.size += 2 * kGuard;
    }
    PlaceTogether({&request, 1}, request.size);
  }

  // The bytes that the request's tensors use, if its block starts at `begin`.
  ByteRange DataOf(const Request& request, const Group& group, Bytes begin) const {
    const Bytes offset = group.Align(begin + request.lead);
    const bool single = group.members.size() == 1;
    return {offset, offset + (single ? graph_.tensors[group.members[0].storage].size : group.size)};
  }

  std::optional<Bytes> FirstRace(std::span<const Request> requests, Bytes begin) {
    for (const Request& request : requests) {
      if (request.group) {
        const Group& group = problem_.groups()[*request.group];
        const ByteRange data = DataOf(request, group, begin);
        if (!data.empty() && !group.lifetime.empty()) {
          if (const auto end = occupants_[group.arena].FirstRace(data, group.lifetime)) return end;
        }
      }
      begin += request.size;
    }
    return std::nullopt;
  }

  // Where the first block that will do starts, else the list's end. Where upstream's choice would
  // race, the rest of that block is tried: merging would otherwise put most free bytes out of
  // reach.
  std::pair<Bytes, Reuse> Find(std::span<const Request> requests, Bytes wanted) {
    const MembufList& list = lists_[requests.front().arena];
    Bytes begin = 0;
    for (const ByteRange& block : list.free_blocks()) {
      if (block.size() < wanted) continue;
      begin = std::max(begin, block.begin);
      if (begin + wanted > block.end) continue;
      const std::optional<Reuse> reuse = Permit(list.blocks().at(block.begin).owner);
      while (reuse && begin + wanted <= block.end) {
        const std::optional<Bytes> race_end = FirstRace(requests, begin);
        if (!race_end) return {begin, *reuse};
        begin = RoundUp(*race_end, kGuard);
      }
    }
    return {list.size(), Reuse::kNew};
  }

  void PlaceTogether(std::span<const Request> requests, Bytes wanted) {
    auto [begin, reuse] = Find(requests, wanted);
    grown_ |= reuse == Reuse::kNew;
    for (const Request& request : requests) {
      lists_[request.arena].Take({request.arena,
                                  {begin, begin + request.size},
                                  true,
                                  table_.TagOf(request.tensor).value_or(kNoProducerTag),
                                  kernel_,
                                  reuse,
                                  request.tensor});
      if (request.due) releases_.emplace(*request.due, request.arena, begin);
      if (request.group) {
        const Group& group = problem_.groups()[*request.group];
        const ByteRange data = DataOf(request, group, begin);
        outcome_.offsets[*request.group] = data.begin;
        occupants_[group.arena].Record(data, group.lifetime);
      }
      begin += request.size;
    }
  }

  void ReleaseBefore(ReleaseTime moment) {
    for (; !releases_.empty() && std::get<ReleaseTime>(releases_.top()) < moment; releases_.pop()) {
      const auto [due, arena, begin] = releases_.top();
      lists_[arena].Release(begin, [this](std::optional<KernelId> owner) { return Permit(owner); });
    }
  }

  std::optional<Reuse> Permit(std::optional<KernelId> owner) {
    if (!owner || !kernel_) return Reuse::kSameStream;
    const StreamId theirs = graph_.kernels[*owner].stream;
    const StreamId ours = graph_.kernels[*kernel_].stream;
    if (theirs == ours) return Reuse::kSameStream;
    const auto vetoes = [&](const std::vector<StreamId>& group) {
      const auto their_place = std::ranges::find(group, theirs);
      return their_place != group.end() && std::find(their_place, group.end(), ours) == group.end();
    };
    if (std::ranges::none_of(stream_groups_, vetoes)) return Reuse::kBetweenStreams;
    if (ancestors_.Includes(*kernel_, *owner)) return Reuse::kDependence;
    return std::nullopt;
  }

  using Release = std::tuple<ReleaseTime, ArenaId, Bytes>;

  const Problem& problem_;
  const Graph& graph_;
  const Observer& observer_;
  TensorTable table_;
  std::vector<std::vector<StreamId>> stream_groups_;
  Ancestors ancestors_;
  std::vector<bool> claimed_;
  std::vector<ReleaseTime> last_read_;
  std::vector<MembufList> lists_;
  std::vector<Occupants> occupants_;
  std::priority_queue<Release, std::vector<Release>, std::greater<>> releases_;
  std::optional<KernelId> kernel_;
  Step step_ = 0;
  std::size_t requests_ = 0;
  bool grown_ = false;
  Outcome outcome_;
};

}  // namespace

Outcome PlaceInMembufs(const Problem& problem, const Observer& observer) {
  return Walk(problem, observer).Run();
}

}  // namespace memreuse::best_fit
