#include "server/api/call.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "checker/support/input_error.h"
#include "checker/support/work_scope.h"
#include "server/api/download_names.h"
#include "server/history/commit.h"

namespace memreuse::api {
namespace {

// What the outermost proxy wrote, if it holds only what a URL's host or path can.
std::optional<std::string> AddressHeader(const http::Request& request, std::string_view name) {
  std::string_view value = request.Header(name).value_or("");
  value = value.substr(0, value.find(','));
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~:[]/%";
  if (value.empty() || value.find_first_not_of(kAllowed) != value.npos) return std::nullopt;
  return std::string(value);
}

// Collects an answer, unless it turns out long.
class ShortAnswerBuffer : public std::stringbuf {
  int_type overflow(int_type letter) override {
    if (view().size() >= ThreadPools::kLargeBytes) throw TooCostly{Cost::kOutput};
    return std::stringbuf::overflow(letter);
  }
};

std::string ShortAnswer(const std::function<void(std::ostream&)>& write) {
  ShortAnswerBuffer buffer;
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit);
  write(out);
  return std::move(buffer).str();
}

http::Response InputProblem(int status, std::string_view code, const InputError& error) {
  return http::Problem(status, code, error.what(),
                       {{"place", error.place()}, {"cause", error.cause()}});
}

http::Response ProblemOf(const std::exception_ptr& thrown, std::string_view route, Log& log) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Refusal& refusal) {
    return refusal.response;
  } catch (const Cancelled&) {
    return http::Problem(http::kClientLeft, "", "");
  } catch (const TooLargeError& error) {
    return InputProblem(413, "too-large", error);
  } catch (const InputError& error) {
    return InputProblem(400, "bad-input", error);
  } catch (const store::NotFound& error) {
    return http::Problem(404, "not-found", error.what());
  } catch (const history::Conflict& error) {
    return http::Problem(409, "conflict", error.what());
  } catch (const store::StorageError& error) {
    log.Error(route, error.what());
    if (error.kind() == store::StorageError::Kind::kUnavailable) {
      return http::Problem(503, "storage", "the database is unavailable; the log says why");
    }
    const bool full = error.kind() == store::StorageError::Kind::kFull;
    return http::Problem(full ? 507 : 503, "storage", error.what());
  } catch (const std::bad_alloc&) {
    log.Error(route, "out of memory");
    return http::Problem(503, "busy", "the service ran out of memory");
  } catch (const std::exception& error) {
    log.Error(route, error.what());
    return http::Problem(500, "internal", std::string("a bug in memreuse: ") + error.what());
  }
}

}  // namespace

std::string Call::BaseUrl() const {
  if (!context.options.base_url.empty()) return context.options.base_url;
  std::optional<std::string> host = AddressHeader(request(), "x-forwarded-host");
  if (!host) host = AddressHeader(request(), "host");
  if (!host) return context.server.url();
  const bool secure = request().secure || AddressHeader(request(), "x-forwarded-proto") == "https";
  std::string prefix = AddressHeader(request(), "x-forwarded-prefix").value_or("");
  while (prefix.ends_with('/')) prefix.pop_back();
  return fmt::format("{}://{}{}", secure ? "https" : "http", *host,
                     prefix.starts_with('/') ? prefix : "");
}

void Call::Send(http::Response response) const {
  response.headers.emplace_back("Cache-Control", "no-store");
  exchange->Send(std::move(response));
}

void Call::SendJson(int status, const std::function<void(JsonWriter&)>& write,
                    http::Fields headers) const {
  std::ostringstream out;
  JsonWriter json(out);
  write(json);
  out << '\n';
  Send({status, "application/json", std::move(out).str(), std::move(headers)});
}

void Call::SendFile(std::string_view media_type, std::string_view file_name,
                    const std::function<void(std::ostream&)>& write) const {
  http::Response head{.media_type = std::string(media_type)};
  if (media_type.starts_with("text/") && media_type.find(';') == media_type.npos) {
    head.media_type += "; charset=utf-8";
  }
  head.headers = {{"Content-Disposition", ContentDisposition(file_name)},
                  {"Content-Security-Policy", "default-src 'none'; sandbox"},
                  {"Cache-Control", "no-store"}};
  if (!on_trial) return exchange->Stream(std::move(head), write);
  head.body = ShortAnswer(write);
  exchange->Send(std::move(head));
}

void Call::SendError(const std::exception_ptr& error) const {
  Send(ProblemOf(error, route, context.log));
}

void Attempt(const CallPtr& call, const Action& action) {
  try {
    action(call);
  } catch (...) {
    call->SendError(std::current_exception());
  }
}

void Continue(ThreadPool& pool, const CallPtr& call, Action action) {
  const auto task = [call, action = std::move(action)] {
    const std::atomic<bool>* cancel = call->Cancel();
    if (cancel == nullptr || !*cancel) Attempt(call, action);
  };
  if (pool.TryPost(task)) return;
  call->Send(http::Problem(
      503, "busy", fmt::format("too many requests are waiting for {} (--max-queue)", pool.name())));
}

}  // namespace memreuse::api
