// Counts of requests, for Prometheus. Labels are route patterns, so there are few and they name no
// project.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "server/http/server.h"

namespace memreuse::api {

struct Context;

class Metrics {
 public:
  void Count(const http::RequestRecord& record);
  // The text exposition format, with the gauges of `context` as they are now.
  std::string Render(const Context& context) const;

 private:
  static constexpr std::array kBucketSeconds = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0};

  struct RequestStats {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, kBucketSeconds.size()> within{};
    std::uint64_t count = 0;
    double seconds = 0;
  };

  void RenderRequests(std::string& text) const;

  mutable std::mutex mutex_;
  std::map<std::string, RequestStats> stats_;  // By their labels.
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
};

}  // namespace memreuse::api
