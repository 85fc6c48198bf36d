// Transactions on PostgreSQL, each on a connection of a pool. A connection that has failed is
// dropped and the next transaction opens another, so nothing has to notice that the server is back.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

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
  std::size_t RemovalsPerWrite() const override { return 100; }
  // The disk is the server's, and its autovacuum frees space.
  void RequireRoom(std::uint64_t /*bytes*/) const override {}
  void Shrink() override {}

 private:
  void WithConnection(const std::function<void(PostgresConnection&)>& use);
  // Waits until the pool has room. Null if a new connection is needed.
  std::unique_ptr<PostgresConnection> Borrow();
  void GiveBack(std::unique_ptr<PostgresConnection> connection);
  // A project's writes go one at a time. They would only wait for each other's lock, and so a busy
  // project holds one connection and not all.
  void WriteAll();
  // Ends the reads that no transaction has followed.
  void EndIdleReads();

  DatabaseOptions options_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<PostgresConnection>> idle_;
  int borrowed_ = 0;
  std::condition_variable returned_;
  std::list<LateWrite> waiting_;
  std::set<std::string> busy_projects_;
  std::condition_variable wake_writer_;
  std::condition_variable closed_;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace memreuse::store
