// Where a storage could move, all else staying, so that it clashes with nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/rules/check_context.h"

namespace memreuse {

class FreeOffsets {
 public:
  explicit FreeOffsets(const CheckContext& context) : context_(context) {}

  struct Move {
    std::optional<Bytes> offset;  // Set if moving there is the whole repair.
    bool possible = false;        // So is it, or it is once the arena's declared size is raised.
    Message advice;               // `move "c" to offset 128, which is free`
  };

  // The lowest such offset within the arena's capacity and budget, unless the storage is tied to
  // another's address. Each search reads the whole plan; once they have used up a fixed amount of
  // work, only the arena's top is offered.
  Move For(TensorId storage);

 private:
  struct Mobility {
    Bytes alignment = 1;  // That of the storage and all its aliases.
    Bytes reach = 0;      // With the over-reads of its aliases.
    bool tied = false;
  };

  std::optional<Bytes> Lowest(TensorId storage, Address address);
  void FindMobilities();
  void AddLiveTogether(TensorId storage, ArenaId arena, std::vector<ByteRange>& taken);
  void AddUnordered(TensorId storage, ArenaId arena, std::vector<ByteRange>& taken);
  bool Exhausted() const;

  const CheckContext& context_;
  std::vector<Mobility> mobilities_;
  std::uint64_t work_ = 0;
};

}  // namespace memreuse
