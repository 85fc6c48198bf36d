// The service's log: one JSON object a line, on standard error. Writing happens on a thread of its
// own, and drops the oldest lines rather than hold up a request. Queries and headers are never
// written, and anything shaped like a token is masked.
#pragma once

#include <memory>
#include <string_view>

#include "server/http/server.h"

namespace memreuse::api {

class Log {
 public:
  Log();
  ~Log();

  void Request(const http::RequestRecord& record);
  void Error(std::string_view doing, std::string_view message);

 private:
  struct Sink;
  std::unique_ptr<Sink> sink_;
};

}  // namespace memreuse::api
