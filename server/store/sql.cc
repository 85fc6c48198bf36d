#include "server/store/sql.h"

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

}  // namespace

Rows::Rows(Rows&& other) noexcept
    : statement_(std::exchange(other.statement_, nullptr)), parameter_(other.parameter_) {}

Rows::~Rows() {
  if (statement_ != nullptr) statement_->tryReset();
}

void Rows::Bind(std::string_view text) { statement_->bind(++parameter_, std::string(text)); }
void Rows::Bind(double number) { statement_->bind(++parameter_, number); }
void Rows::Bind(std::nullopt_t) { statement_->bind(++parameter_); }
void Rows::BindInteger(std::int64_t number) { statement_->bind(++parameter_, number); }

void Rows::Bind(Binary blob) {
  statement_->bindNoCopy(++parameter_, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
}

bool Rows::Step() {
  column_ = 0;
  return Translated([this] { return statement_->executeStep(); });
}

void Rows::Read(std::string& text) { text = statement_->getColumn(column_++).getString(); }
void Rows::Read(double& number) { number = statement_->getColumn(column_++).getDouble(); }
std::int64_t Rows::ReadInteger() { return statement_->getColumn(column_++).getInt64(); }

bool Rows::SkipNull() {
  const bool null = statement_->isColumnNull(column_);
  if (null) ++column_;
  return null;
}

struct Sql::State {
  // The "./" keeps SQLite from taking a name such as ":memory:" for anything but a file's.
  State(const std::string& path, int wait_ms)
      : database(path.starts_with('/') ? path : "./" + path,
                 SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, wait_ms),
        lock_wait_ms(wait_ms) {}

  SQLite::Database database;
  int lock_wait_ms;
  int log_pages = 0;
  std::map<std::string, SQLite::Statement, std::less<>> statements;
};

Sql::Sql(const std::string& path, std::chrono::milliseconds lock_wait)
    : state_(Translated([&] { return std::make_unique<State>(path, lock_wait.count()); })) {
  sqlite3_db_config(state_->database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

Sql::~Sql() = default;

void Sql::AllowCheckpointOnClose() {
  sqlite3_db_config(state_->database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

Rows Sql::Prepare(std::string_view text) {
  auto found = state_->statements.find(text);
  if (found == state_->statements.end()) {
    const std::string key(text);
    found = Translated(
        [&] { return state_->statements.try_emplace(key, state_->database, key).first; });
  }
  return Rows(found->second);
}

void Sql::RunScript(const std::string& statements) {
  Translated([&] { return state_->database.exec(statements); });
}

void Sql::DeferCheckpoints() {
  const auto note = [](void* pages, sqlite3*, const char*, int count) {
    *static_cast<int*>(pages) = count;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(state_->database.getHandle(), note, &state_->log_pages);
}

int Sql::log_pages() const { return state_->log_pages; }
void Sql::TryCheckpoint() { state_->database.tryExec("PRAGMA wal_checkpoint(PASSIVE)"); }

void Sql::TryEmptyLog() {
  state_->database.setBusyTimeout(0);
  state_->database.tryExec("PRAGMA wal_checkpoint(TRUNCATE)");
  state_->database.setBusyTimeout(state_->lock_wait_ms);
}

void Sql::RollBack() noexcept {
  if (InTransaction()) state_->database.tryExec("ROLLBACK");
}

bool Sql::InTransaction() const {
  return sqlite3_get_autocommit(state_->database.getHandle()) == 0;
}
int Sql::Changes() const { return state_->database.getChanges(); }
std::int64_t Sql::LastId() const { return state_->database.getLastInsertRowid(); }

}  // namespace memreuse::store
