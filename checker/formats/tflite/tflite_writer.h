// Writes a plan into a TFLite model as the `OfflineMemoryAllocation` metadata that TFLite Micro
// reads, and another order of its operators.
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

// Throws InputError if the model has metadata that depends on the order of its operators.
void RequireReorderable(std::string_view file);
// `order` lists the main subgraph's operators by their old indices. Only the entries of that list
// change, so any plan in the file is still that of the old order. Throws InputError.
std::string WithOperatorOrder(std::string_view file, std::span<const std::uint32_t> order);

}  // namespace memreuse::tflite
