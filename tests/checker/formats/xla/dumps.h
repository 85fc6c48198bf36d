// Real dumps for the tests, and small changes to their text.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checker/model/report.h"

namespace memreuse::xla {

// A dump's files, decompressed. In the one-file layout, `plan` has one member.
struct DumpText {
  std::vector<std::string> plan;  // Allocations, values, live ranges.
  std::string module_text;

  std::string WithoutModuleText() const;
  std::string Whole() const { return WithoutModuleText() + module_text; }
};

DumpText ReadDumpFolder(const std::filesystem::path& folder);
DumpText Fixture(const std::string& name);  // One of the folders under dumps/.

struct Line {
  std::string name;
  std::string call;  // "negate(%p)"
  int last = 0;
  Bytes offset = 0;
};

// The dump of a straight-line program of 4x4 matrices in one allocation, of `size` bytes. It lists
// no uses, so they come from the operands. The root is a token, which needs no place.
DumpText StraightLine(const std::vector<Line>& lines, const std::string& computations = "",
                      Bytes size = 512);

// `text` with its first `from` replaced. Fails the test if there is none.
std::string Replaced(std::string text, const std::string& from, const std::string& to);
// `text` with the value that is printed as `name` at another offset of its allocation.
std::string Moved(std::string text, const std::string& name, Bytes offset);

Report CheckText(const std::string& text);
// Whether a finding of `rule` names all these tensors.
bool Names(const Report& report, Rule rule, const std::vector<std::string>& tensors);

}  // namespace memreuse::xla
