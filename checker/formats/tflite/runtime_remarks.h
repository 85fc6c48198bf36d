// What a report must say about a model beside its layout: what the figures assume, what they leave
// out, and the ways of breaking the runtime that are no overlap.
#pragma once

#include <span>

#include "checker/formats/tflite/micro/footprint.h"
#include "checker/formats/tflite/translation.h"

namespace memreuse::tflite {

// Adds assumptions, `unverified` warnings and faults to the document, whose `plan.runtime` is set,
// and marks that as incomplete if anything is left out of it.
void AddRuntimeRemarks(const Model& model, const micro::Footprint& footprint,
                       std::span<const micro::ShapeWarning> shapes, Translation& translation);

}  // namespace memreuse::tflite
