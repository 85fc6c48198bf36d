// Changes a flatbuffer without moving anything that is in it. Offsets are relative and point
// forwards, so a field can be pointed at something that is appended, and all else stays valid.
// What is appended can in turn point only at what is appended after it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace memreuse {

// Positions count from the start of the flatbuffer. One past its end throws InputError.
class FlatEditor {
 public:
  explicit FlatEditor(std::string_view flatbuffer) : bytes_(flatbuffer) {}

  template <typename T>
  void Put(std::size_t position, T number) {
    PutBytes(position, {reinterpret_cast<const char*>(&number), sizeof number});
  }
  void PutBytes(std::size_t position, std::string_view bytes);
  // Makes the offset that is stored at `field` lead to `target`, which lies after it.
  void Point(std::size_t field, std::size_t target);

  // Each returns the position of what it has appended.
  // A vector or string of `count` elements, the first of them at a multiple of `alignment`.
  std::size_t AppendVector(std::string_view elements, std::size_t count, std::size_t alignment);
  // A table whose fields, from slot 0, are these numbers.
  std::size_t AppendTable(std::span<const std::uint32_t> fields);
  // A copy of the table at `position`. Its offset fields lead nowhere until Point() sets them.
  std::size_t AppendCopy(std::size_t position);

  std::string Finish() && { return std::move(bytes_); }

 private:
  template <typename T>
  void Append(T number);
  // Pads the end until it lies `phase` bytes past a multiple of `alignment`.
  void PadTo(std::size_t alignment, std::size_t phase = 0);

  std::string bytes_;
};

}  // namespace memreuse
