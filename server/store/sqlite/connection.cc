#include "server/store/sqlite/connection.h"

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>

#include <map>
#include <utility>
#include <vector>

#include "server/store/errors.h"

namespace memreuse::store {
namespace {

template <typename Action>
auto Translated(const Action& action) {
  using Kind = StorageError::Kind;
  try {
    return action();
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode() & 0xff;
    if (code == SQLITE_NOMEM) throw std::bad_alloc();
    if (code == SQLITE_BUSY || code == SQLITE_LOCKED || code == SQLITE_PROTOCOL) {
      throw StorageError(Kind::kLocked, "the database is locked by another process");
    }
    if (code == SQLITE_FULL) throw StorageError(Kind::kFull, "the database's disk is full");
    const int cause = error.getExtendedErrorCode();
    if (cause == SQLITE_IOERR_WRITE || cause == SQLITE_IOERR_SHMSIZE) {
      throw StorageError(
          Kind::kFull, "the database cannot be written: its disk may be full, or a quota reached");
    }
    throw StorageError(Kind::kFailed, std::string("the database failed: ") + error.what());
  }
}

// Counting memory would take one lock for all connections at every allocation.
[[maybe_unused]] const int kMemoryUncounted = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

const Catalogue& SqliteCatalogue() {
  static constexpr std::string_view kFiles[] = {
#include "texts/sqlite_statements.inc"
  };
  static const Catalogue kCatalogue(kFiles);
  return kCatalogue;
}

class SqliteRows : public RowSource {
 public:
  explicit SqliteRows(SQLite::Statement& statement) : statement_(statement) {}
  ~SqliteRows() override { statement_.tryReset(); }

  bool Step() override {
    return Translated([this] { return statement_.executeStep(); });
  }
  bool IsNull(int column) override { return statement_.isColumnNull(column); }
  std::int64_t Integer(int column) override { return statement_.getColumn(column).getInt64(); }
  double Real(int column) override { return statement_.getColumn(column).getDouble(); }
  std::string Text(int column) override { return statement_.getColumn(column).getString(); }

 protected:
  SQLite::Statement& statement() const { return statement_; }

 private:
  SQLite::Statement& statement_;
};

// The rows for one id after another, each bound at `place`.
class SqliteRowsOfEach final : public SqliteRows {
 public:
  SqliteRowsOfEach(SQLite::Statement& statement, int place, std::span<const std::int64_t> ids)
      : SqliteRows(statement), place_(place), ids_(ids.begin(), ids.end()) {}

  bool Step() override {
    while (next_ == 0 || !SqliteRows::Step()) {
      if (next_ == ids_.size()) return false;
      statement().tryReset();
      statement().bind(place_, ids_[next_++]);
    }
    return true;
  }

 private:
  int place_;
  std::vector<std::int64_t> ids_;
  std::size_t next_ = 0;
};

}  // namespace

struct SqliteConnection::PreparedStatement {
  PreparedStatement(const SQLite::Database& database, const std::string& text, std::size_t count)
      : statement(database, text) {
    // To SQLite $1 is a name, and it numbers names in the order in which they appear.
    while (places.size() < count) {
      places.push_back(statement.getIndex(("$" + std::to_string(places.size() + 1)).c_str()));
    }
  }

  void Bind(int place, const SqlValue& value) {
    if (value.type == SqlValue::Type::kIds) return;
    if (value.null) return statement.bind(place);
    if (value.type == SqlValue::Type::kInteger) return statement.bind(place, value.integer);
    if (value.type == SqlValue::Type::kReal) return statement.bind(place, value.real);
    if (value.type == SqlValue::Type::kText) return statement.bind(place, std::string(value.bytes));
    statement.bindNoCopy(place, value.bytes.data(), static_cast<int>(value.bytes.size()));
  }

  SQLite::Statement statement;
  std::vector<int> places;  // 0 for a parameter that only the other engine's text has.
};

struct SqliteConnection::State {
  // The "./" keeps SQLite from taking a name such as ":memory:" for anything but a file's.
  State(const std::string& path, int wait_ms)
      : database(path.starts_with('/') ? path : "./" + path,
                 SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, wait_ms),
        lock_wait_ms(wait_ms) {}

  SQLite::Database database;
  int lock_wait_ms;
  int log_pages = 0;
  std::map<std::string, PreparedStatement, std::less<>> statements;
};

SqliteConnection::SqliteConnection(const std::string& path, std::chrono::milliseconds lock_wait)
    : Sql(SqliteCatalogue()),
      state_(Translated([&] { return std::make_unique<State>(path, lock_wait.count()); })) {
  sqlite3_db_config(state_->database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

SqliteConnection::~SqliteConnection() = default;

void SqliteConnection::AllowCheckpointOnClose() {
  sqlite3_db_config(state_->database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

Rows SqliteConnection::Select(std::string_view text, SqlValues values) {
  auto found = state_->statements.find(text);
  if (found == state_->statements.end()) {
    const std::string copy(text);
    found = Translated([&] {
      return state_->statements.try_emplace(copy, state_->database, copy, values.size()).first;
    });
  }
  PreparedStatement& prepared = found->second;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const int place = prepared.places.at(i)) prepared.Bind(place, values[i]);
  }
  if (values.empty() || values.front().type != SqlValue::Type::kIds) {
    return Rows(std::make_unique<SqliteRows>(prepared.statement));
  }
  return Rows(std::make_unique<SqliteRowsOfEach>(prepared.statement, prepared.places.front(),
                                                 values.front().ids));
}

void SqliteConnection::Execute(std::string_view text, SqlValues values) {
  if (text.empty()) return;
  for (Rows rows = Select(text, values); rows.Next();) {
  }
}

void SqliteConnection::Scan(const std::string& query, int /*batch*/,
                            const std::function<void(Rows&)>& visit) {
  Rows rows = Select(query, {});
  visit(rows);
}

void SqliteConnection::RunScript(const std::string& statements) {
  Translated([&] { return state_->database.exec(statements); });
}

void SqliteConnection::DeferCheckpoints() {
  const auto note = [](void* pages, sqlite3*, const char*, int count) {
    *static_cast<int*>(pages) = count;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(state_->database.getHandle(), note, &state_->log_pages);
}

int SqliteConnection::log_pages() const { return state_->log_pages; }
void SqliteConnection::TryCheckpoint() {
  state_->database.tryExec("PRAGMA wal_checkpoint(PASSIVE)");
}

void SqliteConnection::TryEmptyLog() {
  state_->database.setBusyTimeout(0);
  state_->database.tryExec("PRAGMA wal_checkpoint(TRUNCATE)");
  state_->database.setBusyTimeout(state_->lock_wait_ms);
}

void SqliteConnection::RollBack() noexcept {
  if (InTransaction()) state_->database.tryExec("ROLLBACK");
}

bool SqliteConnection::InTransaction() const {
  return sqlite3_get_autocommit(state_->database.getHandle()) == 0;
}

}  // namespace memreuse::store
