#include "checker/planners/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "checker/analysis/events.h"
#include "checker/analysis/interference.h"
#include "checker/model/limits.h"
#include "checker/planners/groups.h"
#include "checker/planners/hazards.h"
#include "checker/planners/needed_syncs.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// Guards and rounding that a planner may put around one storage.
constexpr Bytes kMaxPaddingBytes = 4096;
// Past this many pairs of accesses, two storages are taken to race.
constexpr std::size_t kMaxAccessPairs = 1 << 16;
// Questions for each kernel, on average, in the search for horizons. Stopping early only puts them
// further away.
constexpr std::uint64_t kHorizonQuestions = 128;

void RefuseOverflow(const std::vector<Group>& groups) {
  Bytes total = 0;
  for (const Group& group : groups) {
    total +=
        group.size + group.over_read + group.alignment + kMaxPaddingBytes * group.members.size();
    if (total > kMaxTotalBytes) {
      throw InputError("", "the tensors and their alignments add up to more than 2^62 bytes");
    }
  }
}

}  // namespace

void Group::SumUpOverReads() {
  Bytes reach = size;
  for (const Member& member : members) reach = std::max(reach, member.offset + member.reach);
  over_read = reach - size;
}

Problem::Problem(Document document, const ProblemOptions& options)
    : document_(std::move(document)) {
  DeclareArenas(document_);
  analysis_ = std::make_unique<Analysis>(document_);
  Grouping grouping = FormGroups(*analysis_, document_.plan, options);
  groups_ = std::move(grouping.groups);
  containers_ = std::move(grouping.containers);
  RefuseOverflow(groups_);

  positions_.resize(graph().tensors.size());
  for (GroupId group = 0; group < groups_.size(); ++group) {
    for (std::uint32_t member = 0; member < groups_[group].members.size(); ++member) {
      positions_[groups_[group].members[member].storage] = Position{group, member};
    }
  }
  floors_.resize(arenas().size());
  for (const Placement& container : containers_) {
    const Tensor& tensor = graph().tensors[container.tensor];
    const Bytes end = container.offset + tensor.size + tensor.over_read;
    floors_[container.arena] = std::max(floors_[container.arena], end);
  }
  CompleteSyncs();
  FindHorizons();
  hazards_ = FindHazards(*analysis_);
  ComputeLifetimes();
}

void Problem::CompleteSyncs() {
  std::vector<Sync>& syncs = document_.plan.syncs;
  const std::vector<Sync> added = NeededSyncs(*analysis_, groups_);
  const std::size_t first_new = syncs.size();
  if (!added.empty()) {
    notes_.push_back(fmt::format("Added {} that any plan for this graph needs.",
                                 FormatCount(added.size(), "sync")));
    syncs.insert(syncs.end(), added.begin(), added.end());
    analysis_ = std::make_unique<Analysis>(document_);
  }
  if (const std::size_t count = NumberEvents(*analysis_, document_.plan, first_new); count > 0) {
    notes_.push_back(fmt::format("Renumbered the events of {}, whose ids were reused too early.",
                                 FormatCount(count, "sync")));
  }
}

// A kernel's horizon is the step from which every kernel is ordered after it. With k0 and k1 on two
// streams and k2 waiting for both, the horizon of k0 and of k1 is 2.
void Problem::FindHorizons() {
  if (sequential()) return;
  const auto count = static_cast<KernelId>(graph().kernels.size());
  std::vector<KernelId> done(count);  // All kernels below this are ordered before the kernel.
  horizons_.assign(count, 0);
  std::uint64_t questions = 0;
  for (KernelId kernel = 0; kernel < count; ++kernel) {
    KernelId known = analysis_->flow().BlockStart(kernel);
    for (const KernelId earlier : analysis_->order().Predecessors(kernel)) {
      known = std::max(known, done[earlier]);
    }
    for (questions += kHorizonQuestions; questions > 0 && Before(known, kernel); --questions) {
      ++known;
    }
    done[kernel] = known;
    horizons_[known] = kernel + 1;
  }
  for (KernelId kernel = 1; kernel < count; ++kernel) {
    horizons_[kernel] = std::max(horizons_[kernel], horizons_[kernel - 1]);
  }
}

void Problem::ComputeLifetimes() {
  accesses_ = FlatLists<Access>(graph().tensors.size(), [this](auto add) {
    if (sequential()) return;
    for (const Access& access : analysis_->liveness().accesses) add(access.storage, access);
  });
  for (Group& group : groups_) {
    StepRange group_steps;
    std::vector<KernelId> group_uses;
    for (Member& member : group.members) {
      StepRange steps;
      for (const LiveRange& live_range : analysis_->LiveRangesOf(member.storage))
        steps = Hull(steps, live_range.steps);
      std::vector<KernelId> uses;
      for (const Access& access : accesses_[member.storage]) {
        uses.push_back(access.kernel);
        steps = Hull(steps, {access.kernel, Step{access.kernel} + 1});
      }
      if (!hazards_.empty()) steps = Hull(steps, hazards_[member.storage]);
      group_steps = Hull(group_steps, steps);
      group_uses.insert(group_uses.end(), uses.begin(), uses.end());
      member.lifetime = LifetimeOf(steps, std::move(uses));
    }
    group.lifetime = group.members.size() == 1 ? group.members.front().lifetime
                                               : LifetimeOf(group_steps, std::move(group_uses));
  }
}

Lifetime Problem::LifetimeOf(StepRange steps, std::vector<KernelId> uses) const {
  Lifetime lifetime{.steps = steps, .settled = steps.end};
  std::ranges::sort(uses);
  uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
  // Each use is compared with only a few others, to stay linear. An entry or exit that is kept
  // needlessly only costs time.
  static constexpr std::size_t kMaxCompared = 64;
  const auto keep_unless = [](std::vector<KernelId>& kept, KernelId use, auto implied) {
    const std::span<const KernelId> few(kept.data(), std::min(kept.size(), kMaxCompared));
    if (std::ranges::none_of(few, implied)) kept.push_back(use);
  };
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const KernelId early = uses[i];
    const KernelId late = uses[uses.size() - 1 - i];
    keep_unless(lifetime.entries, early, [&](KernelId entry) { return Before(entry, early); });
    keep_unless(lifetime.exits, late, [&](KernelId exit) { return Before(late, exit); });
    lifetime.settled = std::max<Step>(lifetime.settled, horizons_[late]);
  }
  return lifetime;
}

std::optional<Position> Problem::Find(TensorId tensor) const {
  return positions_[analysis_->aliases().WindowOf(tensor).root];
}

bool Problem::Precedes(const Lifetime& a, const Lifetime& b) const {
  if (a.empty() || b.empty() || a.settled <= b.steps.first) return true;
  // Without a use of its own, `b` could not pass the order on to whatever follows it.
  if (a.steps.end > b.steps.first || b.entries.empty()) return false;
  for (const KernelId exit : a.exits) {
    for (const KernelId entry : b.entries) {
      if (!Before(exit, entry)) return false;
    }
  }
  return true;
}

bool Problem::MayOvertake(TensorId writer, TensorId other) const {
  if (hazards_.empty()) return false;
  const StepRange hazard = hazards_[other];
  return std::ranges::any_of(accesses_[writer], [&](const Access& access) {
    return access.kind != AccessKind::kRead && hazard.first <= access.kernel &&
           access.kernel < hazard.end;
  });
}

bool Problem::StoragesMayRace(TensorId a, TensorId b) const {
  if (MayOvertake(a, b) || MayOvertake(b, a)) return true;
  if (accesses_[a].size() * accesses_[b].size() > kMaxAccessPairs) return true;
  for (const Access& of_a : accesses_[a]) {
    for (const Access& of_b : accesses_[b]) {
      if (MayRace(of_a, of_b, analysis_->order())) return true;
    }
  }
  return false;
}

std::vector<InPlaceOption> Problem::InPlaceOptions() const {
  std::vector<InPlaceOption> options = FindInPlaceOptions(*analysis_);
  std::erase_if(options, [this](const InPlaceOption& option) {
    const std::optional<Position>& output = positions_[option.output];
    const std::optional<Position>& input = positions_[option.storage];
    return !option.proven || !output || !input ||
           groups_[output->group].arena != groups_[input->group].arena ||
           StoragesMayRace(option.output, option.storage);
  });
  return options;
}

Document Problem::Apply(std::span<const Bytes> offsets, std::span<const Bytes> least_sizes) const {
  assert(offsets.size() == groups_.size() && least_sizes.size() <= arenas().size());
  std::vector<Bytes> sizes = floors_;
  for (ArenaId arena = 0; arena < least_sizes.size(); ++arena) {
    sizes[arena] = std::max(sizes[arena], least_sizes[arena]);
  }
  std::vector<Placement> placements = containers_;
  for (GroupId id = 0; id < groups_.size(); ++id) {
    const Group& group = groups_[id];
    sizes[group.arena] = std::max(sizes[group.arena], offsets[id] + group.size + group.over_read);
    for (const Member& member : group.members) {
      placements.push_back({member.storage, group.arena, offsets[id] + member.offset});
      if (member.size > graph().tensors[member.storage].size) placements.back().size = member.size;
    }
  }
  std::ranges::sort(placements, {}, &Placement::tensor);

  Document planned{.graph = graph(), .schema = document_.schema, .attrs = document_.attrs};
  planned.plan = {.arenas = arenas(),
                  .placements = std::move(placements),
                  .syncs = document_.plan.syncs,
                  .fused = document_.plan.fused};
  for (ArenaId arena = 0; arena < sizes.size(); ++arena) {
    if (sizes[arena] > kMaxNumber) {
      throw InputError("arena " + Quote(arenas()[arena].id),
                       "the plan would need more than 2^53 - 1 bytes");
    }
    planned.plan.arenas[arena].size = sizes[arena];
  }
  return planned;
}

}  // namespace memreuse
