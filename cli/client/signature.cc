#include "cli/client/signature.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "checker/support/text.h"
#include "cli/client/answer.h"

namespace memreuse::client {
namespace {

// The whole signature is then within the service's limit for a name.
constexpr std::size_t kPlaceBytes = 400;

using WordCounts = std::map<std::string, std::uint64_t>;

// FNV-1a, which unlike std::hash is the same in every build.
std::uint64_t HashOfCounts(const WordCounts& counts) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const auto& [word, count] : counts) {
    for (const unsigned char letter : fmt::format("{}*{}\n", word, count)) {
      hash = (hash ^ letter) * 0x100000001b3;
    }
  }
  return hash;
}

std::string ShapeWord(const Tensor& tensor) {
  std::string word = std::to_string(tensor.size);
  if (tensor.shape) {
    word += tensor.shape->dtype;
    for (const std::uint64_t extent : tensor.shape->dimensions) word += fmt::format(",{}", extent);
  } else if (tensor.attrs) {
    // Where the XLA reader puts it.
    word += TextIfAny(nlohmann::json::parse(*tensor.attrs, nullptr, false), "shape");
  }
  return word;
}

std::string StorablePlace(std::string_view place) {
  std::string text = Printable(place);
  if (text.size() > kPlaceBytes) text.erase(0, text.size() - kPlaceBytes);
  while (!text.empty() && Utf8Length(text) == 0) text.erase(0, 1);
  return text;
}

}  // namespace

Signature SignatureOf(std::string_view place, const Graph& graph, const Report& report) {
  WordCounts shapes;
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.kind == TensorKind::kInput) ++shapes["in " + ShapeWord(tensor)];
  }
  for (const TensorId output : graph.outputs) ++shapes["out " + ShapeWord(graph.tensors[output])];
  WordCounts ops;
  for (const Kernel& kernel : graph.kernels) ++ops[kernel.op];
  WordCounts arenas;
  Bytes size = 0;
  for (const ArenaReport& arena : report.arenas) {
    ++arenas[std::to_string(arena.size)];
    size += arena.size;
  }
  return {StorablePlace(place), HashOfCounts(shapes), HashOfCounts(ops), HashOfCounts(arenas),
          size};
}

std::string SignatureText(const Signature& signature) {
  return fmt::format("1 {:x} {:x} {:x} {} {}", signature.shapes, signature.ops, signature.arenas,
                     signature.size, signature.place);
}

std::optional<Signature> ParseSignature(const std::string& text) {
  std::istringstream in(text);
  int version = 0;
  Signature signature;
  in >> version >> std::hex >> signature.shapes >> signature.ops >> signature.arenas >> std::dec >>
      signature.size;
  std::getline(in.ignore(), signature.place);
  return in && version == 1 ? std::optional(signature) : std::nullopt;
}

}  // namespace memreuse::client
