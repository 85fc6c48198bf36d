// The operation `convert`, and the formats in which it, `plan` and `fix` write a document.
#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>

#include "checker/operations/load.h"

namespace memreuse {

// The input's document. What cannot be understood is refused now, not by whoever reads the result.
const Document& ConvertInput(const LoadedInput& input);

// What writes `document`, which must outlive it, as "json", "csv" or "tflite". If the format cannot
// hold the document, this call throws and the writer does not, so no file is left half written.
std::function<void(std::ostream&)> DocumentWriter(const Document& document,
                                                  std::string_view format);

}  // namespace memreuse
