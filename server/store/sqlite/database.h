// Transactions on SQLite. Reads run on the caller's thread, each on a connection of a pool. Writes
// run on one thread and one connection; those that are waiting share a transaction, and so one
// flush to disk.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "server/store/database.h"
#include "server/store/sqlite/database_file.h"

namespace memreuse::store {

class SqliteDatabase final : public Database {
 public:
  explicit SqliteDatabase(const DatabaseOptions& options);
  ~SqliteDatabase() override;

  void Read(const Work& work) override;
  void Write(Work work) override;
  void WriteLater(LateWrite write) override;
  void CheckReady() override;
  void RequireRoom(std::uint64_t bytes) const override;
  std::size_t RemovalsPerWrite() const override { return 500; }
  void Shrink() override;
  std::uint64_t SizeOnDisk() override { return file_.SizeOnDisk(); }

 private:
  struct Change {
    Work work;
    std::function<void(std::exception_ptr)> done;
    bool alone = false;  // Outside any transaction, for a checkpoint.
    bool more_follow = false;
    std::exception_ptr error;
  };

  void Enqueue(Change change);
  void EnqueueAndWait(Work work, bool alone);
  void WriteAll();
  std::vector<Change> TakeGroup();
  void Commit(std::vector<Change>& group);

  DatabaseFile file_;
  std::uint64_t reserve_bytes_;
  std::unique_ptr<SqliteConnection> writer_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<SqliteConnection>> idle_readers_;
  std::deque<Change> waiting_;
  std::condition_variable wake_;
  bool due_ = false;  // Commit the waiting changes now, without waiting for more.
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace memreuse::store
