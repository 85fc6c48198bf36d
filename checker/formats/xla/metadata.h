// What a framework notes on an instruction: its own name for it, and the line that made it. No rule
// depends on these, so what cannot be understood is left out, not refused. Views the dump's text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "checker/formats/text/scanner.h"

namespace memreuse::xla {

struct Frame {
  std::string_view file;      // With its escapes. Empty if the frame is unknown.
  std::string_view function;  // Only the tables have it.
  std::uint64_t line = 0;
  std::uint64_t column = 0;  // From 1; 0 if unknown.

  bool operator==(const Frame&) const = default;
};

struct Metadata {
  std::string_view op_name;  // With its escapes. A parameter's is its name in Python.
  Frame frame;               // The older, inline form.
  std::uint64_t stack_frame_id = 0;
};

// Of `{op_name="jit(f)/mul" stack_frame_id=4}`.
Metadata ParseMetadata(Scanner fields);

// The text of a string that XLA printed with C's escapes, as UTF-8.
std::string Unescaped(std::string_view text);

// The tables between a module's header and its computations.
class StackFrames {
 public:
  StackFrames() = default;
  // Reads as many lines as belong to the tables.
  explicit StackFrames(Lines& lines);

  // The innermost frame of the instruction's stack that is in the user's own code; failing that,
  // the innermost of all.
  Frame FrameOf(const Metadata& metadata) const;

 private:
  struct Choice {
    Frame frame;
    bool library = true;
  };

  void ReadRow(std::string_view table, Scanner row);
  void ReadStackFrame(std::uint64_t id, Scanner fields);

  std::unordered_map<std::uint64_t, Choice> files_;
  std::unordered_map<std::uint64_t, std::string_view> functions_;
  std::unordered_map<std::uint64_t, Choice> locations_;
  std::unordered_map<std::uint64_t, Choice> stacks_;
  std::uint64_t no_parent_ = 0;
};

}  // namespace memreuse::xla
