// What the tests of the running service share.
#pragma once

#include <gmock/gmock.h>
#include <sqlite3.h>

#include <nlohmann/json.hpp>

#include "server/store/blob.h"
#include "server/store/location.h"
#include "tests/server/harness/plans.h"
#include "tests/server/harness/service.h"
#include "tests/support/program.h"

namespace memreuse {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::Not;

inline const std::string kRuns = "/api/v1/projects/p/runs";

inline Json JsonOf(const HttpAnswer& answer) { return Json::parse(answer.body); }

inline std::string RunPath(const Json& run) { return "/api/v1/runs/" + run.at("id").dump(); }

// Stores a run, and returns the answer.
inline Json Stored(const RunningService& service, const std::string& query, const std::string& file,
                   const HttpHeaders& headers = {}) {
  const HttpAnswer answer = service.Post(kRuns + query, file, headers);
  EXPECT_EQ(answer.status, 201) << answer.body;
  return JsonOf(answer);
}

inline testing::AssertionResult IsProblem(const HttpAnswer& answer, int status,
                                          const std::string& detail = "") {
  if (answer.status == status && answer.Header("Content-Type") == "application/problem+json" &&
      JsonOf(answer).at("status") == status &&
      JsonOf(answer).at("detail").get<std::string>().find(detail) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << answer.status << " " << answer.body.substr(0, 500);
}

inline bool MetricShows(const RunningService& service, const std::string& line) {
  return service.Get("/metrics").body.find("\n" + line + "\n") != std::string::npos;
}

// `tool` is "gzip" or "zstd".
inline std::string Compressed(const std::string& tool, const std::string& bytes) {
  if (tool == "gzip") return RunCommand({tool, "-c"}, bytes).out;
  std::string frames;
  for (const std::string& part : store::Pack(bytes).parts) frames += part;
  return frames;
}

// Another process's connection to a database, of either engine.
class OtherConnection {
 public:
  explicit OtherConnection(const std::string& path) : path_(path) {
    if (store::IsPostgresUrl(path)) return;
    sqlite3_open(path.c_str(), &handle_);
    sqlite3_busy_timeout(handle_, 300'000);
  }
  ~OtherConnection() { sqlite3_close(handle_); }
  OtherConnection(const OtherConnection&) = delete;
  OtherConnection& operator=(const OtherConnection&) = delete;

  // Returns the first column of each row, one after another.
  std::string Run(const std::string& sql) {
    if (handle_ == nullptr) return RunPostgresSql(path_, sql);
    std::string text;
    const auto collect = [](void* into, int, char** values, char**) {
      *static_cast<std::string*>(into) += values[0] != nullptr ? values[0] : "";
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(handle_, sql.c_str(), collect, &text, nullptr), SQLITE_OK)
        << sqlite3_errmsg(handle_);
    return text;
  }

  // For SQLite, whose references hold only where a connection has asked for that.
  void ExpectWhole() {
    if (handle_ == nullptr) return;
    EXPECT_EQ(Run("PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
  }

 private:
  std::string path_;
  sqlite3* handle_ = nullptr;
};

}  // namespace memreuse
