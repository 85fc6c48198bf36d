// The builds of TFLite Micro whose allocations we model. They differ only in their kernels.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace memreuse::tflite::micro {

enum class Target : std::uint8_t { kReference, kCmsisDsp, kCmsisMve };

inline constexpr std::array kTargets = {Target::kReference, Target::kCmsisDsp, Target::kCmsisMve};

// The source that the model follows.
inline constexpr std::string_view kRuntimeVersion = "tflite-micro 90b983c2 (August 2026), 32-bit";

// As --target takes it.
std::string_view TargetName(Target target);

// Throws InputError, which lists the names.
Target ParseTarget(std::string_view name);

}  // namespace memreuse::tflite::micro
