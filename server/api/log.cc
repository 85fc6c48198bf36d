#include "server/api/log.h"

#include <poll.h>
#include <spdlog/async.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cmath>
#include <sstream>

#include "checker/support/json_writer.h"
#include "server/api/tokens.h"
#include "server/history/timestamp.h"

namespace memreuse::api {
namespace {

constexpr std::size_t kLogQueueLines = 4096;
constexpr std::size_t kMaxLoggedText = 500;

std::string LogLine(std::string_view level, std::string_view event,
                    const std::function<void(JsonWriter&)>& fields) {
  std::ostringstream out;
  JsonWriter json(out);
  json.BeginObject().Field("time", history::FormatTimestamp(history::Now()));
  fields(json.Field("level", level).Field("event", event));
  json.EndObject();
  return MaskTokens(std::move(out).str());
}

}  // namespace

// Waits for a reader that is behind, but once it is closing, not for one that has stopped.
class StandardErrorSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  void Close() { closing_ = true; }

 private:
  static constexpr int kPatienceMs = 1000;

  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string line = std::string(message.payload.data(), message.payload.size()) + '\n';
    for (std::string_view left = line; !left.empty() && !given_up_;) {
      const bool last_chance = closing_;
      pollfd stream{.fd = STDERR_FILENO, .events = POLLOUT};
      if (poll(&stream, 1, kPatienceMs) <= 0) {
        given_up_ = last_chance;
        continue;
      }
      // A pipe that is ready takes this much without blocking.
      const ssize_t count =
          write(STDERR_FILENO, left.data(), std::min<std::size_t>(left.size(), PIPE_BUF));
      if (count <= 0) return;
      left.remove_prefix(count);
    }
  }
  void flush_() override {}

  std::atomic<bool> closing_ = false;
  bool given_up_ = false;
};

struct Log::Sink {
  // The thread drains its queue and is joined before the logger goes.
  ~Sink() {
    stream->Close();
    thread.reset();
  }

  std::shared_ptr<StandardErrorSink> stream = std::make_shared<StandardErrorSink>();

  std::shared_ptr<spdlog::details::thread_pool> thread =
      std::make_shared<spdlog::details::thread_pool>(kLogQueueLines, 1);
  std::shared_ptr<spdlog::logger> logger = std::make_shared<spdlog::async_logger>(
      "memreuse", stream, thread, spdlog::async_overflow_policy::overrun_oldest);

  void Write(const std::string& line) const {
    logger->log(spdlog::level::info, spdlog::string_view_t(line));
  }
};

Log::Log() : sink_(std::make_unique<Sink>()) {}
Log::~Log() = default;

void Log::Request(const http::RequestRecord& record) {
  if (record.route == "/healthz" || record.route == "/readyz") return;
  sink_->Write(LogLine(record.status >= 500 ? "error" : "info", "request", [&](JsonWriter& json) {
    json.Field("method", record.method.substr(0, kMaxLoggedText));
    json.Field("path", record.path.substr(0, kMaxLoggedText)).Field("status", record.status);
    json.Field("duration_ms", std::round(record.seconds * 1e5) / 100);
    json.Field("bytes_in", record.bytes_in).Field("bytes_out", record.bytes_out);
    json.Field("peer", record.peer);
    if (!record.caller.empty()) json.Field("token_id", record.caller);
  }));
}

void Log::Error(std::string_view doing, std::string_view message) {
  sink_->Write(LogLine("error", "failure", [&](JsonWriter& json) {
    json.Field("doing", doing).Field("message", message);
  }));
}

}  // namespace memreuse::api
