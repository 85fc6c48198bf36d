// The native document as JSON, one tensor, kernel or placement a line. Reading it back gives the
// same model.
#pragma once

#include <iosfwd>

#include "checker/model/document.h"
#include "checker/support/json_writer.h"

namespace memreuse {

void WriteDocument(const Document& document, std::ostream& out);

// The same in a document and in a report.
void WriteLocationFields(const Location& location, JsonWriter& json);
void WriteRuntimeFields(const RuntimeArena& runtime, JsonWriter& json);

}  // namespace memreuse
