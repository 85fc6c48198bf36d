// A model as firmware is built from it: a C array, and a header with the arena's size and the
// offsets. All of it is both C and C++.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "checker/formats/tflite/runtime_model.h"

namespace memreuse::tflite {

// Whether `text` is one of the files that these functions make.
bool IsGeneratedSource(std::string_view text);

// `stem`, here and below, is a file's name without its extension; the C names are made from it.
std::string ModelSource(const RuntimeModel& model, std::string_view stem);

enum class HeaderArray : std::uint8_t {
  kNone,      // The firmware declares the array itself.
  kDeclared,  // ModelSource() defines it.
  kDefined,   // The header is all that the firmware needs.
};

// Without a target, the arena is large enough for each of them.
std::string ModelHeader(const RuntimeModel& model, std::string_view stem, HeaderArray array);

}  // namespace memreuse::tflite
