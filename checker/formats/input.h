// From the bytes of any supported file to the model.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/document.h"
#include "checker/model/limits.h"

namespace memreuse {

struct ReadOptions {
  std::string input_format;                  // A format's name; empty to recognise it by content.
  std::vector<std::string> in_place_ops;     // Operators that the user declares to run in place.
  bool inclusive_ends = false;               // A lifetime CSV's `upper` is the last live step.
  std::string target;                        // The runtime whose own needs count; empty for none.
  std::uint64_t max_bytes = kMaxInputBytes;  // After decompression.
  std::size_t max_nesting = kMaxJsonDepth;   // Of "attrs"; at most that default.
  std::string planner;  // For Load(): it plans a graph that has no plan. Empty for none.
  // Each is "NAME=N". For the command, which hands an ONNX or PyTorch model to Python.
  std::vector<std::string> dims;
};

// An input's bytes, followed in memory by the slack that a vectorised parser reads into.
class Source {
 public:
  static constexpr std::size_t kPadding = 64;

  explicit Source(std::string bytes) : bytes_(std::move(bytes)), size_(bytes_.size()) {
    bytes_.append(kPadding, '\0');
  }
  std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  std::string bytes_;
  std::size_t size_;
};

// A row of Formats(), in input.cc.
struct Format {
  std::string_view name;     // As --input-format takes it.
  std::string_view summary;  // "XLA buffer-assignment dump"
  bool (*recognise)(std::string_view bytes) = nullptr;
  Document (*read)(const Source& source,
                   const ReadOptions& options) = nullptr;  // Throws InputError.
  bool applies_in_place_ops = false;  // `read` does, as it knows which operators cannot.
};

std::span<const Format> Formats();

// Undoes gzip and zstd, turns UTF-16 into UTF-8, and drops a byte-order mark. Throws InputError.
std::string Unwrap(std::string bytes, std::uint64_t max_bytes = kMaxInputBytes);

// The format that `options` names, else the one that these unwrapped bytes are. Throws InputError.
const Format& FormatOf(std::string_view bytes, const ReadOptions& options = {});

// Lets each output of a kernel with one of these ops overwrite each of its inputs.
void DeclareInPlaceOps(const std::vector<std::string>& ops, Graph& graph);

// Unwraps, recognises and reads, then applies `in_place_ops`. Throws InputError. Analysis refuses
// what only the whole can show, such as an alias cycle.
Document ReadInput(std::string bytes, const ReadOptions& options = {});
// The same, of bytes that are unwrapped already.
Document ReadSource(const Source& source, const ReadOptions& options);

// A whole file. Throws InputError.
std::string ReadFile(const std::string& path);
// All that an open file or pipe gives; `name` is for the error.
std::string ReadDescriptor(int descriptor, const std::string& name);

}  // namespace memreuse
