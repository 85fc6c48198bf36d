#include "checker/formats/xla/metadata.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "checker/formats/xla/instruction.h"

namespace memreuse::xla {
namespace {

// A name is copied to every instruction that refers to it, so its length must be bounded.
constexpr std::size_t kMaxNameBytes = 4096;

// Where packages are installed, and the frameworks' own folders, for those run from a checkout.
// clang-format off
constexpr auto kLibraryFolders = std::to_array<std::string_view>({
    "/site-packages/", "/dist-packages/", "/lib/python3", "/<frozen ", "/jax/_src/",
    "/jax/experimental/", "/jax/example_libraries/", "/flax/core/", "/flax/linen/", "/flax/nnx/",
    "/flax/training/", "/haiku/_src/", "/optax/_src/", "/equinox/nn/", "/equinox/_", "/keras/src/",
    "/tensorflow/python/", "/torch/nn/", "/torch_xla/"});
// clang-format on

bool IsLibrary(std::string_view file) {
  std::string path = '/' + Unescaped(file);
  std::ranges::replace(path, '\\', '/');
  return std::ranges::any_of(
      kLibraryFolders, [&](std::string_view folder) { return path.find(folder) != path.npos; });
}

std::string_view Unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return quoted && text.size() <= kMaxNameBytes ? text.substr(1, text.size() - 2) : "";
}

// 0 if it is none.
std::uint64_t NumberIn(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Calls `visit(key, value)` for each field of "{key=value key=value}".
template <typename Visit>
void ForEachField(Scanner fields, Visit visit) {
  if (!fields.rest().ends_with('}') || !fields.Skip("{")) return;
  fields = fields.Over(fields.rest().substr(0, fields.rest().size() - 1));
  for (; !fields.done(); fields.SkipSpaces()) {
    const std::string_view field = ScanBalanced(fields, ' ');
    const std::size_t equals = field.find('=');
    if (equals != field.npos) visit(field.substr(0, equals), field.substr(equals + 1));
  }
}

template <typename Table>
typename Table::mapped_type RowOf(const Table& table, std::uint64_t id) {
  const auto row = table.find(id);
  return row == table.end() ? typename Table::mapped_type() : row->second;
}

bool IsRow(std::string_view line) { return line.front() >= '0' && line.front() <= '9'; }

// A table is a title of one word, and numbered rows.
bool IsInTable(std::string_view line) {
  return !line.ends_with('{') && (IsRow(line) || line.find_first_of(" %=") == line.npos);
}

}  // namespace

Metadata ParseMetadata(Scanner fields) {
  Metadata metadata;
  ForEachField(fields, [&](std::string_view key, std::string_view value) {
    if (key == "op_name") metadata.op_name = Unquoted(value);
    if (key == "source_file") metadata.frame.file = Unquoted(value);
    if (key == "source_line") metadata.frame.line = NumberIn(value);
    if (key == "source_column") metadata.frame.column = NumberIn(value) + 1;
    if (key == "stack_frame_id") metadata.stack_frame_id = NumberIn(value);
  });
  return metadata;
}

std::string Unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      plain += text[at];
      continue;
    }
    const std::string_view code = text.substr(++at, 3);
    unsigned char byte = 0;
    const auto [end, error] = std::from_chars(code.data(), code.data() + code.size(), byte, 8);
    if (error == std::errc()) {
      plain += static_cast<char>(byte);
      at += end - code.data() - 1;
    } else {
      plain += code[0] == 'n' ? '\n' : code[0] == 't' ? '\t' : code[0] == 'r' ? '\r' : code[0];
    }
  }
  return AsUtf8(plain);
}

StackFrames::StackFrames(Lines& lines) {
  std::string_view table;
  for (; !lines.done() && IsInTable(lines.text()); lines.Advance()) {
    if (IsRow(lines.text())) {
      ReadRow(table, lines.Scan());
    } else {
      table = lines.text();
    }
  }
}

void StackFrames::ReadRow(std::string_view table, Scanner row) {
  const std::uint64_t id = NumberIn(row.TakeUntil(" "));
  row.SkipSpaces();
  if (table == "FileNames") {
    const std::string_view file = Unquoted(row.rest());
    files_[id] = {.frame = {.file = file}, .library = file.empty() || IsLibrary(file)};
  } else if (table == "FunctionNames") {
    functions_[id] = Unquoted(row.rest());
  } else if (table == "FileLocations") {
    Choice& location = locations_[id];
    ForEachField(row, [&](std::string_view key, std::string_view value) {
      if (key == "file_name_id") location = RowOf(files_, NumberIn(value));
      if (key == "function_name_id") location.frame.function = RowOf(functions_, NumberIn(value));
      if (key == "line") location.frame.line = NumberIn(value);
      if (key == "column") location.frame.column = NumberIn(value) + 1;  // Python counts from 0.
    });
  } else if (table == "StackFrames") {
    ReadStackFrame(id, row);
  }
}

// A frame's caller is listed before it, so each stack is settled as it is read.
void StackFrames::ReadStackFrame(std::uint64_t id, Scanner fields) {
  Choice own;
  std::uint64_t parent = 0;
  ForEachField(fields, [&](std::string_view key, std::string_view value) {
    if (key == "file_location_id") own = RowOf(locations_, NumberIn(value));
    if (key == "parent_frame_id") parent = NumberIn(value);
  });
  // jaxlib 0.10.2 prints each parent's id plus 1. The first frame has no parent, and so shows it.
  if (stacks_.empty()) no_parent_ = parent;
  const Choice outer = parent > no_parent_ ? RowOf(stacks_, parent - no_parent_) : Choice();
  stacks_[id] = own.library && !outer.library ? outer : own;
}

Frame StackFrames::FrameOf(const Metadata& metadata) const {
  const Frame frame = RowOf(stacks_, metadata.stack_frame_id).frame;
  return frame.file.empty() ? metadata.frame : frame;
}

}  // namespace memreuse::xla
