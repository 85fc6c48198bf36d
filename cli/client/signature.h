// What tells a plan from its namesakes. It is stored with each run, so that the next commit's plans
// can be paired with this one's without their files.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "checker/model/document.h"
#include "checker/model/report.h"

namespace memreuse::client {

// The hashes do not depend on ids or on the order of lists, which a compiler may change at will.
struct Signature {
  std::string place;         // A file's path, or a module's folder and name. Empty if unknown.
  std::uint64_t shapes = 0;  // A hash of the shapes of its inputs and outputs.
  std::uint64_t ops = 0;     // A hash of how often each operator occurs.
  std::uint64_t arenas = 0;  // A hash of its arenas' sizes.
  Bytes size = 0;            // Of all its arenas.

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison.
  auto operator<=>(const Signature&) const = default;
};

Signature SignatureOf(std::string_view place, const Graph& graph, const Report& report);

// "1 SHAPES OPS ARENAS SIZE PLACE". Stored runs hold this form, so it and the hashes must stay.
std::string SignatureText(const Signature& signature);
// None if some other client wrote `text`.
std::optional<Signature> ParseSignature(const std::string& text);

}  // namespace memreuse::client
