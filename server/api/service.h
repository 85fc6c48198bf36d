// The whole service: the transport, the routes, their threads and the store.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "checker/model/limits.h"
#include "server/http/server.h"
#include "server/store/store.h"

namespace memreuse::api {

struct ServiceOptions {
  http::ServerOptions server;
  store::StoreOptions store;
  // The address that users reach it at, with any path prefix. Empty: as each request tells.
  std::string base_url;
  std::uint64_t max_body_bytes = std::uint64_t{512} << 20;
  std::uint64_t max_input_bytes = std::uint64_t{1} << 30;  // After decompression.
  std::uint64_t max_nesting = kMaxJsonDepth;
  std::uint64_t max_queue = 256;  // Requests waiting in one pool.
  std::uint64_t threads = 0;      // For ordinary checks. 0: one for each core, and at least four.
  std::uint64_t large_checks = 1;
  std::uint64_t max_jobs = 64;
  double max_job_seconds = 60;
  // How long a job stays with a service that has fallen silent.
  std::chrono::milliseconds job_lease = std::chrono::seconds(15);
  bool log_requests = true;
};

struct Readiness {
  std::string url;
  bool loopback = false;
  bool tokens_exist = false;
};

// Calls `ready` once it listens, and returns after SIGTERM or SIGINT, with the work in hand done.
// Throws InputError or StorageError if it cannot start.
void Serve(const ServiceOptions& options, const std::function<void(const Readiness&)>& ready);

}  // namespace memreuse::api
