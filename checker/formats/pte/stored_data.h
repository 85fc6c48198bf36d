// The data that a program carries for its tensors and delegates, inline or in segments.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/support/bytes.h"

namespace memreuse::pte {

// One tensor's initial data.
struct DataEntry {
  Bytes offset = 0;  // In its segment.
  Bytes size = 0;    // Up to the next entry, or the segment's end.
};

// Each list is indexed as the schema's tables index it.
struct StoredData {
  std::vector<std::string_view> segments;
  std::vector<std::string_view> inline_delegates;
  std::vector<DataEntry> constants;
  std::vector<DataEntry> initial_states;
};

// `program` is the whole .pte file, and must outlive the result. Throws InputError.
StoredData ReadStoredData(const FlatTable& root, std::string_view program,
                          std::uint64_t segment_base);

}  // namespace memreuse::pte
