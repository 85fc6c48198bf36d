#include "server/http/connection.h"

#include <fmt/core.h>

#include <array>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cassert>
#include <ctime>
#include <deque>

#include "checker/support/text.h"
#include "server/http/queued_exchange.h"
#include "server/http/target.h"

namespace memreuse::http {
namespace {

namespace beast = boost::beast;
using Parser = beast::http::request_parser<beast::http::string_body>;
using Kind = Instruction::Kind;
// A step's outcome: nothing if it worked, else the answer to end the connection with.
using Refusal = std::optional<Response>;

constexpr std::size_t kReadBytes = 64 << 10;
constexpr std::size_t kBodyPaddingBytes = 256;  // Lets a reader pad the body without copying it.
constexpr std::uint64_t kSmallBodyBytes = 1 << 20;
constexpr std::string_view kAnswerStart = "HTTP/1.1 ";
constexpr auto kLingerTime = std::chrono::seconds(5);
constexpr auto kOverLimitTimeout = std::chrono::seconds(2);

Response BodyTooLarge(std::uint64_t limit) {
  return Problem(413, "too-large",
                 fmt::format("the body is larger than the {} allowed; compress it, or raise the "
                             "service's --max-body",
                             HumanSize(limit)));
}

Response UploadMemoryFull() {
  return Problem(503, "busy", "other uploads fill the memory set aside for them (--upload-memory)");
}

// A target that is a whole URL may hold a password.
std::string PathForTheLog(std::string target) {
  if (!target.starts_with('/')) target.erase(0, target.rfind('@') + 1);
  return target.substr(0, target.find('?'));
}

std::string DateNow() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT",
                                     gmtime_r(&now, &parts))};
}

std::string HeadText(const Response& response, std::string_view framing) {
  std::string text =
      fmt::format("{}{} {}\r\nDate: {}\r\n{}X-Content-Type-Options: nosniff\r\n", kAnswerStart,
                  response.status, StatusText(response.status), DateNow(), framing);
  const auto add = [&text](std::string_view name, std::string_view value) {
    text.append(name).append(": ");
    for (const char letter : value) text += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    text += "\r\n";
  };
  if (!response.media_type.empty()) add("Content-Type", response.media_type);
  for (const auto& [name, value] : response.headers) add(name, value);
  return text + "\r\n";
}

// Beast takes an unknown transfer coding for "no body", and the body for the next request.
Refusal CheckFraming(const Parser& parser) {
  const auto& head = parser.get();
  const std::size_t codings = head.count(beast::http::field::transfer_encoding);
  if (codings == 0) return std::nullopt;
  if (codings == 1 && beast::iequals(head[beast::http::field::transfer_encoding], "chunked") &&
      head.count(beast::http::field::content_length) == 0) {
    return std::nullopt;
  }
  return Problem(400, "bad-request",
                 "Transfer-Encoding may only be chunked, with no Content-Length; compression goes "
                 "in Content-Encoding");
}

class Session : public Connection, public std::enable_shared_from_this<Session> {
 public:
  Session(asio::ip::tcp::socket socket, ServerState& server, bool over_limit)
      : channel_(std::move(socket), server.tls.get()),
        server_(server),
        over_limit_(over_limit),
        wake_(channel_.executor()) {}
  ~Session() override {
    server_.upload_bytes -= held_bytes_;
    if (spool_) spool_->Close();
  }

  asio::awaitable<void> Run() override {
    const bool greeted = co_await channel_.Handshake(HeadDeadline());
    if (!greeted) co_return;
    for (bool again = true; again;) again = co_await ServeRequest();
    // Lingering protects a response, and an idle connection has none.
    if (!idle_) co_await channel_.Linger(Clock::now() + kLingerTime);
  }

  void Sweep(Clock::time_point now) override {
    channel_.Expire(server_.stopping && idle_ ? Clock::time_point::max() : now);
    wake_.cancel();
  }

 private:
  // Returns whether the connection can take another request.
  asio::awaitable<bool> ServeRequest() {
    BeginRequest();
    Refusal refusal = co_await ReadHead();
    if (idle_) co_return false;
    if (!refusal) {
      Dispatch();
      refusal = co_await FollowInstructions();
    }
    EndInstructions();
    if (refusal) {
      keep_alive_ = false;
      record_.status = refusal->status;
      if (refusal->status != kClientLeft) co_await SendWhole(std::move(*refusal));
    }
    record_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
    server_.observer(record_);
    while (spool_ && spool_->DropSome()) {
      co_await asio::post(channel_.executor(), asio::use_awaitable);
    }
    spool_.reset();
    co_return keep_alive_;
  }

  void BeginRequest() {
    parser_.emplace();
    parser_->header_limit(server_.options.max_header_bytes);
    parser_->body_limit(UINT64_MAX);
    head_bytes_ = 0;
    record_ = {.peer = channel_.peer()};
    idle_ = buffer_.size() == 0;
    started_ = Clock::now();
  }

  Clock::time_point HeadDeadline() const {
    return Clock::now() + (over_limit_ ? kOverLimitTimeout : server_.options.idle_timeout);
  }
  Clock::time_point BodyDeadline() const {
    return std::min(Clock::now() + server_.options.idle_timeout, transfer_deadline_);
  }

  asio::awaitable<Refusal> ReadHead() {
    const Clock::time_point deadline = HeadDeadline();
    while (!parser_->is_header_done()) {
      Refusal refusal = co_await Parse(deadline);
      if (refusal) co_return refusal;
    }
    record_.method = std::string(parser_->get().method_string());
    record_.path = PathForTheLog(std::string(parser_->get().target()));
    if (over_limit_) {
      co_return Problem(503, "busy", "the service has too many connections (--max-connections)");
    }
    co_return CheckFraming(*parser_);
  }

  // Beast applies its limit to the request line and the headers apart, and throws for one long
  // header.
  void Feed(beast::error_code& error) {
    const bool in_head = !parser_->is_header_done();
    try {
      const std::size_t taken = parser_->put(buffer_.data(), error);
      buffer_.consume(taken);
      if (in_head) head_bytes_ += taken;
      if (head_bytes_ > server_.options.max_header_bytes) error = beast::http::error::header_limit;
    } catch (const std::length_error&) {
      error = beast::http::error::header_limit;
    }
  }

  // Feeds the parser what has arrived, or if that is not enough, waits for more.
  asio::awaitable<Refusal> Parse(Clock::time_point deadline) {
    if (buffer_.size() > 0) {
      beast::error_code error;
      Feed(error);
      if (!error) co_return std::nullopt;
      const bool wants_more = error == beast::http::error::need_more;
      if (error == beast::http::error::header_limit ||
          (wants_more && buffer_.size() > server_.options.max_header_bytes)) {
        co_return Problem(431, "too-large",
                          "the headers and the query pass --max-header, or one header 64 KiB");
      }
      if (!wants_more) co_return Problem(400, "bad-request", "not HTTP: " + error.message());
    }
    const std::size_t count = co_await channel_.Read(buffer_.prepare(kReadBytes), deadline);
    if (count == 0 && channel_.expired()) {
      co_return Problem(408, "timeout", "the request did not arrive in time");
    }
    if (count == 0) co_return Problem(kClientLeft, "", "");
    buffer_.commit(count);
    if (std::exchange(idle_, false)) started_ = Clock::now();
    co_return std::nullopt;
  }

  void Dispatch() {
    assert(parser_->is_header_done());
    const auto& head = parser_->get();
    Request request{record_.method, std::string(head.target()), {}, channel_.secure()};
    for (const auto& field : head) {
      request.headers.emplace_back(LowerCase(std::string(field.name_string())),
                                   std::string(field.value()));
    }
    ResolveAbsoluteForm(request);
    record_.path = PathForTheLog(request.target);
    spool_ = std::make_shared<Spool>(server_.spool_space);
    answer_begun_ = false;
    auto deliver = [weak = weak_from_this(), executor = channel_.executor(),
                    turn = turn_](Instruction instruction) {
      asio::post(executor, [weak, turn, instruction = std::move(instruction)]() mutable {
        const std::shared_ptr<Session> self = weak.lock();
        if (!self || self->turn_ != turn) return;
        self->inbox_.push_back(std::move(instruction));
        self->wake_.cancel();
      });
    };
    server_.handler(MakeExchange(std::move(request), spool_, std::move(deliver)));
  }

  // A client may stop sending and still wait for its answer. Sending the start that all answers
  // share tells the two apart, since one that has left resets the connection.
  asio::awaitable<void> WatchClient() {
    if (channel_.PollPeer() == Channel::Peer::kStoppedSending && !answer_begun_) {
      transfer_deadline_ = Clock::now() + server_.options.transfer_timeout;
      const bool sent = co_await Write(kAnswerStart);
      if (!sent) spool_->Close();
      answer_begun_ = true;
      sent_ahead_ = kAnswerStart.size();
    }
    if (channel_.PollPeer() == Channel::Peer::kGone) spool_->Close();
  }

  // It waits even for a client that has left, whose body counts as held until the work has let go.
  asio::awaitable<Instruction> NextInstruction() {
    while (inbox_.empty()) {
      beast::error_code woken;
      auto token = asio::redirect_error(asio::use_awaitable, woken);
      wake_.expires_at(Clock::time_point::max());
      co_await wake_.async_wait(token);
      if (inbox_.empty() && parser_->is_done()) co_await WatchClient();
    }
    Instruction next = std::move(inbox_.front());
    inbox_.pop_front();
    record_.route = next.route;
    record_.caller = next.caller;
    co_return next;
  }

  asio::awaitable<Refusal> FollowInstructions() {
    Instruction next = co_await NextInstruction();
    if (next.kind == Kind::kReceiveBody) {
      Refusal refusal = co_await ReadBody(next.max_body_bytes);
      if (refusal) co_return refusal;
      std::exchange(next.with_body, nullptr)(std::move(parser_->get().body()));
      next = co_await NextInstruction();
    }
    if (spool_->closed()) co_return Problem(kClientLeft, "", "");
    answer_begun_ = true;
    record_.status = next.response.status;
    // A body that was not read cannot be told from the next request.
    keep_alive_ = parser_->is_done() && parser_->keep_alive() && !server_.stopping;
    if (next.kind == Kind::kAnswer) {
      co_await SendWhole(std::move(next.response));
    } else {
      co_await SendStream(std::move(next));
    }
    co_return std::nullopt;
  }

  // Drops the exchange's remaining instructions, and stops a writer that is still at work.
  void EndInstructions() {
    ++turn_;
    inbox_.clear();
    if (spool_) spool_->Close();
    std::string().swap(parser_->get().body());
    assert(held_bytes_ <= server_.upload_bytes);
    server_.upload_bytes -= std::exchange(held_bytes_, 0);
  }

  // Large bodies leave an eighth of the allowance to small ones.
  std::uint64_t LargeAllowance() const { return server_.options.max_upload_memory / 8 * 7; }

  bool Hold(std::uint64_t bytes) {
    if (bytes <= held_bytes_) return true;
    const std::uint64_t allowance =
        bytes <= kSmallBodyBytes ? server_.options.max_upload_memory : LargeAllowance();
    const std::uint64_t others = server_.upload_bytes - held_bytes_;
    if (others > 0 && others + bytes > allowance) return false;
    server_.upload_bytes += bytes - std::exchange(held_bytes_, bytes);
    return true;
  }

  asio::awaitable<Refusal> ReadBody(std::uint64_t limit) {
    std::string& body = parser_->get().body();
    const std::uint64_t declared = parser_->content_length().value_or(0);
    if (declared > limit) co_return BodyTooLarge(limit);
    if (!Hold(declared)) co_return UploadMemoryFull();
    transfer_deadline_ = Clock::now() + server_.options.transfer_timeout;
    try {
      body.reserve(declared + kBodyPaddingBytes);
      if (beast::iequals(parser_->get()[beast::http::field::expect], "100-continue")) {
        co_await Write("HTTP/1.1 100 Continue\r\n\r\n");
      }
      parser_->eager(true);
      while (!parser_->is_done()) {
        Refusal refusal = co_await Parse(BodyDeadline());
        record_.bytes_in = body.size();
        if (refusal) co_return refusal;
        if (body.size() > limit) co_return BodyTooLarge(limit);
        if (!Hold(body.size())) co_return UploadMemoryFull();
      }
    } catch (const std::bad_alloc&) {
      co_return Problem(503, "busy", "the service is out of memory");
    }
    co_return std::nullopt;
  }

  std::string_view ConnectionHeader() const {
    return keep_alive_ ? "Connection: keep-alive\r\n" : "Connection: close\r\n";
  }

  asio::awaitable<void> SendWhole(Response response) {
    std::string framing(ConnectionHeader());
    if (response.status != 204 && response.status != 304) {
      framing += fmt::format("Content-Length: {}\r\n", response.body.size());
    }
    std::string text = HeadText(response, framing);
    if (record_.method != "HEAD") text += response.body;
    std::string().swap(response.body);
    transfer_deadline_ = Clock::now() + server_.options.transfer_timeout;
    co_await Write(text);
  }

  asio::awaitable<void> SendStream(Instruction next) {
    // HTTP/1.0 has no chunks: there the end of the connection ends the body.
    const bool chunked = parser_->get().version() >= 11;
    keep_alive_ = keep_alive_ && chunked;
    std::string framing(ConnectionHeader());
    if (chunked) framing += "Transfer-Encoding: chunked\r\n";
    std::string text = HeadText(next.response, framing);
    transfer_deadline_ = Clock::now() + server_.options.transfer_timeout;
    bool sent = co_await Write(text);
    while (sent && record_.method != "HEAD") {
      std::optional<std::string> chunk;
      if (next.kind != Kind::kAbort) chunk = spool_->Take();
      if (!chunk) {
        keep_alive_ = false;
        record_.status = spool_->closed() ? kClientLeft : 500;
        break;
      }
      const bool last = next.kind == Kind::kEndStream;
      text = std::move(*chunk);
      if (chunked)
        text = fmt::format("{:x}\r\n{}\r\n{}", text.size(), text, last ? "0\r\n\r\n" : "");
      sent = co_await Write(text);
      if (last || !sent) break;
      next = co_await NextInstruction();
    }
  }

  // The caller keeps `bytes` alive.
  asio::awaitable<bool> Write(std::string_view bytes) {
    bytes.remove_prefix(std::exchange(sent_ahead_, 0));
    while (!bytes.empty()) {
      const std::size_t count = co_await channel_.Write(bytes, BodyDeadline());
      if (count == 0) {
        keep_alive_ = false;
        co_return false;
      }
      bytes.remove_prefix(count);
      record_.bytes_out += count;
    }
    co_return true;
  }

  Channel channel_;
  ServerState& server_;
  bool over_limit_;
  beast::flat_buffer buffer_;
  std::optional<Parser> parser_;
  std::deque<Instruction> inbox_;
  std::shared_ptr<Spool> spool_;  // Of the request in hand.
  asio::steady_timer wake_;
  std::uint64_t turn_ = 0;  // Counts requests, to tell their instructions apart.
  std::uint64_t head_bytes_ = 0;
  std::uint64_t held_bytes_ = 0;
  bool idle_ = true;  // No byte of the next request has come.
  bool keep_alive_ = false;
  bool answer_begun_ = false;
  std::size_t sent_ahead_ = 0;  // Bytes of the next Write() that the client has already.
  RequestRecord record_;
  Clock::time_point started_;
  Clock::time_point transfer_deadline_;
};

}  // namespace

std::string_view StatusText(int status) {
  const auto text = beast::http::obsolete_reason(static_cast<beast::http::status>(status));
  return {text.data(), text.size()};
}

std::shared_ptr<Connection> Connection::Make(asio::ip::tcp::socket socket, ServerState& server,
                                             bool over_limit) {
  return std::make_shared<Session>(std::move(socket), server, over_limit);
}

}  // namespace memreuse::http
