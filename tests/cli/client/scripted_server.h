// A loopback server that gives each connection the next of a list of answers.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace memreuse::client {

struct Scripted {
  std::string bytes;   // Sent as they are.
  bool early = false;  // Before the request's body is read, which it never is.
  bool hangs = false;  // It then waits for the client to leave.
};

// A whole HTTP answer. Each of `headers` ends in CRLF.
Scripted Says(int status, const std::string& body = "", const std::string& headers = "");

class ScriptedServer {
 public:
  // With `certified_name`, such as "DNS:localhost", it speaks TLS with a self-signed certificate.
  // With no script, connections are refused.
  explicit ScriptedServer(std::vector<Scripted> script, const std::string& certified_name = "");
  ~ScriptedServer();

  std::string port() const;
  std::string certificate() const;  // PEM.
  // Stops serving, and returns the bytes of each request.
  std::vector<std::string> Requests();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace memreuse::client
