// What surrounds a program's flatbuffer. From the outside in, each part optional:
//
//   a C array; a bundled program (.bpte), which adds test cases; the .pte file, in which an
//   extended header at byte 8 says where the flatbuffer ends and the data segments start.
//
// Every function throws InputError for a damaged file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace memreuse::pte {

// A version of two digits follows each.
inline constexpr std::string_view kIdentifierStem = "ET";
inline constexpr std::string_view kBundleStem = "BP";

// The stem of the flatbuffer that `input` is or has as a C array; empty if it has neither.
std::string_view StemIn(std::string_view input);

// The .pte or .bpte file: `input` itself, or its array decoded into `storage`.
std::string_view FileIn(std::string_view input, std::string& storage);

// The .pte file: `file` itself, or the part of a bundled program.
std::string_view ProgramIn(std::string_view file);

// `file` with `program`, which is no shorter, in the place of ProgramIn(file).
std::string WithProgram(std::string_view file, std::string program);

struct ProgramParts {
  std::string_view flatbuffer;
  std::uint64_t segment_base = 0;  // Where the segments' offsets count from; 0 if there are none.
};

ProgramParts PartsOf(std::string_view program);

// `program` with `flatbuffer`, which is no shorter. Segments that move stay as aligned as they are.
std::string WithFlatbuffer(std::string_view program, std::string flatbuffer);

}  // namespace memreuse::pte
