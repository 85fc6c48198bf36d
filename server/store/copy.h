// Moving a whole database, from either engine to either.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "server/store/records.h"

namespace memreuse::store {

// All tables. Each comes after those that it refers to.
inline constexpr std::array kCopiedTables = {
    "blobs",          "blob_parts",  "results",     "result_arenas", "readings",
    "reading_arenas", "projects",    "limits",      "budgets",       "series",
    "nodes",          "runs",        "acceptances", "exemptions",    "regressions",
    "coverage",       "open_counts", "tokens",      "jobs",          "page_data"};

struct CopySummary {
  std::uint64_t projects = 0;
  std::uint64_t runs = 0;
  std::uint64_t tokens = 0;
  std::uint64_t rows = 0;  // Of all tables.
};

// Copies one snapshot of `from`, with its ids, into `to`, which must hold no data. It reads every
// row back, and commits only if all are the same. A SQLite file of an older format stays as it is.
// Throws InputError, naming the database that is at fault.
CopySummary CopyDatabase(const std::string& from, const std::string& to, const Reader& reader);

}  // namespace memreuse::store
