#include "checker/formats/flatbuffer/flat_editor.h"

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/support/input_error.h"

namespace memreuse {

template <typename T>
void FlatEditor::Append(T number) {
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void FlatEditor::PadTo(std::size_t alignment, std::size_t phase) {
  bytes_.append((alignment + phase - bytes_.size() % alignment) % alignment, '\0');
}

void FlatEditor::PutBytes(std::size_t position, std::string_view bytes) {
  if (position > bytes_.size() || bytes.size() > bytes_.size() - position) {
    throw InputError("", "the file is damaged: a field lies outside its table");
  }
  bytes_.replace(position, bytes.size(), bytes);
}

void FlatEditor::Point(std::size_t field, std::size_t target) {
  Put(field, static_cast<std::uint32_t>(target - field));
}

std::size_t FlatEditor::AppendVector(std::string_view elements, std::size_t count,
                                     std::size_t alignment) {
  PadTo(alignment, alignment - sizeof(std::uint32_t));
  const std::size_t position = bytes_.size();
  Append(static_cast<std::uint32_t>(count));
  bytes_.append(elements).push_back('\0');  // As a string must end.
  PadTo(sizeof(std::uint32_t));
  return position;
}

std::size_t FlatEditor::AppendTable(std::span<const std::uint32_t> fields) {
  PadTo(sizeof(std::uint32_t));
  const std::size_t vtable = bytes_.size();
  Append(static_cast<std::uint16_t>((2 + fields.size()) * sizeof(std::uint16_t)));
  Append(static_cast<std::uint16_t>(sizeof(std::int32_t) + fields.size_bytes()));
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    Append(static_cast<std::uint16_t>(sizeof(std::int32_t) + slot * sizeof(std::uint32_t)));
  }
  PadTo(sizeof(std::uint32_t));
  const std::size_t position = bytes_.size();
  Append(static_cast<std::int32_t>(position - vtable));
  for (const std::uint32_t field : fields) Append(field);
  return position;
}

// The copy uses the old vtable, which may lie on either side of a table.
std::size_t FlatEditor::AppendCopy(std::size_t position) {
  const std::string_view old = bytes_;
  const std::size_t vtable = position - LoadNumber<std::int32_t>(old.substr(position));
  const std::string table(
      old.substr(position, LoadNumber<std::uint16_t>(old.substr(vtable + sizeof(std::uint16_t)))));
  PadTo(sizeof(std::uint64_t), position % sizeof(std::uint64_t));
  const std::size_t copy = bytes_.size();
  bytes_ += table;
  Put(copy, static_cast<std::int32_t>(copy - vtable));
  PadTo(sizeof(std::uint32_t));
  return copy;
}

}  // namespace memreuse
