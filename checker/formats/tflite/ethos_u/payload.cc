#include "checker/formats/tflite/ethos_u/payload.h"

#include <fmt/core.h>

#include <optional>

#include "checker/formats/tflite/ethos_u/work_budget.h"

namespace memreuse::tflite::ethos_u {
namespace {

enum RecordType : std::uint8_t { kConfigurationRecord = 1, kCommandRecord = 2, kPaddingRecord = 5 };

// Removes one little-endian word from the front.
std::uint32_t TakeWord(std::string_view& bytes) {
  if (bytes.size() < 4) throw NotUnderstood("its payload is cut short");
  std::uint32_t word = 0;
  for (int i = 3; i >= 0; --i) word = word << 8 | static_cast<std::uint8_t>(bytes[i]);
  bytes.remove_prefix(4);
  return word;
}

Product TakeConfiguration(std::string_view& bytes) {
  const std::uint32_t product = TakeWord(bytes) >> 28;
  TakeWord(bytes);  // The architecture's version.
  if (product > static_cast<std::uint32_t>(Product::kU85)) {
    throw NotUnderstood(fmt::format("it is for product {}, not the U55, U65 or U85", product));
  }
  return static_cast<Product>(product);
}

std::vector<std::uint32_t> TakeCommands(std::uint32_t header, std::string_view& bytes) {
  std::vector<std::uint32_t> words;
  const std::uint32_t count = header >> 16 | (header & 0xFF00) << 8;
  while (words.size() < count) words.push_back(TakeWord(bytes));
  return words;
}

}  // namespace

Payload DecodePayload(std::string_view bytes) {
  if (!bytes.starts_with("COP1")) throw NotUnderstood("its payload does not start with COP1");
  bytes.remove_prefix(4);
  std::optional<Product> product;
  std::optional<Payload> payload;
  while (!bytes.empty()) {
    const std::uint32_t header = TakeWord(bytes);
    const std::uint32_t type = header & 0xFF;
    if (type == kConfigurationRecord && !product) {
      product = TakeConfiguration(bytes);
    } else if (type == kCommandRecord && product && !payload) {
      payload = Payload{*product, TakeCommands(header, bytes)};
    } else if (type != kPaddingRecord) {
      throw NotUnderstood(fmt::format("its payload has an unexpected record of type {}", type));
    }
  }
  if (!payload) throw NotUnderstood("its payload has no command stream");
  return *std::move(payload);
}

}  // namespace memreuse::tflite::ethos_u
