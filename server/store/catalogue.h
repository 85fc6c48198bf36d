// An engine's SQL: the files in sqlite/sql or in postgres/sql. Both have the same names in the same
// order, and statements of one name take the same parameters and give the same columns.
//
//   -- name: find_series
//   SELECT id FROM series WHERE project = $1 AND name = $2
//
// @NAME stands for another entry's text, and {} for what the caller fills in. An entry with only a
// comment is a step that the engine does not need.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace memreuse::store {

inline constexpr std::string_view kStatementNames[] = {
#include "texts/statement_names.inc"
};

// The name of an entry. An unknown one does not compile.
class Statement {
 public:
  consteval Statement(const char* name) {  // NOLINT: implicit
    while (kStatementNames[index_] != name) ++index_;
  }
  std::size_t index() const { return index_; }

 private:
  std::size_t index_ = 0;
};

class Catalogue {
 public:
  explicit Catalogue(std::span<const std::string_view> files);
  const std::string& operator[](Statement statement) const { return texts_.at(statement.index()); }

 private:
  std::array<std::string, std::size(kStatementNames)> texts_;
};

}  // namespace memreuse::store
