#include "server/api/metrics.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "checker/support/text.h"
#include "server/api/context.h"

namespace memreuse::api {
namespace {

std::string MetricHead(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name, type, help);
}

std::string PlainMetric(std::string_view name, std::string_view type, std::string_view help,
                        std::uint64_t value) {
  return fmt::format("{}{} {}\n", MetricHead(name, type, help), name, value);
}

std::uint64_t ResidentBytes() {
  std::uint64_t total_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void Metrics::Count(const http::RequestRecord& record) {
  // Without a route, the method is whatever a client made up.
  const std::string labels =
      record.route.empty() ? R"(method="",route="")"
                           : fmt::format(R"(method="{}",route="{}")", record.method, record.route);
  const std::lock_guard guard(mutex_);
  RequestStats& stats = stats_[labels];
  ++stats.by_status[record.status];
  ++stats.count;
  stats.seconds += record.seconds;
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) {
    if (record.seconds <= kBucketSeconds[i]) ++stats.within[i];
  }
  bytes_in_ += record.bytes_in;
  bytes_out_ += record.bytes_out;
}

void Metrics::RenderRequests(std::string& text) const {
  constexpr std::string_view kTotal = "memreuse_http_requests_total";
  constexpr std::string_view kTime = "memreuse_http_request_duration_seconds";
  const std::lock_guard guard(mutex_);
  text += MetricHead(kTotal, "counter", "Requests that are over.");
  for (const auto& [labels, stats] : stats_) {
    for (const auto& [status, count] : stats.by_status) {
      text += fmt::format("{}{{{},status=\"{}\"}} {}\n", kTotal, labels, status, count);
    }
  }
  text += MetricHead(kTime, "histogram", "From a request's first byte to its answer's last.");
  for (const auto& [labels, stats] : stats_) {
    for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) {
      text += fmt::format("{}_bucket{{{},le=\"{}\"}} {}\n", kTime, labels, kBucketSeconds[i],
                          stats.within[i]);
    }
    text +=
        fmt::format("{0}_bucket{{{1},le=\"+Inf\"}} {2}\n{0}_sum{{{1}}} {3}\n{0}_count{{{1}}} {2}\n",
                    kTime, labels, stats.count, stats.seconds);
  }
  text +=
      PlainMetric("memreuse_http_received_bytes_total", "counter", "Request bodies.", bytes_in_);
  text += PlainMetric("memreuse_http_sent_bytes_total", "counter", "Answers.", bytes_out_);
}

std::string Metrics::Render(const Context& context) const {
  std::string text = MetricHead("memreuse_build_info", "gauge", "The release.");
  text += fmt::format("memreuse_build_info{{version=\"{}\"}} 1\n", Version());
  RenderRequests(text);
  text += MetricHead("memreuse_lane_requests", "gauge", "Requests waiting or running in a lane.");
  for (const ThreadPool* pool : context.pools.All()) {
    text +=
        fmt::format("memreuse_lane_requests{{lane=\"{}\"}} {}\n", pool->name(), pool->unfinished());
  }
  const http::ServerLoad load = context.server.load();
  text += PlainMetric("memreuse_connections", "gauge", "Open connections.", load.connections);
  text += PlainMetric("memreuse_upload_memory_bytes", "gauge", "Held by uploads in flight.",
                      load.upload_bytes);
  text += PlainMetric("memreuse_spool_bytes", "gauge", "Temporary files of answers in flight.",
                      load.spool_bytes);
  text += PlainMetric("memreuse_database_bytes", "gauge", "The database and its write-ahead log.",
                      context.store.SizeOnDisk());
  text +=
      PlainMetric("process_resident_memory_bytes", "gauge", "Resident memory.", ResidentBytes());
  return text;
}

}  // namespace memreuse::api
