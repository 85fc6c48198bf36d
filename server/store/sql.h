// One SQLite connection, with its statements prepared once. Errors come out as StorageError.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace SQLite {
class Statement;
}

namespace memreuse::store {

// Binds as a BLOB, without a copy.
struct Binary {
  std::string_view bytes;
};

// A statement under way. Its text must not be run again while this lives.
class Rows {
 public:
  explicit Rows(SQLite::Statement& statement) : statement_(&statement) {}
  Rows(Rows&& other) noexcept;
  ~Rows();

  // Each fills the next parameter.
  void Bind(std::string_view text);
  void Bind(Binary blob);
  void Bind(double number);
  void Bind(std::nullopt_t);
  template <typename T>
  requires std::integral<T> || std::is_enum_v<T>
  void Bind(T number) { BindInteger(static_cast<std::int64_t>(number)); }
  template <typename T>
  void Bind(const std::optional<T>& value) {
    value ? Bind(*value) : Bind(std::nullopt);
  }

  // Moves to the next row, if there is one, and reads its first columns into `into`.
  template <typename... Values>
  bool Next(Values&... into) {
    if (!Step()) return false;
    (Read(into), ...);
    return true;
  }

  // Each takes the row's next column.
  void Read(std::string& text);
  void Read(double& number);
  template <typename T>
  requires std::integral<T> || std::is_enum_v<T>
  void Read(T& number) { number = static_cast<T>(ReadInteger()); }
  template <typename T>
  void Read(std::optional<T>& value) {
    value.reset();
    if (!SkipNull()) Read(value.emplace());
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
  bool Step();
  void BindInteger(std::int64_t number);
  std::int64_t ReadInteger();
  bool SkipNull();

  SQLite::Statement* statement_;
  int parameter_ = 0;
  int column_ = 0;
};

class Sql {
 public:
  Sql(const std::string& path, std::chrono::milliseconds lock_wait);
  ~Sql();

  template <typename... Values>
  Rows Query(std::string_view text, const Values&... values) {
    Rows rows = Prepare(text);
    (rows.Bind(values), ...);
    return rows;
  }
  // Returns the number of rows changed.
  template <typename... Values>
  int Run(std::string_view text, const Values&... values) {
    for (Rows rows = Query(text, values...); rows.Next();) {
    }
    return Changes();
  }
  // Returns the new row's id.
  template <typename... Values>
  std::int64_t Insert(std::string_view text, const Values&... values) {
    Run(text, values...);
    return LastId();
  }

  void RunScript(const std::string& statements);
  // Leaves checkpoints to TryCheckpoint(), so that no commit waits for one.
  void DeferCheckpoints();
  int log_pages() const;  // After the last commit, once checkpoints are deferred.
  // Folds as much of the write-ahead log into the file as readers allow. It may fail.
  void TryCheckpoint();
  // Folds the write-ahead log into the file and cuts it off, unless that fails or means waiting.
  void TryEmptyLog();
  // Ends any transaction that SQLite has not ended itself.
  void RollBack() noexcept;
  bool InTransaction() const;
  // Whether closing may fold the write-ahead log into the file. At first it may not.
  void AllowCheckpointOnClose();

 private:
  struct State;

  Rows Prepare(std::string_view text);
  int Changes() const;
  std::int64_t LastId() const;

  std::unique_ptr<State> state_;
};

}  // namespace memreuse::store
