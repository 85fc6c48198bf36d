// Transactions, on SQLite or PostgreSQL. Other processes may be using the same database.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "server/store/location.h"
#include "server/store/sql.h"

namespace memreuse::store {

class Database {
 public:
  using Work = std::function<void(Sql&)>;

  struct LateWrite {
    std::string project;  // The writes of one project are made in order.
    Work work;
    // Runs on a writer's thread, once the change is on disk or has failed. It must be quick, and
    // must not throw.
    std::function<void(std::exception_ptr)> done;
    bool more_follow = false;  // It may wait a little for those, to share their flush.
  };

  virtual ~Database() = default;  // Finishes the writes that are waiting.

  virtual void Read(const Work& work) = 0;  // `work` sees one snapshot.
  // Waits, and throws what went wrong. `work` sees the commits of others, except to what it has
  // locked.
  virtual void Write(Work work) = 0;
  virtual void WriteLater(LateWrite write) = 0;

  // Throws StorageError unless the database answers.
  virtual void CheckReady() = 0;
  // Throws StorageError if storing this much more would cut into the disk's reserve.
  virtual void RequireRoom(std::uint64_t bytes) const = 0;
  // How many runs one write may remove without keeping uploads waiting for long.
  virtual std::size_t RemovalsPerWrite() const = 0;
  // Gives back the space of removed rows, where the engine does not do so by itself.
  virtual void Shrink() = 0;
  virtual std::uint64_t SizeOnDisk() = 0;
};

// Brings the format up to date. Throws InputError, having changed nothing, if the database is not
// ours or is too new.
std::unique_ptr<Database> OpenDatabase(const DatabaseOptions& options);

}  // namespace memreuse::store
