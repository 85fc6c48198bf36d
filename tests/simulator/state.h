// What the simulator remembers of memory in an execution.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "checker/model/document.h"

namespace memreuse::simulator {

// These bytes of `victim` now hold what was written for `writer`.
struct Tag {
  TensorId victim = 0;  // A storage, or a choice that is `kLeftBehind`.
  TensorId value = 0;   // The victim, or the carried tensor that it stands for on this trip.
  TensorId writer = 0;
  Bytes begin = 0;
  Bytes end = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the implied comparison with 0.
  auto operator<=>(const Tag&) const = default;
};

// What a loop's next trip did to a tensor, until it is produced again.
enum Carried : char {
  kUntouched,
  kHandedOn,    // A carry's `from`, whose value now goes by the name of `to`.
  kLeftBehind,  // A choice bound to a carry's `to`. It still stands for the value that it chose.
};

// One moment of one execution. The strings are arrays of small numbers.
struct State {
  std::string made;       // By tensor: 0 if not yet produced, else 1 + the binding that it has.
  std::string carried;    // By tensor: a Carried.
  std::vector<Tag> tags;  // Sorted.

  // All but the tags. A tag changes nothing that happens, and is noticed or not whatever other tags
  // there are, so executions with one key can go on as one, with the tags of both.
  std::string Key() const { return made + carried; }
  void AddTag(const Tag& tag);
  void ClearTags(TensorId victim);
  void CopyTags(TensorId from, TensorId to);
  // Whether any of them was new.
  bool AddTagsOf(const State& other);
};

}  // namespace memreuse::simulator
