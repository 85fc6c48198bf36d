// A plan for a TFLite model that comes in a file of its own.
#pragma once

#include "checker/model/document.h"

namespace memreuse::tflite {

// `document` has a runtime model. Offsets in one arena are taken as that model's offline plan. The
// runtime cannot follow any other plan, which is then checked on the graph alone.
Document WithSeparatePlan(Document document, Plan plan);

}  // namespace memreuse::tflite
