#include "checker/formats/tflite/micro/target.h"

#include <fmt/format.h>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::tflite::micro {
namespace {

constexpr std::array<std::string_view, kTargets.size()> kTargetNames = {"tflm", "tflm-cmsis-dsp",
                                                                        "tflm-cmsis-mve"};

}  // namespace

std::string_view TargetName(Target target) {
  return kTargetNames[static_cast<std::size_t>(target)];
}

Target ParseTarget(std::string_view name) {
  for (const Target target : kTargets) {
    if (TargetName(target) == name) return target;
  }
  throw InputError("", fmt::format("there is no target {}; the targets are {}", Quote(name),
                                   fmt::join(kTargetNames, ", ")));
}

}  // namespace memreuse::tflite::micro
