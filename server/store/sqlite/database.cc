#include "server/store/sqlite/database.h"

#include <fmt/core.h>

#include <cassert>
#include <future>

#include "checker/support/text.h"
#include "server/store/errors.h"

namespace memreuse::store {
namespace {

constexpr std::size_t kMaxGroup = 256;
// Waiting for more saves little, and leaves the clients with nothing to send.
constexpr std::size_t kTargetGroupSize = 8;
// The longest that a change waits for those that were said to follow it.
constexpr auto kGroupWait = std::chrono::milliseconds(20);
// Leaves a service on the same file room to take the lock.
constexpr auto kShrinkPause = std::chrono::milliseconds(5);
constexpr int kCheckpointPages = 2048;

}  // namespace

SqliteDatabase::SqliteDatabase(const DatabaseOptions& options)
    : file_(options.path, options.create, options.lock_wait),
      reserve_bytes_(std::min(options.min_free_bytes, file_.Disk().size_bytes / 4)),
      writer_(file_.OpenWriter()),
      thread_([this] { WriteAll(); }) {}

SqliteDatabase::~SqliteDatabase() {
  {
    const std::lock_guard guard(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void SqliteDatabase::RequireRoom(std::uint64_t bytes) const {
  if (reserve_bytes_ == 0) return;
  // The bytes go to the log first, and then to the file.
  if (file_.Disk().spare_bytes >= reserve_bytes_ + 2 * bytes) return;
  throw StorageError(StorageError::Kind::kFull,
                     fmt::format("the database's disk is nearly full, and uploads leave {} of it "
                                 "(--min-free); make room, or run `memreuse prune`",
                                 HumanSize(reserve_bytes_)));
}

void SqliteDatabase::Read(const Work& work) {
  std::unique_ptr<SqliteConnection> sql;
  if (const std::lock_guard guard(mutex_); !idle_readers_.empty()) {
    sql = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (!sql) sql = file_.OpenReader();
  std::exception_ptr error;
  try {
    sql->Execute("BEGIN", {});
    work(*sql);
    sql->Execute("COMMIT", {});
  } catch (...) {
    error = std::current_exception();
    sql->RollBack();
  }
  if (const std::lock_guard guard(mutex_); !sql->InTransaction()) {
    idle_readers_.push_back(std::move(sql));
  }
  if (error) std::rethrow_exception(error);
}

void SqliteDatabase::WriteLater(LateWrite write) {
  Enqueue({.work = std::move(write.work),
           .done = std::move(write.done),
           .more_follow = write.more_follow});
}

void SqliteDatabase::Write(Work work) { EnqueueAndWait(std::move(work), /*alone=*/false); }

void SqliteDatabase::CheckReady() {
  Read([](Sql& sql) { sql.Select("SELECT 1 FROM projects LIMIT 1", {}).Next(); });
}

void SqliteDatabase::Shrink() {
  for (bool more = true; more; std::this_thread::sleep_for(kShrinkPause)) {
    Write([&](Sql& sql) {
      const auto free_pages = [&] { return sql.Select("PRAGMA freelist_count", {}).First(); };
      const auto before = free_pages();
      sql.Execute("PRAGMA incremental_vacuum(4096)", {});
      more = free_pages() < before;
    });
  }
  EnqueueAndWait([](Sql& sql) { sql.Execute("PRAGMA wal_checkpoint(TRUNCATE)", {}); },
                 /*alone=*/true);
}

void SqliteDatabase::Enqueue(Change change) {
  {
    const std::lock_guard guard(mutex_);
    due_ = due_ || !change.more_follow || waiting_.size() + 1 >= kTargetGroupSize;
    waiting_.push_back(std::move(change));
    if (!due_ && waiting_.size() > 1) return;
  }
  wake_.notify_one();
}

void SqliteDatabase::EnqueueAndWait(Work work, bool alone) {
  const auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  std::future<std::exception_ptr> error = outcome->get_future();
  Enqueue({.work = std::move(work),
           .done = [outcome](std::exception_ptr thrown) { outcome->set_value(std::move(thrown)); },
           .alone = alone});
  if (const std::exception_ptr thrown = error.get()) std::rethrow_exception(thrown);
}

std::vector<SqliteDatabase::Change> SqliteDatabase::TakeGroup() {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
  wake_.wait_for(lock, kGroupWait, [this] { return closing_ || due_; });
  std::vector<Change> group;
  while (!waiting_.empty() && group.size() < kMaxGroup &&
         (group.empty() || (!group.front().alone && !waiting_.front().alone))) {
    group.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  due_ = !waiting_.empty();
  return group;
}

void SqliteDatabase::WriteAll() {
  for (std::vector<Change> group = TakeGroup(); !group.empty(); group = TakeGroup()) {
    try {
      Commit(group);
    } catch (...) {
      for (Change& change : group) change.error = std::current_exception();
    }
    for (Change& change : group) change.done(std::move(change.error));
    group.clear();
    // After the answers, so that the clients' next uploads are checked meanwhile.
    if (writer_->log_pages() >= kCheckpointPages && file_.try_lock()) {
      const std::lock_guard guard(file_, std::adopt_lock);
      writer_->TryCheckpoint();
    }
  }
}

void SqliteDatabase::Commit(std::vector<Change>& group) {
  assert(!group.empty() && (group.size() == 1 || !group.front().alone));
  const std::lock_guard guard(file_);
  if (group.front().alone) return group.front().work(*writer_);
  // The write-ahead log's bytes count twice against the free space until it is emptied.
  if (file_.Disk().spare_bytes < 2 * reserve_bytes_) writer_->TryEmptyLog();
  try {
    writer_->Execute("BEGIN IMMEDIATE", {});
    for (Change& change : group) {
      writer_->Execute("SAVEPOINT change", {});
      try {
        change.work(*writer_);
      } catch (...) {
        // After some errors, such as a full disk, SQLite has undone the whole transaction.
        if (!writer_->InTransaction()) throw;
        change.error = std::current_exception();
        writer_->Execute("ROLLBACK TO change", {});
      }
      writer_->Execute("RELEASE change", {});
    }
    writer_->Execute("COMMIT", {});
  } catch (...) {
    writer_->RollBack();
    throw;
  }
}

}  // namespace memreuse::store
