// What the routes of one running service share.
#pragma once

#include <algorithm>
#include <array>

#include "server/api/job_runner.h"
#include "server/api/lane.h"
#include "server/api/log.h"
#include "server/api/metrics.h"
#include "server/api/plan_cache.h"
#include "server/api/service.h"

namespace memreuse::api {

// Work is kept apart by how long it can take, so that nothing quick waits behind something slow.
struct Lanes {
  // An input above this, once decompressed, goes to a lane for large ones. Those have few threads,
  // which bounds the memory that checking takes.
  static constexpr std::uint64_t kLargeBytes = 4 << 20;
  // Every upload passes through the one thread that reads and the one that writes, so checks yield
  // to those.
  static constexpr int kCheckNiceness = 5;

  explicit Lanes(const ServiceOptions& options)
      : large_reports("large-reports", options.large_checks + 1, options.max_queue),
        large_checks("large-checks", options.large_checks, options.max_queue, kCheckNiceness),
        reports("reports", 4, options.max_queue),
        downloads("downloads", 16, options.max_queue),
        checks("checks",
               options.threads > 0 ? options.threads
                                   : std::max(4U, std::thread::hardware_concurrency()),
               options.max_queue, kCheckNiceness),
        changes("changes", 2, options.max_queue),
        // Every request passes through this one, so only the connections bound it.
        queries("queries", 4, options.server.max_connections) {}

  std::array<const Lane*, 7> All() const {
    return {&queries, &changes, &checks, &large_checks, &reports, &large_reports, &downloads};
  }

  // A lane hands work on only to those declared before it, which outlive it.
  Lane large_reports;
  Lane large_checks;
  Lane reports;    // Answers that are streamed, and so wait for their clients.
  Lane downloads;  // Stored files, which take a few MiB each however large they are.
  Lane checks;
  Lane changes;  // Small writes, which wait for the disk.
  Lane queries;
};

struct Context {
  Context(const ServiceOptions& service_options, const http::Server& transport, store::Store& data)
      : options(service_options),
        server(transport),
        store(data),
        plans(data),
        jobs(data, log),
        lanes(service_options) {}

  const ServiceOptions& options;
  const http::Server& server;
  store::Store& store;
  Log log;
  Metrics metrics;
  PlanCache plans;
  JobRunner jobs;
  Lanes lanes;
};

}  // namespace memreuse::api
