// Whether an output can be written over an operand.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace memreuse::xla {

// From best to worst.
enum class Safety : std::uint8_t { kSafe, kUnknown, kUnsafe };

struct Verdict {
  Safety safety = Safety::kSafe;
  std::string note;  // Why it is unknown.
};

inline Verdict Unknown(std::string note) { return {Safety::kUnknown, std::move(note)}; }

inline void Worsen(Verdict& verdict, Verdict other) {
  if (other.safety > verdict.safety) verdict = std::move(other);
}

}  // namespace memreuse::xla
