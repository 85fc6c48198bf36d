// Any valid graph as every planner sees it: rigid groups of storages, each to be given one offset
// in its arena, and which of them may share bytes.
//
// What is planned: every non-empty intermediate that is not external, used or not; whatever else
// the submitted plan places, or has an `arena` or a declared `live`; and whatever is tied to one of
// those. Arenas and syncs of the submitted plan are kept, and the syncs that any plan needs are
// added: for data edges that nothing backs, and for unordered accesses to bytes that are updated or
// tied together.
//
// Building it takes about as long as a check. Its const methods may be called from many threads.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "checker/analysis/analysis.h"
#include "checker/analysis/in_place.h"
#include "checker/model/document.h"
#include "checker/support/flat_lists.h"

namespace memreuse {

// The graph asks for what no plan can give, such as one tensor in two arenas.
class GraphFault : public std::runtime_error {
 public:
  GraphFault(const std::string& reason, std::vector<std::string> tensors)
      : std::runtime_error(reason), tensors_(std::move(tensors)) {}
  const std::vector<std::string>& tensors() const { return tensors_; }

 private:
  std::vector<std::string> tensors_;
};

// A lifetime without its holes, and what must be ordered around it.
struct Lifetime {
  // From the first live range or hazard to the last.
  StepRange steps;   // Empty if the bytes are never needed.
  Step settled = 0;  // From here on, every kernel is ordered after all its uses. >= steps.end.
  // Every use is, or is ordered after, an entry, and is, or is ordered before, an exit. Both are
  // empty in a sequential graph.
  std::vector<KernelId> entries;
  std::vector<KernelId> exits;

  bool empty() const { return steps.end <= steps.first; }
};

struct Member {
  TensorId storage = 0;
  Bytes offset = 0;  // From the group's start.
  Bytes size = 0;    // Reserved: with the planner's padding, and what aligns the next in a list.
  Lifetime lifetime;
  Bytes reach = 0;  // Unless 0: how far from its start an over-read goes.
};

using GroupId = std::uint32_t;

// Storages whose distances are fixed by carries, `same_address` and `contiguous`. Most have one.
struct Group {
  std::vector<Member> members;  // By offset; the first is at 0. They may overlap each other.
  ArenaId arena = 0;
  Bytes size = 0;
  // Its offset must leave the remainder `phase` when divided by `alignment`. That satisfies the
  // arena, the members and their views; only those inside it can make `phase` other than 0.
  Bytes alignment = 1;
  Bytes phase = 0;
  Lifetime lifetime;    // Of all members together.
  Bytes over_read = 0;  // Bytes past `size` that its arena must hold, whatever else lies on them.

  void SumUpOverReads();  // From its members'.
  // The lowest offset from `from` on that it may have.
  Bytes Align(Bytes from) const {
    return from <= phase ? phase : RoundUp(from - phase, alignment) + phase;
  }
};

struct Position {
  GroupId group = 0;
  std::uint32_t member = 0;
};

struct ProblemOptions {
  // The bytes that the planner reserves for a tensor of this size, at most 1,024 more. Members of a
  // contiguous list keep that distance, where the graph's other ties allow it.
  Bytes (*pad)(Bytes size) = nullptr;
  bool place_empty = false;  // Empty outputs and workspaces are planned too.
};

class Problem {
 public:
  // Throws InputError if the document cannot be understood, and GraphFault. No sum of the groups'
  // sizes and alignments overflows.
  explicit Problem(Document document, const ProblemOptions& options = {});

  // The input, with every arena that a tensor names and all the syncs that the new plan will have.
  const Document& document() const { return document_; }
  const Graph& graph() const { return document_.graph; }
  const std::vector<Arena>& arenas() const { return document_.plan.arenas; }
  const Analysis& analysis() const { return *analysis_; }  // Of document(); it has the live ranges.
  // What the user should know of any plan for it, such as how many syncs were added.
  const std::vector<std::string>& notes() const { return notes_; }

  const std::vector<Group>& groups() const { return groups_; }  // By their lowest tensor id.
  // Where a storage is, or the storage behind a view or ref. None if it is outside the plan.
  std::optional<Position> Find(TensorId tensor) const;
  // Each keeps its place, as far as its arena and its alignment allow.
  const std::vector<Placement>& containers() const { return containers_; }
  // The least size of an arena: where its containers end.
  Bytes FloorOf(ArenaId arena) const { return floors_[arena]; }

  // Whether the listed order is the only one, so that the live ranges alone say what may share.
  bool sequential() const { return analysis_->sequential(); }
  // Whether `a` is over before `b` begins in every execution, so that they may share. Transitive
  // among lifetimes that are not empty; true whenever a.settled <= b.steps.first.
  bool Precedes(const Lifetime& a, const Lifetime& b) const;
  // The accesses to a storage, by kernel. None are kept in a sequential graph, which has no races.
  std::span<const Access> AccessesOf(TensorId storage) const { return accesses_[storage]; }
  // Whether `writer` may overtake a use of `other` off the listed path: see hazards.h.
  bool MayOvertake(TensorId writer, TensorId other) const;
  // The proven in-place options between planned storages of one arena that cause no race.
  std::vector<InPlaceOption> InPlaceOptions() const;

  // The document with each group at its offset. An arena's size is its highest end, or its entry in
  // `least_sizes` if that is more. Throws InputError if a size is beyond kMaxNumber.
  Document Apply(std::span<const Bytes> offsets, std::span<const Bytes> least_sizes = {}) const;

 private:
  bool Before(KernelId a, KernelId b) const { return analysis_->order().SurelyBefore(a, b); }
  bool StoragesMayRace(TensorId a, TensorId b) const;
  void CompleteSyncs();
  void FindHorizons();
  void ComputeLifetimes();
  Lifetime LifetimeOf(StepRange steps, std::vector<KernelId> uses) const;

  Document document_;
  std::unique_ptr<Analysis> analysis_;
  std::vector<std::string> notes_;
  std::vector<Group> groups_;
  std::vector<std::optional<Position>> positions_;
  std::vector<Placement> containers_;
  std::vector<Bytes> floors_;
  std::vector<KernelId> horizons_;  // Per kernel, the step from which all are ordered after it.
  std::vector<StepRange> hazards_;
  FlatLists<Access> accesses_;  // By storage; empty in a sequential graph.
};

}  // namespace memreuse
