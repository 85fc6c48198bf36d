// The real `memreuse serve`, on a scratch database and a free loopback port.
#pragma once

#include <sys/types.h>

#include <concepts>
#include <functional>
#include <string>
#include <vector>

#include "tests/server/harness/wire.h"
#include "tests/support/database.h"
#include "tests/support/files.h"

namespace memreuse {

struct OnDatabase {
  std::string db;
};

class RunningService {
 public:
  // Starts it, with `arguments` after those for the database and the port. `launcher` goes in front
  // of the command, and must exec it: {"env", "A=b"}.
  explicit RunningService(const std::vector<std::string>& arguments = {},
                          std::vector<std::string> launcher = {});
  // The same on a given database. As a template, it leaves braced lists to the one above.
  template <std::same_as<OnDatabase> On>
  explicit RunningService(const On& on, const std::vector<std::string>& arguments = {})
      : db_(on.db) {
    Launch(arguments);
  }
  // Stops it, and fails the test unless it ends cleanly, so that a sanitizer's report is not lost.
  ~RunningService();
  RunningService(const RunningService&) = delete;
  RunningService& operator=(const RunningService&) = delete;

  std::string db() const { return db_; }
  const ScratchFolder& folder() const { return folder_; }
  std::string url() const { return url_; }  // Without a closing slash. It changes with Start().
  std::uint16_t port() const { return port_; }
  pid_t pid() const { return pid_; }
  std::string Log() const;  // Its standard error so far; all of it after Stop().

  void Start();  // Again, on the same database. Throws if it does not come up.
  void Kill();
  int Stop();  // SIGTERM. Returns the exit status.

  // Each on a connection of its own.
  HttpAnswer Send(const std::string& method, const std::string& target,
                  const std::string& body = "", const HttpHeaders& headers = {}) const;
  HttpAnswer Get(const std::string& target, const HttpHeaders& headers = {}) const {
    return Send("GET", target, "", headers);
  }
  HttpAnswer Post(const std::string& target, const std::string& body,
                  const HttpHeaders& headers = {}) const {
    return Send("POST", target, body, headers);
  }

  // Through `memreuse token create`. Returns the secret.
  std::string CreateToken(const std::string& project, const std::string& scope) const;

 private:
  void Launch(const std::vector<std::string>& arguments);
  int End(int signal);

  ScratchFolder folder_;
  std::string db_;
  std::vector<std::string> command_;
  pid_t pid_ = 0;
  std::string url_;
  std::uint16_t port_ = 0;
};

inline HttpHeaders Bearer(const std::string& token) {
  return {{"Authorization", "Bearer " + token}};
}

// Asks again and again until `condition` holds. False if it does not within five minutes.
bool Eventually(const std::function<bool()>& condition);

}  // namespace memreuse
