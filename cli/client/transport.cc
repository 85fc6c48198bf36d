#include "cli/client/transport.h"

#include <algorithm>
#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <optional>

#include "checker/support/input_error.h"

namespace memreuse::client {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using ErrorCode = boost::system::error_code;

constexpr std::uint64_t kMaxAnswerBytes = std::uint64_t{1} << 30;
constexpr std::chrono::milliseconds kMaxConnectTime = std::chrono::seconds(15);

// A blocking stream, plain or TLS, in which each operation has a time limit. Beast's templates are
// then built once, for this one type.
class TimedStream {
 public:
  explicit TimedStream(const ConnectionOptions& connection)
      : connection_(connection), socket_(io_) {
    if (connection.url.tls) PrepareTls();
    ErrorCode error;
    const auto endpoints =
        asio::ip::tcp::resolver(io_).resolve(connection.url.host, connection.url.port, error);
    if (error) throw ServiceError("cannot find the host: " + error.message(), true);
    // One by one, so that an address which swallows packets does not use up the others' time.
    for (const auto& entry : endpoints) {
      socket_.close(error);
      Await(std::min(connection.idle_timeout, kMaxConnectTime), error,
            [&](Done done) { socket_.async_connect(entry.endpoint(), done); });
      if (!error) break;
    }
    if (error) throw ServiceError("cannot connect: " + error.message(), true);
    socket_.set_option(asio::ip::tcp::no_delay(true), error);
    if (tls_) ShakeHands(*tls_);
  }

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, ErrorCode& error) {
    const auto buffer = First<asio::mutable_buffer>(buffers);
    return Await(connection_.idle_timeout, error, [&](Done done) {
      tls_ ? tls_->async_read_some(buffer, done) : socket_.async_read_some(buffer, done);
    });
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers, ErrorCode& error) {
    // Gathered, or each header line would be a packet or a TLS record.
    const auto buffer =
        asio::buffer(outgoing_.data(), asio::buffer_copy(asio::buffer(outgoing_), buffers));
    return Await(connection_.idle_timeout, error, [&](Done done) {
      tls_ ? tls_->async_write_some(buffer, done) : socket_.async_write_some(buffer, done);
    });
  }

  // Beast asks for these of a stream, and does not call them here.
  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers);

 private:
  using TlsStream = asio::ssl::stream<asio::ip::tcp::socket&>;

  struct Done {
    ErrorCode* error;
    std::size_t* count;
    void operator()(ErrorCode result, std::size_t bytes = 0) const {
      *error = result;
      *count = bytes;
    }
  };

  template <typename Buffer, typename Buffers>
  static Buffer First(const Buffers& buffers) {
    for (const Buffer buffer : boost::beast::buffers_range_ref(buffers)) {
      if (buffer.size() > 0) return buffer;
    }
    return {};
  }

  template <typename Start>
  std::size_t Await(std::chrono::milliseconds limit, ErrorCode& error, Start start) {
    std::size_t count = 0;
    start(Done{&error, &count});
    io_.restart();
    io_.run_for(limit);
    if (!io_.stopped()) {
      socket_.close(error);
      io_.run();
      error = asio::error::timed_out;
    }
    return count;
  }

  void PrepareTls() {
    asio::ssl::context& context = context_.emplace(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    context.set_verify_mode(asio::ssl::verify_peer);
    ErrorCode error;
    if (connection_.ca_file.empty()) {
      context.set_default_verify_paths(error);
    } else if (context.load_verify_file(connection_.ca_file, error)) {
      throw InputError(connection_.ca_file, "no PEM certificate could be read from this file");
    }
    SSL* const ssl = tls_.emplace(socket_, context).native_handle();
    const char* const host = connection_.url.host.c_str();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) != 1 &&
        (SSL_set1_host(ssl, host) != 1 || SSL_set_tlsext_host_name(ssl, host) != 1)) {
      throw ServiceError("the host's name cannot be held against a certificate", false);
    }
  }

  void ShakeHands(TlsStream& tls) {
    ErrorCode error;
    Await(std::min(connection_.idle_timeout, kMaxConnectTime), error,
          [&](Done done) { tls.async_handshake(TlsStream::client, done); });
    if (!error) return;
    if (const long result = SSL_get_verify_result(tls.native_handle()); result != X509_V_OK) {
      throw ServiceError(std::string("its certificate is not accepted: ") +
                             X509_verify_cert_error_string(result) +
                             " (--ca-file names a private authority)",
                         false);
    }
    throw ServiceError("the TLS handshake failed: " + error.message(),
                       error.category() != asio::error::get_ssl_category());
  }

  const ConnectionOptions& connection_;
  asio::io_context io_{1};
  asio::ip::tcp::socket socket_;
  std::optional<asio::ssl::context> context_;
  std::optional<TlsStream> tls_;
  std::vector<char> outgoing_ = std::vector<char>(16 << 10);
};

std::optional<HttpResponse> ReadAnswer(TimedStream& stream, ErrorCode& error) {
  boost::beast::flat_buffer buffer;
  buffer.reserve(64 << 10);
  while (true) {
    wire::response_parser<wire::string_body> parser;
    parser.body_limit(kMaxAnswerBytes);
    parser.header_limit(64 << 10);
    wire::read_header(stream, buffer, parser, error);
    if (!error) wire::read(stream, buffer, parser, error);
    if (error) return std::nullopt;
    auto& response = parser.get();
    if (response.result_int() < 200) continue;
    return HttpResponse{.status = static_cast<int>(response.result_int()),
                        .retry_after = std::string(response[wire::field::retry_after]),
                        .location = std::string(response[wire::field::location]),
                        .body = std::move(response.body())};
  }
}

}  // namespace

HttpResponse Exchange(const ConnectionOptions& connection, const HttpRequest& request) {
  wire::request<wire::span_body<const char>> request;
  request.method_string(request.method);
  request.target(request.target);
  request.set(wire::field::host, connection.url.authority);
  for (const auto& [name, value] : request.headers) request.set(name, value);
  request.keep_alive(false);
  request.body() = {request.body.data(), request.body.size()};
  request.prepare_payload();

  TimedStream stream(connection);
  ErrorCode write_error;
  wire::write(stream, request, write_error);
  // A refusal can come before the body has gone, and then it is what cut the upload short.
  ErrorCode read_error;
  if (std::optional<HttpResponse> response = ReadAnswer(stream, read_error))
    return std::move(*response);
  if (write_error) throw ServiceError("sending failed: " + write_error.message(), true);
  throw ServiceError("no answer came: " + read_error.message(), true);
}

}  // namespace memreuse::client
