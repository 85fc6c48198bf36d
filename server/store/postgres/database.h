// Transactions on PostgreSQL, each on a connection of a pool. A connection that has failed is
// dropped and the next transaction opens another, so nothing has to notice that the server is back.
#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "server/store/database.h"
#include "server/store/postgres/connection.h"

namespace memreuse::store {

class PostgresDatabase final : public Database {
 public:
  explicit PostgresDatabase(DatabaseOptions options);
  ~PostgresDatabase() override;

  void Read(const Work& work) override;
  void Write(Work work) override;
  void WriteLater(LateWrite write) override;
  void CheckReady() override;
  std::uint64_t SizeOnDisk() override;
  // The disk is the server's, and its autovacuum frees space.
  void RequireRoom(std::uint64_t /*bytes*/) const override {}
  void Shrink() override {}

 private:
  // A project always has the same one. Its writes would only wait for each other's lock, and so a
  // busy project holds one connection and not all.
  struct Writer {
    std::deque<LateWrite> waiting;
    std::condition_variable wake;
    std::thread thread;
  };

  void Transact(const char* begin, const Work& work);
  // Waits until the pool has room. Null if a new connection is needed.
  std::unique_ptr<PostgresConnection> Borrow();
  void WriteAll(Writer& writer);

  DatabaseOptions options_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<PostgresConnection>> idle_;
  int borrowed_ = 0;
  std::condition_variable returned_;
  bool closing_ = false;
  std::array<Writer, 4> writers_;
};

}  // namespace memreuse::store
