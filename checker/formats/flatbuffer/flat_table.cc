#include "checker/formats/flatbuffer/flat_table.h"

#include <flatbuffers/string.h>
#include <flatbuffers/table.h>
#include <flatbuffers/verifier.h>
#include <fmt/core.h>

#include <algorithm>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::size_t kFlatWordBytes = sizeof(flatbuffers::uoffset_t);
constexpr std::size_t kFlatTableCost = 32;

const std::uint8_t* FlatData(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

flatbuffers::Verifier FlatVerifier(std::string_view bytes) {
  return flatbuffers::Verifier(FlatData(bytes), bytes.size());
}

const flatbuffers::Table& FlatTableAt(std::string_view bytes, std::size_t position) {
  return *reinterpret_cast<const flatbuffers::Table*>(FlatData(bytes) + position);
}

flatbuffers::voffset_t VtableEntry(int slot) {
  return static_cast<flatbuffers::voffset_t>((slot + 2) * sizeof(flatbuffers::voffset_t));
}

[[noreturn]] void RefuseDamaged(const char* name, std::uint64_t position, std::size_t file_bytes) {
  throw InputError(fmt::format("{} at byte {}", name, position),
                   fmt::format("it is malformed or reaches past the end, so the file ({}) is cut "
                               "off or damaged",
                               FormatCount(file_bytes, "byte")));
}

}  // namespace

FlatFile::FlatFile(std::string_view bytes)
    : bytes_(bytes), allowance_((std::uint64_t{1} << 20) + 16 * std::uint64_t{bytes.size()}) {
  // Builders write whole words, so whatever reaches into a last, partial one has been cut.
  const std::size_t size = std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffer_ = bytes.substr(0, size - size % kFlatWordBytes);
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % kFlatWordBytes != 0) {
    aligned_copy_.resize(size / sizeof(std::uint64_t) + 1);
    std::memcpy(aligned_copy_.data(), flatbuffer_.data(), flatbuffer_.size());
    flatbuffer_ = {reinterpret_cast<const char*>(aligned_copy_.data()), flatbuffer_.size()};
  }
}

FlatTable FlatFile::Root(const char* name) {
  const std::size_t position = FlatVerifier(flatbuffer_).VerifyOffset(std::size_t{0});
  if (position == 0) RefuseDamaged("the root offset", 0, bytes_.size());
  return {*this, position, name};
}

std::string_view FlatFile::Slice(std::uint64_t offset, std::uint64_t size, const char* name) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset) {
    RefuseDamaged(name, offset, bytes_.size());
  }
  return bytes_.substr(offset, size);
}

void FlatFile::Spend(std::size_t bytes) {
  if (bytes > allowance_) {
    throw InputError("", "the file is damaged: its tables point to the same data over and over");
  }
  allowance_ -= bytes;
}

FlatTable::FlatTable(FlatFile& file, std::size_t position, const char* name)
    : file_(&file), position_(position), name_(name) {
  file.Spend(kFlatTableCost);
  flatbuffers::Verifier verifier = FlatVerifier(file.flatbuffer_);
  Require(verifier.VerifyTableStart(FlatData(file.flatbuffer_) + position));
  const std::uint8_t* vtable = FlatTableAt(file.flatbuffer_, position).GetVTable();
  Require(flatbuffers::ReadScalar<flatbuffers::voffset_t>(vtable) >= VtableEntry(0));
  Require(verifier.Verify(position, flatbuffers::ReadScalar<flatbuffers::voffset_t>(
                                        vtable + sizeof(flatbuffers::voffset_t))));
}

void FlatTable::Require(bool sound) const {
  if (!sound) RefuseDamaged(name_, position_, file_->bytes_.size());
}

std::optional<std::size_t> FlatTable::FieldAt(int slot, std::size_t field_bytes) const {
  const std::size_t offset =
      FlatTableAt(file_->flatbuffer_, position_).GetOptionalFieldOffset(VtableEntry(slot));
  if (offset == 0) return std::nullopt;
  Require(FlatVerifier(file_->flatbuffer_).Verify(position_ + offset, field_bytes));
  return position_ + offset;
}

std::size_t FlatTable::Follow(std::size_t offset_at) const {
  const std::size_t distance = FlatVerifier(file_->flatbuffer_).VerifyOffset(offset_at);
  Require(distance != 0);
  return offset_at + distance;
}

std::optional<std::size_t> FlatTable::TargetOf(int slot) const {
  const std::optional<std::size_t> at = FieldAt(slot, kFlatWordBytes);
  if (!at) return std::nullopt;
  return Follow(*at);
}

int FlatTable::SlotCount() const {
  const flatbuffers::Table& table = FlatTableAt(file_->flatbuffer_, position_);
  int count = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable()) / 2 - 2;
  while (count > 0 && !table.CheckField(VtableEntry(count - 1))) --count;
  return count;
}

std::string_view FlatTable::Elements(int slot, std::size_t element_bytes) const {
  const std::optional<std::size_t> at = TargetOf(slot);
  if (!at) return {};
  std::size_t end = 0;
  Require(FlatVerifier(file_->flatbuffer_)
              .VerifyVectorOrString(FlatData(file_->flatbuffer_) + *at, element_bytes, &end));
  return file_->bytes_.substr(*at + kFlatWordBytes, end - *at - kFlatWordBytes);
}

std::string_view FlatTable::String(int slot) const {
  const std::optional<std::size_t> at = TargetOf(slot);
  if (!at) return {};
  const std::string_view text = Elements(slot);
  Require(FlatVerifier(file_->flatbuffer_)
              .VerifyString(reinterpret_cast<const flatbuffers::String*>(
                  FlatData(file_->flatbuffer_) + *at)));
  file_->Spend(text.size());
  return text;
}

std::optional<FlatTable> FlatTable::Table(int slot, const char* name) const {
  const std::optional<std::size_t> at = TargetOf(slot);
  if (!at) return std::nullopt;
  return FlatTable(*file_, *at, name);
}

std::vector<FlatTable> FlatTable::Tables(int slot, const char* name) const {
  std::vector<FlatTable> tables;
  const std::string_view offsets = Elements(slot, kFlatWordBytes);
  for (std::size_t i = 0; i < offsets.size(); i += kFlatWordBytes) {
    const std::size_t offset_at = offsets.data() - file_->bytes_.data() + i;
    tables.push_back(FlatTable(*file_, Follow(offset_at), name));
  }
  return tables;
}

}  // namespace memreuse
