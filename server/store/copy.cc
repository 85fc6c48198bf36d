#include "server/store/copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <system_error>

#include "checker/support/input_error.h"
#include "server/store/database.h"
#include "server/store/errors.h"
#include "server/store/sqlite/database_file.h"
#include "server/store/tables.h"

namespace memreuse::store {
namespace {

constexpr auto kCopyLockWait = std::chrono::seconds(30);

struct TableShape {
  std::string name;
  std::vector<std::string> columns;
  std::vector<SqlValue::Type> types;
};

// Of a table's rows, in whatever order they come.
struct TableDigest {
  std::uint64_t rows = 0;
  std::array<std::uint64_t, 4> sum_of_hashes{};

  bool operator==(const TableDigest&) const = default;

  void Add(SqlValues row) {
    std::string text;
    for (const SqlValue& value : row) {
      text +=
          fmt::format("{} {} {} {} ", value.null, value.integer, value.real, value.bytes.size());
      text += value.bytes;
    }
    std::array<std::uint64_t, 4> hash{};
    std::memcpy(hash.data(), Sha256(text).data(), sizeof hash);
    for (std::size_t i = 0; i < hash.size(); ++i) sum_of_hashes.at(i) += hash.at(i);
    ++rows;
  }
};

TableShape ShapeOf(Sql& sql, const std::string& table) {
  using enum SqlValue::Type;
  static const std::map<std::string, SqlValue::Type> kTypes = {
      {"INTEGER", kInteger}, {"REAL", kReal},   {"TEXT", kText}, {"BLOB", kBinary},
      {"int8", kInteger},    {"float8", kReal}, {"text", kText}, {"bytea", kBinary}};
  Rows rows = sql.Query(PerEngine("SELECT name, type FROM pragma_table_info($1)",
                                  "SELECT column_name, udt_name FROM information_schema.columns "
                                  "WHERE table_schema = current_schema() AND table_name = $1"),
                        table);
  TableShape shape{.name = table};
  for (std::string column, type; rows.Next(column, type);) {
    shape.columns.push_back(column);
    shape.types.push_back(kTypes.at(type));
  }
  return shape;
}

// The value's bytes are kept in `held`.
SqlValue ReadValue(Rows& rows, SqlValue::Type type, std::optional<std::string>& held) {
  const auto read = [&](auto& value) {
    rows.Read(value);
    return ToSql(value);
  };
  if (std::optional<std::int64_t> integer; type == SqlValue::Type::kInteger) return read(integer);
  if (std::optional<double> real; type == SqlValue::Type::kReal) return read(real);
  SqlValue value = read(held);
  value.type = type;
  return value;
}

TableDigest ScanTable(Sql& sql, const TableShape& table,
                      const std::function<void(SqlValues)>& visit) {
  TableDigest digest;
  std::vector<SqlValue> row(table.types.size());
  std::vector<std::optional<std::string>> held(row.size());
  const int batch = table.name == "blob_parts" ? 16 : 2000;
  sql.Scan(fmt::format("SELECT {} FROM {}", fmt::join(table.columns, ", "), table.name), batch,
           [&](Rows& rows) {
             while (rows.Next()) {
               for (std::size_t i = 0; i < row.size(); ++i) {
                 row[i] = ReadValue(rows, table.types[i], held[i]);
               }
               digest.Add(row);
               visit(row);
             }
           });
  return digest;
}

// So that the id of a run that was removed is not given out again.
void CopyLastId(Sql& from, Sql& to, const std::string& table) {
  const std::int64_t last = std::max(
      from.Query("SELECT max(id) FROM " + table).First().value_or(0),
      from.Query(PerEngine("SELECT seq FROM sqlite_sequence WHERE name = $1",
                           "SELECT pg_sequence_last_value(pg_get_serial_sequence($1, 'id'))"),
                 table)
          .First()
          .value_or(0));
  if (last == 0) return;
  if (to.engine() == Engine::kPostgres) {
    return to.Run("SELECT setval(pg_get_serial_sequence($1, 'id'), $2)", table, last);
  }
  to.Run("DELETE FROM sqlite_sequence WHERE name = $1", table);
  to.Run("INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)", table, last);
}

std::uint64_t CopyTable(Sql& from, Sql& to, const std::string& name) {
  const TableShape table = ShapeOf(from, name);
  std::vector<std::string> parameters;
  while (parameters.size() < table.columns.size()) {
    parameters.push_back(fmt::format("${}", parameters.size() + 1));
  }
  const std::string insert =
      fmt::format("INSERT INTO {} ({}) VALUES ({})", name, fmt::join(table.columns, ", "),
                  fmt::join(parameters, ", "));
  const TableDigest read = ScanTable(from, table, [&](SqlValues row) { to.Execute(insert, row); });
  if (read != ScanTable(to, table, [](SqlValues) {})) {
    throw StorageError(StorageError::Kind::kFailed,
                       "the copy of the table " + name + " differs, so nothing was kept");
  }
  if (std::ranges::count(table.columns, "id") > 0) CopyLastId(from, to, name);
  return read.rows;
}

CopySummary CopyTables(Sql& from, Sql& to) {
  // A commit's parent may have a later id than the commit.
  to.Run(PerEngine("PRAGMA defer_foreign_keys = ON", "SET CONSTRAINTS ALL DEFERRED"));
  CopySummary summary;
  for (const std::string table : kCopiedTables) {
    const std::uint64_t rows = CopyTable(from, to, table);
    summary.rows += rows;
    if (table == "projects") summary.projects = rows;
    if (table == "runs") summary.runs = rows;
    if (table == "tokens") summary.tokens = rows;
    // Without statistics PostgreSQL may choose a poor index.
    if (to.engine() == Engine::kPostgres) to.Run("ANALYZE " + table);
  }
  return summary;
}

// Stands in for a SQLite file of an older format, which opening would upgrade.
class UpgradableSource {
 public:
  explicit UpgradableSource(const std::string& path) : path_(path) {
    if (IsPostgresUrl(path) || DatabaseFile(path, /*create=*/false, kCopyLockWait).IsUpToDate()) {
      return;
    }
    std::string folder = std::filesystem::temp_directory_path() / "memreuse-copy-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) {
      throw InputError("TMPDIR", "cannot be written: " + std::generic_category().message(errno));
    }
    folder_.reset(new std::string(folder));
    path_ = folder + "/source.db";
    BackUp(path, path_);
    std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
  }

  const std::string& path() const { return path_; }

 private:
  struct RemoveFolder {
    void operator()(const std::string* folder) const {
      std::error_code ignored;
      std::filesystem::remove_all(*folder, ignored);
      delete folder;
    }
  };

  std::string path_;
  std::unique_ptr<std::string, RemoveFolder> folder_;
};

}  // namespace

CopySummary CopyDatabase(const std::string& from, const std::string& to, const Reader& reader) {
  std::string place = DatabaseName(from);
  try {
    const UpgradableSource file(from);
    const auto source =
        OpenDatabase({.path = file.path(), .create = false, .lock_wait = kCopyLockWait});
    FinishUpgrade(*source, reader);
    place = DatabaseName(to);
    const auto target = OpenDatabase({.path = to, .lock_wait = kCopyLockWait});
    place = DatabaseName(from) + " to " + DatabaseName(to);
    CopySummary summary;
    source->Read([&](Sql& old) {
      target->Write([&](Sql& sql) {
        if (sql.Query("SELECT 1 FROM projects UNION ALL SELECT 1 FROM tokens LIMIT 1").Next()) {
          throw InputError(DatabaseName(to),
                           "has projects or tokens already; copy into an empty database");
        }
        summary = CopyTables(old, sql);
      });
    });
    return summary;
  } catch (const StorageError& error) {
    throw InputError(place, error.what());
  }
}

}  // namespace memreuse::store
