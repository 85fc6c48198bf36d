// Writes a plan into a TFLite model as the `OfflineMemoryAllocation` metadata that TFLite Micro
// reads.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace memreuse::tflite {

// `offsets` has one entry for each tensor of each subgraph. An earlier plan is overwritten where it
// lies. Otherwise a new root table goes in front of the original bytes, so that fields unknown to
// us survive. Throws InputError.
std::string WithOfflinePlan(std::string_view file, std::span<const std::int32_t> offsets);

}  // namespace memreuse::tflite
