// The database as a file: whether it is ours, its format version, and the lock among its writers.
#pragma once

#include <chrono>
#include <string>

#include "server/store/sqlite/connection.h"

namespace memreuse::store {

// The number of migrations in schema/migrations.
int FormatVersion();

struct DiskSpace {
  std::uint64_t size_bytes = 0;   // 0 if the file system does not say.
  std::uint64_t spare_bytes = 0;  // What is free, less what a checkpoint may still take.
};

// It must outlive every connection to the file, since closing any descriptor of a file drops all of
// the process's SQLite locks on it.
class DatabaseFile {
 public:
  // Throws InputError, having changed nothing, if the file is missing and may not be created, is
  // not ours, or comes from a newer version.
  DatabaseFile(std::string path, bool create, std::chrono::milliseconds lock_wait);
  ~DatabaseFile();
  DatabaseFile(const DatabaseFile&) = delete;
  DatabaseFile& operator=(const DatabaseFile&) = delete;

  std::uint64_t SizeOnDisk() const { return SizeOf("") + SizeOf("-wal"); }
  DiskSpace Disk() const;
  bool IsUpToDate() const;  // False if opening a writer would migrate it.

  std::unique_ptr<SqliteConnection> OpenReader() const;
  // Also brings the format up to date, in one transaction.
  std::unique_ptr<SqliteConnection> OpenWriter();

  // Held for each write and each checkpoint. SQLite's own lock ends at the
  // commit, and up to version 3.51.2 a checkpoint beside another process's write can lose data.
  void lock();
  bool try_lock();
  void unlock();

 private:
  std::uint64_t SizeOf(const char* suffix) const;
  void CheckHeader(bool may_be_empty);
  void RefuseIfNewer(std::int64_t version) const;
  void Migrate(SqliteConnection& sql) const;

  std::string path_;
  std::string real_path_;  // Links resolved: SQLite keeps its log beside that.
  std::chrono::milliseconds lock_wait_;
  int descriptor_ = -1;
};

// Writes a consistent copy, also while the database is being served. `destination` is replaced only
// once the copy is whole and on disk. Throws InputError or StorageError.
void BackUp(const std::string& path, const std::string& destination);

}  // namespace memreuse::store
