// What is known of ExecuTorch's operators by name: how a result's elements follow from the inputs'.
#pragma once

#include <cstdint>
#include <string_view>

#include "checker/formats/pte/program.h"

namespace memreuse::pte {

// Each element of the result comes from those at the same position, after broadcasting.
bool IsElementwise(std::string_view op);

// The first result has as many elements as the first input.
bool KeepsElementCount(std::string_view op);

// With one input, the result's bound has as many elements as that one's. A reshape's may be
// tighter.
bool KeepsBounds(std::string_view op);

// The first result has the first input's element type, as elements are only copied.
bool KeepsElementType(std::string_view op);

enum class InPlace : std::uint8_t {
  kSafe,
  kUnknown,
  kUnsafe,  // It needs elements that it has written over by then.
};

// What happens if `call` writes `result` where `input` starts.
InPlace InPlaceSafety(const Method& method, const Instruction& call, ValueId input, ValueId result);

}  // namespace memreuse::pte
