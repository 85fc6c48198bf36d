// Requests and responses as plain values, for code that knows no sockets.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memreuse::http {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string target;  // The path and the query, as sent.
  Fields headers;      // Names are in lower case.
  bool secure = false;

  std::optional<std::string_view> Header(std::string_view name) const;
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  std::string_view query() const;
};

struct Response {
  int status = 200;
  std::string media_type;
  std::string body;
  Fields headers;
};

// For the log; no client sees it.
inline constexpr int kClientLeft = 499;

// An RFC 9457 error. `code` is the stable name of its kind. Transient errors get a Retry-After.
Response Problem(int status, std::string_view code, std::string_view detail,
                 const Fields& more = {});

std::string_view StatusText(int status);
std::string LowerCase(std::string_view text);

// One request on its way to an answer. It may be handed from thread to thread; if it is dropped
// unanswered, the client gets a 500.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual const Request& request() const = 0;
  // Set once nobody waits for more of the answer: the client has left, or has all that it needs.
  virtual const std::atomic<bool>& abandoned() const = 0;
  // Runs `then` once abandoned() is set: on the I/O thread, or at once if it is set already. There
  // can be only one.
  virtual void WhenAbandoned(std::function<void()> then) = 0;
  // What the log and the metrics file this request under. `route` must live for ever.
  virtual void Label(std::string_view route, std::string caller) = 0;

  // Asks for the body, answering `Expect: 100-continue`. `then` runs on the I/O thread. If the body
  // passes a limit or never comes, the transport answers and drops `then`.
  virtual void ReceiveBody(std::uint64_t max_bytes, std::function<void(std::string)> then) = 0;

  // Does nothing if an answer has been begun.
  virtual void Send(Response response) = 0;

  // Runs `write` on this thread, which must not be the I/O thread. It does not wait for the client,
  // unless the spool is full, and throws Cancelled once abandoned(). What `write` throws comes out
  // here: Send() then still works if nothing has left yet, and otherwise the connection is cut, so
  // that the client cannot take the answer for whole.
  virtual void Stream(Response head, const std::function<void(std::ostream&)>& write) = 0;
};

// Runs on the I/O thread, once the headers are in, and must not block.
using Handler = std::function<void(const std::shared_ptr<Exchange>&)>;

}  // namespace memreuse::http
