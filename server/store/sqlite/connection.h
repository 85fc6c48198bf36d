// One SQLite connection, with its statements prepared once.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/store/sql.h"

namespace memreuse::store {

class SqliteConnection final : public Sql {
 public:
  SqliteConnection(const std::string& path, std::chrono::milliseconds lock_wait);
  ~SqliteConnection() override;

  Rows Select(std::string_view text, SqlValues values) override;
  void Execute(std::string_view text, SqlValues values) override;
  void Scan(const std::string& query, int batch, const std::function<void(Rows&)>& visit) override;
  // A write holds the whole file already.
  void Lock(Guard /*guard*/, std::int64_t /*id*/) override {}
  history::Timestamp Now() override { return history::Now(); }

  void RunScript(const std::string& statements);
  // Leaves checkpoints to TryCheckpoint(), so that no commit waits for one.
  void DeferCheckpoints();
  int log_pages() const;  // After the last commit, once checkpoints are deferred.
  // Folds as much of the write-ahead log into the file as readers allow. It may fail.
  void TryCheckpoint();
  // Folds the write-ahead log into the file and cuts it off, unless that fails or means waiting.
  void TryEmptyLog();
  // Ends any transaction that SQLite has not ended itself.
  void RollBack() noexcept;
  bool InTransaction() const;
  // Whether closing may fold the write-ahead log into the file. At first it may not.
  void AllowCheckpointOnClose();

 private:
  struct PreparedStatement;
  struct State;

  // There are no round trips to save.
  void SelectAhead(std::string_view /*text*/, SqlValues /*values*/) override {}
  Rows ExecuteReturning(std::string_view text, SqlValues values) override {
    return Select(text, values);
  }

  std::unique_ptr<State> state_;
};

}  // namespace memreuse::store
