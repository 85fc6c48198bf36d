// Places in JSON text. The fast parser keeps none, so they are worked out only for a refusal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "checker/support/input_error.h"

namespace memreuse::native {

// "line 3, column 7 (/graph/tensors/2/size)". The text before `offset` is well formed.
std::string PlaceOf(std::string_view text, std::size_t offset);

// Where and why `text`, which the fast parser rejects, is not JSON.
InputError SyntaxError(std::string_view text);

}  // namespace memreuse::native
