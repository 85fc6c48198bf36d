// A complete search for a packing of boxes within a capacity.
//
// A valley is a level stretch of the floor with higher ground on both sides. The lowest box above
// it either lies wholly within it, and can then be lowered onto it, or lies above a wall. So the
// search picks a box within a valley, and either puts it there or bans it from that height; a
// valley with no box left is filled up to its lower wall. Any valley will do, which leaves it free
// to work where choices are fewest, room is scarcest and it has failed most often.
//
// Each dead end comes with the window of time that it depends on, and the search backs up straight
// to the last choice that touched that window. Independent stretches are thereby solved apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "checker/planners/search/boxes.h"
#include "checker/planners/search/partial_packing.h"
#include "checker/planners/search/work_budget.h"

namespace memreuse::search {

class ValleySearch {
 public:
  struct Limits {
    std::uint64_t dead_ends = 300;  // In a row without getting further, before it starts afresh.
    int starts = 1;                 // For each independent stretch of time.
  };

  // `boxes` must outlive this. Where it failed is remembered from one Solve() to the next.
  ValleySearch(const Boxes& boxes, Random& random, WorkBudget& budget);

  Outcome Solve(Height capacity, const Limits& limits);
  // After kFound.
  Packing packing() const { return boxes_.InGivenOrder(partial_.offsets()); }
  // After kImpossible: given boxes that do not fit even by themselves.
  std::vector<int> Culprits() const;

 private:
  // In the order of urgency.
  enum class Action : std::uint8_t { kFail, kFill, kSink, kChoose, kBan, kNone };

  // A maximal level stretch of joined sections, and what to do there.
  struct Plateau {
    Sections at;
    Action action = Action::kNone;
    int operand = 0;  // The item to sink, or the section that fails or is to be covered.
    double cost = 0;
  };
  struct Move {
    Action action = Action::kChoose;
    int item = 0;
    Sections at;
    Sections reason;  // What the move rests on, unless it is a free choice.
    Height floor = 0;
    std::size_t bans_before = 0;
  };

  bool SinkSpanning(Sections part);
  Outcome SolvePart(Sections part, const Limits& limits);
  Outcome Descend(std::uint64_t dead_ends);
  void DrawPriorities(Sections part);

  void Survey();
  Plateau Assess(Sections at);
  void AssessFilling(Plateau& valley, Height wall, Height lowest_banned_top) const;
  void AssessSections(Plateau& valley, Height next_floor) const;
  int ChooseItem(const Plateau& valley) const;

  bool Act(const Plateau& plateau);
  bool Place(int item, Action action, Sections reason);
  void Ban(int item, Height floor);
  bool BackUp();
  Move Undo();

  const Boxes& boxes_;
  const std::vector<Boxes::Item>& items_;
  Random& random_;
  WorkBudget& budget_;
  PartialPacking partial_;
  std::vector<std::uint64_t> failures_;  // By section, from 1.

  Height capacity_ = 0;
  std::vector<std::int64_t> priorities_;
  std::int64_t flush_bonus_ = 0;
  bool weighs_room_ = true;

  int unplaced_ = 0;               // In the part being solved.
  std::vector<Height> banned_at_;  // The floor that an item must not rest on.
  std::vector<std::pair<int, Height>> earlier_bans_;
  std::vector<Move> moves_;
  DeadEnd dead_end_;
  std::vector<Plateau> plateaus_;  // They cover the part.
  Sections changed_;               // Since they were surveyed.
  std::vector<Plateau> surveyed_;  // Scratch.
  std::vector<int> candidates_;    // Scratch: changes in their number from section to section.
};

}  // namespace memreuse::search
