#include "checker/planners/search/glue_search.h"

#include <algorithm>
#include <utility>

namespace memreuse::search {
namespace {

// A move is kept once in so many times for each bundle that it adds.
constexpr std::uint64_t kOddsAgainstWorse = 10;
// On the way down to the subtree to move, it stops at one node in so many.
constexpr std::uint64_t kOddsAgainstStopping = 3;
// Each step looks through the boxes that start or end at one time.
constexpr int kMaxGluedAtOnce = 1000;

}  // namespace

bool GlueSearch::Suits(const Boxes& boxes) {
  return boxes.freely_stacked() && boxes.most_at_once() <= kMaxGluedAtOnce && boxes.NearlyFull();
}

GlueSearch::GlueSearch(const Boxes& boxes, Random& random, WorkBudget& budget)
    : boxes_(boxes),
      random_(random),
      budget_(budget),
      nodes_(2 * boxes.items().size()),
      starting_(boxes.sections() + 1),
      ending_(boxes.sections() + 1) {
  for (int i = 0; i < boxes.count(); ++i) {
    const Boxes::Item& item = boxes.items()[i];
    nodes_[i] = {item.first, item.end, item.padded};
    starting_[item.first].push_back(i);
    ending_[item.end].push_back(i);
    AddRoot(i);
    unused_.push_back(boxes.count() + i);
  }
  budget.Spend(100 * boxes.items().size());
}

void GlueSearch::Improve(std::uint64_t work) {
  const std::uint64_t end = budget_.spent() + work;
  GlueLoose();
  while (count() > 1 && budget_.spent() < end && !budget_.Exhausted()) TryMove();
}

void GlueSearch::TryMove() {
  const int before = count();
  steps_.clear();
  int node = roots_[random_.Below(roots_.size())];
  while (nodes_[node].left != kNone && !random_.OneIn(kOddsAgainstStopping))
    node = random_.OneIn(2) ? nodes_[node].left : nodes_[node].right;
  Detach(node);
  if (const int partner = DrawPartner(node, false); partner != kNone) {
    Detach(partner);
    Glue(node, partner);
  }
  GlueLoose();
  int added = count() - before;
  while (added > 0 && random_.OneIn(kOddsAgainstWorse)) --added;
  if (added <= 0) return;
  for (std::size_t i = steps_.size(); i-- > 0;) {
    const Step step = steps_[i];
    if (step.glued) {
      Split(step.node);
    } else {
      Glue(step.left, step.right);
    }
  }
  loose_.clear();
}

void GlueSearch::GlueLoose() {
  while (!loose_.empty() && !budget_.Exhausted()) {
    std::swap(loose_[random_.Below(loose_.size())], loose_.back());
    const int node = loose_.back();
    loose_.pop_back();
    if (nodes_[node].place == kNone) continue;
    if (const int partner = DrawPartner(node, true); partner != kNone) Glue(node, partner);
  }
}

// For a root: a node of another tree that has its span, or has its size and touches it in time.
int GlueSearch::DrawPartner(int node, bool roots_only) {
  const Node& own = nodes_[node];
  partners_.clear();
  const auto look = [&](const std::vector<int>& others, auto fits) {
    budget_.Spend(10 + 2 * others.size());
    for (const int other : others) {
      if (!fits(nodes_[other]) || (roots_only && nodes_[other].parent != kNone)) continue;
      if (RootOf(other) != node) partners_.push_back(other);
    }
  };
  const auto same_size = [&](const Node& other) { return other.size == own.size; };
  look(starting_[own.first], [&](const Node& other) { return other.end == own.end; });
  look(starting_[own.end], same_size);
  look(ending_[own.first], same_size);
  return partners_.empty() ? kNone : partners_[random_.Below(partners_.size())];
}

int GlueSearch::RootOf(int node) const {
  for (; nodes_[node].parent != kNone; node = nodes_[node].parent) budget_.Spend(2);
  return node;
}

// Splits everything above it.
void GlueSearch::Detach(int node) {
  std::vector<int> above;
  while ((node = nodes_[node].parent) != kNone) above.push_back(node);
  for (; !above.empty(); above.pop_back()) Split(above.back());
}

int GlueSearch::Glue(int left, int right) {
  const int node = unused_.back();
  unused_.pop_back();
  Node& a = nodes_[left];
  Node& b = nodes_[right];
  nodes_[node] = {std::min(a.first, b.first), std::max(a.end, b.end),
                  a.first == b.first ? a.size + b.size : a.size, left, right};
  a.parent = b.parent = node;
  RemoveRoot(left);
  RemoveRoot(right);
  AddRoot(node);
  starting_[nodes_[node].first].push_back(node);
  ending_[nodes_[node].end].push_back(node);
  steps_.push_back({node, left, right, true});
  budget_.Spend(40);
  return node;
}

void GlueSearch::Split(int node) {
  const Node& own = nodes_[node];
  RemoveRoot(node);
  AddRoot(own.left);
  AddRoot(own.right);
  budget_.Spend(40 + starting_[own.first].size() + ending_[own.end].size());
  std::erase(starting_[own.first], node);
  std::erase(ending_[own.end], node);
  unused_.push_back(node);
  steps_.push_back({node, own.left, own.right, false});
}

void GlueSearch::AddRoot(int node) {
  nodes_[node].parent = kNone;
  nodes_[node].place = count();
  roots_.push_back(node);
  loose_.push_back(node);
}

void GlueSearch::RemoveRoot(int node) {
  const int place = nodes_[node].place;
  roots_[place] = roots_.back();
  nodes_[roots_[place]].place = place;
  roots_.pop_back();
  nodes_[node].place = kNone;
}

Bundles GlueSearch::bundles() const {
  budget_.Spend(50 * boxes_.items().size());
  Bundles bundles;
  bundles.locations.resize(boxes_.count());
  std::vector<std::pair<int, Bundles::Location>> pending;
  for (const int root : roots_) {
    pending.push_back({root, {nodes_[root].place, 0}});
    bundles.boxes.push_back({nodes_[root].first, nodes_[root].end, 0, {boxes_.unit()}});
  }
  while (!pending.empty()) {
    auto [node, location] = pending.back();
    pending.pop_back();
    const Node& own = nodes_[node];
    if (own.left == kNone) {
      const Boxes::Item& item = boxes_.items()[node];
      bundles.locations[item.source] = location;
      Height& size = bundles.boxes[location.box].size;
      size = std::max(size, location.offset + item.size);
      continue;
    }
    pending.emplace_back(own.left, location);
    location.offset += own.size - nodes_[own.right].size;
    pending.emplace_back(own.right, location);
  }
  return bundles;
}

}  // namespace memreuse::search
