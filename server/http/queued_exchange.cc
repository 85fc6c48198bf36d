#include "server/http/queued_exchange.h"

#include <cassert>
#include <ostream>
#include <utility>

namespace memreuse::http {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;

// Hands on what is written to it in chunks, the last of which is left in rest().
class ChunkBuffer : public std::streambuf {
 public:
  explicit ChunkBuffer(std::function<void(std::string)> emit) : emit_(std::move(emit)) {}
  std::string& rest() { return pending_; }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    for (std::string_view left(bytes, count); !left.empty();) {
      if (pending_.size() == kChunkBytes) emit_(std::exchange(pending_, {}));
      const std::string_view piece = left.substr(0, kChunkBytes - pending_.size());
      pending_ += piece;
      left.remove_prefix(piece.size());
    }
    return count;
  }
  int_type overflow(int_type letter) override {
    const char byte = traits_type::to_char_type(letter);
    if (letter != traits_type::eof()) xsputn(&byte, 1);
    return traits_type::not_eof(letter);
  }

  std::function<void(std::string)> emit_;
  std::string pending_;
};

class QueuedExchange : public Exchange {
 public:
  QueuedExchange(Request request, std::shared_ptr<Spool> spool,
                 std::function<void(Instruction)> deliver)
      : request_(std::move(request)), spool_(std::move(spool)), deliver_(std::move(deliver)) {}
  ~QueuedExchange() override {
    if (!answered_) {
      Deliver({.response = Problem(500, "internal", "the request was dropped unanswered")});
    }
  }

  const Request& request() const override { return request_; }
  const std::atomic<bool>& abandoned() const override { return spool_->closed(); }
  void WhenAbandoned(std::function<void()> then) override { spool_->WhenClosed(std::move(then)); }

  void Label(std::string_view route, std::string caller) override {
    route_ = route;
    caller_ = std::move(caller);
  }

  void ReceiveBody(std::uint64_t max_bytes, std::function<void(std::string)> then) override {
    assert(!answered_);
    Deliver({.kind = Instruction::Kind::kReceiveBody,
             .max_body_bytes = max_bytes,
             .with_body = std::move(then)});
  }

  void Send(Response response) override {
    if (!std::exchange(answered_, true)) Deliver({.response = std::move(response)});
  }

  void Stream(Response head, const std::function<void(std::ostream&)>& write) override {
    ChunkBuffer buffer(
        [&](std::string chunk) { SendChunk(Instruction::Kind::kChunk, head, std::move(chunk)); });
    std::ostream out(&buffer);
    out.exceptions(std::ios::badbit);
    try {
      write(out);
      if (answered_)
        return SendChunk(Instruction::Kind::kEndStream, head, std::move(buffer.rest()));
    } catch (...) {
      if (answered_) Deliver({.kind = Instruction::Kind::kAbort});
      throw;
    }
    head.body = std::move(buffer.rest());
    Send(std::move(head));
  }

 private:
  void Deliver(Instruction instruction) {
    instruction.route = route_;
    instruction.caller = caller_;
    deliver_(std::move(instruction));
  }

  void SendChunk(Instruction::Kind kind, const Response& head, std::string chunk) {
    spool_->Put(std::move(chunk));
    Instruction instruction{.kind = kind};
    if (!std::exchange(answered_, true)) instruction.response = head;
    Deliver(std::move(instruction));
  }

  Request request_;
  std::shared_ptr<Spool> spool_;
  std::function<void(Instruction)> deliver_;
  std::string_view route_;
  std::string caller_;
  bool answered_ = false;
};

}  // namespace

std::shared_ptr<Exchange> MakeExchange(Request request, std::shared_ptr<Spool> spool,
                                       std::function<void(Instruction)> deliver) {
  return std::make_shared<QueuedExchange>(std::move(request), std::move(spool), std::move(deliver));
}

}  // namespace memreuse::http
