// Where a database is: in a SQLite file, or at a PostgreSQL URL.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace memreuse::store {

struct DatabaseOptions {
  std::string path;  // Or a URL, which may hold a password.
  bool create = true;
  std::chrono::milliseconds lock_wait = std::chrono::seconds(5);
  std::uint64_t min_free_bytes = 0;
};

bool IsPostgresUrl(std::string_view path);
// Whether it seems meant for a server: a URL of any scheme, or settings such as `dbname=x user=y`.
bool IsConnectionString(std::string_view path);

// What messages call the database. That leaves out any password, and a URL's user and query.
std::string DatabaseName(std::string_view path);

}  // namespace memreuse::store
