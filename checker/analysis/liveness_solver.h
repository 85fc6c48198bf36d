// When one value is live, through loops and branches: at the steps where some path has defined it
// and some path will still use it. That is exact if any arm and any trip count can occur.
//
// It solves the usual data-flow equations, on a control-flow graph reduced to the value's own
// definitions and uses and the regions around them. A value that stays within one body costs no
// more than its uses.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/analysis/control_flow.h"
#include "checker/model/document.h"

namespace memreuse {

// What happens to the value at one point. At a kernel they take effect in this order.
enum DefUseEffect : std::uint8_t {
  kUse = 1,
  kKill = 2,  // From here on the name stands for another value.
  kDefine = 4,
  kLiveOut = 8,  // The value must still be intact just after.
};

// A definition or use of the value. kNextTrip is the edge from the end of a loop back to its start,
// and kNoTrip the edge past an optional loop.
struct DefUse {
  enum class Point : std::uint8_t { kStart, kKernel, kNextTrip, kNoTrip, kEnd };

  Point point = Point::kKernel;
  std::uint32_t id = 0;  // The kernel, or the loop's body.
  std::uint8_t effects = 0;

  // Set by Trace().
  bool maybe_defined = false;    // On some path to here.
  bool maybe_undefined = false;  // On some path to here.
  bool needed_after = false;

  bool OnLoopEdge() const { return point == Point::kNextTrip || point == Point::kNoTrip; }
};

struct LiveSegment {
  StepRange steps;
  bool defined = false;  // It starts at a definition, not at the edge of a region.
  bool dies = false;     // No path needs it after its last step.
};

class LivenessSolver {
 public:
  // `run` is as in Liveness.
  LivenessSolver(const Graph& graph, const ControlFlow& flow, StepRange run)
      : graph_(graph), flow_(flow), run_(run) {}

  // Fills in `def_uses`, and returns the value's segments, rising. A definition always has a
  // segment, needed or not. The result lasts until the next call.
  const std::vector<LiveSegment>& Trace(std::vector<DefUse>& def_uses);

 private:
  struct Node {
    StepRange steps;
    std::uint8_t effects = 0;
    bool defined_in = false;
    bool undefined_in = false;
    bool live_out = false;

    bool LiveIn() const;
  };
  // A DefUse or a child body, filed under the body that it lies in.
  struct Item {
    enum class Kind : std::uint8_t { kKernel, kBody, kLoopEdge };

    BodyId parent = 0;
    KernelId position = 0;
    Kind kind = Kind::kKernel;
    std::uint32_t id = 0;  // The DefUse's index, or the child.

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison.
    auto operator<=>(const Item&) const = default;
  };
  using NodeId = std::uint32_t;
  using ItemCursor = std::vector<Item>::const_iterator;

  BodyId BodyAround(const DefUse& def_use) const;
  StepRange StepsOf(const DefUse& def_use) const;
  bool TraceStraight(std::vector<DefUse>& def_uses);
  void BuildGraph(const std::vector<DefUse>& def_uses, BodyId base);
  NodeId AddNode(NodeId after, StepRange steps);
  NodeId AddBody(BodyId id, NodeId entry, const std::vector<DefUse>& def_uses);
  NodeId AddLoop(BodyId loop, NodeId entry, const std::vector<DefUse>& def_uses);
  NodeId AddBranch(ItemCursor& item, NodeId fork, const std::vector<DefUse>& def_uses);
  void Attach(const std::vector<DefUse>& def_uses, std::uint32_t index, NodeId node);
  void Solve();
  void CollectSegments();

  const Graph& graph_;
  const ControlFlow& flow_;
  StepRange run_;
  std::vector<Item> items_;
  std::uint64_t graph_count_ = 0;
  std::vector<std::uint64_t> filed_in_;  // By body: the last graph that has it among its items.
  std::vector<Node> nodes_;              // In rising steps.
  std::vector<std::pair<NodeId, NodeId>> edges_;
  std::vector<NodeId> node_of_def_use_;
  std::vector<LiveSegment> segments_;
};

}  // namespace memreuse
