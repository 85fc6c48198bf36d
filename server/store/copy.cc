#include "server/store/copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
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
  Rows rows = sql.Query("columns_of_table", table);
  TableShape shape{.name = table};
  for (std::string column; rows.Next(column);) {
    shape.columns.push_back(column);
    rows.Read(shape.types.emplace_back());
  }
  return shape;
}

std::string TextFor(const Sql& sql, Statement statement, const TableShape& table) {
  std::vector<std::string> parameters;
  while (parameters.size() < table.columns.size()) {
    parameters.push_back(fmt::format("${}", parameters.size() + 1));
  }
  const std::string columns = fmt::to_string(fmt::join(table.columns, ", "));
  const std::string values = fmt::to_string(fmt::join(parameters, ", "));
  return fmt::format(fmt::runtime(sql.TextOf(statement)), fmt::arg("table", table.name),
                     fmt::arg("columns", columns), fmt::arg("parameters", values));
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
  sql.Scan(TextFor(sql, "rows_of_table", table), batch, [&](Rows& rows) {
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
void CopyLastId(Sql& from, Sql& to, const TableShape& table) {
  const std::int64_t last =
      from.Select(TextFor(from, "last_id", table), Sql::List(table.name)).First().value_or(0);
  if (last == 0) return;
  to.Run("forget_last_id", table.name);
  to.Run("set_last_id", table.name, last);
}

std::uint64_t CopyTable(Sql& from, Sql& to, const std::string& name) {
  const TableShape table = ShapeOf(from, name);
  const std::string insert = TextFor(to, "add_row", table);
  const TableDigest read = ScanTable(from, table, [&](SqlValues row) { to.Execute(insert, row); });
  if (read != ScanTable(to, table, [](SqlValues) {})) {
    throw StorageError(StorageError::Kind::kFailed,
                       "the copy of the table " + name + " differs, so nothing was kept");
  }
  if (std::ranges::count(table.columns, "id") > 0) CopyLastId(from, to, table);
  to.Execute(TextFor(to, "gather_statistics", table), {});
  return read.rows;
}

CopySummary CopyTables(Sql& from, Sql& to) {
  // A commit's parent may have a later id than the commit.
  to.Run("defer_references");
  CopySummary summary;
  for (const std::string table : kCopiedTables) {
    const std::uint64_t rows = CopyTable(from, to, table);
    summary.rows += rows;
    if (table == "projects") summary.projects = rows;
    if (table == "runs") summary.runs = rows;
    if (table == "tokens") summary.tokens = rows;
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
        if (sql.Query("any_data").Next()) {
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
