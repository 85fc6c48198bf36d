// What the routes of one running service share.
#pragma once

#include <algorithm>
#include <array>

#include "server/api/comparison_cache.h"
#include "server/api/job_runner.h"
#include "server/api/log.h"
#include "server/api/metrics.h"
#include "server/api/plan_cache.h"
#include "server/api/service.h"
#include "server/api/shared_answers.h"
#include "server/api/thread_pool.h"

namespace memreuse::api {

// One pool for each kind of work, so that quick requests never wait behind slow ones. The metrics
// call a pool a "lane".
struct ThreadPools {
  // An input above this, once decompressed, goes to a pool for large ones. Those have few threads,
  // which bounds the memory that checking takes. An answer above it is a long one.
  static constexpr std::uint64_t kLargeBytes = 4 << 20;

  explicit ThreadPools(const ServiceOptions& options)
      : large_reports("large-reports", options.large_checks + 1, options.max_queue,
                      kLargeWorkPriority),
        large_checks("large-checks", options.large_checks, options.max_queue, kLargeWorkPriority),
        exports("exports", 16, options.max_queue, kLongWorkPriority),
        searches("searches", 4, options.max_queue, kLongWorkPriority),
        reports("reports", 4, options.max_queue),
        downloads("downloads", 16, options.max_queue),
        checks("checks",
               options.threads > 0 ? options.threads
                                   : std::max(4U, std::thread::hardware_concurrency()),
               options.max_queue, kCheckPriority),
        changes("changes", 2, options.max_queue),
        // Every request passes through this one, so only the connections bound it.
        queries("queries", 4, options.server.max_connections) {}

  std::array<const ThreadPool*, 9> All() const {
    return {&queries,       &changes,  &checks,  &large_checks, &reports,
            &large_reports, &searches, &exports, &downloads};
  }

  // A pool hands work on only to those declared before it, which outlive it.
  ThreadPool large_reports;
  ThreadPool large_checks;
  ThreadPool exports;   // Exports of small plans, and other long answers.
  ThreadPool searches;  // Planners on small plans.
  ThreadPool reports;
  ThreadPool downloads;  // Stored files, which take a few MiB each however large they are.
  ThreadPool checks;
  ThreadPool changes;  // Small writes, which wait for the disk.
  ThreadPool queries;
};

struct Context {
  Context(const ServiceOptions& service_options, const http::Server& transport, store::Store& data)
      : options(service_options),
        server(transport),
        store(data),
        plans(data),
        jobs(data, log, service_options.job_lease),
        pools(service_options) {}

  const ServiceOptions& options;
  const http::Server& server;
  store::Store& store;
  Log log;
  Metrics metrics;
  PlanCache plans;
  ComparisonCache comparisons;
  SharedAnswers comparisons_under_way;
  JobRunner jobs;
  ThreadPools pools;
};

}  // namespace memreuse::api
