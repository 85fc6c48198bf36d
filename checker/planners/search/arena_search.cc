#include "checker/planners/search/arena_search.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "checker/planners/search/skyline.h"

namespace memreuse::search {
namespace {

// One pass under the exact rules takes time in the square of this.
constexpr int kMaxBlocksForExactRules = 40'000;

// The cores of a fullest section.
std::vector<int> FullestCores(const Boxes& cores) {
  std::vector<int> fullest;
  for (const Boxes::Item& item : cores.items()) {
    if (item.first <= cores.fullest() && cores.fullest() < item.end) fullest.push_back(item.source);
  }
  return fullest;
}

}  // namespace

void OpenArena(const ArenaModel& model, SearchState& state, WorkBudget& budget) {
  state.Prove({.size = model.cores().lower_bound(), .cores = FullestCores(model.cores())}, true);
  state.Prove({model.floor(), model.floor_tensors()}, true);
  state.Prove({model.own_floor(), model.floor_tensors()}, model.UnusedTechniques().empty());
  Random random(0);
  if (model.plain()) {
    state.Offer(FirstPacking(model.cores(), budget));
    return;
  }
  const Bundles bundles = model.TieHulls(state.snapshot().lowest, 100, random, budget);
  const Boxes boxes(bundles.boxes);
  state.Offer(bundles.Unpack(FirstPacking(boxes, budget)));
}

ArenaSearch::Bundling::Bundling(Bundles made, Random& random, WorkBudget& budget)
    : bundles(std::move(made)), boxes(bundles.boxes), search(boxes, random, budget) {}

ArenaSearch::ArenaSearch(const ArenaModel& model, SearchState& state, Random& random,
                         WorkBudget& budget)
    : model_(model),
      state_(state),
      random_(random),
      budget_(budget),
      exact_rules_(!model.plain() && model.count() <= kMaxBlocksForExactRules),
      proofs_hold_for_any_plan_(model.UnusedTechniques().empty()),
      cores_(model.cores(), random, budget),
      glues_(model.plain() && GlueSearch::Suits(model.cores())),
      neighbours_(model, budget),
      orders_(model, neighbours_, random, budget),
      pairs_(model, neighbours_, random, budget) {}

std::uint64_t ArenaSearch::ShareOf(Method method, const SearchState::Snapshot& snapshot) const {
  const Problem& problem = model_.facts().problem;
  const bool can_prove = exact_rules_ && !problem.analysis().order().wide();
  switch (method) {
    case kCores:
      if (model_.plain()) return 48;
      return exact_rules_ && !cores_.Settled(snapshot.lowest, snapshot.highest) ? 4 : 0;
    case kHulls:
      return 8;
    case kGlued:
      if (!glues_) return 0;
      // Where most boxes stay by themselves, the bundles are little easier than the cores.
      return glue_ && 2 * glue_->count() > model_.count() ? 4 : 24;
    case kOrders:
      return exact_rules_ ? 12 : 0;
    case kPairs:
      return can_prove && model_.count() <= PairSearch::kMaxBlocks ? 8 : 0;
    default:
      return can_prove ? 1 : 0;
  }
}

void ArenaSearch::Attempt() {
  const SearchState::Snapshot snapshot = state_.snapshot();
  if (snapshot.finished()) return;
  Method method = kHulls;
  std::uint64_t least = WorkBudget::kUnlimited;
  for (const Method other : {kCores, kHulls, kGlued, kOrders, kPairs, kCliques}) {
    const std::uint64_t share = ShareOf(other, snapshot);
    if (share == 0 || work_[other] / share >= least) continue;
    least = work_[other] / share;
    method = other;
  }
  const std::uint64_t before = budget_.spent();
  budget_.Spend(1000);
  if (method == kCores) TryCores(snapshot);
  if (method == kHulls) TryHulls(snapshot);
  if (method == kGlued) TryGlued(snapshot);
  if (method == kPairs) TryPairs(snapshot);
  if (method == kCliques) TryCliques(snapshot);
  if (method == kOrders) {
    // Halfway keeps the peaks that matter in view, where the bound may be far out of reach.
    const Height target = snapshot.highest - (snapshot.highest - snapshot.lowest) / 2;
    if (std::optional<Packing> packing = orders_.Attempt(target)) state_.Offer(std::move(*packing));
  }
  work_[method] += budget_.spent() - before;
}

void ArenaSearch::Settle(const std::vector<Height>& offsets) {
  if (!exact_rules_ || state_.snapshot().finished()) return;
  if (std::optional<Packing> packing = orders_.Settle(offsets)) state_.Offer(std::move(*packing));
}

void ArenaSearch::TryCores(const SearchState::Snapshot& snapshot) {
  std::optional<Packing> packing = cores_.Attempt(snapshot.lowest, snapshot.highest);
  if (cores_.lower_bound() + model_.least_over_read() > snapshot.bound) {
    state_.Prove({.size = cores_.lower_bound(), .cores = cores_.culprits()}, true);
  }
  if (!packing) return;
  if (model_.plain()) {
    state_.Offer(std::move(*packing));
    return;
  }
  // A packing of the cores is seldom safe, but it suggests an order.
  std::vector<Height> offsets(model_.count(), kNoLimit);
  for (int core = 0; core < model_.cores().count(); ++core) {
    const auto position = model_.facts().problem.Find(model_.StorageOfCore(core));
    if (!position) continue;
    Height& offset = offsets[model_.facts().block_of[position->group]];
    offset = std::min(offset, packing->offsets[core]);
  }
  Settle(offsets);
}

void ArenaSearch::TryHulls(const SearchState::Snapshot& snapshot) {
  // Where the exact rules can improve on them, even packings above the best are of use.
  const Height highest = exact_rules_ ? kNoLimit : snapshot.highest;
  if (!bundling_ || bundling_->Over(snapshot.lowest, highest)) {
    const Height target = DrawTarget(snapshot.lowest, snapshot.highest, random_);
    Bundles bundles = model_.TieHulls(target, 50 * random_.Below(3), random_, budget_);
    if (model_.plain() || random_.OneIn(4)) Coalesce(bundles, random_, budget_);
    if (budget_.Exhausted()) return;
    bundling_ = std::make_unique<Bundling>(std::move(bundles), random_, budget_);
    bundling_->attempts_left = 3 + 4 * bundling_lengths_.Next();
  }
  TryBundling(*bundling_, snapshot.lowest, highest);
}

void ArenaSearch::TryGlued(const SearchState::Snapshot& snapshot) {
  constexpr std::uint64_t kGlueWorkPerBox = 2000;
  constexpr std::uint64_t kMaxGlueWork = 10'000'000;
  if (!glued_ || glued_->Over(snapshot.lowest, snapshot.highest)) {
    if (!glue_) glue_.emplace(model_.cores(), random_, budget_);
    const std::uint64_t length = glue_lengths_.Next();
    glue_->Improve(length * std::min(kMaxGlueWork, kGlueWorkPerBox * model_.count()));
    if (budget_.Exhausted()) return;
    glued_ = std::make_unique<Bundling>(glue_->bundles(), random_, budget_);
    glued_->attempts_left = 3 + 4 * length;
  }
  TryBundling(*glued_, snapshot.lowest, snapshot.highest);
}

void ArenaSearch::TryBundling(Bundling& bundling, Height lowest, Height highest) {
  --bundling.attempts_left;
  const std::optional<Packing> of_boxes = bundling.search.Attempt(lowest, highest);
  if (!of_boxes) return;
  const Packing packing = bundling.bundles.Unpack(*of_boxes);
  state_.Offer(packing);
  Settle(packing.offsets);
}

Bound ArenaSearch::BoundOfBlocks(Height size, const std::vector<int>& blocks) const {
  Bound bound{.size = size};
  for (const int block : blocks) {
    for (const Member& member : model_.group(block).members)
      bound.tensors.push_back(member.storage);
  }
  return bound;
}

void ArenaSearch::TryPairs(const SearchState::Snapshot& snapshot) {
  constexpr std::uint64_t kPairWork = 200'000;
  const Height capacity = DrawTarget(snapshot.lowest, snapshot.highest, random_);
  const Outcome outcome = pairs_.Solve(capacity, kPairWork * pair_lengths_.Next());
  if (outcome == Outcome::kFound) state_.Offer(pairs_.packing());
  if (outcome != Outcome::kImpossible) return;
  std::vector<int> all(model_.count());
  std::iota(all.begin(), all.end(), 0);
  state_.Prove(BoundOfBlocks(capacity + 1, all), proofs_hold_for_any_plan_);
}

void ArenaSearch::TryCliques(const SearchState::Snapshot& snapshot) {
  std::vector<int> clique;
  const Height size = DrawCliqueBound(model_, neighbours_, random_, budget_, clique);
  if (size + model_.least_over_read() > snapshot.own_bound)
    state_.Prove(BoundOfBlocks(size, clique), proofs_hold_for_any_plan_);
}

}  // namespace memreuse::search
