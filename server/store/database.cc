#include "server/store/database.h"

#include "server/store/postgres/database.h"
#include "server/store/sqlite/database.h"

namespace memreuse::store {

std::unique_ptr<Database> OpenDatabase(const DatabaseOptions& options) {
  if (IsPostgresUrl(options.path)) return std::make_unique<PostgresDatabase>(options);
  return std::make_unique<SqliteDatabase>(options);
}

}  // namespace memreuse::store
