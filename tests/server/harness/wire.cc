#include "tests/server/harness/wire.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cctype>

namespace memreuse {
namespace {

std::string HeaderKey(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

}  // namespace

std::string HttpAnswer::Header(const std::string& name) const {
  const auto found = headers.find(HeaderKey(name));
  return found == headers.end() ? "" : found->second;
}

std::string RequestHead(const std::string& method, const std::string& target, HttpHeaders headers) {
  headers.emplace("Host", "127.0.0.1");
  std::string text = method + " " + target + " HTTP/1.1\r\n";
  for (const auto& [name, value] : headers) text.append(name).append(": ").append(value) += "\r\n";
  return text + "\r\n";
}

std::string RequestText(const std::string& method, const std::string& target,
                        const std::string& body, HttpHeaders headers) {
  if (!body.empty()) headers["Content-Length"] = std::to_string(body.size());
  return RequestHead(method, target, std::move(headers)) + body;
}

Wire::Wire(std::uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 300};
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  connected_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Wire::~Wire() { close(socket_); }

bool Wire::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

void Wire::StopSending() { shutdown(socket_, SHUT_WR); }

bool Wire::Fill() {
  std::array<char, 65536> piece;
  const ssize_t count = recv(socket_, piece.data(), piece.size(), 0);
  if (count > 0) pending_.append(piece.data(), count);
  return count > 0;
}

bool Wire::TakeLine(std::string& line) {
  while (pending_.find("\r\n") == std::string::npos) {
    if (!Fill()) return false;
  }
  line = pending_.substr(0, pending_.find("\r\n"));
  pending_.erase(0, line.size() + 2);
  return true;
}

bool Wire::TakeBytes(std::size_t count, std::string& onto) {
  while (pending_.size() < count) {
    if (!Fill()) return false;
  }
  onto.append(pending_, 0, count);
  pending_.erase(0, count);
  return true;
}

bool Wire::TakeBody(HttpAnswer& answer) {
  if (answer.Header("transfer-encoding") != "chunked") {
    const std::string length = answer.Header("content-length");
    return length.empty() || TakeBytes(std::stoull(length), answer.body);
  }
  for (std::string line; TakeLine(line);) {
    const std::size_t size = std::stoull(line, nullptr, 16);
    if (!TakeBytes(size, answer.body) || !TakeLine(line)) break;
    if (size == 0) return true;
  }
  return false;
}

HttpAnswer Wire::Receive(bool with_body) {
  std::string line;
  if (!TakeLine(line) || !line.starts_with("HTTP/1.1 ")) return {};
  HttpAnswer answer{.status = std::stoi(line.substr(line.find(' ')))};
  while (TakeLine(line) && !line.empty()) {
    const std::size_t colon = line.find(':');
    answer.headers[HeaderKey(line.substr(0, colon))] = line.substr(colon + 2);
  }
  if (!line.empty() || (with_body && !TakeBody(answer))) return {};
  return answer;
}

HttpAnswer Wire::Ask(std::string_view request) {
  Send(request);
  return Receive();
}

bool Wire::Discard(std::size_t bytes) {
  std::string dropped;
  return TakeBytes(bytes, dropped);
}

void Wire::AwaitClose() {
  while (Fill()) pending_.clear();
}

}  // namespace memreuse
