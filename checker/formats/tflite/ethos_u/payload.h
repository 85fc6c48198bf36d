// The first input of an ethos-u operator: records for the NPU's driver, one of which holds the
// commands.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace memreuse::tflite::ethos_u {

// As the configuration record numbers them.
enum class Product : std::uint8_t { kU55, kU65, kU85 };

struct Payload {
  Product product = Product::kU55;
  std::vector<std::uint32_t> commands;
};

// Throws NotUnderstood unless there is one configuration, then one command stream, and otherwise
// only padding.
Payload DecodePayload(std::string_view bytes);

}  // namespace memreuse::tflite::ethos_u
