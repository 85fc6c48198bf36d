#include "checker/formats/pte/stored_data.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

std::vector<std::string_view> ReadSegments(const FlatTable& root, std::string_view program,
                                           std::uint64_t base) {
  const FlatFile file(program);
  std::vector<std::string_view> segments;
  for (const FlatTable& segment : root.Tables(4, "DataSegment")) {
    const auto offset = segment.Number<std::uint64_t>(0);
    const auto size = segment.Number<std::uint64_t>(1);
    segments.emplace_back();
    if (size == 0) continue;
    if (base == 0) throw InputError("", "the file has data segments, but no header to locate them");
    file.Slice(base, offset, "the data segments");
    segments.back() = file.Slice(base + offset, size, "a data segment");
  }
  return segments;
}

Bytes SegmentSize(const StoredData& data, std::uint32_t index, const char* user) {
  if (index < data.segments.size()) return data.segments[index].size();
  throw InputError(user, fmt::format("it names segment {}, out of {}", index,
                                     FormatCount(data.segments.size(), "segment")));
}

// Entry 0 stands for "no data", and a list of it alone needs no segment.
std::vector<DataEntry> ReadEntries(const FlatTable& table, const StoredData& data,
                                   const char* name) {
  const std::vector<Bytes> offsets = table.Numbers<Bytes>(1);
  if (offsets.size() <= 1) return std::vector<DataEntry>(offsets.size());
  const Bytes segment_size = SegmentSize(data, table.Number<std::uint32_t>(0), name);
  std::vector<Bytes> starts(offsets.begin() + 1, offsets.end());
  std::ranges::sort(starts);
  std::vector<DataEntry> entries;
  entries.reserve(offsets.size());
  for (const Bytes offset : offsets) {
    const auto next = std::ranges::upper_bound(starts, offset);
    const Bytes end = next == starts.end() ? segment_size : std::min(*next, segment_size);
    entries.push_back({offset, end - std::min(offset, end)});
  }
  return entries;
}

}  // namespace

StoredData ReadStoredData(const FlatTable& root, std::string_view program,
                          std::uint64_t segment_base) {
  StoredData data{.segments = ReadSegments(root, program, segment_base)};
  for (const FlatTable& blob : root.Tables(3, "BackendDelegateInlineData")) {
    data.inline_delegates.push_back(blob.Elements(0));
  }
  for (const FlatTable& buffer : root.Tables(2, "Buffer")) {
    data.constants.push_back({.size = buffer.Elements(0).size()});
  }
  if (const auto table = root.Table(5, "SubsegmentOffsets")) {
    std::vector<DataEntry> entries = ReadEntries(*table, data, "constant_segment");
    if (entries.size() > 1 && !data.constants.empty()) {
      throw InputError("", "the program has constants both inline and in a segment");
    }
    if (data.constants.empty()) data.constants = std::move(entries);
  }
  const std::vector<FlatTable> states = root.Tables(6, "SubsegmentOffsets");
  for (const FlatTable& table : states) table.Elements(1, sizeof(Bytes));
  // The runtime loads every state from the first, whichever its tensor names.
  if (!states.empty()) data.initial_states = ReadEntries(states[0], data, "mutable_data_segments");
  for (const FlatTable& named : root.Tables(7, "NamedData")) {
    named.String(0);
    SegmentSize(data, named.Number<std::uint32_t>(1), "named_data");
  }
  return data;
}

}  // namespace memreuse::pte
