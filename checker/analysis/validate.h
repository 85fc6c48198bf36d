// The refusals that need no syntax: what makes a document, from any format, impossible to judge.
// Each throws InputError with a JSON pointer into the native form.
#pragma once

#include "checker/model/document.h"

namespace memreuse {

class Analysis;

// Limits, and each tensor, kernel, sync and placement by itself.
void ValidateParts(const Document& document);

// Who produces what: second producers, carries and choices. Needs only the flow and the producers.
void ValidateProducers(const Analysis& analysis);
void ValidateSyncs(const Analysis& analysis, const Plan& plan);

// For whatever would give the graph another plan. Throws InputError if its addresses are fixed.
void RequireMovable(const Graph& graph);

}  // namespace memreuse
