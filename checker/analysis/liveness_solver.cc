#include "checker/analysis/liveness_solver.h"

#include <algorithm>
#include <cassert>
#include <span>
#include <utility>

namespace memreuse {

bool LivenessSolver::Node::LiveIn() const {
  const bool replaced = (effects & (kDefine | kKill)) != 0;
  return (effects & kUse) != 0 || (!replaced && (live_out || (effects & kLiveOut) != 0));
}

const std::vector<LiveSegment>& LivenessSolver::Trace(std::vector<DefUse>& def_uses) {
  segments_.clear();
  if (def_uses.empty() || TraceStraight(def_uses)) return segments_;

  BodyId base = BodyAround(def_uses.front());
  for (const DefUse& def_use : def_uses) base = flow_.CommonBody(base, BodyAround(def_use));
  BuildGraph(def_uses, base);
  Solve();
  if (base != ControlFlow::kTop && nodes_.front().live_out) {
    // It is live on entry to that body, so an outer loop may supply it from an earlier trip.
    BuildGraph(def_uses, ControlFlow::kTop);
    Solve();
  }
  for (std::size_t i = 0; i < def_uses.size(); ++i) {
    const Node& node = nodes_[node_of_def_use_[i]];
    def_uses[i].maybe_defined = node.defined_in;
    def_uses[i].maybe_undefined = node.undefined_in;
    def_uses[i].needed_after = node.live_out || (node.effects & kLiveOut) != 0;
  }
  CollectSegments();
  return segments_;
}

BodyId LivenessSolver::BodyAround(const DefUse& def_use) const {
  if (def_use.point == DefUse::Point::kKernel) return flow_.BodyOf(def_use.id);
  return def_use.OnLoopEdge() ? flow_.body(def_use.id).parent : ControlFlow::kTop;
}

StepRange LivenessSolver::StepsOf(const DefUse& def_use) const {
  const Step step = def_use.point == DefUse::Point::kStart ? run_.first
                    : def_use.point == DefUse::Point::kEnd ? run_.end - 1
                                                           : def_use.id;
  return {step, step + 1};
}

// The common case: one definition, listed first, and then only uses in the same body.
bool LivenessSolver::TraceStraight(std::vector<DefUse>& def_uses) {
  DefUse& definition = def_uses.front();
  if (definition.effects != kDefine || definition.OnLoopEdge()) return false;
  const BodyId body = BodyAround(definition);
  StepRange steps = StepsOf(definition);
  for (auto use = def_uses.begin() + 1; use != def_uses.end(); ++use) {
    if (use->effects != kUse || use->OnLoopEdge() || BodyAround(*use) != body ||
        StepsOf(*use).first <= steps.first) {
      return false;
    }
    steps.end = std::max(steps.end, StepsOf(*use).end);
  }
  for (DefUse& def_use : def_uses) {
    def_use.maybe_undefined = &def_use == &definition;
    def_use.maybe_defined = !def_use.maybe_undefined;
    def_use.needed_after = StepsOf(def_use).end < steps.end;
  }
  segments_.push_back({.steps = steps, .defined = true, .dies = true});
  return true;
}

void LivenessSolver::BuildGraph(const std::vector<DefUse>& def_uses, BodyId base) {
  items_.clear();
  ++graph_count_;
  for (std::uint32_t i = 0; i < def_uses.size(); ++i) {
    const DefUse& def_use = def_uses[i];
    BodyId body = base;
    if (def_use.point == DefUse::Point::kKernel) {
      body = flow_.BodyOf(def_use.id);
      items_.push_back({body, def_use.id, Item::Kind::kKernel, i});
    } else if (def_use.OnLoopEdge()) {
      body = def_use.id;
      items_.push_back({body, flow_.body(body).end, Item::Kind::kLoopEdge, i});
    }
    for (; body != base; body = flow_.body(body).parent) {
      if (body >= filed_in_.size()) filed_in_.resize(body + 1);
      if (std::exchange(filed_in_[body], graph_count_) == graph_count_) break;
      items_.push_back({flow_.body(body).parent, flow_.body(body).first, Item::Kind::kBody, body});
    }
  }
  std::sort(items_.begin(), items_.end());

  node_of_def_use_.resize(def_uses.size());
  edges_.clear();
  nodes_.assign(1, Node{.undefined_in = true});
  if (base != ControlFlow::kTop) {
    AddBody(base, 0, def_uses);
    return;
  }
  const NodeId start = AddNode(0, {run_.first, run_.first + 1});
  NodeId last = AddBody(base, AddNode(start, {run_.first + 1, 0}), def_uses);
  last = AddNode(last, {flow_.body(base).end, run_.end - 1});
  const NodeId end = AddNode(last, {run_.end - 1, run_.end});
  for (std::uint32_t i = 0; i < def_uses.size(); ++i) {
    if (def_uses[i].point == DefUse::Point::kStart) Attach(def_uses, i, start);
    if (def_uses[i].point == DefUse::Point::kEnd) Attach(def_uses, i, end);
  }
}

LivenessSolver::NodeId LivenessSolver::AddNode(NodeId after, StepRange steps) {
  const auto id = static_cast<NodeId>(nodes_.size());
  nodes_.push_back({.steps = steps});
  edges_.emplace_back(after, id);
  return id;
}

void LivenessSolver::Attach(const std::vector<DefUse>& def_uses, std::uint32_t index, NodeId node) {
  nodes_[node].effects |= def_uses[index].effects;
  node_of_def_use_[index] = node;
}

// Adds one run of the body, and returns its last node.
LivenessSolver::NodeId LivenessSolver::AddBody(BodyId id, NodeId entry,
                                               const std::vector<DefUse>& def_uses) {
  NodeId last = entry;
  KernelId cursor = flow_.body(id).first;
  ItemCursor item = std::ranges::lower_bound(items_, id, {}, &Item::parent);
  while (item != items_.end() && item->parent == id && item->kind != Item::Kind::kLoopEdge) {
    if (item->kind == Item::Kind::kKernel) {
      if (item->position >= cursor) {
        last =
            AddNode(AddNode(last, {cursor, item->position}), {item->position, item->position + 1});
        cursor = item->position + 1;
      }
      Attach(def_uses, item++->id, last);
      continue;
    }
    const Region& region = graph_.regions[flow_.body(item->id).region];
    last = AddNode(last, {cursor, region.first()});
    cursor = region.end();
    last = region.kind == RegionKind::kBranch ? AddBranch(item, last, def_uses)
                                              : AddLoop(item++->id, last, def_uses);
  }
  return AddNode(last, {cursor, flow_.body(id).end});
}

LivenessSolver::NodeId LivenessSolver::AddLoop(BodyId loop, NodeId entry,
                                               const std::vector<DefUse>& def_uses) {
  const NodeId head = AddNode(entry, {});
  NodeId last = AddBody(loop, head, def_uses);
  const NodeId next_trip = AddNode(last, {});
  edges_.emplace_back(next_trip, head);
  NodeId no_trip = entry;
  if (graph_.regions[flow_.body(loop).region].optional) {
    no_trip = AddNode(entry, {});
    last = AddNode(last, {});
    edges_.emplace_back(no_trip, last);
  }
  for (const Item& item : std::span(std::ranges::lower_bound(items_, loop, {}, &Item::parent),
                                    std::ranges::upper_bound(items_, loop, {}, &Item::parent))) {
    if (item.kind != Item::Kind::kLoopEdge) continue;
    Attach(def_uses, item.id,
           def_uses[item.id].point == DefUse::Point::kNoTrip ? no_trip : next_trip);
  }
  return last;
}

// Adds the branch of the arm at `item`, and moves `item` past its arms. Neighbouring arms that have
// no definitions or uses act alike, and become one node.
LivenessSolver::NodeId LivenessSolver::AddBranch(ItemCursor& item, NodeId fork,
                                                 const std::vector<DefUse>& def_uses) {
  const RegionId id = flow_.body(item->id).region;
  const Region& region = graph_.regions[id];
  std::vector<NodeId> exits;
  KernelId cursor = region.first();
  for (;
       item != items_.end() && item->kind == Item::Kind::kBody && flow_.body(item->id).region == id;
       ++item) {
    if (cursor < item->position) exits.push_back(AddNode(fork, {cursor, item->position}));
    exits.push_back(AddBody(item->id, fork, def_uses));
    cursor = flow_.body(item->id).end;
  }
  if (cursor < region.end()) exits.push_back(AddNode(fork, {cursor, region.end()}));
  const NodeId join = AddNode(exits.front(), {});
  for (std::size_t i = 1; i < exits.size(); ++i) edges_.emplace_back(exits[i], join);
  return join;
}

// Iterates to a fixed point: "defined" and "undefined" flow forwards, "live" flows backwards.
void LivenessSolver::Solve() {
  for (bool changed = true; changed;) {
    changed = false;
    const auto raise = [&changed](bool& flag, bool value) {
      if (value && !flag) flag = changed = true;
    };
    for (const auto& [from, to] : edges_) {
      const Node& source = nodes_[from];
      const bool passes = (source.effects & (kDefine | kKill)) == 0;
      raise(nodes_[to].defined_in,
            (source.effects & kDefine) != 0 || (passes && source.defined_in));
      raise(nodes_[to].undefined_in, passes && source.undefined_in);
    }
    std::for_each(edges_.rbegin(), edges_.rend(), [&](const auto& edge) {
      raise(nodes_[edge.first].live_out, nodes_[edge.second].LiveIn());
    });
  }
}

void LivenessSolver::CollectSegments() {
  for (const Node& node : nodes_) {
    const bool defines = (node.effects & kDefine) != 0;
    if (node.steps.first == node.steps.end || !(defines || (node.defined_in && node.LiveIn()))) {
      continue;
    }
    assert(segments_.empty() || segments_.back().steps.end <= node.steps.first);
    const bool dies = !node.live_out && (node.effects & kLiveOut) == 0;
    if (!defines && !segments_.empty() && !segments_.back().dies &&
        segments_.back().steps.end == node.steps.first) {
      segments_.back().steps.end = node.steps.end;
      segments_.back().dies = dies;
    } else {
      segments_.push_back({.steps = node.steps, .defined = defines, .dies = dies});
    }
  }
}

}  // namespace memreuse
