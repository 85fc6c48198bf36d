#include "server/store/sqlite/database_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <thread>

#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "server/store/errors.h"
#include "server/store/location.h"

namespace memreuse::store {
namespace {

constexpr std::string_view kMigrations[] = {
#include "texts/migrations.inc"
};

constexpr std::int64_t kApplicationId = 0x4d524555;  // "MREU"
constexpr std::size_t kUserVersionAt = 60;
constexpr std::size_t kApplicationIdAt = 68;
using FileHeader = std::array<char, 100>;

std::int64_t HeaderWord(const FileHeader& header, std::size_t at) {
  std::int64_t word = 0;
  for (std::size_t i = at; i < at + 4; ++i)
    word = word << 8 | static_cast<unsigned char>(header[i]);
  return word;
}

std::int64_t StoredVersion(SqliteConnection& sql) {
  return *sql.Select("PRAGMA user_version", {}).First();
}

InputError SystemFailure(const std::string& path, const std::string& action) {
  return {DatabaseName(path), action + ": " + std::generic_category().message(errno)};
}

void FlushToDisk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) close(descriptor);
  if (!flushed) throw SystemFailure(path, "cannot be flushed to disk");
}

void CheckBackupDestination(const std::string& path, const std::string& destination) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const char* suffix : {"", "-wal", "-shm"}) {
    if (fs::equivalent(path + suffix, destination, ignored)) {
      throw InputError(Printable(destination), "is the database itself");
    }
  }
  if (fs::exists(destination, ignored) && !fs::is_regular_file(destination, ignored)) {
    throw InputError(Printable(destination), "is not a file");
  }
  // SQLite would apply that write-ahead log to the copy.
  if (fs::file_size(destination + "-wal", ignored) > 0 && !ignored) {
    throw InputError(Printable(destination),
                     "has a -wal file beside it, so it is a database in use; name another file");
  }
}

}  // namespace

int FormatVersion() { return std::size(kMigrations); }

DatabaseFile::DatabaseFile(std::string path, bool create, std::chrono::milliseconds lock_wait)
    : path_(std::move(path)), lock_wait_(lock_wait) {
  if (IsConnectionString(path_) && access(path_.c_str(), F_OK) != 0) {
    throw InputError(DatabaseName(path_),
                     "is neither a file nor such as postgresql://USER@HOST:PORT/DATABASE");
  }
  // Without O_NONBLOCK, a named pipe would keep us waiting.
  descriptor_ =
      open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | (create ? O_CREAT : 0), 0660);
  if (descriptor_ < 0) throw SystemFailure(path_, "cannot open the database");
  try {
    CheckHeader(create);
    real_path_ = std::filesystem::canonical(path_);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

DatabaseFile::~DatabaseFile() { close(descriptor_); }

// By hand, since SQLite may write to a file just by opening it.
void DatabaseFile::CheckHeader(bool may_be_empty) {
  FileHeader header{};
  const bool regular = std::filesystem::is_regular_file(path_);
  const auto is_ours = [&] {
    if (regular && pread(descriptor_, header.data(), header.size(), 0) == 0) return may_be_empty;
    return std::string_view(header.data(), header.size()).starts_with("SQLite format 3") &&
           HeaderWord(header, kApplicationIdAt) == kApplicationId;
  };
  // Another process may be making it, and holds the lock until it is marked as ours.
  const auto is_ours_once_made = [&] {
    const std::lock_guard guard(*this);
    return is_ours();
  };
  if (!is_ours() && !is_ours_once_made()) {
    throw InputError(Printable(path_), "is not a memreuse database; it was left untouched");
  }
  RefuseIfNewer(HeaderWord(header, kUserVersionAt));
}

void DatabaseFile::RefuseIfNewer(std::int64_t version) const {
  if (version <= FormatVersion()) return;
  throw InputError(Printable(path_),
                   fmt::format("was written by a newer memreuse (format {}; this one knows up to "
                               "{}); it was left untouched",
                               version, FormatVersion()));
}

std::uint64_t DatabaseFile::SizeOf(const char* suffix) const {
  std::error_code missing;
  const std::uint64_t size = std::filesystem::file_size(real_path_ + suffix, missing);
  return missing ? 0 : size;
}

DiskSpace DatabaseFile::Disk() const {
  struct statvfs disk = {};
  if (fstatvfs(descriptor_, &disk) != 0) return {.spare_bytes = UINT64_MAX};
  const std::uint64_t free = std::uint64_t{disk.f_bavail} * disk.f_frsize;

  return {std::uint64_t{disk.f_blocks} * disk.f_frsize, free - std::min(free, SizeOf("-wal"))};
}

bool DatabaseFile::IsUpToDate() const { return StoredVersion(*OpenReader()) == FormatVersion(); }

std::unique_ptr<SqliteConnection> DatabaseFile::OpenReader() const {
  std::unique_ptr<SqliteConnection> sql;
  try {
    sql = std::make_unique<SqliteConnection>(path_, lock_wait_);
    // The header that was checked may be older than the write-ahead log's.
    RefuseIfNewer(StoredVersion(*sql));
  } catch (const StorageError&) {
    // Even to read a database, SQLite needs its -shm file, which is there only while it is in use.
    if (std::filesystem::exists(real_path_ + "-shm") ||
        access(std::filesystem::path(real_path_).parent_path().c_str(), W_OK) == 0) {
      throw;
    }
    throw SystemFailure(real_path_,
                        "while no service uses it, copy it and any -wal file instead. To read it, "
                        "SQLite must create a file in its folder, which cannot be written");
  }
  // In a large file most pages miss a reader's own cache, and a mapping saves a system call for
  // each.
  sql->RunScript("PRAGMA mmap_size = 1073741824");
  return sql;
}

std::unique_ptr<SqliteConnection> DatabaseFile::OpenWriter() {
  if (access(path_.c_str(), W_OK) != 0) throw SystemFailure(path_, "cannot write the database");
  std::unique_ptr<SqliteConnection> sql = OpenReader();
  sql->RunScript("PRAGMA mmap_size = 0");
  if (StoredVersion(*sql) < FormatVersion() ||
      sql->Select("PRAGMA journal_mode", {}).First<std::string>() != "wal") {
    const std::lock_guard guard(*this);
    if (StoredVersion(*sql) < FormatVersion()) Migrate(*sql);
    // WAL comes after the first migration, so that the file's own header says whose it is.
    sql->RunScript("PRAGMA journal_mode = WAL");
  }
  sql->RunScript(
      "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
      "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384; PRAGMA secure_delete = FAST;"
      " PRAGMA journal_size_limit = 33554432;");
  sql->DeferCheckpoints();
  sql->AllowCheckpointOnClose();
  return sql;
}

void DatabaseFile::Migrate(SqliteConnection& sql) const {
  sql.RunScript("PRAGMA auto_vacuum = INCREMENTAL; BEGIN IMMEDIATE");
  // Another process may have got here first.
  const std::int64_t version = StoredVersion(sql);
  RefuseIfNewer(version);
  for (std::int64_t next = version; next < FormatVersion(); ++next) {
    sql.RunScript(std::string(kMigrations[next]));
  }
  sql.RunScript(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                            kApplicationId, FormatVersion()));
}

void DatabaseFile::lock() {
  const auto deadline = std::chrono::steady_clock::now() + lock_wait_;
  while (!try_lock()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw StorageError(StorageError::Kind::kLocked, "the database is locked by another process");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

bool DatabaseFile::try_lock() {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void DatabaseFile::unlock() { flock(descriptor_, LOCK_UN); }

void BackUp(const std::string& path, const std::string& destination) {
  namespace fs = std::filesystem;
  const DatabaseFile file(path, /*create=*/false, std::chrono::seconds(30));
  CheckBackupDestination(fs::canonical(path), destination);
  const fs::path target = fs::absolute(destination);
  std::string partial = target.string() + ".partial-XXXXXX";
  const int descriptor = mkstemp(partial.data());
  if (descriptor < 0) throw SystemFailure(destination, "cannot be written");
  close(descriptor);
  try {
    file.OpenReader()->Execute("VACUUM INTO $1", Sql::List(partial));
    fs::permissions(partial, fs::status(path).permissions());
    FlushToDisk(partial);
    if (rename(partial.c_str(), target.c_str()) != 0) {
      throw SystemFailure(destination, "cannot be written");
    }
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
  FlushToDisk(target.parent_path());
}

}  // namespace memreuse::store
