// An Exchange that any thread may use: each call is queued as an instruction for the I/O thread.
#pragma once

#include "server/http/message.h"
#include "server/http/spool.h"

namespace memreuse::http {

struct Instruction {
  enum class Kind : std::uint8_t {
    kReceiveBody,
    kAnswer,     // `response` is whole.
    kChunk,      // The spool has one more. With the first, `response` is the head.
    kEndStream,  // The same, for the last.
    kAbort,
  };

  Kind kind = Kind::kAnswer;
  Response response;
  std::uint64_t max_body_bytes = 0;
  std::function<void(std::string)> with_body;
  std::string_view route;
  std::string caller;
};

// `deliver` is called from the threads that use the exchange, in order.
std::shared_ptr<Exchange> MakeExchange(Request request, std::shared_ptr<Spool> spool,
                                       std::function<void(Instruction)> deliver);

}  // namespace memreuse::http
