#include "server/store/postgres/database.h"

#include <utility>

#include "server/store/postgres/format.h"

namespace memreuse::store {
namespace {

constexpr int kMaxPostgresConnections = 16;

}  // namespace

PostgresDatabase::PostgresDatabase(DatabaseOptions options) : options_(std::move(options)) {
  idle_.push_back(std::make_unique<PostgresConnection>(options_.path, options_.lock_wait));
  MigratePostgres(*idle_.back(), options_);
  for (Writer& writer : writers_)
    writer.thread = std::thread([this, &writer] { WriteAll(writer); });
}

PostgresDatabase::~PostgresDatabase() {
  {
    const std::lock_guard guard(mutex_);
    closing_ = true;
  }
  for (Writer& writer : writers_) {
    writer.wake.notify_one();
    writer.thread.join();
  }
}

std::unique_ptr<PostgresConnection> PostgresDatabase::Borrow() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [this] { return borrowed_ < kMaxPostgresConnections; });
  ++borrowed_;
  while (!idle_.empty()) {
    std::unique_ptr<PostgresConnection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->Reusable()) return connection;
  }
  return nullptr;
}

void PostgresDatabase::Transact(const char* begin, const Work& work) {
  std::unique_ptr<PostgresConnection> connection = Borrow();
  std::exception_ptr error;
  try {
    if (!connection) {
      connection = std::make_unique<PostgresConnection>(options_.path, options_.lock_wait);
    }
    connection->Transact(begin, work);
  } catch (...) {
    error = std::current_exception();
    if (connection && !connection->Reusable()) connection.reset();
  }
  {
    const std::lock_guard guard(mutex_);
    --borrowed_;
    if (connection) idle_.push_back(std::move(connection));
  }
  returned_.notify_one();
  if (error) std::rethrow_exception(error);
}

void PostgresDatabase::Read(const Work& work) {
  Transact("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", work);
}

void PostgresDatabase::Write(Work work) {
  // At this level a statement that follows a lock sees what the lock's last holder wrote.
  Transact("BEGIN ISOLATION LEVEL READ COMMITTED", [&](Sql& sql) {
    RequirePostgresFormat(sql);
    work(sql);
  });
}

void PostgresDatabase::WriteLater(LateWrite write) {
  Writer& writer = writers_.at(std::hash<std::string>()(write.project) % writers_.size());
  const std::lock_guard guard(mutex_);
  writer.waiting.push_back(std::move(write));
  writer.wake.notify_one();
}

void PostgresDatabase::WriteAll(Writer& writer) {
  for (;;) {
    std::unique_lock lock(mutex_);
    writer.wake.wait(lock, [&] { return closing_ || !writer.waiting.empty(); });
    if (writer.waiting.empty()) return;
    LateWrite write = std::move(writer.waiting.front());
    writer.waiting.pop_front();
    lock.unlock();
    std::exception_ptr error;
    try {
      Write(std::move(write.work));
    } catch (...) {
      error = std::current_exception();
    }
    write.done(std::move(error));
  }
}

void PostgresDatabase::CheckReady() { Read(RequirePostgresFormat); }

std::uint64_t PostgresDatabase::SizeOnDisk() {
  std::uint64_t size = 0;
  Read([&](Sql& sql) { sql.Query("SELECT pg_database_size(current_database())").Next(size); });
  return size;
}

}  // namespace memreuse::store
