#include "server/store/postgres/database.h"

#include <algorithm>
#include <utility>

#include "server/store/errors.h"
#include "server/store/postgres/format.h"

namespace memreuse::store {
namespace {

constexpr int kMaxPostgresConnections = 16;
constexpr int kPostgresWriters = 8;
constexpr auto kIdleReadPause = std::chrono::milliseconds(100);

}  // namespace

PostgresDatabase::PostgresDatabase(DatabaseOptions options) : options_(std::move(options)) {
  idle_.push_back(std::make_unique<PostgresConnection>(options_.path, options_.lock_wait));
  MigratePostgres(*idle_.back(), options_);
  for (int i = 0; i < kPostgresWriters; ++i) threads_.emplace_back([this] { WriteAll(); });
  threads_.emplace_back([this] { EndIdleReads(); });
}

PostgresDatabase::~PostgresDatabase() {
  {
    const std::lock_guard guard(mutex_);
    closing_ = true;
  }
  wake_writer_.notify_all();
  closed_.notify_one();
  for (std::thread& thread : threads_) thread.join();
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

void PostgresDatabase::GiveBack(std::unique_ptr<PostgresConnection> connection) {
  {
    const std::lock_guard guard(mutex_);
    --borrowed_;
    if (connection) idle_.push_back(std::move(connection));
  }
  returned_.notify_one();
}

void PostgresDatabase::WithConnection(const std::function<void(PostgresConnection&)>& use) {
  std::unique_ptr<PostgresConnection> connection = Borrow();
  try {
    if (!connection) {
      connection = std::make_unique<PostgresConnection>(options_.path, options_.lock_wait);
    }
    use(*connection);
  } catch (...) {
    if (connection && !connection->Reusable()) connection.reset();
    GiveBack(std::move(connection));
    throw;
  }
  GiveBack(std::move(connection));
}

void PostgresDatabase::Read(const Work& work) {
  WithConnection([&](PostgresConnection& connection) { connection.Read(work); });
}

void PostgresDatabase::Write(Work work) {
  WithConnection([&](PostgresConnection& connection) {
    connection.Write([&](Sql& sql) {
      RequirePostgresFormat(connection);
      work(sql);
    });
  });
}

void PostgresDatabase::WriteLater(LateWrite write) {
  const std::lock_guard guard(mutex_);
  if (!busy_projects_.contains(write.project)) wake_writer_.notify_one();
  waiting_.push_back(std::move(write));
}

void PostgresDatabase::WriteAll() {
  for (std::unique_lock lock(mutex_);;) {
    const auto next = std::ranges::find_if(waiting_, [this](const LateWrite& write) {
      return !busy_projects_.contains(write.project);
    });
    if (next == waiting_.end()) {
      if (closing_) return;  // What still waits is left to the writers of its projects.
      wake_writer_.wait(lock);
      continue;
    }
    const auto project = busy_projects_.insert(next->project).first;
    {
      LateWrite write = std::move(*next);
      waiting_.erase(next);
      lock.unlock();
      std::exception_ptr error;
      try {
        Write(std::move(write.work));
      } catch (...) {
        error = std::current_exception();
      }
      write.done(std::move(error));
    }
    lock.lock();
    busy_projects_.erase(project);
  }
}

void PostgresDatabase::EndIdleReads() {
  std::unique_lock lock(mutex_);
  while (!closed_.wait_for(lock, kIdleReadPause, [this] { return closing_; })) {
    for (std::size_t left = idle_.size(); left > 0; --left) {
      const auto open = std::ranges::find_if(idle_, &PostgresConnection::read_is_open);
      if (open == idle_.end()) break;
      std::unique_ptr<PostgresConnection> connection = std::move(*open);
      idle_.erase(open);
      ++borrowed_;
      lock.unlock();
      try {
        connection->EndRead();
      } catch (const StorageError&) {
        connection.reset();
      }
      GiveBack(std::move(connection));
      lock.lock();
    }
  }
}

void PostgresDatabase::CheckReady() {
  WithConnection([](PostgresConnection& connection) {
    connection.Read([&](Sql&) { RequirePostgresFormat(connection); });
  });
}

std::uint64_t PostgresDatabase::SizeOnDisk() {
  std::uint64_t size = 0;
  Read([&](Sql& sql) { sql.Select("SELECT pg_database_size(current_database())", {}).Next(size); });
  return size;
}

}  // namespace memreuse::store
