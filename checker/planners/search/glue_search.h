// Looks for the way to glue boxes into the fewest, by the two steps of Coalesce().
//
// Among thousands of boxes, many have the same span or size by chance. Gluing such a pair takes
// each from its true partner, and so blocks every larger bundle that they belong in. This search
// keeps each bundle as a tree of its steps. It takes a subtree out, glues it to another partner,
// and glues whatever fits then. Mending a wrong step sets off a chain of right ones, so the number
// of bundles is a good guide, and simulated annealing lowers it.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/bundles.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

class GlueSearch {
 public:
  // Among boxes that leave many holes, the fewest bundles are no better than any others.
  static bool Suits(const Boxes& boxes);

  // `boxes` suit it, and must outlive this.
  GlueSearch(const Boxes& boxes, Random& random, WorkBudget& budget);

  // Goes on for about so much work.
  void Improve(std::uint64_t work);

  int count() const { return static_cast<int>(roots_.size()); }
  // Of the given boxes. Their times are sections.
  Bundles bundles() const;

 private:
  static constexpr int kNone = -1;

  // An item, or two nodes glued together.
  struct Node {
    int first = 0;
    int end = 0;
    Height size = 0;
    int left = kNone;
    int right = kNone;
    int parent = kNone;
    int place = 0;  // In roots_, or kNone.
  };
  struct Step {
    int node = 0;
    int left = 0;
    int right = 0;
    bool glued = false;  // Or split.
  };

  void TryMove();
  void GlueLoose();
  int DrawPartner(int node, bool roots_only);
  int RootOf(int node) const;
  void Detach(int node);

  int Glue(int left, int right);
  void Split(int node);
  void AddRoot(int node);
  void RemoveRoot(int node);

  const Boxes& boxes_;
  Random& random_;
  WorkBudget& budget_;
  std::vector<Node> nodes_;  // The items come first.
  std::vector<int> unused_;  // Nodes. A stack, so that undoing a split gives the same node.
  std::vector<int> roots_;
  std::vector<std::vector<int>> starting_;  // The nodes in use, by section.
  std::vector<std::vector<int>> ending_;
  std::vector<int> loose_;     // Nodes that may be roots with a partner.
  std::vector<Step> steps_;    // Of the current move.
  std::vector<int> partners_;  // Scratch.
};

}  // namespace memreuse::search
