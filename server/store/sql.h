// A connection to either engine, inside a transaction. Errors come out as StorageError.
//
// Operations name their statements, and each engine runs its own; see catalogue.h.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "server/history/timestamp.h"
#include "server/store/catalogue.h"

namespace memreuse::store {

// As the first parameter, it has the statement answer for each id: SQLite runs it again and again,
// and PostgreSQL gets them as one array. The rows come in any order, so each must say whose it is.
struct Ids {
  std::span<const std::int64_t> ids;
};

// Binds as bytes, not as text.
struct Binary {
  std::string_view bytes;
};

// A parameter. A null one has a type too, and a statement's types must be the same at each call.
struct SqlValue {
  enum class Type : std::uint8_t { kInteger, kReal, kText, kBinary, kIds };

  Type type = Type::kInteger;
  bool null = false;
  std::int64_t integer = 0;
  double real = 0;
  std::string_view bytes;
  std::span<const std::int64_t> ids;
};
using SqlValues = std::span<const SqlValue>;

inline SqlValue ToSql(std::string_view text) {
  return {.type = SqlValue::Type::kText, .bytes = text};
}
inline SqlValue ToSql(Binary blob) {
  return {.type = SqlValue::Type::kBinary, .bytes = blob.bytes};
}
inline SqlValue ToSql(Ids list) { return {.type = SqlValue::Type::kIds, .ids = list.ids}; }
inline SqlValue ToSql(double number) { return {.type = SqlValue::Type::kReal, .real = number}; }
template <typename T>
requires std::integral<T> || std::is_enum_v<T> SqlValue ToSql(T number) {
  return {.integer = static_cast<std::int64_t>(number)};
}
template <typename T>
SqlValue ToSql(const std::optional<T>& value) {
  return value ? ToSql(*value) : SqlValue{.type = ToSql(T{}).type, .null = true};
}

// An engine's answer to a statement. NULL reads as 0, or as no bytes.
class RowSource {
 public:
  virtual ~RowSource() = default;
  virtual bool Step() = 0;
  virtual bool IsNull(int column) = 0;
  virtual std::int64_t Integer(int column) = 0;
  virtual double Real(int column) = 0;
  virtual std::string Text(int column) = 0;  // Bytes too.
};

// A statement under way. Its text must not be run again while this lives. PostgreSQL sends all rows
// at once, so a statement of which only the first are read needs a LIMIT.
class Rows {
 public:
  explicit Rows(std::unique_ptr<RowSource> source) : source_(std::move(source)) {}

  // Moves to the next row, if there is one, and reads its first columns into `into`.
  template <typename... Values>
  bool Next(Values&... into) {
    column_ = 0;
    if (!source_->Step()) return false;
    ReadAll(into...);
    return true;
  }
  // The row's next columns.
  template <typename... Values>
  void ReadAll(Values&... into) {
    (Read(into), ...);
  }

  // Each takes the row's next column.
  void Read(std::string& text) { text = source_->Text(column_++); }
  void Read(double& number) { number = source_->Real(column_++); }
  template <typename T>
  requires std::integral<T> || std::is_enum_v<T>
  void Read(T& number) { number = static_cast<T>(source_->Integer(column_++)); }
  template <typename T>
  void Read(std::optional<T>& value) {
    value.reset();
    if (!source_->IsNull(column_)) return Read(value.emplace());
    ++column_;
  }

  // The first column: of the first row, and of all rows.
  template <typename T = std::int64_t>
  std::optional<T> First() {
    std::optional<T> value;
    Next(value);
    return value;
  }
  template <typename T = std::int64_t>
  std::vector<T> All() {
    std::vector<T> values;
    for (T value; Next(value);) values.push_back(value);
    return values;
  }

 private:
  std::unique_ptr<RowSource> source_;
  int column_ = 0;
};

// What a write keeps from other writers until its transaction ends. They are taken in this order,
// so no two writers wait for each other.
enum class Guard : std::uint8_t {
  kProject,  // Its settings, its runs and all that follows from them.
  kJobQueue,
  kKeepFiles,  // Shared: the blobs and results that it finds stay there.
  kDropFiles,  // Excludes kKeepFiles.
};

class Sql {
 public:
  explicit Sql(const Catalogue& catalogue) : catalogue_(catalogue) {}
  virtual ~Sql() = default;

  // For a statement that changes nothing.
  template <typename... Values>
  Rows Query(Statement statement, const Values&... values) {
    return Select(catalogue_[statement], List(values...));
  }
  // Says that this query will follow before the next change, so that it can share a round trip.
  template <typename... Values>
  void Prefetch(Statement statement, const Values&... values) {
    SelectAhead(catalogue_[statement], List(values...));
  }
  // It may be sent with the next query, so its error may come from that, or from the commit.
  template <typename... Values>
  void Run(Statement statement, const Values&... values) {
    Execute(catalogue_[statement], List(values...));
  }
  // For a change that ends in RETURNING an id: those of all rows that it changed, and of the one.
  template <typename... Values>
  std::vector<std::int64_t> ChangeAll(Statement statement, const Values&... values) {
    return ExecuteReturning(catalogue_[statement], List(values...)).All();
  }
  template <typename... Values>
  std::optional<std::int64_t> Change(Statement statement, const Values&... values) {
    const std::vector<std::int64_t> ids = ChangeAll(statement, values...);
    return ids.empty() ? std::nullopt : std::optional(ids.front());
  }
  template <typename... Values>
  std::int64_t Insert(Statement statement, const Values&... values) {
    return Change(statement, values...).value();
  }

  // Comes before the reads that it guards. `id` tells projects apart.
  virtual void Lock(Guard guard, std::int64_t id) = 0;
  // By the clock of the database's machine, which all replicas share.
  virtual history::Timestamp Now() = 0;

  // The rest is for entries that have to be filled in, and for an engine's own text.
  const std::string& TextOf(Statement statement) const { return catalogue_[statement]; }
  template <typename... Values>
  static std::array<SqlValue, sizeof...(Values)> List(const Values&... values) {
    return {ToSql(values)...};
  }
  virtual Rows Select(std::string_view text, SqlValues values) = 0;
  virtual void Execute(std::string_view text, SqlValues values) = 0;
  // Hands all of a query's rows to `visit`, with no more than `batch` in memory at a time.
  virtual void Scan(const std::string& query, int batch,
                    const std::function<void(Rows&)>& visit) = 0;

 private:
  virtual void SelectAhead(std::string_view text, SqlValues values) = 0;
  virtual Rows ExecuteReturning(std::string_view text, SqlValues values) = 0;

  const Catalogue& catalogue_;
};

}  // namespace memreuse::store
