#include "server/store/sqlite/connection.h"

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>

#include <map>
#include <utility>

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

class SqliteRows final : public RowSource {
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

 private:
  SQLite::Statement& statement_;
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
    : state_(Translated([&] { return std::make_unique<State>(path, lock_wait.count()); })) {
  sqlite3_db_config(state_->database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

SqliteConnection::~SqliteConnection() = default;

void SqliteConnection::AllowCheckpointOnClose() {
  sqlite3_db_config(state_->database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

Rows SqliteConnection::Select(Statement statement, SqlValues values) {
  auto found = state_->statements.find(statement.sqlite);
  if (found == state_->statements.end()) {
    const std::string text(statement.sqlite);
    found = Translated([&] {
      return state_->statements.try_emplace(text, state_->database, text, values.size()).first;
    });
  }
  PreparedStatement& prepared = found->second;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const int place = prepared.places.at(i)) prepared.Bind(place, values[i]);
  }
  return Rows(std::make_unique<SqliteRows>(prepared.statement));
}

void SqliteConnection::Execute(Statement statement, SqlValues values) {
  for (Rows rows = Select(statement, values); rows.Next();) {
  }
}

void SqliteConnection::Scan(const std::string& query, int /*batch*/,
                            const std::function<void(Rows&)>& visit) {
  Rows rows = Query(query);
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
