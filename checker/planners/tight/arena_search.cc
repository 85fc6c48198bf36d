#include "checker/planners/tight/arena_search.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "checker/planners/tight/skyline.h"

namespace memreuse::tight {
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

void OpenArena(const ArenaModel& model, Standing& standing, Effort& effort) {
  standing.Prove({.size = model.cores().lower_bound(), .cores = FullestCores(model.cores())}, true);
  standing.Prove({model.floor(), model.floor_tensors()}, true);
  standing.Prove({model.own_floor(), model.floor_tensors()}, model.Liberties().empty());
  Random random(0);
  if (model.plain()) {
    standing.Offer(FirstPacking(model.cores(), effort));
    return;
  }
  const Bundles bundles = model.TieHulls(standing.figures().lowest, 100, random, effort);
  const Boxes boxes(bundles.boxes);
  standing.Offer(bundles.Unpack(FirstPacking(boxes, effort)));
}

ArenaSearch::Bundling::Bundling(Bundles made, Random& random, Effort& effort)
    : bundles(std::move(made)), boxes(bundles.boxes), search(boxes, random, effort) {}

ArenaSearch::ArenaSearch(const ArenaModel& model, Standing& standing, Random& random,
                         Effort& effort)
    : model_(model),
      standing_(standing),
      random_(random),
      effort_(effort),
      exact_rules_(!model.plain() && model.count() <= kMaxBlocksForExactRules),
      rules_bind_all_(model.Liberties().empty()),
      cores_(model.cores(), random, effort),
      neighbours_(model, effort),
      orders_(model, neighbours_, random, effort),
      pairs_(model, neighbours_, random, effort) {}

std::uint64_t ArenaSearch::ShareOf(Method method, const Standing::Figures& figures) const {
  const Problem& problem = model_.facts().problem;
  const bool can_prove = exact_rules_ && !problem.analysis().order().wide();
  switch (method) {
    case kCores:
      if (model_.plain()) return 48;
      return exact_rules_ && !cores_.Settled(figures.lowest, figures.highest) ? 4 : 0;
    case kHulls:
      return 8;
    case kOrders:
      return exact_rules_ ? 12 : 0;
    case kPairs:
      return can_prove && model_.count() <= PairSearch::kMaxBlocks ? 8 : 0;
    default:
      return can_prove ? 1 : 0;
  }
}

void ArenaSearch::Attempt() {
  const Standing::Figures figures = standing_.figures();
  if (figures.finished()) return;
  Method method = kHulls;
  std::uint64_t least = Effort::kUnlimited;
  for (const Method other : {kCores, kHulls, kOrders, kPairs, kCliques}) {
    const std::uint64_t share = ShareOf(other, figures);
    if (share == 0 || work_[other] / share >= least) continue;
    least = work_[other] / share;
    method = other;
  }
  const std::uint64_t before = effort_.spent();
  effort_.Spend(1000);
  if (method == kCores) TryCores(figures);
  if (method == kHulls) TryHulls(figures);
  if (method == kPairs) TryPairs(figures);
  if (method == kCliques) TryCliques(figures);
  if (method == kOrders) {
    // Halfway keeps the peaks that matter in view, where the bound may be far out of reach.
    const Height target = figures.highest - (figures.highest - figures.lowest) / 2;
    if (std::optional<Packing> packing = orders_.Attempt(target))
      standing_.Offer(std::move(*packing));
  }
  work_[method] += effort_.spent() - before;
}

void ArenaSearch::Settle(const std::vector<Height>& offsets) {
  if (!exact_rules_ || standing_.figures().finished()) return;
  if (std::optional<Packing> packing = orders_.Settle(offsets))
    standing_.Offer(std::move(*packing));
}

void ArenaSearch::TryCores(const Standing::Figures& figures) {
  std::optional<Packing> packing = cores_.Attempt(figures.lowest, figures.highest);
  if (cores_.lower_bound() > figures.bound) {
    standing_.Prove({.size = cores_.lower_bound(), .cores = cores_.culprits()}, true);
  }
  if (!packing) return;
  if (model_.plain()) {
    standing_.Offer(std::move(*packing));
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

void ArenaSearch::TryHulls(const Standing::Figures& figures) {
  // Where the exact rules can improve on them, even packings above the best are of use.
  const Height highest = exact_rules_ ? kNoLimit : figures.highest;
  if (!bundling_ || bundling_->attempts_left == 0 ||
      bundling_->search.Settled(figures.lowest, highest)) {
    const Height target = DrawTarget(figures.lowest, figures.highest, random_);
    Bundles bundles = model_.TieHulls(target, 50 * random_.Below(3), random_, effort_);
    if (model_.plain() || random_.OneIn(4)) Glue(bundles, random_, effort_);
    if (effort_.Exhausted()) return;
    bundling_ = std::make_unique<Bundling>(std::move(bundles), random_, effort_);
    bundling_->attempts_left = 3 + 4 * bundling_lengths_.Next();
  }
  --bundling_->attempts_left;
  const std::optional<Packing> of_boxes = bundling_->search.Attempt(figures.lowest, highest);
  if (!of_boxes) return;
  const Packing packing = bundling_->bundles.Unpack(*of_boxes);
  standing_.Offer(packing);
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

void ArenaSearch::TryPairs(const Standing::Figures& figures) {
  constexpr std::uint64_t kPairWork = 200'000;
  const Height capacity = DrawTarget(figures.lowest, figures.highest, random_);
  const Outcome outcome = pairs_.Solve(capacity, kPairWork * pair_lengths_.Next());
  if (outcome == Outcome::kFound) standing_.Offer(pairs_.packing());
  if (outcome != Outcome::kImpossible) return;
  std::vector<int> all(model_.count());
  std::iota(all.begin(), all.end(), 0);
  standing_.Prove(BoundOfBlocks(capacity + 1, all), rules_bind_all_);
}

void ArenaSearch::TryCliques(const Standing::Figures& figures) {
  std::vector<int> clique;
  const Height size = DrawCliqueBound(model_, neighbours_, random_, effort_, clique);
  if (size > figures.own_bound) standing_.Prove(BoundOfBlocks(size, clique), rules_bind_all_);
}

}  // namespace memreuse::tight
