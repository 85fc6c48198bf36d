// What `fused` changes in a document, besides that the kernels of a group are launched as one.
#pragma once

#include <vector>

#include "checker/model/document.h"

namespace memreuse::simulator {

// The group that holds the kernel, if any.
const std::vector<KernelId>* FusedGroupOf(const Plan& plan, Step kernel);

// The kernels [first, end) that are launched together with this one.
StepRange LaunchOf(const Plan& plan, Step kernel);

// Each tensor that is not stored becomes a container outside the plan, which is to say bytes that
// nothing looks at.
Document AsFused(Document document);

}  // namespace memreuse::simulator
