#include "server/store/postgres/format.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "server/store/errors.h"

namespace memreuse::store {
namespace {

constexpr std::string_view kPostgresMigrations[] = {
#include "texts/postgres_migrations.inc"
};
constexpr std::int64_t kPostgresFormat = std::size(kPostgresMigrations);

constexpr char kSelectFormat[] = "SELECT version FROM memreuse_format";

// 0 for an empty database that may be set up.
std::int64_t FormatIfOurs(Sql& sql, const DatabaseOptions& options) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(DatabaseName(options.path), cause + "; it was left untouched");
  };
  const std::vector<std::string> tables =
      sql.Select("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1",
                 {})
          .All<std::string>();
  if (std::ranges::count(tables, "memreuse_format") > 0) {
    const std::int64_t version = sql.Select(kSelectFormat, {}).First().value_or(0);
    if (version <= kPostgresFormat) return version;
    refuse(fmt::format("was written by a newer memreuse (format {}; this one knows up to {})",
                       version, kPostgresFormat));
  }
  if (!tables.empty()) refuse("is not a memreuse database: it has a table " + Quote(tables[0]));
  if (!options.create) refuse("is not a memreuse database: it is empty");
  if (sql.Select("SELECT current_setting('server_encoding')", {}).First<std::string>() != "UTF8") {
    refuse("needs the encoding UTF8, as from `createdb --encoding UTF8 --template template0`");
  }
  return 0;
}

}  // namespace

void MigratePostgres(PostgresConnection& connection, const DatabaseOptions& options) {
  connection.Write([&](Sql& sql) {
    sql.Execute("SET LOCAL lock_timeout = 0", {});
    sql.Execute("SELECT pg_advisory_xact_lock(0)", {});
    const std::int64_t version = FormatIfOurs(sql, options);
    if (version == kPostgresFormat) return;
    if (version > 0) sql.Execute("LOCK TABLE memreuse_format", {});
    for (std::int64_t next = version; next < kPostgresFormat; ++next) {
      connection.RunScript(std::string(kPostgresMigrations[next]));
    }
    sql.Execute("UPDATE memreuse_format SET version = $1", Sql::List(kPostgresFormat));
  });
}

void RequirePostgresFormat(PostgresConnection& connection) {
  connection.Require(kSelectFormat, [](Rows version) {
    if (version.First() == kPostgresFormat) return;
    throw StorageError(StorageError::Kind::kFailed,
                       "a newer memreuse has upgraded the database; upgrade this replica too");
  });
}

}  // namespace memreuse::store
