// The kernels that work out their output's shape in Prepare. All others trust the file.
#pragma once

#include <optional>

#include "checker/formats/tflite/micro/node.h"

namespace memreuse::tflite::micro {

// The shape that the kernel gives its output. None if it leaves it alone, or rejects its operands.
std::optional<Dimensions> PreparedShape(const Node& node);

}  // namespace memreuse::tflite::micro
