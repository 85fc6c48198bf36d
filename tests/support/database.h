// Scratch databases on either engine.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/files.h"

namespace memreuse {

// A real PostgreSQL in a temporary folder, on a Unix socket there. It ends with the thread that
// started it.
class ScratchPostgres {
 public:
  explicit ScratchPostgres(bool fsync = false);
  ~ScratchPostgres();
  ScratchPostgres(const ScratchPostgres&) = delete;
  ScratchPostgres& operator=(const ScratchPostgres&) = delete;

  std::string NewDatabase();  // Its URL.
  pid_t pid() const { return pid_; }
  std::string Log() const { return Slurp(folder_.Path("log")); }

  void Crash();  // Ends it without a checkpoint, so that the next start has to recover.
  void Start();  // Returns once it takes connections.

 private:
  pid_t Spawn(std::vector<std::string> command) const;
  std::string UrlOf(const std::string& database) const;

  ScratchFolder folder_;
  bool fsync_;
  pid_t pid_ = 0;
  int databases_ = 0;
};

// Through psql. Returns the rows, one after another.
std::string RunPostgresSql(const std::string& url, const std::string& sql);

bool TestsUsePostgres();  // With MEMREUSE_TEST_ENGINE=postgresql.

// What to pass as --db: a new file in `folder`, or if the tests use PostgreSQL an empty
// database on a server that the whole program shares.
std::string NewTestDatabase(const ScratchFolder& folder);

}  // namespace memreuse
