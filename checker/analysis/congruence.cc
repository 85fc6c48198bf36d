#include "checker/analysis/congruence.h"

#include <cstdint>
#include <numeric>
#include <utility>

#include "checker/model/limits.h"

namespace memreuse {
namespace {

// The inverse of `value` modulo `modulus`, with which it has no common factor.
std::int64_t ModularInverse(std::int64_t value, std::int64_t modulus) {
  std::int64_t inverse = 0;
  std::int64_t next_inverse = 1;
  for (std::int64_t rest = modulus, next_rest = value; next_rest != 0;) {
    const std::int64_t quotient = rest / next_rest;
    inverse = std::exchange(next_inverse, inverse - quotient * next_inverse);
    rest = std::exchange(next_rest, rest - quotient * next_rest);
  }
  return (inverse % modulus + modulus) % modulus;
}

}  // namespace

bool Congruence::Require(Bytes at, Bytes alignment) {
  const Bytes missing = (alignment - (phase + at) % alignment) % alignment;
  const Bytes common = std::gcd(step, alignment);
  if (missing % common != 0) return false;
  const Bytes factor = alignment / common;
  if (factor > kMaxNumber / step) return false;
  const std::int64_t inverse = ModularInverse(static_cast<std::int64_t>(step / common % factor),
                                              static_cast<std::int64_t>(factor));
  phase += static_cast<Bytes>(__uint128_t{missing / common} * inverse % factor) * step;
  step *= factor;
  return true;
}

}  // namespace memreuse
