// An Exchange that any thread may use: each call is queued as an instruction for the I/O thread.
#pragma once

#include <future>

#include "server/http/message.h"

namespace memreuse::http {

struct Instruction {
  enum class Kind : std::uint8_t {
    kReceiveBody,
    kAnswer,       // `response` is whole.
    kBeginStream,  // `response.body` is the first chunk.
    kChunk,
    kEndStream,
    kAbort,
  };

  Kind kind = Kind::kAnswer;
  Response response;
  std::uint64_t max_body_bytes = 0;
  std::function<void(std::string)> with_body;
  // Fulfilled once a chunk is sent. Dropping it tells the writer that the client has gone.
  std::shared_ptr<std::promise<void>> sent;
  std::string_view route;
  std::string caller;
};

// `deliver` is called from the threads that use the exchange, in order.
std::shared_ptr<Exchange> MakeExchange(Request request, std::function<void(Instruction)> deliver);

}  // namespace memreuse::http
