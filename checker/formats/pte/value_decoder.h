// Reads a method's `values`, and refuses those that the runtime would not load.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/pte/program.h"
#include "checker/formats/pte/stored_data.h"

namespace memreuse::pte {

// `index`, if it names one of `count` things called `noun`. Else throws InputError about `place`.
std::uint32_t IndexAmong(std::int64_t index, std::size_t count, std::string_view noun,
                         const std::string& place);

template <typename Index>
std::vector<ValueId> ValuesAmong(const std::vector<Index>& indices, std::size_t count,
                                 const std::string& place) {
  std::vector<ValueId> ids;
  ids.reserve(indices.size());
  for (const Index index : indices) ids.push_back(IndexAmong(index, count, "value", place));
  return ids;
}

// Fills in the values of `method`, which has its name and arenas. Throws InputError.
void DecodeValues(std::span<const FlatTable> tables, const StoredData& data, Method& method);

}  // namespace memreuse::pte
