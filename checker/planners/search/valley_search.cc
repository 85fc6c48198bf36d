#include "checker/planners/search/valley_search.h"

#include <algorithm>
#include <limits>
#include <tuple>

namespace memreuse::search {
namespace {

constexpr Sections kNoSections = {std::numeric_limits<int>::max(), 0};

}  // namespace

ValleySearch::ValleySearch(const Boxes& boxes, Random& random, WorkBudget& budget)
    : boxes_(boxes),
      items_(boxes.items()),
      random_(random),
      budget_(budget),
      partial_(boxes),
      failures_(boxes.sections(), 1),
      priorities_(boxes.count()),
      candidates_(boxes.sections() + 1) {}

Outcome ValleySearch::Solve(Height capacity, const Limits& limits) {
  capacity_ = capacity;
  partial_.Reset(capacity);
  banned_at_.assign(items_.size(), -1);
  budget_.Spend(20 * items_.size() + 100);
  for (int section = 0; section < boxes_.sections(); ++section) {
    dead_end_ = {{section, section + 1}, section};
    if (partial_.Room(section) < 0) return Outcome::kImpossible;
  }
  for (Sections part; part.first < boxes_.sections();) {
    if (budget_.Exhausted()) return Outcome::kGaveUp;
    part.end = part.first + 1;
    while (partial_.Joined(part.end)) ++part.end;
    budget_.Spend(part.width());
    if (SinkSpanning(part)) continue;
    const Outcome outcome = SolvePart(part, limits);
    if (outcome != Outcome::kFound) return outcome;
    part.first = part.end;
  }
  return Outcome::kFound;
}

std::vector<int> ValleySearch::Culprits() const {
  std::vector<int> culprits;
  for (const Boxes::Item& item : items_) {
    if (dead_end_.window.Meets({item.first, item.end})) culprits.push_back(item.source);
  }
  return culprits;
}

// A box that spans a whole level part may as well be its lowest, and the rest may then fall apart.
// That wastes nothing, so it cannot fail.
bool ValleySearch::SinkSpanning(Sections part) {
  bool any = false;
  for (int i = boxes_.FirstFrom(part.first); i < boxes_.FirstFrom(part.first + 1); ++i) {
    if (items_[i].end != part.end || partial_.Placed(i) || !partial_.MaySink(i)) continue;
    partial_.Place(i, budget_, dead_end_);
    any = true;
    if (budget_.Exhausted()) break;
  }
  return any;
}

Outcome ValleySearch::SolvePart(Sections part, const Limits& limits) {
  unplaced_ = 0;
  for (int i = boxes_.FirstFrom(part.first); i < boxes_.FirstFrom(part.end); ++i) {
    if (!partial_.Placed(i)) ++unplaced_;
  }
  if (unplaced_ == 0) return Outcome::kFound;
  moves_.clear();
  earlier_bans_.clear();
  for (int start = 1;; ++start) {
    DrawPriorities(part);
    plateaus_ = {{.at = part}};
    changed_ = part;
    const Outcome outcome = Descend(limits.dead_ends);
    if (outcome != Outcome::kGaveUp || start >= limits.starts || budget_.Exhausted())
      return outcome;
    while (!moves_.empty()) Undo();
  }
}

void ValleySearch::DrawPriorities(Sections part) {
  const Ranking ranking = Ranking::Draw(random_);
  for (int i = boxes_.FirstFrom(part.first); i < boxes_.FirstFrom(part.end); ++i) {
    priorities_[i] = ranking.PriorityOf(items_[i], random_);
  }
  flush_bonus_ = random_.OneIn(4) ? 0 : 2 * Ranking::kDoubling;
  weighs_room_ = !random_.OneIn(3);
}

Outcome ValleySearch::Descend(std::uint64_t dead_ends) {
  int fewest_unplaced = unplaced_;
  std::uint64_t allowance = dead_ends;
  while (unplaced_ > 0) {
    if (budget_.Exhausted()) return Outcome::kGaveUp;
    Survey();
    budget_.Spend(100 + plateaus_.size());
    const Plateau next =
        *std::min_element(plateaus_.begin(), plateaus_.end(), [](const auto& a, const auto& b) {
          return a.action != b.action ? a.action < b.action : a.cost < b.cost;
        });
    if (Act(next)) continue;
    ++failures_[dead_end_.section];
    if (unplaced_ < fewest_unplaced) {
      fewest_unplaced = unplaced_;
      allowance = dead_ends;
    }
    if (!BackUp()) return Outcome::kImpossible;
    if (--allowance == 0) return Outcome::kGaveUp;
  }
  return Outcome::kFound;
}

// Works out anew the plateaus that a change has touched or walls in.
void ValleySearch::Survey() {
  const auto from = std::partition_point(plateaus_.begin(), plateaus_.end(), [&](const Plateau& p) {
    return p.at.end < changed_.first;
  });
  const auto to = std::partition_point(
      from, plateaus_.end(), [&](const Plateau& p) { return p.at.first <= changed_.end; });
  const int end = (to - 1)->at.end;
  surveyed_.clear();
  for (Sections at = from->at; at.first < end; at.first = at.end) {
    const Height floor = partial_.floor(at.first);
    at.end = at.first + 1;
    while (partial_.RightWall(at) == floor) ++at.end;
    budget_.Spend(10 + at.width());
    surveyed_.push_back(Assess(at));
  }
  plateaus_.insert(plateaus_.erase(from, to), surveyed_.begin(), surveyed_.end());
  changed_ = kNoSections;
}

ValleySearch::Plateau ValleySearch::Assess(Sections at) {
  Plateau plateau{.at = at};
  const Height floor = partial_.floor(at.first);
  const Height wall = std::min(partial_.LeftWall(at), partial_.RightWall(at));
  if (wall < floor || partial_.Finished(at.first)) return plateau;

  std::fill(candidates_.begin() + at.first, candidates_.begin() + at.end + 1, 0);
  Height lowest_top = kNoLimit;
  Height lowest_banned_top = kNoLimit;
  const int last = boxes_.FirstFrom(at.end);
  budget_.Spend(3 * (last - boxes_.FirstFrom(at.first)) + 4 * at.width());
  for (int i = boxes_.FirstFrom(at.first); i < last; ++i) {
    const Boxes::Item& item = items_[i];
    if (partial_.Placed(i) || item.end > at.end) continue;
    const bool banned = banned_at_[i] == floor;
    if (wall == kNoLimit && item.end - item.first == at.width() && partial_.MaySink(i)) {
      return banned ? Plateau{at, Action::kFail, at.first} : Plateau{at, Action::kSink, i};
    }
    Height& lowest = banned ? lowest_banned_top : lowest_top;
    lowest = std::min(lowest, item.grid.Align(floor) + item.padded);
    if (banned) continue;
    ++candidates_[item.first];
    --candidates_[item.end];
  }
  if (lowest_top == kNoLimit) {
    AssessFilling(plateau, wall, lowest_banned_top);
  } else {
    AssessSections(plateau, std::min(wall, lowest_top));
  }
  return plateau;
}

// If a banned box would fit in the space that is given up, it could be moved there from any
// packing, and its ban says that there is no such packing.
void ValleySearch::AssessFilling(Plateau& valley, Height wall, Height lowest_banned_top) const {
  valley.action = Action::kFail;
  valley.operand = valley.at.first;
  if (lowest_banned_top <= wall) return;
  for (; valley.operand < valley.at.end; ++valley.operand) {
    if (wall > partial_.Room(valley.operand)) return;
  }
  valley.action = Action::kFill;
}

// A section that no box covers at this floor stays empty up to `next_floor` at least.
void ValleySearch::AssessSections(Plateau& valley, Height next_floor) const {
  const Height floor = partial_.floor(valley.at.first);
  const Height little_room = capacity_ / 100 + 1;
  valley.action = Action::kChoose;
  valley.cost = std::numeric_limits<double>::infinity();
  int candidates = 0;
  for (int section = valley.at.first; section < valley.at.end; ++section) {
    candidates += candidates_[section];
    const Height room = partial_.Room(section);
    const bool may_stay_empty = next_floor <= room;
    if (candidates == 0) {
      if (may_stay_empty) continue;
      valley = {valley.at, Action::kFail, section};
      return;
    }
    double cost = may_stay_empty ? candidates + 1 : candidates - 1;
    if (weighs_room_) cost *= static_cast<double>(room - floor + little_room);
    cost /= static_cast<double>(failures_[section]);
    if (cost < valley.cost) {
      valley.cost = cost;
      valley.operand = section;
    }
  }
}

// Boxes that touch a wall, and more so those that end level with it, leave a simpler floor.
int ValleySearch::ChooseItem(const Plateau& valley) const {
  const Sections at = valley.at;
  const Height floor = partial_.floor(at.first);
  int best = 0;
  std::int64_t best_priority = -1;
  for (int i = boxes_.FirstFrom(at.first); i < boxes_.FirstFrom(valley.operand + 1); ++i) {
    const Boxes::Item& item = items_[i];
    if (item.end <= valley.operand || item.end > at.end) continue;
    if (partial_.Placed(i) || banned_at_[i] == floor) continue;
    const Height top = floor + item.padded;
    int flush = 0;
    if (item.first == at.first) flush += partial_.LeftWall(at) == top ? 2 : 1;
    if (item.end == at.end) flush += partial_.RightWall(at) == top ? 2 : 1;
    const std::int64_t priority = priorities_[i] + flush * flush_bonus_;
    if (priority > best_priority) {
      best = i;
      best_priority = priority;
    }
  }
  return best;
}

bool ValleySearch::Act(const Plateau& plateau) {
  const Sections at = plateau.at;
  const Sections reason = partial_.WithWalls(at);
  if (plateau.action == Action::kChoose) return Place(ChooseItem(plateau), Action::kChoose, reason);
  if (plateau.action == Action::kSink) return Place(plateau.operand, Action::kSink, reason);
  if (plateau.action == Action::kFail) {
    dead_end_ = {reason, plateau.operand};
    return false;
  }
  moves_.push_back({Action::kFill, 0, at, reason, partial_.floor(at.first), earlier_bans_.size()});
  partial_.SetFloor(at, std::min(partial_.LeftWall(at), partial_.RightWall(at)));
  changed_.Include(at);
  return true;
}

bool ValleySearch::Place(int item, Action action, Sections reason) {
  const Sections at{items_[item].first, items_[item].end};
  const Height floor = partial_.floor(at.first);
  moves_.push_back({action, item, at, reason, floor, earlier_bans_.size()});
  changed_.Include(at);
  --unplaced_;
  // A banned box of the same span must not come next either: the two could change places.
  for (int i = boxes_.FirstFrom(at.first); i < boxes_.FirstFrom(at.first + 1); ++i) {
    if (banned_at_[i] != floor || items_[i].end != at.end || partial_.Placed(i)) continue;
    if (partial_.MaySink(i)) Ban(i, floor + items_[item].padded);
  }
  return partial_.Place(item, budget_, dead_end_);
}

void ValleySearch::Ban(int item, Height floor) {
  earlier_bans_.emplace_back(item, banned_at_[item]);
  banned_at_[item] = floor;
}

// Undoes moves up to the last choice that bears on the dead end, and bans that choice.
bool ValleySearch::BackUp() {
  Sections& window = dead_end_.window;
  while (!moves_.empty()) {
    Move move = Undo();
    if (!move.at.Meets(window)) continue;
    if (move.action != Action::kChoose) {
      window.Include(move.reason);
      continue;
    }
    window.Include(move.at);
    move.action = Action::kBan;
    move.reason = window;
    moves_.push_back(move);
    const auto shape = [&](int i) {
      return std::tie(items_[i].end, items_[i].size, items_[i].grid);
    };
    for (int i = boxes_.FirstFrom(move.at.first); i < boxes_.FirstFrom(move.at.first + 1); ++i) {
      if (!partial_.Placed(i) && shape(i) == shape(move.item)) Ban(i, move.floor);
    }
    return true;
  }
  return false;
}

ValleySearch::Move ValleySearch::Undo() {
  const Move move = moves_.back();
  moves_.pop_back();
  for (; earlier_bans_.size() > move.bans_before; earlier_bans_.pop_back()) {
    banned_at_[earlier_bans_.back().first] = earlier_bans_.back().second;
  }
  if (move.action == Action::kFill) {
    partial_.SetFloor(move.at, move.floor);
  } else if (move.action != Action::kBan) {
    partial_.Unplace(move.item, move.floor);
    ++unplaced_;
  }
  changed_.Include(move.at);
  budget_.Spend(10 + move.at.width());
  return move;
}

}  // namespace memreuse::search
