// HTTP over a bare loopback socket, so that a test decides every byte and when it is sent. It
// shares no code with the service or its client.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace memreuse {

using HttpHeaders = std::map<std::string, std::string>;

struct HttpAnswer {
  int status = 0;       // 0 if no whole answer came.
  HttpHeaders headers;  // Names are in lower case.
  std::string body;

  std::string Header(const std::string& name) const;  // Empty if there is none.
};

// The request line and headers, with a Host unless `headers` has one.
std::string RequestHead(const std::string& method, const std::string& target, HttpHeaders headers);
// The same with a Content-Length, and the body.
std::string RequestText(const std::string& method, const std::string& target,
                        const std::string& body = "", HttpHeaders headers = {});

class Wire {
 public:
  explicit Wire(std::uint16_t port);
  ~Wire();
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;

  bool connected() const { return connected_; }
  bool Send(std::string_view bytes);
  void StopSending();  // As `nc -N` does: it still reads.
  // The next answer, interim ones too.
  HttpAnswer Receive(bool with_body = true);
  HttpAnswer Ask(std::string_view request);
  // Reads and drops this many bytes. False if the connection ends first.
  bool Discard(std::size_t bytes);
  // Waits for the service to close the connection, discarding what it sends.
  void AwaitClose();

 private:
  bool Fill();
  bool TakeLine(std::string& line);
  bool TakeBytes(std::size_t count, std::string& onto);
  bool TakeBody(HttpAnswer& answer);

  int socket_;
  bool connected_ = false;
  std::string pending_;
};

}  // namespace memreuse
