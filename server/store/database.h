// Transactions. Reads run on the caller's thread, each on a connection of a pool. Writes run on one
// thread and one connection; those that are waiting share a transaction, and so one flush to disk.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "server/store/database_file.h"

namespace memreuse::store {

class Database {
 public:
  using Work = std::function<void(Sql&)>;
  static constexpr auto kGroupWait = std::chrono::milliseconds(20);

  Database(const std::string& path, bool create, std::chrono::milliseconds lock_wait,
           std::uint64_t min_free_bytes);
  ~Database();  // Finishes the writes that are waiting.

  std::uint64_t SizeOnDisk() const { return file_.SizeOnDisk(); }

  // Throws StorageError if storing this much more would cut into the disk's reserve.
  void RequireRoom(std::uint64_t bytes) const;

  // `work` sees one snapshot.
  void Read(const Work& work);

  // `done` runs on the writer's thread, once the change is on disk or has been undone. It must be
  // quick, and must not throw.
  // With `more_follow` the change waits for one without it, so as to share its flush, but no
  // longer than kGroupWait.
  void WriteLater(Work work, std::function<void(std::exception_ptr)> done, bool more_follow);
  void Write(Work work);  // Waits, and throws what went wrong.
  // The same outside any transaction, for a checkpoint.
  void Maintain(Work work);

 private:
  struct Change {
    Work work;
    std::function<void(std::exception_ptr)> done;
    bool alone = false;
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
  std::unique_ptr<Sql> writer_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Sql>> idle_readers_;
  std::deque<Change> waiting_;
  std::condition_variable wake_;
  bool due_ = false;  // Commit the waiting changes now, without waiting for more.
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace memreuse::store
