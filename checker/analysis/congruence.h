// The addresses at which a block of bytes may start, so that all that lies in it is aligned.
#pragma once

#include "checker/support/bytes.h"

namespace memreuse {

// Those that leave the remainder `phase` when divided by `step`.
struct Congruence {
  Bytes step = 1;
  Bytes phase = 0;

  // Narrows them to those that put the block's byte `at` on a multiple of `alignment`. If none
  // would be left, it returns false and changes nothing.
  bool Require(Bytes at, Bytes alignment);
};

}  // namespace memreuse
